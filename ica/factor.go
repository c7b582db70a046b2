package ica

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

const (
	// period, in standard deviations, is where a factor's kernel repeats. Only
	// outliers are so far apart, and the kernel stays positive definite.
	period = 12
	// fundamental is the lowest frequency.
	fundamental = 2 * math.Pi / period
	// cutoff, over σ, is the highest frequency.
	cutoff = 3.5
)

// factor is a low-rank factor of the Gaussian kernel on a line: its Fourier
// series, without the constant, which centring would remove. Feature 2k is
// amplitude[k]·cos((k+1)·fundamental·s), and feature 2k+1 the sine. Unlike a
// pivoted Cholesky factor it is smooth in s, so the contrast has a gradient.
type factor struct{ amplitude []float64 }

func newFactor(sigma float64) factor {
	f := factor{make([]float64, int(math.Ceil(cutoff/sigma/fundamental)))}
	for k := range f.amplitude {
		w := float64(k+1) * fundamental * sigma
		f.amplitude[k] = math.Sqrt(2 * sigma * math.Sqrt(2*math.Pi) / period * math.Exp(-w*w/2))
	}
	return f
}

func (f factor) rank() int { return 2 * len(f.amplitude) }

// fill stores the features of s in dst, which has rank rows for each row of s.
// It reaches each harmonic from the two before it, so it needs two cosines in all.
func (f factor) fill(dst, s blas64.General, buf *[]float64) {
	work := dense.Resize(buf, 1, s.Cols).Data
	for a := range s.Rows {
		row := func(k int) []float64 { return dense.Row(dst, a*f.rank()+k) }
		for i, v := range dense.Row(s, a) {
			row(0)[i], row(1)[i] = fundamental*v, fundamental*v-math.Pi/2
		}
		simd.Cos(row(0))
		simd.Cos(row(1))
		floats.ScaleTo(work, 2, row(0))
		for k := 2; k < f.rank(); k++ {
			copy(row(k), row(k-2))
			simd.Mul(row(k), work)
			if k == 2 {
				floats.AddConst(-1, row(k))
			} else if k > 3 {
				simd.Axpy(-1, row(k-4), row(k))
			}
		}
		for k := range f.rank() {
			floats.Scale(f.amplitude[k/2], row(k))
		}
	}
}
