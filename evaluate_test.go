package kernelnet

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/score"
)

func TestScoreClasses(t *testing.T) {
	p := &Predictions{
		Classes: []string{"1", "2", "3"}, Labels: []int{0, 0, 1, 1, 0},
		Probabilities: mat.NewDense(5, 3, []float64{.5, .3, .2, .8, .1, .1, .25, .7, .05, .1, .9, 0, 1, 0, 0}),
	}
	// The class 3 never occurs, and the model does not know the class 9.
	m := scoring{}.score(p, &dataset.Target{Task: dataset.Classify, Classes: []string{"+1", "2.0", "9"}, Labels: []int{0, 0, 0, 1, 2}})
	got := []float64{m.Accuracy, m.BalancedAccuracy, m.LogLoss}
	if want := []float64{3.0 / 5, (2.0/3 + 1 + 0) / 3, -math.Log(.5*.8*.25*.9*1e-15) / 5}; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
	if want := [][]int{{2, 1, 0, 0}, {0, 1, 0, 0}, {0, 0, 0, 0}, {1, 0, 0, 0}}; !reflect.DeepEqual(m.Confusion, want) {
		t.Errorf("the confusion matrix of %v is %v, want %v", m.Classes, m.Confusion, want)
	}
}

func TestScoreNumbers(t *testing.T) {
	for _, c := range []struct{ predicted, actual, want []float64 }{
		{[]float64{2, 2, 2, 8}, []float64{1, 2, 3, 6}, []float64{math.Sqrt(1.5), 1, 1 - 6.0/14}},
		{[]float64{.1, .1, .1}, []float64{.1, .1, .1}, []float64{0, 0, 1}},
		{[]float64{3}, []float64{1}, []float64{2, 2, 0}},
	} {
		m := scoring{}.score(&Predictions{Values: c.predicted}, &dataset.Target{Task: dataset.Regress, Values: c.actual})
		if got := []float64{m.RMSE, m.MAE, m.R2}; !floats.EqualApprox(got, c.want, 1e-12) {
			t.Errorf("%v against %v gives %v, want %v", c.predicted, c.actual, got, c.want)
		}
	}
}

// The values are scikit-learn 1.9.1's, without and with sample_weight. Many scores tie.
func TestScoresEqualScikitLearn(t *testing.T) {
	weights := []float64{1, 2, .5, 3, 1, 1, 4, .25, 2, 1}
	second := []float64{.1, .8, .4, .4, .4, .8, .2, .9, .1, .6}
	two := mat.NewDense(10, 2, nil)
	for row, p := range second {
		two.SetRow(row, []float64{1 - p, p})
	}
	three := mat.NewDense(10, 3, []float64{
		.5, .3, .2, .3, .5, .2, .5, .3, .2, .2, .2, .6, .1, .8, .1, .2, .2, .6, .7, .1, .2, .6, .3, .1, .1, .1, .8, .3, .5, .2,
	})
	ofTwo, ofThree := []int{0, 1, 1, 0, 1, 0, 0, 1, 0, 0}, []int{0, 1, 2, 0, 1, 2, 0, 1, 2, 0}
	classify := func(p *mat.Dense, actual []int, weights []float64) *Metrics {
		classes := []string{"0", "1", "2"}[:p.RawMatrix().Cols]
		return scoring{weights: weights}.score(&Predictions{Classes: classes, Labels: estimator.ArgMax(p), Probabilities: p},
			&dataset.Target{Task: dataset.Classify, Classes: classes, Labels: actual})
	}
	list := func(m *Metrics) []float64 {
		return []float64{m.Accuracy, m.BalancedAccuracy, m.LogLoss, m.Brier, m.AUC, m.AveragePrecision}
	}
	for _, c := range []struct {
		p             *mat.Dense
		actual        []int
		weights, want []float64
	}{
		{two, ofTwo, nil, []float64{0.6, 0.583333333333, 0.563150438142, 0.199, 0.770833333333, 0.702380952381}},
		{two, ofTwo, weights, []float64{0.777777777778, 0.716666666667, 0.451677752203, 0.145555555556, 0.861111111111, 0.607326007326}},
		{three, ofThree, nil, []float64{0.6, 0.611111111111, 0.832690346497, 0.492, 0.800595238095, 0.675925925926}},
		{three, ofThree, weights, []float64{0.698412698413, 0.778591778592, 0.750755320258, 0.426984126984, 0.883488814872, 0.804674966259}},
	} {
		m := classify(c.p, c.actual, c.weights)
		if !floats.EqualApprox(list(m), c.want, 1e-11) {
			t.Errorf("got %v, want %v", list(m), c.want)
		}
		// The baseline is what giving every row the base rates would score.
		rates := score.Rates(c.actual, c.p.RawMatrix().Cols, c.weights)
		constant := classify(mat.NewDense(10, len(rates), slices.Repeat(rates, 10)), c.actual, c.weights)
		if !floats.EqualApprox(list(m.Baseline), list(constant), 1e-12) || constant.BeatsBaseline || constant.Warnings == nil {
			t.Errorf("the baseline is %v, and the base rates score %v with the warnings %v", list(m.Baseline), list(constant), constant.Warnings)
		}
	}
	at := classify(two, ofTwo, weights).Decisions
	if got := []float64{at[3].Threshold, at[3].Precision, at[5].Recall}; !floats.EqualApprox(got, []float64{0.4, 3.0 / 7, 0.6}, 1e-12) {
		t.Errorf("the decisions are %v", at)
	}
	m := scoring{weights: weights}.scoreNumbers(&Predictions{Values: second}, []float64{0, 1, 2, 0, 1, 2, 0, 1, 2, 0})
	if got := []float64{m.RMSE, m.MAE, m.R2}; !floats.EqualApprox(got, []float64{0.850490054812, 0.604761904762, -0.076860465116}, 1e-11) {
		t.Errorf("RMSE, MAE and R² are %v", got)
	}
	if m.BeatsBaseline || len(m.Warnings) != 1 {
		t.Errorf("a negative R² gives the warnings %v", m.Warnings)
	}
}
