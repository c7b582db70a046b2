package kernelnet_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/kernelnet/kernelnet"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/gp"
)

var weighable = []kernelnet.Options{
	{Method: kernelnet.KNet, Effort: 1},
	{Method: kernelnet.SVM, C: 10, Sigma: 1},
	{Method: kernelnet.Ridge, Sigma: 1, Lambda: 0.1},
}

func TestWeightsDecideBetweenLabels(t *testing.T) {
	// The labels are unrelated to the columns, and one has nine times the other's weight.
	for _, task := range []dataset.Task{dataset.Classify, dataset.Regress} {
		for _, o := range weighable {
			for heavy := range 2 {
				data := heights(1, 120).withColumn(2, func(row int) string { return fmt.Sprint(row % 2) })
				weighted := data.prepend("w", func(row int) string { return []string{"9", "1"}[(row+heavy)%2] })
				o.Weight, o.Task = "w", task
				m := must(kernelnet.Fit(t.Context(), weighted.table(t), &o))
				p, mean := predict(t, m, data), 0.0 // without the weights' column
				for row := range data.rows {
					mean += rowOf(p, row).Value / float64(len(data.rows))
				}
				if math.Abs(mean-float64(heavy)) > 0.2 {
					t.Errorf("%s predicts %.2f on average when the label %d is heavy", m.Summary().Method, mean, heavy)
				}
			}
		}
	}
}

func TestZeroWeightLeavesTheRowOut(t *testing.T) {
	weight := func(row int) string { return fmt.Sprint(1 + row%3) }
	kept := trees(1, 30).prepend("w", weight)
	all := records{kept.names, slices.Concat([][]string{{"0", "900", "1", "peat", "yew"}, {"", "1", "1", "clay", ""}}, kept.rows)}
	for _, o := range weighable {
		o.Weight = "w"
		got, want := validate(t, all, o, kernelnet.CVOptions{Folds: 2}), validate(t, kept, o, kernelnet.CVOptions{Folds: 2})
		if !reflect.DeepEqual(got.Pooled, want.Pooled) || !slices.Equal(got.FoldOf, append([]int{-1, -1}, want.FoldOf...)) {
			t.Errorf("%s scores %+v, and %+v without the rows", o.Method, got.Pooled, want.Pooled)
		}
	}
}

func TestWeightedScoresEqualThoseOfRepeatedRows(t *testing.T) {
	m, test := cases[4].mustFit(t, trees(1, 30), nil), trees(2, 12).withColumn(0, func(int) string { return "13" })
	repeated := records{names: test.names}
	for i, row := range test.rows {
		repeated.rows = append(repeated.rows, slices.Repeat([][]string{row}, i%4)...)
	}
	weighted := test.prepend("w", func(row int) string { return fmt.Sprint(row % 4) })
	list := func(s *kernelnet.Metrics) []float64 {
		return []float64{s.Accuracy, s.BalancedAccuracy, s.LogLoss, s.Brier, s.AUC, s.AveragePrecision, s.Baseline.LogLoss}
	}
	got := list(must(m.EvaluateWith(t.Context(), weighted.table(t), &kernelnet.EvalOptions{Weight: "w"})))
	if want := list(must(m.Evaluate(t.Context(), repeated.table(t), ""))); !floats.EqualApprox(got, want, 1e-9) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBadWeights(t *testing.T) {
	for text, bad := range map[string]string{"-2 is negative": "-2", "is missing": "", `"heavy" is not a number`: "heavy"} {
		data := trees(1, 12).prepend("w", func(int) string { return "1" })
		data.rows[4][0] = bad
		_, err := kernelnet.Fit(t.Context(), data.table(t), &kernelnet.Options{Method: kernelnet.SVM, Weight: "w"})
		wantError(t, err, fault.ErrInput, text)
		if e, _ := errors.AsType[*fault.Error](err); e.Place != (fault.Place{Row: 5, Column: "w"}) {
			t.Errorf("%v has the place %#v", err, e.Place)
		}
	}
	for text, o := range map[string]kernelnet.Options{
		"Options.Weight does not apply": {Method: kernelnet.GP, Weight: "mass"},
		"both the label and the weight": {Method: kernelnet.SVM, Label: "mass", Weight: "mass"},
	} {
		_, err := kernelnet.Fit(t.Context(), heights(1, 12).table(t), &o)
		wantError(t, err, fault.ErrOption, text)
	}
}

// counts has how often each of 12 kinds of row got each answer, and the rate of yes in each kind.
func counts() (table *dataset.Table, rates []float64) {
	columns := []dataset.Column{{Name: "ad"}, {Name: "site"}, {Name: "clicked"}, {Name: "n"}}
	for i := range 24 {
		yes := float64(31 + 23*(i/2%4) + 40*(i/8))
		for c, text := range []string{fmt.Sprint("a", i/2%4), fmt.Sprint("s", i/8), []string{"no", "yes"}[i%2]} {
			columns[c].Texts = append(columns[c].Texts, text)
		}
		columns[3].Numbers, rates = append(columns[3].Numbers, []float64{200 - yes, yes}[i%2]), append(rates, yes/200)
	}
	return must(dataset.New(columns...)), rates
}

func TestCountsGiveTheCountedRates(t *testing.T) {
	table, rates := counts()
	for _, o := range []kernelnet.Options{{Effort: 1}, {Method: kernelnet.Ridge, Loss: gp.Logistic}} {
		o.Weight = "n"
		p := must(must(kernelnet.Fit(t.Context(), table, &o)).Predict(t.Context(), table, nil))
		if miss := floats.Distance(mat.Col(nil, 1, p.Probabilities), rates, math.Inf(1)); miss > 0.04 {
			t.Errorf("%q misses a rate by %.3f", o.Method, miss)
		}
	}
	v := must(kernelnet.CrossValidate(t.Context(), table, &kernelnet.Options{Effort: 1, Weight: "n"}, &kernelnet.CVOptions{Folds: 6}))
	if v.Pooled.LogLoss > 0.95*math.Ln2 {
		t.Errorf("the cross-validated log loss is %.3f", v.Pooled.LogLoss)
	}
}
