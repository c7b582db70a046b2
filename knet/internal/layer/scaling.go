package layer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// farthest bounds a scaled value, so that its square stays finite however far
// a new row lies from the training rows.
const farthest = 1e60

// scaling maps column j to (x − mean[j])·factor[j]. A constant column has factor 0.
type scaling struct {
	mean, factor []float64
	bounds       // that x is brought within first, if there are any
}

// newScaling standardises the columns of x or, with keepUnits, centres them and no more.
func newScaling(ctx context.Context, x *blocks.Source, keepUnits bool) (scaling, error) {
	mean, deviations, err := blocks.Scales(ctx, x)
	s := scaling{mean: mean, factor: make([]float64, x.Cols)}
	for j, deviation := range deviations {
		switch {
		case deviation == 0:
		case !keepUnits:
			s.factor[j] = 1 / deviation
		case deviation > 1e50:
			return s, check.Inputf("column %d varies by %.3g, too much to use unscaled; let it be standardised",
				j+1, deviation)
		default:
			s.factor[j] = 1
		}
	}
	return s, err
}

// apply stores the scaled rows of x in dst.
func (s scaling) apply(dst, x blas64.General) {
	for i := range x.Rows {
		out := dense.Row(dst, i)
		copy(out, dense.Row(x, i))
		s.clip(out)
		for j, v := range out {
			v = (v - s.mean[j]) * s.factor[j]
			if math.Abs(v) > farthest {
				v = math.Copysign(farthest, v)
			}
			out[j] = v
		}
	}
}
