// Package knet trains Kernel Dependence Networks: deep kernel models built one layer
// at a time, with no backpropagation. The default network first learns each column's
// own shape, and then projections of the columns together, each followed by a kernel
// feature map. Bandwidth, width and depth come from the data.
//
// [Fit] classifies and [FitRegression] predicts numbers. Both take time linear
// in the rows. A matrix that is a [mat.RowNonZeroDoer] stays sparse, in the fit and in
// prediction, if it has over 1,000 columns and at most a tenth of its cells are not zero.
package knet

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
)

// Fit trains a classifier on the rows of x. Labels may be any integers.
func Fit(ctx context.Context, x mat.Matrix, labels []int, opts *Options) (*Model, error) {
	o, optionErr := opts.withDefaults()
	if s, ok := x.(*passes.Sample); ok && optionErr == nil {
		return fitInPasses(ctx, s, labels, o, Fit)
	}
	g, err := readGiven(x, o)
	rows := g.rows
	if err := cmp.Or(optionErr, err); err != nil {
		return nil, err
	}
	classes, class, err := check.Labels(labels, rows.Rows)
	if err != nil {
		return nil, err
	}
	if o.Method == Paper {
		n, err := fitPaper(ctx, blocks.Held(rows), class, len(classes), o)
		if err != nil {
			return nil, err
		}
		return newModel(n, classes, o), nil
	}
	e, labels, err := newExamples(rows, labels, o.Weights)
	if err != nil {
		return nil, err
	}
	if classes, class, err = check.Labels(labels, len(labels)); err != nil { // a class may have had no weight
		return nil, err
	}
	if err := o.weighClasses(e.weights, classes, class); err != nil {
		return nil, err
	}
	return g.fit(ctx, e, classTargets(class, len(classes), e.weights), classes, o)
}

// FitRegression trains a network that predicts the numbers y from the rows of x.
func FitRegression(ctx context.Context, x mat.Matrix, y []float64, opts *Options) (*Model, error) {
	o, optionErr := opts.withDefaults()
	if s, ok := x.(*passes.Sample); ok && optionErr == nil {
		return fitInPasses(ctx, s, y, o, FitRegression)
	}
	g, err := readGiven(x, o)
	rows := g.rows
	if err := cmp.Or(optionErr, err, check.Targets(y, rows.Rows)); err != nil {
		return nil, err
	}
	if o.Method == Paper || o.weighted() {
		return nil, check.Optionf("%s and class weights need classes; "+
			"for a numeric target use the method %s without weights", Paper, RidgeWeighted)
	}
	e, y, err := newExamples(rows, y, o.Weights)
	if err != nil {
		return nil, err
	}
	if len(y) < 2 {
		return nil, check.Inputf("there is only one row; a fit needs at least two")
	}
	t, err := numberTargets(ctx, y, e.weights)
	if err != nil {
		return nil, err
	}
	return g.fit(ctx, e, t, nil, o)
}
