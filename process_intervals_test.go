package kernelnet_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/gp"
)

// fanned has a noise that grows tenfold as x goes from 0 to 1.
func fanned(from uint64, n int, lo, hi float64) *dataset.Table {
	x, y := floats.Span(make([]float64, n), lo, hi), normals(from, n)
	for i, v := range x {
		y[i] = math.Sin(6*v) + (0.1+0.9*v)*y[i]
	}
	return table(dataset.Column{Name: "x", Numbers: x}, dataset.Column{Name: "y", Numbers: y})
}

func TestProcessIntervalsFollowTheNoise(t *testing.T) {
	for _, landmarks := range []int{0, 30} {
		o := &kernelnet.Options{Method: kernelnet.GP, Kernel: "gaussian", Features: landmarks}
		m := new(kernelnet.Model)
		if err := m.UnmarshalBinary(marshal(t, must(kernelnet.Fit(t.Context(), fanned(1, 800, 0, 1), o)))); err != nil {
			t.Fatal(err)
		}
		for _, lo := range []float64{0, 0.8} { // where the textbook's cover 100% and 72%
			scores := must(m.EvaluateWith(t.Context(), fanned(2, 2000, lo, lo+0.2), &kernelnet.EvalOptions{Interval: 0.9}))
			if math.Abs(scores.Coverage-0.9) > 0.06 {
				t.Errorf("%d landmarks: from x = %v the 90%% intervals cover %.3f", landmarks, lo, scores.Coverage)
			}
		}
		test := fanned(3, 5, 0, 1)
		p := must(m.Predict(t.Context(), test, &kernelnet.PredictOptions{Spread: kernelnet.WithNoise, Interval: 0.99999})) // 8.8 sd wide in the textbook
		textbook := must(m.Estimator().(*gp.Model).Posterior(t.Context(), must(m.Encoder().Encode(test, nil))))
		if !floats.Equal(p.SD, textbook.NoisySD) || p.Upper[4]-p.Lower[4] < 10*p.SD[4] {
			t.Errorf("the sd is %v for %v, and the last interval is %v to %v", p.SD, textbook.NoisySD, p.Lower[4], p.Upper[4])
		}
	}
}
