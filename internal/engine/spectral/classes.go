package spectral

import (
	"sort"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Classes describes rows that are sorted by class. It stands for Γ = Yc·Ycᵀ, Yc
// being the centred one-hot labels: between rows of classes a and b, with shares
// π of the rows, Γ is [a = b] − πₐ − π_b + Σπ².
type Classes struct {
	start  []int // class c has rows start[c] to start[c+1]-1
	share  []float64
	purity float64 // Σπ²
}

// SortClasses returns the order that sorts rows by class, and the classes of the
// rows in that order. Each class from 0 to count-1 must occur.
func SortClasses(class []int, count int) (order []int, c *Classes) {
	c = &Classes{start: make([]int, count+1), share: make([]float64, count)}
	for _, k := range class {
		c.start[k+1]++
	}
	next := make([]int, count)
	for k := range count {
		c.share[k] = float64(c.start[k+1]) / float64(len(class))
		c.purity += c.share[k] * c.share[k]
		c.start[k+1] += c.start[k]
		next[k] = c.start[k]
	}
	order = make([]int, len(class))
	for i, k := range class {
		order[next[k]] = i
		next[k]++
	}
	return order, c
}

// Count returns the number of classes.
func (c *Classes) Count() int { return len(c.share) }

// Of returns the class of row i.
func (c *Classes) Of(i int) int { return sort.SearchInts(c.start, i+1) - 1 }

func (c *Classes) size(k int) float64 { return float64(c.start[k+1] - c.start[k]) }

// gamma stores in dst a row of Γ for class a, from column j on.
func (c *Classes) gamma(dst []float64, a, j int) {
	c.Runs(j, j+len(dst), func(b, from, to int) {
		g := c.purity - c.share[a] - c.share[b]
		if a == b {
			g++
		}
		for k := from; k < to; k++ {
			dst[k] = g
		}
	})
}

// Runs calls f for each class's share of rows lo to hi-1, counted from lo.
func (c *Classes) Runs(lo, hi int, f func(class, from, to int)) {
	for k := c.Of(lo); c.start[k] < hi; k++ {
		f(k, max(c.start[k], lo)-lo, min(c.start[k+1], hi)-lo)
	}
}

// weigh is the [weigher] of Γ.
func (c *Classes) weigh(tile blas64.General, i, j int, buf *[]float64) {
	weights := dense.Resize(buf, 1, tile.Cols).Data
	c.Runs(i, i+tile.Rows, func(a, lo, hi int) {
		c.gamma(weights, a, j)
		for k := lo; k < hi; k++ {
			simd.Mul(dense.Row(tile, k), weights)
		}
	})
}
