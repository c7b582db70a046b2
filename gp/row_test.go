package gp

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/kernelmat"
)

// classifiers returns a process of each form, fitted to the signs of y.
func classifiers(t *testing.T, x *mat.Dense, y []float64) map[string]*Model {
	classes := mapSlice(y, func(v float64) float64 { return (1 + math.Copysign(1, v)) / 2 })
	k, linear := kernel("3*matern32(sigma=1.5)"), &Trend{Linear: true}
	models := map[string]*Model{}
	for name, o := range map[string]Options{
		"exact":         {Kernel: k},
		"trend":         {Kernel: k, Trend: linear},
		"sparse":        {Kernel: k, Landmarks: 12},
		"sparse trend":  {Kernel: k, Landmarks: 12, Trend: linear},
		"sparse spline": {Kernel: kernelmat.ThinPlate{}, Landmarks: 12},
	} {
		o.FixKernel, o.Classify = true, true
		models[name] = reloaded(Fit(t.Context(), x, classes, &o))
	}
	return models
}

func TestAClassifierPredictsARowAsInABatch(t *testing.T) {
	x, y := wave(1, 40, 2, 0.5)
	test, _ := wave(2, 10, 2, 0)
	for name, m := range classifiers(t, x, y) {
		got := make([]float64, 10)
		for i := range got {
			got[i] = must(m.PredictRow(test.RawRowView(i)))
		}
		wantClose(t, name, got, must(m.Predict(t.Context(), test)), 1e-9)
	}
}
