package knet

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

// Classify returns the most probable class of each row of x.
func (m *Model) Classify(ctx context.Context, x mat.Matrix) ([]int, error) {
	rows, err := m.net.Open(x)
	if err := cmp.Or(m.checkTask(true), err); err != nil {
		return nil, err
	}
	labels := make([]int, rows.Count)
	err = m.pass(ctx, rows, m.answers, func(lo int, p blas64.General) {
		for i := range p.Rows {
			labels[lo+i] = m.net.Classes[floats.MaxIdx(dense.Row(p, i))]
		}
	})
	if err != nil {
		return nil, err
	}
	return labels, nil
}

// ClassifyRow returns the most probable class of one row. It does not allocate.
func (m *Model) ClassifyRow(row []float64) (label int, err error) {
	err = m.answerRow(row, true, func(p []float64) { label = m.net.Classes[floats.MaxIdx(p)] })
	return label, err
}

// Probabilities returns the probability of each of [Model.Classes] for each row
// of x. RidgeWeighted calibrates them on rows left out of the fit. Paper has only
// its training rows for that, so its probabilities are too confident.
func (m *Model) Probabilities(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	if err := m.checkTask(true); err != nil {
		return nil, err
	}
	return m.mapRows(ctx, x, len(m.net.Classes), m.answers)
}

// ProbabilitiesRow stores in dst the probability of each of [Model.Classes] for
// one row. It does not allocate.
func (m *Model) ProbabilitiesRow(dst, row []float64) error {
	if m.net.Classes != nil && len(dst) != len(m.net.Classes) {
		return check.Inputf("dst has length %d; make it as long as the %d classes", len(dst), len(m.net.Classes))
	}
	return m.answerRow(row, true, func(p []float64) { copy(dst, p) })
}

// Predict returns the numeric target of each row of x.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) ([]float64, error) {
	if err := m.checkTask(false); err != nil {
		return nil, err
	}
	y, err := m.mapRows(ctx, x, 1, m.answers)
	if err != nil {
		return nil, err
	}
	return y.RawMatrix().Data, nil
}

// PredictRow returns the numeric target of one row. It does not allocate.
func (m *Model) PredictRow(row []float64) (y float64, err error) {
	err = m.answerRow(row, false, func(v []float64) { y = v[0] })
	return y, err
}

// Cases tells the package kernelnet how each row of x stands to the rows that [Train] held out.
func (m *Model) Cases(x mat.Matrix) ([]heldout.Case, error) {
	rows, err := m.net.Check(x)
	if err != nil {
		return nil, err
	}
	return m.net.Cases(rows), nil
}

// Transform returns the network's output for each row of x: the last layer's
// random features for Paper, and its scores for RidgeWeighted.
func (m *Model) Transform(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return m.TransformLayer(ctx, x, len(m.layers())-1)
}

// TransformLayer is like [Model.Transform] for layer i, counted from 0.
func (m *Model) TransformLayer(ctx context.Context, x mat.Matrix, i int) (*mat.Dense, error) {
	if err := m.checkLayer(i); err != nil {
		return nil, err
	}
	return m.mapRows(ctx, x, m.layers()[i].Outputs(), func(x blas64.General, s *layer.Signals) blas64.General {
		return m.net.Forward(m.serial, x, m.net.OtherForms()+i+1, s)
	})
}

// answers returns the probabilities, or the target, of the rows x, held in s.
func (m *Model) answers(x blas64.General, s *layer.Signals) blas64.General {
	return m.net.Predictions(m.serial, x, s)
}

func (m *Model) answerRow(row []float64, classify bool, use func(answer []float64)) error {
	err := cmp.Or(m.checkTask(classify), check.Columns(len(row), m.Columns()), check.Vector("the row", row))
	if err != nil {
		return err
	}
	s := layer.Borrow()
	defer s.Release()
	answer := m.answers(m.net.Read(layer.OneRow(row), 0, 1, s), s)
	if err := requireFinite(answer, 0); err != nil {
		return err
	}
	use(dense.Row(answer, 0))
	return nil
}

// rowMap gives a row of output for each of the raw rows x, held in s.
type rowMap func(x blas64.General, s *layer.Signals) blas64.General

func (m *Model) mapRows(ctx context.Context, x mat.Matrix, cols int, f rowMap) (*mat.Dense, error) {
	rows, err := m.net.Open(x)
	if err != nil {
		return nil, err
	}
	need := rows.Bytes() + memory.Floats(rows.Count, cols)
	if err := memory.Check(need, m.maxMemory, "holding the network's output", "pass fewer rows at a time"); err != nil {
		return nil, err
	}
	out := dense.New(rows.Count, cols)
	err = m.pass(ctx, rows, f, func(lo int, block blas64.General) {
		dense.Copy(dense.Rows(out, lo, lo+block.Rows), block)
	})
	if err != nil {
		return nil, err
	}
	return dense.Mat(out), nil
}

// pass calls use, concurrently, with f's output for the rows from lo on, a block at a time.
func (m *Model) pass(ctx context.Context, rows layer.Rows, f rowMap, use func(lo int, block blas64.General)) error {
	size := m.net.Block(rows.Count, m.be.Threads())
	return parallel.Try(ctx, m.be.Threads(), (rows.Count+size-1)/size, func(_, i int) error {
		s := layer.Borrow()
		defer s.Release()
		lo, hi := i*size, min(rows.Count, (i+1)*size)
		if err := rows.Check(lo, hi); err != nil {
			return err
		}
		block := f(m.net.Read(rows, lo, hi, s), s)
		if err := requireFinite(block, lo); err != nil {
			return err
		}
		use(lo, block)
		return nil
	})
}

// requireFinite checks the output for the rows from lo on. The numbers of a
// model file can each be finite and still overflow together.
func requireFinite(output blas64.General, lo int) error {
	for i := range output.Rows {
		if !check.IsFinite(floats.Sum(dense.Row(output, i))) {
			return check.Numericalf("the network overflows on row %d; fit the model again", lo+i+1)
		}
	}
	return nil
}

func (m *Model) checkLayer(i int) error {
	switch {
	case len(m.net.Layers) == 0:
		return check.ErrEmptyModel
	case i < 0 || i >= len(m.layers()):
		return check.Optionf("there is no layer %d; the network has %d, counted from 0", i, len(m.layers()))
	}
	return nil
}

func (m *Model) checkTask(classify bool) error {
	switch {
	case len(m.net.Layers) == 0:
		return check.ErrEmptyModel
	case classify && m.net.Classes == nil:
		return check.Optionf("the model predicts numbers, not classes; use Predict")
	case !classify && m.net.Classes != nil:
		return check.Optionf("the model predicts classes, not numbers; use Classify")
	}
	return nil
}
