package knet_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/knet"
)

func TestAClearLineGoesOnBeyondTheRows(t *testing.T) {
	x, y, rng := mat.NewDense(200, 1, nil), make([]float64, 200), seed.Stream(1)
	for i := range y {
		x.Set(i, 0, 100*rng.Float64())
		y[i] = 10*x.At(i, 0) + 2*rng.NormFloat64()
	}
	m, err := knet.FitRegression(t.Context(), x, y, nil)
	if err != nil {
		t.Fatal(err)
	}
	got, err := m.Predict(t.Context(), mat.NewDense(1, 1, []float64{120}))
	if err != nil || math.Abs(got[0]-1200) > 5 {
		t.Errorf("got %v and the error %v, want 1200", got, err)
	}
}
