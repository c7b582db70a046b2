package kernelnet

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// Metrics score predictions against the truth. Those of the other task are zero.
type Metrics struct {
	Rows int

	// Accuracy is the share of right labels, and BalancedAccuracy the mean of that
	// share over the classes that occur.
	Accuracy, BalancedAccuracy float64
	// LogLoss is the mean of −ln p for the true class, with p at least 1e-15. It
	// is set only if HasLogLoss.
	LogLoss    float64
	HasLogLoss bool
	// Confusion[i][j] counts the rows of Classes[i] predicted as Classes[j].
	// Classes that the model does not know come last.
	Classes   []string
	Confusion [][]int

	// R2 is 1 − (squared error)/(variance of the truth). If the truth is
	// constant, it is 1 for no error and otherwise 0.
	RMSE, MAE, R2 float64

	// Notes tell of rows left out, cells filled and classes unknown to the model.
	Notes []string
}

const leastProbability = 1e-15

// Evaluate scores m on the rows of t that have a label. An empty name for the
// label's column means the one that m was trained to predict.
func (m *Model) Evaluate(ctx context.Context, t *dataset.Table, label string) (*Metrics, error) {
	if m.estimator == nil {
		return nil, errNotFitted
	}
	label = cmp.Or(label, m.label)
	t, notes, err := labelled(t, label)
	if err != nil {
		return nil, err
	}
	truth, err := m.truth(t, label)
	if err != nil {
		return nil, err
	}
	p, err := m.Predict(ctx, t, nil)
	if err != nil {
		return nil, err
	}
	metrics := score(p, truth)
	metrics.Notes = append(notes, p.Notes...)
	if unknown := metrics.Classes[len(m.classes):]; len(unknown) > 0 {
		metrics.Notes = append(metrics.Notes, "classes unseen in training count as errors: "+cell.List(unknown))
	}
	return metrics, nil
}

func (m *Model) truth(t *dataset.Table, label string) (*dataset.Target, error) {
	if m.classes == nil {
		return t.Target(label, dataset.Regress)
	}
	return t.TargetAmong(label, m.classes)
}

func score(p *Predictions, truth *dataset.Target) *Metrics {
	if truth.Task == dataset.Regress {
		return scoreNumbers(p.Values, truth.Values)
	}
	classes, actual := truth.Match(p.Classes)
	m := &Metrics{Rows: len(actual), Classes: classes, Confusion: make([][]int, len(classes)), HasLogLoss: p.Probabilities != nil}
	for i := range m.Confusion {
		m.Confusion[i] = make([]int, len(classes))
	}
	sizes := make([]float64, len(classes))
	for row, class := range actual {
		m.Confusion[class][p.Labels[row]]++
		sizes[class]++
		if m.HasLogLoss {
			probability := leastProbability
			if class < len(p.Classes) {
				probability = max(probability, p.Probabilities.At(row, class))
			}
			m.LogLoss -= math.Log(probability) / float64(m.Rows)
		}
	}
	var right float64
	var recalls []float64
	for class, size := range sizes {
		if hits := float64(m.Confusion[class][class]); size > 0 {
			right, recalls = right+hits, append(recalls, hits/size)
		}
	}
	m.Accuracy, m.BalancedAccuracy = right/float64(m.Rows), stat.Mean(recalls, nil)
	return m
}

func scoreNumbers(predicted, actual []float64) *Metrics {
	n := float64(len(actual))
	m := &Metrics{Rows: len(actual), RMSE: floats.Distance(predicted, actual, 2) / math.Sqrt(n), MAE: floats.Distance(predicted, actual, 1) / n}
	switch sd := stat.PopStdDev(actual, nil); {
	case floats.Min(actual) < floats.Max(actual) && sd > 0:
		m.R2 = max(1-(m.RMSE/sd)*(m.RMSE/sd), -math.MaxFloat64)
	case m.RMSE <= 1e-12*math.Abs(actual[0]):
		m.R2 = 1
	}
	return m
}
