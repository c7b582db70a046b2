package svm

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/kernelmat"
)

func TestExpansionGivesTheDecisionsAndTheDual(t *testing.T) {
	x, labels := blobs(1, 60, 2, 3, 1)
	k := kernelmat.Gaussian{Sigma: 1}
	m := must(Fit(t.Context(), x, labels, &Options{Kernel: k, C: 2}))
	samples, coefficients, intercepts := m.Expansion()
	want, src := must(m.Decisions(t.Context(), x)).RawRowView(0), must(kernelmat.NewSourceOf(k, samples, nil, nil))
	var dual float64
	for pair, a := range coefficients {
		for i, sample := range samples {
			intercepts[pair] += a[i] * k.Eval(sample, x.RawRowView(0))
		}
		dual += must(kernelmat.SquaredNorm(t.Context(), src, a))/2 - floats.Norm(a, 1)
	}
	if !floats.EqualApprox(append(intercepts, dual), append(slices.Clone(want), m.Summary().Objective), 1e-9) {
		t.Errorf("got %v and %v; want %v and %v", intercepts, dual, want, m.Summary().Objective)
	}
}
