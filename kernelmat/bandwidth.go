package kernelmat

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

const medianRows = 1000

// MedianBandwidth returns the median of the non-zero Euclidean distances between
// the rows of x: exactly for up to 1,000 rows, and otherwise among 1,000 drawn
// with the seed. If all rows are equal, any bandwidth will do, and it returns 1.
// A [mat.RowNonZeroDoer] that is mostly zeros is not filled in.
func MedianBandwidth(x mat.Matrix, seed uint64, be backend.Backend) (float64, error) {
	if sparse.Is(x) {
		rows, err := sparse.From("the data", x)
		if err != nil {
			return 0, err
		}
		if n, _ := rows.Dims(); rows.MostlyZeros() {
			return rootOfMiddle(middleDistances(n, seed, sparseMetric(rows))), nil
		}
	}
	rows, err := check.Matrix("the data", x)
	if err != nil {
		return 0, err
	}
	return medianEuclidean(rows, seed, be), nil
}

func medianEuclidean(x blas64.General, from uint64, be backend.Backend) float64 {
	squared := func(y blas64.General) rowBlock {
		return pairwise.NewSet(auto.Or(be).WithThreads(1), y).SquaredDistances
	}
	return rootOfMiddle(middleDistances(x.Rows, from, denseMetric(x, squared)))
}

func rootOfMiddle(lower, upper float64) float64 {
	return traits.Clamp((math.Sqrt(lower) + math.Sqrt(upper)) / 2)
}

// metric prepares a sample of a matrix's rows. Its result fills dst with the
// distances from other rows to the first of the sample.
type metric func(sample []int) func(dst blas64.General, rows []int)

func denseMetric(x blas64.General, bind func(y blas64.General) rowBlock) metric {
	return func(sample []int) func(blas64.General, []int) {
		block := bind(dense.Gather(x, sample))
		return func(dst blas64.General, rows []int) { block(dst, dense.Gather(x, rows), 0) }
	}
}

func sparseMetric(x *sparse.Matrix) metric {
	return func(sample []int) func(blas64.General, []int) {
		index := sparse.NewIndex(x.Pick(sample))
		return func(dst blas64.General, rows []int) {
			for i, row := range rows {
				index.SquaredDistances(dense.Row(dst, i), x.Row(row), 0)
			}
		}
	}
}

// middleDistances returns the middle two of the non-zero distances between rows,
// which are the same if their number is odd, and 1 if there are none.
func middleDistances(rows int, from uint64, m metric) (lower, upper float64) {
	const blockRows = 48
	sample := dense.Span(0, min(rows, medianRows))
	if rows > medianRows {
		sample = seed.Sample(seed.Stream(from), rows, medianRows)
	}
	n, block := len(sample), m(sample)
	buf, kept := dense.Borrow(blockRows, n), dense.Borrow(1, n*(n-1)/2)
	defer buf.Release()
	defer kept.Release()
	distances := kept.Data[:0]
	keep := func(row []float64) {
		for _, d := range row {
			if d > 0 {
				distances = append(distances, d)
			}
		}
	}
	for lo := 0; lo < n; lo += blockRows {
		hi := min(n, lo+blockRows)
		tile := dense.Of(hi-lo, hi, buf.Data)
		block(tile, sample[lo:hi])
		for i := lo; i < hi; i++ {
			keep(dense.Row(tile, i-lo)[:i])
		}
	}
	if len(distances) == 0 && n < rows {
		// The sample met only the commonest row, so measure the rare ones from it.
		for lo := 0; lo < rows; lo += n {
			column := dense.Of(min(n, rows-lo), 1, buf.Data)
			block(column, dense.Span(lo, lo+column.Rows))
			keep(column.Data)
		}
	}
	if len(distances) == 0 {
		return 1, 1
	}
	middle := (len(distances) - 1) / 2
	selectNth(distances, middle)
	if len(distances)%2 == 1 {
		return distances[middle], distances[middle]
	}
	return distances[middle], slices.Min(distances[middle+1:])
}

// NeedsBandwidth reports whether k has a Sigma of zero, or an [ARD] without
// scales, which [ChooseBandwidth] would fill in.
func NeedsBandwidth(k Vector) bool {
	return k == nil || traits.Any(k, func(t traits.Traits) bool { return t.Unset })
}

// WithBandwidth returns k with sigma wherever a Sigma is zero. A nil k means
// [Gaussian]. It leaves the scales of an [ARD] to [ChooseBandwidth].
func WithBandwidth(k Vector, sigma float64) Vector {
	if k == nil {
		return Gaussian{sigma}
	}
	return traits.Edit(k, func(t traits.Traits) { fillSigma(t, sigma) })
}

// ChooseBandwidth returns k with its unset widths taken from the rows of x. A
// Sigma of zero becomes the [MedianBandwidth], in the kernel's own distance,
// and an [ARD] without scales gets the columns' standard deviations. A nil k
// means [Gaussian].
func ChooseBandwidth(k Vector, x mat.Matrix, seed uint64, be backend.Backend) (Vector, error) {
	rows, err := check.Matrix("the data", x)
	if err != nil {
		return nil, err
	}
	if k == nil {
		k = Gaussian{}
	}
	k = choose(k, rows, seed, be)
	if err := validate(k, rows.Cols); err != nil {
		return nil, err
	}
	return k, nil
}

// chooser is a kernel that takes its widths from rows in a way of its own.
type chooser interface {
	choose(x blas64.General, from uint64, be backend.Backend) Vector
}

func choose(k Vector, x blas64.General, from uint64, be backend.Backend) Vector {
	t := describe(k)
	if own, ok := t.Self.(chooser); ok && NeedsBandwidth(k) {
		return own.choose(x, from, be)
	}
	if t.Unset {
		fillSigma(t, medianEuclidean(x, from, be))
	}
	return traits.MapParts(t, func(part Vector) Vector { return choose(part, x, from, be) })
}

// fillSigma sets the kernel's own bandwidth, if it is zero.
func fillSigma(t traits.Traits, sigma float64) {
	for _, s := range t.Settings {
		if s.Role == traits.Bandwidth {
			*s.Value = cmp.Or(*s.Value, sigma)
		}
	}
}
