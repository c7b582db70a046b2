package kernelnet_test

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/fault"
)

func TestEachLabelIsCrossValidatedAsItWouldBeAlone(t *testing.T) {
	rows, labels, costs := mixedLabels(150), []string{"claims", "status"}, kernelnet.Costs{Miss: 3}
	o := kernelnet.Options{Effort: 1, Exposure: "years", Balanced: true, Backend: auto.Default().WithThreads(2), MaxMemory: 8 << 30}
	all := must(kernelnet.CrossValidateLabels(t.Context(), rows, labels, &o, &kernelnet.CVOptions{Folds: 2, Interval: 0.5, Positive: "Good", Costs: costs}))
	o.Backend = o.Backend.WithThreads(1)
	each := must(o.ForLabels(rows, labels))
	for k, how := range []kernelnet.CVOptions{{Folds: 2, Interval: 0.5}, {Folds: 2, Positive: "good", Costs: costs}} {
		want := must(kernelnet.CrossValidate(t.Context(), rows, each[k], &how))
		if !reflect.DeepEqual(all[k].Pooled, want.Pooled) {
			t.Errorf("%s scores %+v, and alone %+v", labels[k], all[k].Pooled, want.Pooled)
		}
	}
	_, err := kernelnet.CrossValidateLabels(t.Context(), rows, []string{"x", "claims"}, nil, &kernelnet.CVOptions{Costs: costs})
	wantError(t, err, fault.ErrOption, "needs classes")
}

func TestLabelsAreScoredInOneReading(t *testing.T) {
	m := must(kernelnet.FitLabels(t.Context(), mixedLabels(150), []string{"x", "status", "grade"}, &kernelnet.Options{Effort: 1}))
	rows, costs, cut := mixedLabels(3000), kernelnet.Costs{Miss: 3}, kernelnet.Threshold{Class: "Bad", Probability: 0.1}
	for _, limit := range []int64{0, 400 << 10} {
		o := kernelnet.EvalOptions{Interval: 0.5, Threshold: cut, Costs: costs, MaxMemory: limit}
		all := must(m.EvaluateLabels(t.Context(), once(t, inBatches(rows, 0, rows.Len(), 170)), &o))
		for k, own := range []kernelnet.EvalOptions{{Interval: 0.5}, {Threshold: cut, Costs: costs}, {}} {
			got, want := all[k], must(m.Parts()[k].EvaluateWith(t.Context(), rows, &own))
			gap := math.Abs(got.RMSE-want.RMSE) + math.Abs(got.Coverage-want.Coverage) + math.Abs(got.Accuracy-want.Accuracy)
			sampled := strings.Contains(strings.Join(got.Notes, "\n"), "of a random")
			if !(gap < 1e-10) || got.Rows != want.Rows || got.HasCost != want.HasCost || sampled != (limit > 0) {
				t.Errorf("in %d bytes, label %d scores %+v, and alone %+v", limit, k, got, want)
			}
		}
	}
}
