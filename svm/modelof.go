package svm

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// ModelOf is a support vector machine on samples of any type, such as strings or
// graphs. It is safe for concurrent use. It refers to the training samples that
// became support vectors, so they must not change.
type ModelOf[T any] struct {
	machine
	kernel  kernelmat.Kernel[T]
	support []T
	basis   *kernelmat.BasisOf[T] // nil without support vectors
	be      backend.Backend
}

func newModelOf[T any](m *machine, k kernelmat.Kernel[T], support []T, be backend.Backend) (*ModelOf[T], error) {
	model := &ModelOf[T]{machine: *m, kernel: k, support: support, be: auto.Or(be)}
	if len(support) > 0 {
		var err error
		if model.basis, err = kernelmat.NewBasisOf(k, support, model.be); err != nil {
			return nil, err
		}
	}
	return model, nil
}

// Kernel returns the kernel.
func (m *ModelOf[T]) Kernel() kernelmat.Kernel[T] { return m.kernel }

// WithBackend returns a copy that predicts on be. Nil means the default.
func (m *ModelOf[T]) WithBackend(be backend.Backend) *ModelOf[T] {
	copied, _ := newModelOf(&m.machine, m.kernel, m.support, be) // these arguments have passed before
	return copied
}

func (m *ModelOf[T]) query(samples []T, want output) (query, error) {
	if err := m.gives(want); err != nil {
		return query{}, err
	}
	if len(samples) == 0 {
		return query{}, check.Inputf("there are no samples; pass at least one")
	}
	q := query{rows: len(samples), tileCols: slowTileCols, be: m.be}
	if m.basis != nil {
		source, err := m.basis.Source(samples)
		if err != nil {
			return query{}, err
		}
		q.block = source.Block
	}
	return q, nil
}

// Classify is [Model.Classify] for samples.
func (m *ModelOf[T]) Classify(ctx context.Context, samples []T) ([]int, error) {
	q, err := m.query(samples, wantLabels)
	if err != nil {
		return nil, err
	}
	return m.allLabels(ctx, q)
}

// Probabilities is [Model.Probabilities] for samples.
func (m *ModelOf[T]) Probabilities(ctx context.Context, samples []T) (*mat.Dense, error) {
	q, err := m.query(samples, wantProbabilities)
	if err != nil {
		return nil, err
	}
	return m.allProbabilities(ctx, q)
}

// Decisions is [Model.Decisions] for samples.
func (m *ModelOf[T]) Decisions(ctx context.Context, samples []T) (*mat.Dense, error) {
	q, err := m.query(samples, wantDecisions)
	if err != nil {
		return nil, err
	}
	return m.allDecisions(ctx, q)
}

// Predict is [Model.Predict] for samples.
func (m *ModelOf[T]) Predict(ctx context.Context, samples []T) ([]float64, error) {
	q, err := m.query(samples, wantNumbers)
	if err != nil {
		return nil, err
	}
	return m.allNumbers(ctx, q)
}
