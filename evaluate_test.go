package kernelnet

import (
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
)

func TestScoreClasses(t *testing.T) {
	p := &Predictions{
		Classes: []string{"1", "2", "3"}, Labels: []int{0, 0, 1, 1, 0},
		Probabilities: mat.NewDense(5, 3, []float64{.5, .3, .2, .8, .1, .1, .25, .7, .05, .1, .9, 0, 1, 0, 0}),
	}
	// The class 3 never occurs, and the model does not know the class 9.
	m := newMetrics(p, &dataset.Target{Task: dataset.Classify, Classes: []string{"+1", "2.0", "9"}, Labels: []int{0, 0, 0, 1, 2}})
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
		m := newMetrics(&Predictions{Values: c.predicted}, &dataset.Target{Task: dataset.Regress, Values: c.actual})
		if got := []float64{m.RMSE, m.MAE, m.R2}; !floats.EqualApprox(got, c.want, 1e-12) {
			t.Errorf("%v against %v gives %v, want %v", c.predicted, c.actual, got, c.want)
		}
	}
}
