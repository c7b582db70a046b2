package gp

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func TestLossesMatchScikitLearnsLinearModels(t *testing.T) {
	c, x, test := readPeers(t)
	for _, landmarks := range []int{0, 10} { // any ten span the linear functions
		fit := func(y []float64, o RidgeOptions) []float64 {
			o.Kernel, o.Landmarks = kernelmat.Linear{}, landmarks
			m := reloaded(FitRidge(t.Context(), x, y, &o))
			got := must(m.Predict(t.Context(), test))
			if wantClose(t, "one row", []float64{must(m.PredictRow(c.Test[0]))}, got[:1], 1e-9); !m.Summary().Converged {
				t.Errorf("%s did not converge", o.Loss)
			}
			return got
		}
		wantClose(t, "logistic", fit(c.Classes, RidgeOptions{Loss: Logistic, Lambda: 2}), c.Logistic, 1e-6)
		huber := RidgeOptions{Loss: Huber, Lambda: 2 * c.HuberScale, Threshold: 1.35 * c.HuberScale}
		wantClose(t, "huber", fit(c.Y, huber), c.Huber, 1e-4)
		wantClose(t, "quantile", fit(c.Y, RidgeOptions{Loss: Quantile, Quantile: 0.75, Lambda: 1e-3}), c.Quantile, 0.01)
	}
}

func TestTunedLossesDoTheirJobs(t *testing.T) {
	x, y := wave(1, 300, 1, 0.2)
	test, truth := wave(2, 1000, 1, 0)
	_, fresh := wave(2, 1000, 1, 0.2)
	for _, landmarks := range []int{0, 40} {
		predict := func(y []float64, o RidgeOptions) []float64 {
			o.Landmarks = landmarks
			return must(must(FitRidge(t.Context(), x, y, &o)).Predict(t.Context(), test))
		}
		wild := slices.Clone(y)
		for i := 0; i < len(y); i += 12 {
			wild[i] += 1000
		}
		if miss := rmse(predict(wild, RidgeOptions{Loss: Huber}), truth); miss > 0.15 {
			t.Errorf("with wild targets, Huber's loss misses by %v", miss)
		}
		var below float64
		for i, v := range predict(y, RidgeOptions{Loss: Quantile, Quantile: 0.9}) {
			if fresh[i] < v {
				below += 1e-3
			}
		}
		if math.Abs(below-0.9) > 0.055 { // three standard errors, at 300 rows
			t.Errorf("the 0.9 quantile is above %v of new targets", below)
		}
		classes := mapSlice(y, func(v float64) float64 { return max(0, math.Copysign(1, v)) })
		chance := mapSlice(truth, func(v float64) float64 { return math.Erfc(-v/0.2/math.Sqrt2) / 2 })
		if miss := rmse(predict(classes, RidgeOptions{Loss: Logistic}), chance); miss > 0.1 {
			t.Errorf("the probabilities miss by %v", miss)
		}
	}
	wantError(t, failure(FitRidge(t.Context(), x, y, &RidgeOptions{Loss: Logistic})), fault.ErrInput, "0 or 1")
	wantError(t, failure(FitRidge(t.Context(), x, y, &RidgeOptions{Loss: "hinge"})), fault.ErrOption, "huber")
	wantError(t, failure(FitRidge(t.Context(), x, y, &RidgeOptions{Loss: Quantile, Quantile: 90})), fault.ErrOption, "0.9")
}

func TestClassifierMatchesScikitLearn(t *testing.T) {
	c, x, test := readPeers(t)
	m := reloaded(Fit(t.Context(), x, c.Classes,
		&Options{Kernel: kernel("3*gaussian(sigma=1.5)"), FixKernel: true, Classify: true}))
	p := must(m.Posterior(t.Context(), test))
	wantClose(t, "log odds", p.Mean, c.LatentMean, 1e-6)
	wantClose(t, "their variance", squares(p.SD), c.LatentVariance, 1e-6)
	wantClose(t, "evidence", []float64{m.Summary().LogLikelihood}, []float64{c.Evidence}, 1e-6)
	// scikit-learn approximates the last integral by five error functions.
	wantClose(t, "probabilities", must(m.Predict(t.Context(), test)), c.Probability, 5e-4)
	wantClose(t, "one row", []float64{must(m.PredictRow(c.Test[0]))}, c.Probability[:1], 5e-4)
	if got := must(Fit(t.Context(), x, c.Classes,
		&Options{Classify: true})).Summary().LogLikelihood; got < c.BestEvidence-1e-6 {
		t.Errorf("the search reached %v, and scikit-learn %v", got, c.BestEvidence)
	}
}

func TestMeanSigmoidMatchesQuadrature(t *testing.T) {
	for _, sd := range []float64{0.01, 0.99, 1, 30} {
		normal := distuv.Normal{Mu: 1.3, Sigma: sd}
		want := quad.Fixed(func(f float64) float64 { return sigmoid(f) * normal.Prob(f) }, 1.3-9*sd, 1.3+9*sd, 2000, nil, 0)
		wantClose(t, "mean", []float64{meanSigmoid(1.3, sd)}, []float64{want}, 1e-10)
	}
}

func TestGradientsWithTrendsAndClasses(t *testing.T) {
	c, _, _ := readPeers(t)
	for _, classes := range []bool{false, true} {
		for expr, trend := range map[string]*Trend{
			"3*gaussian(sigma=[1, 2])": nil,
			"3*matern32(sigma=2)":      {Linear: true},
			"0.3*thinplate":            nil,
			"ard(rq(sigma=1, columns=[2]) + 2*on(ard(gaussian(sigma=1), scales=[2]), columns=[1]), scales=[1, 2])": {},
		} {
			k, p := kernel("%s", expr), newProblem(data[[]float64]{samples: c.X, y: c.Classes}, true, run{}, 0)
			must(0, p.admit(t.Context(), k, trend))
			l, logs := newEvidence(p, classes), mapSlice(append(valuesOf(traits.Parameters(k)), 0.3), math.Log)
			value := func(logs []float64) float64 {
				values := mapSlice(logs, math.Exp)
				l.mode = nil
				return must(l.value(t.Context(), traits.WithValues(k, values), values[len(values)-1]))
			}
			want := fd.Gradient(nil, value, logs, &fd.Settings{Formula: fd.Central, Step: 1e-3})
			value(logs)
			got := must(l.gradient(t.Context()))
			if classes { // there is no noise
				got[len(got)-1] = 0
			}
			wantClose(t, fmt.Sprint(expr, classes), got, want, 1e-4)
		}
	}
}

func TestAProcessUnderHubersLoss(t *testing.T) {
	x, y := wave(1, 300, 1, 0.2)
	test, truth := wave(2, 200, 1, 0)
	for i := 0; i < len(y); i += 12 {
		y[i] += 1000
	}
	k := kernelmat.Gaussian{Sigma: 0.5}
	given := must(Fit(t.Context(), x, y, &Options{Loss: Huber, Kernel: k, FixKernel: true, Noise: 0.04, ZeroMean: true}))
	ridge := must(FitRidge(t.Context(), x, y, &RidgeOptions{Loss: Huber, Kernel: k, Lambda: 0.04, Threshold: 1.345 * 0.2, ZeroMean: true}))
	wantClose(t, "the mean", must(given.Predict(t.Context(), test)), must(ridge.Predict(t.Context(), test)), 1e-6)
	for _, landmarks := range []int{0, 40} {
		m := must(Fit(t.Context(), x, y, &Options{Loss: Huber, Landmarks: landmarks}))
		p := must(reloaded(m, nil).Posterior(t.Context(), test))
		wantClose(t, "a loaded model's sd", p.SD, must(m.Posterior(t.Context(), test)).SD, 1e-6)
		if miss, sd := rmse(p.Mean, truth), slices.Min(p.NoisySD); miss > 0.15 || sd < 0.17 || sd > 0.3 {
			t.Errorf("on %d landmarks it misses by %v, and a noise of 0.2 has the sd %v", landmarks, miss, sd)
		}
	}
}
