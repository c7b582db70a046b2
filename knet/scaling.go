package knet

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// farthest bounds a scaled value, so that its square stays finite however far
// a new row lies from the training rows.
const farthest = 1e60

// scaling maps column j to (x − mean[j])·factor[j]. A constant column has factor 0.
type scaling struct{ mean, factor []float64 }

func newScaling(x blas64.General) scaling {
	s := scaling{dense.ColumnMeans(x), make([]float64, x.Cols)}
	first, reach := dense.Row(x, 0), make([]float64, x.Cols)
	for i := range x.Rows {
		for j, v := range dense.Row(x, i) {
			if d := math.Abs(v - first[j]); d > reach[j] {
				reach[j] = d
			}
		}
	}
	// Deviations are measured in units of the reach, lest their squares underflow.
	squares := make([]float64, x.Cols)
	for i := range x.Rows {
		for j, v := range dense.Row(x, i) {
			d := (v - s.mean[j]) / reach[j]
			squares[j] += d * d
		}
	}
	for j, sum := range squares {
		if reach[j] > 1e-290 {
			s.factor[j] = 1 / (reach[j] * math.Sqrt(sum/float64(x.Rows)))
		}
	}
	return s
}

// keepUnits makes s centre the columns and no more.
func (s scaling) keepUnits() error {
	for j, factor := range s.factor {
		if factor == 0 {
			continue
		}
		if factor < 1e-50 {
			return check.Inputf("column %d varies by %.3g, too much to use unscaled; let it be standardised", j+1, 1/factor)
		}
		s.factor[j] = 1
	}
	return nil
}

// apply stores the scaled rows of x in dst.
func (s scaling) apply(dst, x blas64.General) {
	for i := range x.Rows {
		out := dense.Row(dst, i)
		for j, v := range dense.Row(x, i) {
			v = (v - s.mean[j]) * s.factor[j]
			if math.Abs(v) > farthest {
				v = math.Copysign(farthest, v)
			}
			out[j] = v
		}
	}
}

// scaled returns a scaled copy of x.
func (s scaling) scaled(x blas64.General) blas64.General {
	dst := dense.New(x.Rows, x.Cols)
	s.apply(dst, x)
	return dst
}
