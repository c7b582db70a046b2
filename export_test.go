package kernelnet

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/knet"
)

// ExplainByLayers is [Model.Explain] as for a network that is too large to afford predictions.
func (m *Model) ExplainByLayers(ctx context.Context, t *dataset.Table) ([]Explanation, error) {
	x, err := m.input.Read(t, nil)
	if err != nil {
		return nil, err
	}
	out, err := m.estimator.Predict(ctx, x)
	if err != nil {
		return nil, err
	}
	all, q := m.newQuestion(x.(mat.Matrix), out, new(ExplainOptions), 0)
	_, err = m.explainByLayers(ctx, all, q, m.estimator.Unwrap().(*knet.Model))
	return all, err
}
