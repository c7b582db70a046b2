package traits

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
)

// Tile is the part of a kernel matrix whose top left corner is (I, J), with a
// weight on each value. Both matrices are compact.
type Tile struct {
	I, J            int
	Weights, Values blas64.General
}

// Pullback adds Σ weight·∂value/∂log θ over a tile to the gradient, for each
// parameter θ of one kernel. It may overwrite the tile. Passing weights down the
// kernel's tree in this way costs no matrix per parameter.
type Pullback func(gradient []float64, t Tile)

// Derivation is what a kernel needs to make its [Pullback].
type Derivation struct {
	Backend backend.Backend // of one thread
	Samples any             // a []T
	// At is the place in the gradient of the kernel's first parameter, and End is
	// one past its own last.
	At, End int
	// ScaledBy lists, for each column, the parameters by which it has been divided.
	// It is nil if there are none.
	ScaledBy [][]int

	next *int
}

// Differentiate returns the pullback of k on the samples.
func Differentiate(k, samples any, be backend.Backend) Pullback {
	return Derivation{Backend: be.WithThreads(1), Samples: samples, next: new(int)}.Of(k)
}

// Of returns the pullback of the next kernel in the order of [Parameters].
func (d Derivation) Of(k any) Pullback {
	t := Of(k)
	d.At, d.End = *d.next, *d.next+len(t.parameters())
	if *d.next = d.End; t.Derive == nil {
		return Flat(d)
	}
	return t.Derive(d)
}

// Flat derives a kernel whose slopes are all zero.
func Flat(Derivation) Pullback { return func([]float64, Tile) {} }

// Rows returns a copy of the samples, which are rows of numbers.
func (d Derivation) Rows() blas64.General { return dense.Stack(d.Samples.([][]float64)) }

// ColumnSlope returns the slope that one column gives to one row of a tile, from
// that row's weights, its element a and the elements b of the tile's columns.
type ColumnSlope func(weights []float64, a float64, b []float64) float64

// ByColumn returns a function that sums slope over a tile for each column, adds
// that, times factor, to the gradient in the column's scales, and returns the total.
func (d Derivation) ByColumn(factor float64) func(gradient []float64, t Tile, slope ColumnSlope) float64 {
	columns := dense.Transpose(d.Rows())
	return func(gradient []float64, t Tile, slope ColumnSlope) (total float64) {
		for c := range columns.Rows {
			column := dense.Row(columns, c)
			var sum float64
			for r := range t.Weights.Rows {
				sum += slope(dense.Row(t.Weights, r), column[t.I+r], column[t.J:t.J+t.Weights.Cols])
			}
			for i := 0; d.ScaledBy != nil && i < len(d.ScaledBy[c]); i++ {
				gradient[d.ScaledBy[c][i]] += factor * sum
			}
			total += factor * sum
		}
		return total
	}
}

// Radial derives a kernel with the given profile in its first parameter, σ, by
// ∂g/∂log σ = −2·g′(s)·s. A column's scale gets that column's share of s.
func (d Derivation) Radial(profile *Profile, sigma float64) Pullback {
	rows, scale := d.Rows(), 1/(sigma*sigma)
	set, byColumn := pairwise.NewSet(d.Backend, rows), d.ByColumn(scale)
	return func(gradient []float64, t Tile) {
		slopes, squared := dense.Borrow(1, len(t.Values.Data)), t.Values.Data
		defer slopes.Release()
		set.SquaredDistances(t.Values, dense.Rows(rows, t.I, t.I+t.Values.Rows), t.J)
		factor := profile.Slope(slopes.Data, squared, scale)
		simd.Mul(t.Weights.Data, slopes.Data)
		gradient[d.At] += factor * scale * simd.Dot(t.Weights.Data, squared)
		if d.ScaledBy == nil {
			return
		}
		squares, ones := squared[:t.Values.Cols], slices.Repeat([]float64{1}, t.Values.Cols)
		byColumn(gradient, t, func(weights []float64, a float64, b []float64) float64 {
			copy(squares, b)
			simd.Axpy(-a, ones, squares)
			simd.Mul(squares, squares)
			return factor * simd.Dot(weights, squares)
		})
	}
}
