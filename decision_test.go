package kernelnet_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

func loans(t *testing.T) (m *kernelnet.Model, test *dataset.Table) {
	all := must(dataset.Builtin("credit"))
	return must(kernelnet.Fit(t.Context(), all.Rows(dense.Span(0, 600)), &kernelnet.Options{Effort: 1})), all.Rows(dense.Span(600, 1000))
}

func TestNoThresholdIsCheaperThanTheCheapest(t *testing.T) {
	m, test := loans(t)
	p, status, weights := must(m.Predict(t.Context(), test, nil)), must(test.Column("status")), numbersIn(test, "age")
	for _, costs := range []kernelnet.Costs{{Miss: 5, FalseAlarm: 2}, {Miss: 1, FalseAlarm: 1e6}, {Miss: 1e6, FalseAlarm: 1}} {
		costAt := func(threshold float64) float64 {
			var sum, total float64
			for row, w := range weights {
				flagged, bad := p.Probabilities.At(row, 0) >= threshold, status.Text(row) == "bad"
				if total += w; flagged != bad {
					sum += w * map[bool]float64{true: costs.Miss, false: costs.FalseAlarm}[bad]
				}
			}
			return sum / total
		}
		least := costAt(1)
		for row := range weights {
			least = min(least, costAt(p.Probabilities.At(row, 0)))
		}
		s := must(m.EvaluateWith(t.Context(), test, &kernelnet.EvalOptions{Costs: costs, Weight: "age"}))
		for _, pair := range [][2]float64{
			{s.Cheapest.Cost, least}, {costAt(s.Cheapest.Threshold), least}, {s.Cost, costAt(0.5)},
			{s.BreakEven.Cost, costAt(costs.FalseAlarm / (costs.FalseAlarm + costs.Miss))}, {s.Baseline.Cost, min(costAt(0), costAt(2))},
		} {
			if math.Abs(pair[0]-pair[1]) > 1e-6*pair[1] {
				t.Errorf("costs %v: got %v, want %v", costs, pair[0], pair[1])
			}
		}
	}
	_, err := kernelnet.CrossValidate(t.Context(), test, &kernelnet.Options{Label: "income"}, &kernelnet.CVOptions{Costs: kernelnet.Costs{Miss: 2}})
	wantError(t, err, fault.ErrOption, "needs classes")
}

func TestASegmentIsScoredAsItsRowsAlone(t *testing.T) {
	m, test := loans(t)
	o := &kernelnet.EvalOptions{By: "home", Weight: "age", Costs: kernelnet.Costs{Miss: 3}}
	segments, homes := must(m.EvaluateWith(t.Context(), test, o)).Segments, must(test.Column("home"))
	for k, name := range []string{"owned", "parents", "rented"} {
		rows := test.Rows(dense.Where(test.Len(), func(row int) bool { return homes.Text(row) == name }))
		got, want := segments[k], must(m.EvaluateWith(t.Context(), rows, o))
		if got.Name != name || got.Rows != want.Rows || math.Abs(got.LogLoss-want.LogLoss)+math.Abs(got.AUC-want.AUC)+math.Abs(got.Cost-want.Cost) > 1e-12 {
			t.Errorf("%s: got %+v, want %+v", got.Name, got.Metrics, want)
		}
	}
	blanked := changed(test, "income", func(row int, v float64) float64 { return []float64{math.NaN(), v}[min(row%10, 1)] })
	v := must(kernelnet.CrossValidate(t.Context(), blanked, &kernelnet.Options{Effort: 1}, &kernelnet.CVOptions{Folds: 2, By: "income"}))
	bands := v.Pooled.Segments
	if len(bands) != 6 || bands[5].Name != "(blank)" || bands[5].Rows != 40 ||
		slices.ContainsFunc(bands[:5], func(s kernelnet.Segment) bool { return s.Rows < 67 || s.Rows > 77 }) {
		t.Errorf("the bands are %+v", bands)
	}
}

func TestSpellingsOfOneValueAreOneSegment(t *testing.T) {
	m, test := loans(t)
	spellings, branch := []string{"North", "North", "NORTH", "north.", "7", "7.0", "007", ""}, make([]string, test.Len())
	for row := range branch {
		branch[row] = spellings[row%len(spellings)]
	}
	test = table(append(test.Columns(), dataset.Column{Name: "branch", Texts: branch})...)
	got := map[string]int{}
	for _, s := range must(m.EvaluateWith(t.Context(), test, &kernelnet.EvalOptions{By: "branch"})).Segments {
		got[s.Name] = s.Rows * len(spellings) / test.Len()
	}
	if want := map[string]int{"North": 4, "7": 2, "007": 1, "(blank)": 1}; !maps.Equal(got, want) {
		t.Errorf("the segments have %v eighths of the rows, want %v", got, want)
	}
}
