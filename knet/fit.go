// Package knet trains Kernel Dependence Networks: deep models built one layer at
// a time, each a spectrally solved projection followed by a kernel feature map,
// with no backpropagation. Bandwidth, width and depth come from the data.
//
// [Fit] classifies and [FitRegression] predicts numbers. Both take time linear
// in the rows.
package knet

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Fit trains a classifier on the rows of x. Labels may be any integers.
func Fit(ctx context.Context, x mat.Matrix, labels []int, opts *Options) (*Model, error) {
	o, err := opts.resolved()
	if err != nil {
		return nil, err
	}
	rows, err := check.Matrix("x", x)
	if err != nil {
		return nil, err
	}
	classes, index, err := check.Labels(labels, rows.Rows)
	if err != nil {
		return nil, err
	}
	m, err := newModel(rows, o)
	if err != nil {
		return nil, err
	}
	m.classes = classes
	if o.Method == Paper {
		err = m.fitPaper(ctx, rows, index, o)
	} else {
		err = m.fitClasses(ctx, rows, index, o)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// FitRegression trains a network that predicts the numbers y from the rows of x.
func FitRegression(ctx context.Context, x mat.Matrix, y []float64, opts *Options) (*Model, error) {
	o, err := opts.resolved()
	if err != nil {
		return nil, err
	}
	if o.Method == Paper || o.weighted() {
		return nil, check.Optionf("%s and class weights need classes; for a numeric target use the method %s without weights", Paper, RidgeWeighted)
	}
	rows, err := check.Matrix("x", x)
	if err != nil {
		return nil, err
	}
	if err := check.Targets(y, rows.Rows); err != nil {
		return nil, err
	}
	m, err := newModel(rows, o)
	if err != nil {
		return nil, err
	}
	if err := m.fitNumbers(ctx, rows, y, o); err != nil {
		return nil, err
	}
	return m, nil
}
