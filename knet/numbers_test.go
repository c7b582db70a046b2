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
	const rows, columns = 1500, 6
	for from := range uint64(3) {
		x, y, rng := mat.NewDense(4*rows, columns, nil), make([]float64, rows), seed.Stream(from)
		x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
		for i := range y {
			r := x.RawRowView(i)
			y[i] = math.Exp(0.7*math.Sin(2*r[0])*r[1] + 0.5*r[2] + 0.3*r[3]*r[4] + rng.NormFloat64())
		}
		m, err := knet.FitRegression(t.Context(), x.Slice(0, rows, 0, columns), y, &knet.Options{Effort: 1})
		if err != nil {
			t.Fatal(err)
		}
		got, err := m.Predict(t.Context(), x.Slice(rows, 4*rows, 0, columns))
		if ratio := stat.Mean(got, nil) / stat.Mean(y, nil); err != nil || math.Abs(ratio-1) > 0.08 {
			t.Errorf("the mean prediction is %.3f of the labels', with the error %v", ratio, err)
		}
	}
}
