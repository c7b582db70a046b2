// Package passes is how a method learns from a large table. The method is given a sample
// as its matrix, and the [Table] that this stands for. It fits the sample, and improves the
// fit by sums over all the rows, of which each process of a cluster holds a share.
package passes

import (
	"bytes"
	"context"
	"encoding/gob"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/engine/split"
)

// Table is what a sample, which was drawn at random, stands for.
type Table struct {
	Whole Whole
	Rows  int // of the whole
	// Held counts the sample's last rows, which are kept for judging: no pass includes them.
	// HeldShare is about their part in the total weight of the whole table.
	Held      int
	HeldShare float64
	// Split says how they were chosen.
	Split split.Kind
	// Codes says how many values each column of codes has in the whole table.
	Codes map[int]int
	// Scant is set if memory left the sample few rows for a free text, which only the sample
	// teaches. It is the error to return unless those rows prove to be enough.
	Scant error
}

// Unheld returns the rows of the sample that are not held.
func (t *Table) Unheld(sample mat.Matrix) mat.Matrix {
	rows, columns := sample.Dims()
	if x, ok := sample.(*sparse.Matrix); ok {
		return x.Head(rows - t.Held)
	}
	return sample.(*mat.Dense).Slice(0, rows-t.Held, 0, columns)
}

// Batch is a run of rows, encoded as those of the sample are.
type Batch struct {
	X mat.Matrix
	// Y holds numbers, or the indices of classes. A held row has the weight 0.
	Y, Weights []float64
	// First is the number of the first row, whichever process holds it.
	First int
}

// Whole is a table that can be read many times. Every process must make the same calls.
type Whole interface {
	Group
	// Each passes this process's rows to use, in order. The stage names the work in reports of progress.
	Each(ctx context.Context, stage string, use func(Batch) error) error
	// WithHeld returns the table in which the held rows have their weights.
	WithHeld() Whole
}

// Group is the processes that share a table.
type Group interface {
	// Sum replaces the values with their sums over all the processes.
	Sum(ctx context.Context, values []float64) error
	// Step returns to every process what decide returns in the first, after all have run
	// gather. A step that a checkpoint holds is not run again.
	Step(ctx context.Context, gather func() error, decide func() ([]byte, error)) ([]byte, error)
}

// Alone is the group of one process, without a checkpoint.
type Alone struct{}

// Sum implements [Group].
func (Alone) Sum(ctx context.Context, _ []float64) error { return ctx.Err() }

// Step implements [Group].
func (Alone) Step(_ context.Context, gather func() error, decide func() ([]byte, error)) ([]byte, error) {
	if err := gather(); err != nil {
		return nil, err
	}
	return decide()
}

// PerExposure returns b with each amount over its exposure, which is a column of X, and its weight
// times that. A year's row then counts as its two halves do.
func (b Batch) PerExposure(column int) Batch {
	exposures := mat.Col(nil, column, b.X)
	if b.Y = floats.DivTo(make([]float64, len(b.Y)), b.Y, exposures); b.Weights != nil {
		floats.Mul(exposures, b.Weights)
	}
	b.Weights = exposures
	return b
}

// Edited returns the table whose batches have passed through edit, or nil if t is.
func (t *Table) Edited(edit func(Batch) Batch) *Table {
	if t == nil {
		return nil
	}
	own := *t
	own.Whole = edited{t.Whole, edit}
	return &own
}

type edited struct {
	Whole
	edit func(Batch) Batch
}

func (e edited) WithHeld() Whole { return edited{e.Whole.WithHeld(), e.edit} }

func (e edited) Each(ctx context.Context, stage string, use func(Batch) error) error {
	return e.Whole.Each(ctx, stage, func(b Batch) error { return use(e.edit(b)) })
}

// Step is [Group.Step] for a state that suits encoding/gob. A nil gather does nothing.
func Step[S any](ctx context.Context, g Group, gather func() error, decide func() (S, error)) (state S, err error) {
	if gather == nil {
		gather = ctx.Err
	}
	data, err := g.Step(ctx, gather, func() ([]byte, error) {
		var data bytes.Buffer
		next, err := decide()
		if err == nil {
			err = gob.NewEncoder(&data).Encode(next)
		}
		return data.Bytes(), err
	})
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&state)
	}
	return state, err
}
