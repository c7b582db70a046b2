package main

import (
	"math"
	"slices"
	"testing"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/knet"
)

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	x, labels := sets.Shells(9, 3)
	for _, o := range []objective{crossEntropy, squaredError} {
		m := newMLP(3, 3, []knet.Layer{{Width: 2, Features: 12}, {Width: 3, Features: 10}}, o, seed.Stream(1), auto.Default())
		m.backward(x.RawMatrix(), labels)
		for i, got := range slices.Clone(m.gradient) {
			const h = 1e-6
			lossAt := func(step float64) float64 {
				defer func(v float64) { m.parameters[i] = v }(m.parameters[i])
				m.parameters[i] += step
				return m.backward(x.RawMatrix(), labels)
			}
			if want := (lossAt(h) - lossAt(-h)) / (2 * h); math.Abs(got-want) > 1e-6 {
				t.Fatalf("%s: the slope of parameter %d is %v, want %v", o, i, got, want)
			}
		}
	}
}

func TestAllThreeNetworksLearnWine(t *testing.T) {
	wine, err := dataset.Builtin("wine")
	if err != nil {
		t.Fatal(err)
	}
	results, err := runFold(t.Context(), wine, 0, auto.Default().WithThreads(1))
	if err != nil || len(results) != 3 {
		t.Fatalf("%d results, error %v", len(results), err)
	}
	for _, r := range results {
		if train, test, hsic := r.figures[2], r.figures[3], r.figures[5]; train < 0.98 || test < 0.85 || hsic < 0.9 {
			t.Errorf("%+v", r)
		}
	}
}
