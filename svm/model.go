package svm

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Model is a support vector machine on rows of numbers. It is immutable and safe
// for concurrent use, and its Row methods do not allocate once warm.
type Model struct {
	machine
	kernel  kernelmat.Vector
	support blas64.General
	basis   *kernelmat.Basis // nil without support vectors
	be      backend.Backend
}

func newModel(m *machine, k kernelmat.Vector, support blas64.General, be backend.Backend) (*Model, error) {
	model := &Model{machine: *m, kernel: k, support: support, be: auto.Or(be)}
	if support.Rows > 0 {
		var err error
		if model.basis, err = kernelmat.NewBasis(k, dense.Mat(support), model.be); err != nil {
			return nil, err
		}
	}
	return model, nil
}

// Kernel returns the kernel, with the σ that was chosen if none was given.
func (m *Model) Kernel() kernelmat.Vector { return m.kernel }

// Columns returns the width of the rows that the model takes.
func (m *Model) Columns() int { return m.support.Cols }

// WithBackend returns a copy that predicts on be. Nil means the default.
func (m *Model) WithBackend(be backend.Backend) *Model {
	model, err := newModel(&m.machine, m.kernel, m.support, be)
	if err != nil {
		return m // the same arguments were accepted when m was made
	}
	return model
}

// WithClasses returns a copy in which the labels, which must be rising, take the
// place of [Model.Classes].
func (m *Model) WithClasses(labels []int) (*Model, error) {
	if len(labels) != len(m.classes) || !isRising(labels) {
		return nil, check.Inputf("the labels %v cannot replace %v; pass as many, in rising order", labels, m.classes)
	}
	renamed := *m
	renamed.classes = append([]int(nil), labels...) // nil marks a regression
	return &renamed, nil
}

func isRising(labels []int) bool {
	for i := 1; i < len(labels); i++ {
		if labels[i] <= labels[i-1] {
			return false
		}
	}
	return true
}

func (m *Model) query(x mat.Matrix, want output) (query, error) {
	if err := m.gives(want); err != nil {
		return query{}, err
	}
	a, err := check.Matrix("the data", x)
	if err != nil {
		return query{}, err
	}
	block := func(dst blas64.General, row, column int) {
		m.basis.Block(dst, dense.Rows(a, row, row+dst.Rows), column)
	}
	return query{a.Rows, block, tileCols, m.be}, check.Columns(a.Cols, m.Columns())
}

// Classify returns the label of each row: the most probable class if the model
// has probabilities, and otherwise the class that wins the most pairs.
func (m *Model) Classify(ctx context.Context, x mat.Matrix) ([]int, error) {
	q, err := m.query(x, wantLabels)
	if err != nil {
		return nil, err
	}
	return m.allLabels(ctx, q)
}

// Probabilities returns a row for each row of x, with a column for each of
// [Model.Classes]. It needs a model fitted with [Options.Probability].
func (m *Model) Probabilities(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	q, err := m.query(x, wantProbabilities)
	if err != nil {
		return nil, err
	}
	return m.allProbabilities(ctx, q)
}

// Decisions returns a row for each row of x, with a column for each pair of
// [Model.Classes] in the order (0,1), (0,2), …, (1,2), …. A positive value
// favours the first of the pair. A regression has one column, its prediction.
func (m *Model) Decisions(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	q, err := m.query(x, wantDecisions)
	if err != nil {
		return nil, err
	}
	return m.allDecisions(ctx, q)
}

// Predict returns a regression's value at each row.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) ([]float64, error) {
	q, err := m.query(x, wantNumbers)
	if err != nil {
		return nil, err
	}
	return m.allNumbers(ctx, q)
}

func (m *Model) decisionsAt(row []float64, want output, w *workspace) ([]float64, error) {
	if err := m.gives(want); err != nil {
		return nil, err
	}
	if err := check.Columns(len(row), m.Columns()); err != nil {
		return nil, err
	}
	if err := check.Vector("the row", row); err != nil {
		return nil, err
	}
	kernel := dense.Resize(&w.kernel, 1, m.support.Rows)
	if m.basis != nil {
		m.basis.Row(kernel.Data, row)
	}
	return m.decideRow(kernel, w)
}

// ClassifyRow is [Model.Classify] for one row.
func (m *Model) ClassifyRow(row []float64) (int, error) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	decisions, err := m.decisionsAt(row, wantLabels, w)
	if err != nil {
		return 0, err
	}
	return m.label(decisions, w), nil
}

// ProbabilitiesRow is [Model.Probabilities] for one row. It fills dst, which has
// an element for each class.
func (m *Model) ProbabilitiesRow(dst, row []float64) error {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	decisions, err := m.decisionsAt(row, wantProbabilities, w)
	if err != nil {
		return err
	}
	if len(dst) != len(m.classes) {
		return check.Inputf("there is room for %d probabilities but the model has %d classes; pass one element per class", len(dst), len(m.classes))
	}
	m.probabilities(dst, decisions, w)
	return nil
}

// PredictRow is [Model.Predict] for one row.
func (m *Model) PredictRow(row []float64) (float64, error) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	decisions, err := m.decisionsAt(row, wantNumbers, w)
	if err != nil {
		return 0, err
	}
	return decisions[0], nil
}
