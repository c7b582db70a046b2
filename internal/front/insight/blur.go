package insight

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// crowd is the fewest rows that share a value which then points to none of them.
const crowd = 3

// blurred returns a copy of the rows that a kit may keep: the first of x. A number that few
// of them have becomes the mean of some such numbers next to it, so that a model does not
// hold one person's salary. Each column keeps its mean.
func blurred(inputs []dataset.Input, x blas64.General) blas64.General {
	x = dense.Clone(dense.Rows(x, 0, min(x.Rows, candidates, max(leastCandidates, candidateCells/x.Cols))))
	var sorted []float64
	for _, in := range inputs {
		for j := in.Offset; in.Categories == nil && j < in.Offset+in.Width; j++ {
			sorted = column(sorted, x, j)
			slices.Sort(sorted)
			means := pooled(sorted, max(crowd, x.Rows/(2*mostBackground)))
			for i := range x.Rows {
				at, _ := slices.BinarySearch(sorted, x.Data[i*x.Stride+j])
				x.Data[i*x.Stride+j] = means[at]
			}
		}
	}
	return x
}

// pooled replaces each run of rare values by the means of its parts, of about size values each.
func pooled(sorted []float64, size int) []float64 {
	n, means := len(sorted), slices.Clone(sorted)
	after := func(i int) int { // the copies of a value
		for i++; i < n && sorted[i] == sorted[i-1]; {
			i++
		}
		return i
	}
	for start := 0; start < n; start = after(start) {
		end := start
		for end < n && after(end)-end < crowd {
			end = after(end)
		}
		for lo := start; lo < end; {
			hi := after(min(lo+size, end) - 1)
			if end-hi < size {
				hi = end
			}
			mean := stat.Mean(sorted[lo:hi], nil)
			for ; lo < hi; lo++ {
				means[lo] = mean
			}
		}
		start = max(start, end-1)
	}
	return means
}
