package backend_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend_pure"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

func TestEigenTopFallsBackOnEigenSym(t *testing.T) {
	core := struct{ backend.Backend }{backend_pure.New()} // hides the optional abilities
	a, values := dense.Of(2, 2, []float64{5, math.NaN(), 2, 2}), make([]float64, 2)
	top, err := backend.EigenTop(core, a, values, func(values []float64) int {
		return floats.Count(func(v float64) bool { return v > 3 }, values)
	})
	if err != nil || top.Rows != 1 || !floats.EqualApprox(values, []float64{6, 1}, 1e-14) ||
		!floats.EqualApprox(dense.Row(top, 0), []float64{2 / math.Sqrt(5), 1 / math.Sqrt(5)}, 1e-14) {
		t.Errorf("got %v with the values %v, and %v", top, values, err)
	}
}
