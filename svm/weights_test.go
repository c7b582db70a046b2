package svm

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func TestWeightsMatchScikitLearn(t *testing.T) {
	var c struct {
		X, Test                    [][]float64
		Labels                     []int
		Y, Weights, Decisions, SVR []float64
	}
	testkit.ReadJSON(t, "testdata/weights.json", &c)
	x, test := testkit.Matrix(c.X), testkit.Matrix(c.Test)
	opts := Options{Kernel: kernelmat.Gaussian{Sigma: 1}, C: 2, Weights: c.Weights, Tolerance: 1e-9}
	m := must(Fit(t.Context(), x, c.Labels, &opts))
	got := must(m.Decisions(t.Context(), test)).RawMatrix().Data
	if floats.Scale(-1, got); !floats.EqualApprox(got, c.Decisions, 1e-5) {
		t.Errorf("got decisions %v, want %v", got, c.Decisions)
	}
	if gap := m.Summary().Gap; !(gap > 0 && gap < opts.Tolerance) {
		t.Errorf("the gap is %v", gap)
	}
	opts.Epsilon = 0.1
	got = must(must(FitRegression(t.Context(), x, c.Y, &opts)).Predict(t.Context(), test))
	if !floats.EqualApprox(got, c.SVR, 1e-5) {
		t.Errorf("got predictions %v, want %v", got, c.SVR)
	}
}

func TestZeroWeightsLeaveRowsOutAndTheScaleIsSearched(t *testing.T) {
	x, labels := blobs(1, 150, 3, 3, 1)
	weights := slices.Repeat([]float64{1024}, 150)
	for i := 100; i < 150; i++ {
		weights[i], labels[i] = 0, 77
		floats.Scale(50, x.RawRowView(i))
	}
	weighted := must(Fit(t.Context(), x, labels, &Options{Weights: weights, Probability: true}))
	plain := must(Fit(t.Context(), x.Slice(0, 100, 0, 3), labels[:100], &Options{Probability: true}))
	if !mat.EqualApprox(must(weighted.Probabilities(t.Context(), x)), must(plain.Probabilities(t.Context(), x)), 1e-9) {
		t.Errorf("got %+v, want %+v", weighted.Summary(), plain.Summary())
	}
	for _, bad := range [][]float64{{1}, make([]float64, 150), append(weights[1:], -1),
		append(weights[1:149:149], 1, math.NaN())} {
		if _, err := Fit(t.Context(), x, labels, &Options{Weights: bad}); !errors.Is(err, fault.ErrInput) {
			t.Errorf("got %v", err)
		}
	}
}

func TestProbabilitiesFollowTheWeights(t *testing.T) {
	x, labels := blobs(1, 200, 2, 2, 0) // the classes cannot be told apart
	weights := slices.Repeat([]float64{4, 1}, 100)
	p := must(must(Fit(t.Context(), x, labels, &Options{Weights: weights, Probability: true})).Probabilities(t.Context(),
		x))
	if share := mat.Sum(p.ColView(0)) / 200; math.Abs(share-0.8) > 0.03 {
		t.Errorf("the class with 80%% of the weight has a mean probability of %v", share)
	}
}

func TestCopiesDoNotMakeNoiseLookCertain(t *testing.T) {
	x, labels := blobs(1, 100, 5, 2, 0)
	var twice mat.Dense
	twice.Stack(x, x)
	m := must(Fit(t.Context(), &twice, slices.Repeat(labels, 2), &Options{Probability: true}))
	if most := mat.Max(must(m.Probabilities(t.Context(), x))); most > 0.75 {
		t.Errorf("a probability of %v, on random labels", most)
	}
}
