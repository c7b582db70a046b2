package knet

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/repeats"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
)

// A row's copies are merged up to manyCopies in each paste of the table, or up to this quantile of all the rows' copies.
const manyCopies, usualCopies = 10, 0.99

// examples are the rows that a network learns from. Copies of a row are one example
// with their total weight, so no search can train on one and be judged on another. A row of a
// table of counts is an example for each case that it counts.
type examples struct {
	x       *blocks.Source
	rows    []int // each one's place among the caller's rows
	weights []float64
	copies  []float64 // that each stands for in one paste of the table; nil if none was merged
	bytes   float64   // that x keeps in memory

	targets *judge.Targets // of classes
	classes []int          // their sorted labels
	values  []float64      // or else the numbers, whose targets depend on the loss
}

func classExamples(x blas64.General, labels []int, o *Options) (*examples, error) {
	if _, _, err := check.Labels(labels, x.Rows); err != nil {
		return nil, err
	}
	e, labels, err := newExamples(x, labels, o.Weights)
	if err != nil {
		return nil, err
	}
	classes, class, err := o.weighClasses(labels, e.weights) // a class may have had no weight
	if err != nil {
		return nil, err
	}
	e.classes, e.targets = classes, judge.Evened(class, len(classes), e.weights)
	return e, nil
}

func numberExamples(x blas64.General, y []float64, o *Options) (*examples, error) {
	if err := check.Targets(y, x.Rows); err != nil {
		return nil, err
	}
	if o.Method == Paper || o.weighted() {
		return nil, check.Optionf("%s and class weights need classes; "+
			"for a numeric target use the method %s without weights", Paper, RidgeWeighted)
	}
	e, y, err := newExamples(x, y, o.Weights)
	if err != nil {
		return nil, err
	}
	if len(y) < 2 {
		return nil, check.Inputf("there is only one row; a fit needs at least two")
	}
	e.values = y
	return e, nil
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
	cell := func(row, column int) uint64 { return repeats.Number(dense.Row(x, row)[column]) }
	if repeats.Counted(x.Cols, cell, y, e.weights) != nil {
		cases, shares := repeats.WriteOut(y, e.weights, repeats.ManyCases(x.Rows))
		e.x, e.rows, e.weights = e.x.Select(cases), dense.Pick(e.rows, cases), shares
		return e, dense.Pick(y, cases), nil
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
	most := max(manyCopies*sizes[0], stat.Quantile(usualCopies, stat.Empirical, sizes[:len(sizes)-1], nil))
	for i, first := range firsts {
		switch {
		case counts[first] > most:
			originals, e.copies = append(originals, i), append(e.copies, 1/sizes[0])
		case first == i:
			originals, e.copies = append(originals, i), append(e.copies, counts[i]/sizes[0])
		default:
			e.weights[first] += e.weights[i]
		}
	}
	e.x, e.rows, e.weights = e.x.Select(originals), dense.Pick(e.rows, originals), dense.Pick(e.weights, originals)
	return originals
}
