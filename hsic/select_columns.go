package hsic

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
)

// The kernel of a numeric column is a Gaussian on its ranks, held as a few features.
const (
	rankSigma     = 0.15
	rankFeatures  = 6
	maxCategories = multiscale.MaxCategories
)

// column is a column's levels, and its kernel's eigenvalues.
type column struct {
	*multiscale.Levels
	weights     []float64
	persistence float64 // of its product with the target
}

// expand writes feature j of the rows from lo on.
func (c *column) expand(dst []float64, j, lo int) {
	table := c.Table[j]
	for i, level := range c.Codes[lo : lo+len(dst)] {
		dst[i] = table[level]
	}
}

// features returns up to count of the first features as rows, each scaled by the
// root of its eigenvalue.
func (c *column) features(count int) blas64.General {
	f := dense.New(min(count, len(c.weights)), len(c.Codes))
	for j := range f.Rows {
		c.expand(dense.Row(f, j), j, 0)
		floats.Scale(math.Sqrt(c.weights[j]), dense.Row(f, j))
	}
	return f
}

func (c *column) spectrum() spectrum {
	return spectrum{floats.Sum(c.weights), floats.Dot(c.weights, c.weights)}
}

// alignment is the normalised HSIC between two columns that are not constant.
func (c *column) alignment(other *column) float64 {
	inner := meanProducts(c.features(maxCategories), other.features(maxCategories))
	return inner / math.Sqrt(c.spectrum().squares*other.spectrum().squares)
}

// meanProducts returns ‖A·Bᵀ/n‖², which for centred features in rows is their HSIC.
func meanProducts(a, b blas64.General) float64 {
	var sum float64
	for i := range a.Rows {
		for j := range b.Rows {
			mean := simd.Dot(dense.Row(a, i), dense.Row(b, j)) / float64(a.Cols)
			sum += mean * mean
		}
	}
	return sum
}

// products returns the centred product of each row of a with each row of b.
func products(a, b blas64.General) blas64.General {
	p := dense.New(a.Rows*b.Rows, a.Cols)
	for i := range p.Rows {
		row := floats.MulTo(dense.Row(p, i), dense.Row(a, i/b.Rows), dense.Row(b, i%b.Rows))
		floats.AddConst(-simd.Sum(row)/float64(len(row)), row)
	}
	return p
}

// spectrum is the sum of a covariance's eigenvalues, and the sum of their squares.
type spectrum struct{ sum, squares float64 }

func spectrumOf(features blas64.General) spectrum {
	s := spectrum{squares: meanProducts(features, features)}
	for i := range features.Rows {
		s.sum += simd.Dot(dense.Row(features, i), dense.Row(features, i)) / float64(features.Cols)
	}
	return s
}

// evidence puts values of n·HSIC for different kernels on one scale. It is minus
// the logarithm of the Chernoff bound on the p-value under the gamma null, and is
// negative below that null's mean.
func evidence(statistic float64, a, b spectrum) float64 {
	mean, variance := a.sum*b.sum, 2*a.squares*b.squares
	if !(variance > 0) {
		return 0
	}
	ratio := max(statistic/mean, 1e-9)
	return math.Copysign(mean*mean/variance*(ratio-1-math.Log(ratio)), ratio-1)
}
