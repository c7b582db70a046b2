package kernelnet

import (
	"cmp"
	"context"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/score"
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

// Evaluate scores m on the rows of t that have a label. An empty name for the
// label's column means the one that m was trained to predict.
func (m *Model) Evaluate(ctx context.Context, t *dataset.Table, label string) (*Metrics, error) {
	if m.estimator == nil {
		return nil, errNotFitted
	}
	label = cmp.Or(label, m.label)
	var notes check.Notes
	t, err := labelled(t, label, &notes)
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
	metrics := newMetrics(p, truth)
	metrics.Notes = append(notes.Texts(), p.Notes...)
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

func newMetrics(p *Predictions, truth *dataset.Target) *Metrics {
	m := &Metrics{Rows: max(len(truth.Labels), len(truth.Values))}
	if truth.Task == dataset.Regress {
		m.RMSE, m.MAE, m.R2 = score.Errors(truth.Values, p.Values)
		return m
	}
	classes, actual := truth.Match(p.Classes)
	m.Classes, m.Confusion = classes, score.Confusion(actual, p.Labels, len(classes))
	m.Accuracy, m.BalancedAccuracy = score.Accuracy(actual, p.Labels, len(classes))
	if m.HasLogLoss = p.Probabilities != nil; m.HasLogLoss {
		m.LogLoss = score.LogLoss(actual, p.Probabilities)
	}
	return m
}
