package gp

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func TestRidgeWeightsCountAsRepeatedRows(t *testing.T) {
	x, y := wave(1, 40, 2, 0.3)
	weights := make([]float64, len(y))
	var rows []int
	for i := range weights {
		weights[i] = float64(i % 4)
		rows = append(rows, slices.Repeat([]int{i}, i%4)...)
	}
	long := dense.Mat(dense.Gather(x.RawMatrix(), rows))
	// λ is searched, so this also holds the copies to one fold.
	k := kernelmat.Gaussian{Sigma: 1}
	want := must(FitRidge(t.Context(), long, dense.Pick(y, rows), &RidgeOptions{Kernel: k}))
	got := must(FitRidge(t.Context(), x, y, &RidgeOptions{Kernel: k, Weights: weights}))
	wantClose(t, "exact", must(got.Predict(t.Context(), x)), must(want.Predict(t.Context(), x)), 1e-9)

	// Any three landmarks span the linear functions of two columns.
	opts := RidgeOptions{Kernel: kernelmat.Linear{}, Lambda: 2}
	want = must(FitRidge(t.Context(), long, dense.Pick(y, rows), &opts))
	opts.Weights, opts.Landmarks = weights, 3
	got = must(FitRidge(t.Context(), x, y, &opts))
	wantClose(t, "on landmarks", must(got.Predict(t.Context(), x)), must(want.Predict(t.Context(), x)), 1e-7)

	weights[3] = -1
	wantError(t, failure(FitRidge(t.Context(), x, y, &opts)), fault.ErrInput, "row 4 has the weight -1")
}

func TestWeightedLeaveOneOutIsThatOfRefitting(t *testing.T) {
	wantLeaveOneOutOfRefitting(t, RidgeOptions{Kernel: kernelmat.Gaussian{Sigma: 1}, ZeroMean: true}, 1e-9)
}

// wantLeaveOneOutOfRefitting compares a weighted fit's leave-one-out error with that of leaving each row out.
func wantLeaveOneOutOfRefitting(t *testing.T, opts RidgeOptions, tolerance float64) {
	t.Helper()
	x, y := wave(1, 15, 2, 0.3)
	weights := mapSlice(dense.Span(1, 16), func(i int) float64 { return float64(i) / 4 })
	opts.Weights = weights
	s := must(FitRidge(t.Context(), x, y, &opts)).Summary()
	var sum float64
	for i, w := range weights {
		opts.Lambda, opts.Weights = s.Noise, slices.Clone(weights)
		opts.Weights[i] = 0
		e := must(must(FitRidge(t.Context(), x, y, &opts)).PredictRow(x.RawRowView(i))) - y[i]
		sum += w * e * e
	}
	wantClose(t, "error", []float64{s.LeaveOneOutRMSE}, []float64{math.Sqrt(sum / floats.Sum(weights))}, tolerance)
}

func TestAProcessIgnoresCopies(t *testing.T) {
	x, y := wave(1, 60, 3, 0.5)
	rows := append(dense.Span(0, 60), dense.Span(0, 30)...)
	got := must(Fit(t.Context(), dense.Mat(dense.Gather(x.RawMatrix(), rows)), dense.Pick(y, rows), nil))
	want := must(Fit(t.Context(), x, y, nil))
	wantClose(t, "means", must(got.Predict(t.Context(), x)), must(want.Predict(t.Context(), x)), 1e-12)
	if s := got.Summary(); s.Rows != 90 || s.Repeats != 30 {
		t.Errorf("got %+v", s)
	}
}
