package kernelnet_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/gp"
)

func TestIntervalsOfLabelsThatAreMostlyOneValue(t *testing.T) {
	// A label comes from an input and two further normal numbers, the first of which makes it rare.
	type label func(row int, x, rare, noise float64) float64
	spikes := func(usual, beyond, size float64) label {
		return func(_ int, x, rare, noise float64) float64 {
			if rare < beyond {
				return usual
			}
			return usual + size*math.Exp(x+noise)
		}
	}
	one := func(row int, _, _, _ float64) float64 { return map[int]float64{7: 1e6, 9: 0.5}[row] }
	for name, c := range map[string]struct {
		label
		kernelnet.Options
	}{
		"one spike":        {one, kernelnet.Options{Effort: 1}},
		"97% zeros":        {spikes(0, 1.88, 100), kernelnet.Options{Effort: 1}},
		"counts":           {spikes(0, 1.88, 100), kernelnet.Options{Effort: 1, Loss: "poisson"}},
		"a ceiling":        {spikes(0.1, 1.64, -100), kernelnet.Options{Effort: 1}},
		"a process":        {spikes(0.1, 1.64, 100), kernelnet.Options{Method: kernelnet.GP, Kernel: "gaussian", Features: 20}},
		"a very long tail": {func(_ int, x, _, noise float64) float64 { return math.Exp(x + 3*noise) }, kernelnet.Options{Effort: 1, Loss: "poisson"}},
	} {
		rows := func(from uint64) *dataset.Table {
			const n = 600
			x, y, noise := normals(3*from, n), normals(3*from+1, n), normals(3*from+2, n)
			for i, rare := range y {
				y[i] = c.label(i, x[i], rare, noise[i])
			}
			return table(dataset.Column{Name: "x", Numbers: x}, dataset.Column{Name: "y", Numbers: y})
		}
		for from := range uint64(3) {
			c.Task = dataset.Regress
			m, train := new(kernelnet.Model), rows(from)
			if err := m.UnmarshalBinary(marshal(t, must(kernelnet.Fit(t.Context(), train, &c.Options)))); err != nil {
				t.Fatal(err)
			}
			s := must(m.EvaluateWith(t.Context(), rows(9), &kernelnet.EvalOptions{Interval: 0.9}))
			if width := s.Width / stat.StdDev(numbersIn(train, "y"), nil); s.Coverage < 0.87 || width > 1 { // a normal interval has 3.3
				t.Errorf("%s: the 90%% intervals cover %.3f, and are %.3g deviations wide", name, s.Coverage, width)
			}
		}
	}
}

func TestIntervalsKeepUpWithAnExposure(t *testing.T) {
	train, _ := policies(1, 1500, "gamma") // whose errors are in proportion to the mean
	test, _ := policies(2, 1000, "gamma")
	for _, loss := range []gp.Loss{gp.Gamma, gp.Poisson, gp.Squared} {
		_, m := quickFit(t, train, kernelnet.Options{Loss: loss, Exposure: "years"})
		for _, factor := range []float64{1, 3, 500} {
			longer := changed(changed(test, "years", times(factor)), "y", times(factor))
			if s := must(m.Evaluate(t.Context(), longer, "")); s.Coverage < 0.85 || s.Coverage > 0.96 {
				t.Errorf("%s: at %v times the exposure, 90%% intervals cover %.3f", loss, factor, s.Coverage)
			}
		}
	}
}
