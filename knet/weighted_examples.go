package knet

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/repeats"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

// examples are the rows that a network learns from. Copies of a row are one example
// with their total weight, so no search can train on one and be judged on another.
type examples struct {
	x       *blocks.Source
	rows    []int // each one's place among the caller's rows
	weights []float64
	bytes   float64 // that x keeps in memory

	// Where the rows came through a front: the columns of each bag, and a layer that sums their scores.
	bags []columns.Input
	sum  *sumLayer
}

// newExamples also returns the outcome of each example. The weights may be nil.
func newExamples[Y repeats.Outcome](x blas64.General, y []Y, weights []float64) (*examples, []Y, error) {
	kept, err := check.Weights(weights, x.Rows)
	if err != nil {
		return nil, nil, err
	}
	e := &examples{x: blocks.Held(x), rows: dense.Span(0, x.Rows), weights: slices.Clone(weights)}
	if e.bytes = e.x.Bytes(); weights == nil {
		e.weights = slices.Repeat([]float64{1}, x.Rows)
	}
	if kept != nil {
		x, y = dense.Gather(x, kept), dense.Pick(y, kept)
		e.x, e.rows, e.weights = blocks.Held(x), kept, dense.Pick(weights, kept)
		e.bytes += e.x.Bytes()
	}
	if originals := e.mergeCopies(repeats.InMatrix(x, y)); originals != nil {
		y = dense.Pick(y, originals)
	}
	return e, y, nil
}

// mergeCopies takes the first copy of each row, and returns the rows that remain, or nil for all.
func (e *examples) mergeCopies(firsts []int) (originals []int) {
	counts := make([]float64, len(firsts))
	for _, first := range firsts {
		counts[first]++
	}
	sizes := slices.DeleteFunc(slices.Sorted(slices.Values(counts)), func(count float64) bool { return count == 0 })
	if len(sizes) < 2 {
		return nil
	}
	// A row that recurs far more than the rest, such as one of zeros, is a common case that will
	// come again. As one example it could never be predicted while it was held out.
	most := max(manyCopies, stat.Quantile(usualCopies, stat.Empirical, sizes[:len(sizes)-1], nil))
	for i, first := range firsts {
		if first == i || counts[first] > most {
			originals = append(originals, i)
		} else {
			e.weights[first] += e.weights[i]
		}
	}
	e.x, e.rows, e.weights = e.x.Select(originals), dense.Pick(e.rows, originals), dense.Pick(e.weights, originals)
	return originals
}

// groupColumns returns the inputs that so many columns make up, in order.
func groupColumns(count int, categories []Category) ([]columns.Input, error) {
	widths := make([]int, count) // of the category that starts at each column
	for _, c := range categories {
		if c.Column < 0 || c.Width < 1 || c.Column > count-c.Width {
			return nil, check.Optionf("%s has %+v, which does not lie within the %d columns; count them from 0",
				check.Option("Categories"), c, count)
		}
		widths[c.Column] = c.Width
	}
	var inputs []columns.Input
	unseen := len(categories)
	for j := 0; j < count; j += max(widths[j], 1) {
		inputs = append(inputs, columns.Input{Column: j, Width: max(widths[j], 1), Category: widths[j] > 0})
		unseen -= min(widths[j], 1)
	}
	if unseen > 0 {
		return nil, check.Optionf("two of %s overlap; name each column once", check.Option("Categories"))
	}
	return inputs, nil
}
