package kernelnet

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/folds"
)

// Task names what a model without a label does. It is empty if m predicts a label.
func (m *Model) Task() string { return m.task }

func (m *Model) errNoLabel(need string) error {
	return check.Inputf("the model's task is %s, and it has no label; %s needs a model that was fitted to one", m.task, need)
}

// Components names the columns that [Model.Transform] gives. It is nil unless m is a projection.
func (m *Model) Components() []string {
	if p, ok := m.estimator.(estimator.Projection); ok {
		return p.Components()
	}
	return nil
}

// Transform projects each row of t, if m is a projection. It uses the Warnings of opts.
func (m *Model) Transform(ctx context.Context, t *dataset.Table, opts *PredictOptions) (*mat.Dense, error) {
	p, ok := m.estimator.(estimator.Projection)
	switch {
	case m.estimator == nil:
		return nil, m.errNoMethod()
	case !ok:
		return nil, check.Inputf("the model is not a projection; predict with it instead")
	case t == nil || t.Len() == 0:
		return nil, folds.ErrNoRows
	}
	x, err := m.input.Read(t, cmp.Or(opts, new(PredictOptions)).Warnings)
	if err != nil {
		return nil, err
	}
	return p.Transform(ctx, x.(mat.Matrix))
}
