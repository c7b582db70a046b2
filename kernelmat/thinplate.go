package kernelmat

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// ThinPlate is r²·log r, where r = ‖a−b‖: in two columns, the spline that bends
// least. It has no bandwidth. It is positive definite only apart from the linear
// functions, so it serves package gp alone, which adds a linear trend to it.
type ThinPlate struct{}

// Eval implements [Kernel].
func (ThinPlate) Eval(a, b []float64) float64 { return bending(pairwise.Squared(a, b)) }

func bending(squared float64) float64 {
	if squared == 0 {
		return 0
	}
	return squared * math.Log(squared) / 2
}

func (k ThinPlate) String() string { return format(k) }

func init() { register(ThinPlate{}, "thin_plate") }

func (k ThinPlate) describe() traits.Traits {
	return traits.Traits{Self: &k, Name: "thinplate", OwnUnits: true, NeedsTrend: true, Unbounded: true}
}

func (ThinPlate) bind(y blas64.General, be backend.Backend) rowBlock {
	return mapped(pairwise.NewSet(be, y).SquaredDistances, func(v []float64) {
		for i, squared := range v {
			v[i] = bending(squared)
		}
	})
}
