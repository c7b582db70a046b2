// Package passes is how a method learns from a table that is not in memory. The method is
// given a [Sample] in place of a matrix. It fits that, and improves the fit by sums over
// the [Whole] table, of which each process of a cluster holds a share.
package passes

import (
	"bytes"
	"context"
	"encoding/gob"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// Sample is some rows, drawn at random, that stand for a whole table.
type Sample struct {
	mat.Matrix
	Whole Whole
	// Held counts the last rows, which are kept for judging: no pass includes them.
	// HeldShare is about their part in the total weight of the whole table.
	Held      int
	HeldShare float64
	// Rarity, if set, holds a usual row's chance to be drawn over that of each row. It is
	// below 1 for a rare label. The weights that the method is given include it.
	Rarity []float64
	// Codes says how many values each column of codes has in the whole table.
	Codes map[int]int
	// Recode, if set, turns the Y of a batch into the target that the method was given.
	Recode func(y float64) float64
}

// Unheld returns the rows that are not held.
func (s *Sample) Unheld() mat.Matrix {
	rows, columns := s.Dims()
	if x, ok := s.Matrix.(*sparse.Matrix); ok {
		return x.Pick(dense.Span(0, rows-s.Held))
	}
	return s.Matrix.(*mat.Dense).Slice(0, rows-s.Held, 0, columns)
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
	// Each passes this process's rows to use, in order. The stage names the work in reports of progress.
	Each(ctx context.Context, stage string, use func(Batch) error) error
	// Sum replaces the values with their sums over all the processes.
	Sum(ctx context.Context, values []float64) error
	// Step returns to every process what decide returns in the first, after all have run
	// gather. A step that a checkpoint holds is not run again.
	Step(ctx context.Context, gather func() error, decide func() ([]byte, error)) ([]byte, error)
}

// Step is [Whole.Step] for a state that suits encoding/gob. A nil gather does nothing.
func Step[S any](ctx context.Context, w Whole, gather func() error, decide func() (S, error)) (state S, err error) {
	if gather == nil {
		gather = ctx.Err
	}
	data, err := w.Step(ctx, gather, func() ([]byte, error) {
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
