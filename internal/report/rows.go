package report

import (
	"context"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/folds"
)

// predicted returns the predictions and the scores of m on the labelled rows of t.
func predicted(ctx context.Context, m *kernelnet.Model, t *dataset.Table, o *kernelnet.EvalOptions) (*kernelnet.Validation, error) {
	rows, truth, err := usableRows(m, t, o.Weight)
	if err != nil {
		return nil, err
	}
	v := &kernelnet.Validation{Truth: truth, Weights: rows.Weights}
	if v.Pooled, err = m.EvaluateWith(ctx, t, o); err == nil {
		v.Predictions, err = m.Predict(ctx, rows.Table, nil)
	}
	return v, err
}

func usableRows(
	m *kernelnet.Model, t *dataset.Table, weight string,
) (rows folds.Rows, truth *dataset.Target, err error) {
	s := m.Summary()
	if rows, err = folds.Usable(t, s.Label, weight, new(check.Notes)); err != nil {
		return rows, nil, err
	}
	if s.Classes == nil {
		truth, err = rows.Table.Target(s.Label, dataset.Regress)
	} else {
		truth, err = rows.Table.TargetAmong(s.Label, s.Classes)
	}
	return rows, truth, err
}
