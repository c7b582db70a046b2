package knet_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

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

// The noise has a long tail, and is far wider than the effects.
func TestPredictionsOfASkewedLabelHaveItsMean(t *testing.T) {
	const rows = 1200
	x, y, rng := mat.NewDense(2*rows, 4, nil), make([]float64, rows), seed.Stream(2)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	for i := range y {
		y[i] = math.Exp(0.5*x.At(i, 0)+0.4*x.At(i, 1)) * rng.ExpFloat64() * rng.ExpFloat64()
	}
	m, err := knet.FitRegression(t.Context(), x.Slice(0, rows, 0, 4), y, &knet.Options{Effort: 2})
	if err != nil {
		t.Fatal(err)
	}
	got, err := m.Predict(t.Context(), x.Slice(rows, 2*rows, 0, 4))
	if ratio := stat.Mean(got, nil) / stat.Mean(y, nil); err != nil || math.Abs(ratio-1) > 0.05 {
		t.Errorf("the mean prediction is %.3f of the labels', with the error %v", ratio, err)
	}
}
