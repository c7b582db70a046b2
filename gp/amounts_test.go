package gp

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// The peer is TweedieRegressor, whose alpha is λ over the total weight.
func TestAmountsMatchScikitLearnsGLMs(t *testing.T) {
	const lambda = 40
	c, x, test := readPeers(t)
	for loss, power := range map[Loss]float64{Poisson: 0, Tweedie: 1.3, Gamma: 0} {
		y, weights := make([]float64, len(c.Y)), make([]float64, len(c.Y))
		for i, v := range c.Y {
			if y[i], weights[i] = 100*math.Floor(math.Exp(v/2)), float64(1+i%3); loss == Gamma {
				y[i] = 100 * math.Exp(v/2)
			}
		}
		for _, landmarks := range []int{0, 10} { // any ten span the linear functions
			k := kernelmat.Linear{}
			ridge := reloaded(FitRidge(t.Context(), x, y, &RidgeOptions{
				Kernel: k, Loss: loss, Power: power, Lambda: lambda, Weights: weights, Landmarks: landmarks,
			}))
			process := reloaded(Fit(t.Context(), x, y, &Options{
				Kernel: k, FixKernel: true, Loss: loss, Power: power, Noise: lambda, Weights: weights, Landmarks: landmarks,
			}))
			for _, m := range []*Model{ridge, process} {
				wantClose(t, string(loss), must(m.Predict(t.Context(), test)), c.Amounts[loss], 1e-6)
				wantClose(t, "one row", []float64{must(m.PredictRow(c.Test[0]))}, c.Amounts[loss][:1], 1e-6)
			}
			if loss == Poisson {
				wantPoissonSD(t, process, x, test, weights)
			}
		}
	}
}

// wantPoissonSD compares a linear process with the inverse of its Hessian in the constant and the two slopes.
func wantPoissonSD(t *testing.T, m *Model, x, test *mat.Dense, weights []float64) {
	t.Helper()
	terms := func(x *mat.Dense, i int) mat.Vector { return mat.NewVecDense(3, []float64{1, x.At(i, 0), x.At(i, 1)}) }
	noise, hessian := m.Summary().Noise, mat.NewSymDense(3, []float64{0, 0, 0, 0, 1, 0, 0, 0, 1})
	for i, mean := range must(m.Predict(t.Context(), x)) {
		hessian.SymRankOne(hessian, weights[i]*mean/noise, terms(x, i))
	}
	var covariance mat.Dense
	must(0, covariance.Inverse(hessian))
	p := must(m.Posterior(t.Context(), test))
	for i, mean := range p.Mean {
		variance := mean * mean * mat.Inner(terms(test, i), &covariance, terms(test, i))
		wantClose(t, "variances", squares([]float64{p.SD[i], p.NoisySD[i]}), []float64{variance, variance + noise*mean}, 1e-4)
	}
}

func TestWeightedEvidenceHasItsSlopeInTheNoise(t *testing.T) {
	c, _, _ := readPeers(t)
	weights := floats.Span(make([]float64, len(c.Y)), 0.1, 3)
	l := newEvidence(newProblem(data[[]float64]{samples: c.X, y: c.Y, weights: weights}, true, run{}, 0), false)
	value := func(logNoise float64) float64 {
		return must(l.value(t.Context(), kernel("gaussian(sigma=1)"), math.Exp(logNoise)))
	}
	want := fd.Derivative(value, 0, &fd.Settings{Formula: fd.Central})
	value(0)
	got := must(l.gradient(t.Context()))
	wantClose(t, "the slope", got[len(got)-1:], []float64{want}, 1e-6)
}

func TestTunedAmountsFindTheMeanInAnyUnit(t *testing.T) {
	x, logs := wave(1, 250, 1, 0)
	test, truth := wave(2, 500, 1, 0)
	rng := seed.Stream(1)
	y := mapSlice(logs, func(v float64) float64 { // whose power is 4/3
		if count := (distuv.Poisson{Lambda: 3 * math.Exp(v), Src: rng}).Rand(); count > 0 {
			return distuv.Gamma{Alpha: 2 * count, Beta: 6, Src: rng}.Rand()
		}
		return 0
	})
	for name, fit := range map[string]func(y []float64) (*Model, error){
		"ridge":   func(y []float64) (*Model, error) { return FitRidge(t.Context(), x, y, &RidgeOptions{Loss: Tweedie}) },
		"process": func(y []float64) (*Model, error) { return Fit(t.Context(), x, y, &Options{Loss: Tweedie}) },
	} {
		m := must(fit(y))
		got := must(m.Predict(t.Context(), test))
		if miss, power := rmse(mapSlice(got, math.Log), truth), m.Summary().Power; miss > 0.25 || math.Abs(power-4.0/3) > 0.15 {
			t.Errorf("%s: the logarithms miss by %v, at the power %v", name, miss, power)
		}
		large := must(must(fit(mapSlice(y, func(v float64) float64 { return 1e9 * v }))).Predict(t.Context(), test))
		wantClose(t, name, mapSlice(large, func(v float64) float64 { return v / 1e9 }), got, 1e-3)
		wantError(t, failure(fit(logs)), fault.ErrInput, "cannot take")
		wantError(t, failure(fit(dense.New(1, len(y)).Data)), fault.ErrInput, "every label is 0")
	}
	m := must(Fit(t.Context(), x, y, &Options{Loss: Poisson, Kernel: kernelmat.Gaussian{Sigma: 1}, FixKernel: true}))
	wantError(t, failure(m.Joint(t.Context(), test, 0)), fault.ErrOption, "not normal")
}

// Each row's rate has a heavy-tailed factor of its own, which no kernel should try to follow.
func TestOverdispersionIsNoise(t *testing.T) {
	x, logs := wave(1, 400, 3, 0)
	test, _ := wave(2, 1000, 3, 0)
	rng := seed.Stream(1)
	y := mapSlice(logs, func(v float64) float64 {
		return distuv.Poisson{Lambda: 5 * math.Exp(v/2+rng.NormFloat64()-0.5), Src: rng}.Rand()
	})
	m := must(Fit(t.Context(), x, y, &Options{Loss: Poisson}))
	ratio := stat.Mean(must(m.Predict(t.Context(), test)), nil) / stat.Mean(y, nil)
	if noise := m.Summary().Noise; math.Abs(ratio-1) > 0.1 || noise < 5 { // which is about 1 + 5·(e − 1)
		t.Errorf("new rows get %.2f of the labels' mean, with a noise of %.2f", ratio, noise)
	}
}

func TestRareEventsAmongEqualRows(t *testing.T) {
	rng, x, y := seed.Stream(1), mat.NewDense(500, 3, nil), make([]float64, 500)
	for i := range y {
		x.SetRow(i, []float64{float64(rng.IntN(40)), float64(rng.IntN(10)), float64(rng.IntN(4))})
		y[i] = distuv.Poisson{Lambda: 0.02, Src: rng}.Rand()
	}
	rates := must(must(Fit(t.Context(), x, y, &Options{Loss: Poisson})).Predict(t.Context(), x))
	if least, most := floats.Min(rates), floats.Max(rates); least < 0.001 || most > 0.3 {
		t.Errorf("a rate of 0.02 is put at %v to %v", least, most)
	}
}

// A thousand rows at random would have ten events.
func TestRareEventsAreTunedOnAllOfThem(t *testing.T) {
	x, logs := wave(1, 20_000, 1, 0)
	rng := seed.Stream(1)
	y := mapSlice(logs, func(v float64) float64 { return distuv.Poisson{Lambda: 0.01 * math.Exp(v), Src: rng}.Rand() })
	m := must(Fit(t.Context(), x, y, &Options{Loss: Poisson, Landmarks: 40, Kernel: kernelmat.Gaussian{}}))
	got := mapSlice(must(m.Predict(t.Context(), x)), func(rate float64) float64 { return math.Log(rate / 0.01) })
	if miss, noise := rmse(got, logs), m.Summary().Noise; miss > 0.35 || math.Abs(noise-1) > 0.3 {
		t.Errorf("the logarithms miss by %v, and the noise is %v", miss, noise)
	}
}
