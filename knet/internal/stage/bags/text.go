package bags

import (
	"context"

	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/linear"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
)

// A text has enough rows if it lowers the loss by clearGain, and half of the rows give
// levelShare of what four fifths do, with two standard errors to spare. Were the loss to
// fall as 1/√rows, no number of rows would then add two fifths to that gain.
const levelShare = 0.9

var clearGain = judge.Gain{OfLoss: 0.05}

// text views the columns of a text in some rows of x.
type text struct {
	x    *sparse.Matrix
	rows []int
	layer.Span
}

func (t text) Dims() (rows, columns int) { return len(t.rows), t.Column + t.Width }
func (t text) Row(i int) sparse.Row      { return t.x.Row(t.rows[i]).Within(t.Column, t.Width) }

func (t text) Entries() (count int) {
	for i := range t.rows {
		count += len(t.Row(i).Index)
	}
	return count
}

// Sated reports whether the rows of x show that more of them would teach the texts of f little.
// A text that has told nothing so far may yet do so.
func Sated(ctx context.Context, f *layer.Front, x *sparse.Matrix, t *judge.Targets, s loop.Settings) (bool, error) {
	task := &linear.Problem{Rows: t.Rows, Folds: make([]uint8, len(t.Y)), Seed: s.Seed, Threads: s.Backend.Threads()}
	task.Budget = memory.NewBudget(s.MaxMemory, float64(x.Bytes()))
	shuffled := t.Shuffled(seed.Stream(s.Seed), dense.Span(0, len(t.Y)), 0)
	for _, bag := range f.Bags {
		words := text{x, dense.Span(0, len(t.Y)), bag.Span}
		if words.Entries() == 0 {
			continue
		}
		var fits []*linear.Fitted
		for _, folds := range []int{2, 5} {
			for i, row := range shuffled {
				task.Folds[row] = uint8(i * folds / len(shuffled))
			}
			fitted, err := linear.Fit(ctx, words, task)
			if err != nil || !t.Improves(fitted.Before, fitted.After, clearGain) {
				return false, err
			}
			fits = append(fits, fitted)
		}
		half, most := fits[0], fits[1]
		e, falls := t.Expansion(), make([]float64, len(t.Y))
		for i := range falls {
			falls[i] = t.Weights[i] * (e.At(i, dense.Row(half.Scores, i)) - e.At(i, dense.Row(most.Scores, i)))
		}
		fall, deviation := stat.MeanStdDev(falls, nil)
		if fall+2*stat.StdErr(deviation, float64(len(falls))) > (1-levelShare)*(most.Before-most.After) {
			return false, nil
		}
	}
	return true, nil
}
