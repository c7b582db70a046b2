package svm

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/support"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Model is a support vector machine on rows of numbers. It is immutable and safe
// for concurrent use, and its Row methods do not allocate once warm. Its methods
// take sparse matrices as [Fit] does, however it was fitted.
type Model struct {
	fitted[[]float64]
	weights *fitted[[]float64] // see asWeights
	rows    []int              // of the support vectors
}

func newModel(m fitted[[]float64]) *Model { return &Model{fitted: m, weights: asWeights(&m)} }

// shortest returns the form of the machine that predicts and is saved.
func (m *Model) shortest() *fitted[[]float64] { return cmp.Or(m.weights, &m.fitted) }

// fitted is what a model holds, whatever the type of its samples.
type fitted[T any] struct {
	decider
	support support.Set[T]
}

func (m fitted[T]) on(be backend.Backend) fitted[T] {
	return fitted[T]{m.decider, m.support.WithBackend(be)}
}

// Expansion returns the support vectors xᵢ. For each column of the decision values,
// Σ aᵢ·k(xᵢ, ·) + b, it also returns the coefficients a and the intercept b.
//
// Rows of numbers are returned with their zeros, even if they are held without. A linear
// model that was saved as its weights has those in place of its support vectors.
func (m *fitted[T]) Expansion() (samples []T, coefficients [][]float64, intercepts []float64) {
	for vectors, values := range m.terms() {
		a := make([]float64, m.coef.Cols)
		for at, i := range vectors {
			a[i] = values[at]
		}
		coefficients = append(coefficients, a)
	}
	return m.support.Copy(), coefficients, slices.Clone(m.intercepts)
}

// Support returns the training row of each support vector of a classifier or a regression.
// A file does not keep them.
func (m *Model) Support() []int { return slices.Clone(m.rows) }

// Kernel returns the kernel, with the σ that was chosen if none was given.
func (m *Model) Kernel() kernelmat.Vector { return m.support.Kernel }

// Columns returns the width of the rows that the model takes.
func (m *Model) Columns() int { return m.support.Columns }

// WithBackend returns a copy that predicts on be. Nil means the default.
func (m *Model) WithBackend(be backend.Backend) *Model {
	moved := &Model{fitted: m.on(be), rows: m.rows}
	if m.weights != nil {
		moved.weights = new(m.weights.on(be))
	}
	return moved
}

// WithClasses returns a copy in which the labels, which must be rising, take the
// place of [Model.Classes].
func (m *Model) WithClasses(labels []int) (*Model, error) {
	if len(labels) != len(m.classes) || !isRising(labels) {
		return nil, check.Inputf("the labels %v cannot replace %v; pass as many, in rising order", labels, m.classes)
	}
	renamed := *m
	renamed.classes = append([]int(nil), labels...) // nil marks a regression
	if m.weights != nil {
		renamed.weights = new(*m.weights)
		renamed.weights.classes = renamed.classes
	}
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

// Classify returns the label of each row: the most probable class if the model
// has probabilities, and otherwise the class that wins the most pairs.
func (m *Model) Classify(ctx context.Context, x mat.Matrix) ([]int, error) {
	return m.shortest().allLabels(ctx, m.query(x))
}

// Probabilities returns a row for each row of x, with a column for each of
// [Model.Classes]. It needs a model fitted with [Options.Probability].
func (m *Model) Probabilities(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return m.shortest().table(ctx, m.query(x), wantProbabilities)
}

// Decisions returns a row for each row of x, with a column for each pair of
// [Model.Classes] in the order (0,1), (0,2), …, (1,2), …. A positive value
// favours the first of the pair. A regression has one column, its prediction.
func (m *Model) Decisions(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return m.shortest().table(ctx, m.query(x), wantDecisions)
}

// Predict returns a regression's value at each row.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) ([]float64, error) {
	return m.shortest().allNumbers(ctx, m.query(x))
}

func (m *Model) query(x mat.Matrix) support.Query { return m.shortest().support.Matrix(x) }

func (m *fitted[T]) decisionsAt(row []float64, want output, w *workspace) ([]float64, error) {
	kernel := dense.Resize(&w.kernel, 1, m.coef.Cols)
	if err := cmp.Or(m.gives(want), m.support.Row(kernel.Data, row)); err != nil {
		return nil, err
	}
	sums := dense.Resize(&w.sums, 1, m.rivals()*(len(m.starts)-1))
	clear(sums.Data)
	m.accumulate(sums, kernel, 0, nil) // one row takes no matrix product
	return m.decide(sums.Data, 0, w)
}

// ClassifyRow is [Model.Classify] for one row.
func (m *Model) ClassifyRow(row []float64) (int, error) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	decisions, err := m.shortest().decisionsAt(row, wantLabels, w)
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
	decisions, err := m.shortest().decisionsAt(row, wantProbabilities, w)
	if err != nil {
		return err
	}
	if len(dst) != len(m.classes) {
		return check.Inputf("there is room for %d probabilities but the model has %d classes; "+
			"pass one element per class", len(dst), len(m.classes))
	}
	m.probabilities(dst, decisions, w)
	return nil
}

// PredictRow is [Model.Predict] for one row.
func (m *Model) PredictRow(row []float64) (float64, error) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	decisions, err := m.shortest().decisionsAt(row, wantNumbers, w)
	if err != nil {
		return 0, err
	}
	return decisions[0], nil
}
