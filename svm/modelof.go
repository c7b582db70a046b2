package svm

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// ModelOf is a support vector machine on samples of any type, such as strings or
// graphs. It is safe for concurrent use. It refers to the training samples that
// became support vectors, so they must not change.
type ModelOf[T any] struct{ fitted[T] }

// Kernel returns the kernel.
func (m *ModelOf[T]) Kernel() kernelmat.Kernel[T] { return m.support.Kernel }

// WithBackend returns a copy that predicts on be. Nil means the default.
func (m *ModelOf[T]) WithBackend(be backend.Backend) *ModelOf[T] {
	return &ModelOf[T]{m.on(be)}
}

// Classify is [Model.Classify] for samples.
func (m *ModelOf[T]) Classify(ctx context.Context, samples []T) ([]int, error) {
	return m.allLabels(ctx, m.support.Query(samples))
}

// Probabilities is [Model.Probabilities] for samples.
func (m *ModelOf[T]) Probabilities(ctx context.Context, samples []T) (*mat.Dense, error) {
	return m.table(ctx, m.support.Query(samples), wantProbabilities)
}

// Decisions is [Model.Decisions] for samples.
func (m *ModelOf[T]) Decisions(ctx context.Context, samples []T) (*mat.Dense, error) {
	return m.table(ctx, m.support.Query(samples), wantDecisions)
}

// Predict is [Model.Predict] for samples.
func (m *ModelOf[T]) Predict(ctx context.Context, samples []T) ([]float64, error) {
	return m.allNumbers(ctx, m.support.Query(samples))
}
