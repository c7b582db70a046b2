// Package svm fits support vector machines: the C-SVM for classes, one pair
// against another, and ε-SVR for numbers.
//
// [Fit] and [FitRegression] take rows of numbers, which should be on a common
// scale. [FitOf] and [FitRegressionOf] take samples of any type that has a
// kernel, such as strings and graphs. C, and the σ of the default Gaussian kernel,
// are chosen by cross-validation unless they are given.
//
// [ReadLIBSVM] and [Model.WriteLIBSVM] exchange models with LIBSVM.
package svm

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/support"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Fit fits a classifier to the rows of x. Labels may be any integers.
func Fit(ctx context.Context, x mat.Matrix, labels []int, opts *Options) (*Model, error) {
	return fitRows(ctx, x, opts, func(t *task, rows int) error { return t.classify(labels, rows) })
}

// FitRegression fits a regression of y on the rows of x.
func FitRegression(ctx context.Context, x mat.Matrix, y []float64, opts *Options) (*Model, error) {
	return fitRows(ctx, x, opts, func(t *task, rows int) error { return t.regress(y, rows) })
}

// FitOf fits a classifier to samples of any type, under the kernel k.
func FitOf[T any](ctx context.Context, k kernelmat.Kernel[T], samples []T, labels []int,
	opts *Options) (*ModelOf[T], error) {
	return fitSamples(ctx, k, samples, opts, func(t *task, rows int) error { return t.classify(labels, rows) })
}

// FitRegressionOf fits a regression of y on samples of any type, under the kernel k.
func FitRegressionOf[T any](ctx context.Context, k kernelmat.Kernel[T], samples []T, y []float64,
	opts *Options) (*ModelOf[T], error) {
	return fitSamples(ctx, k, samples, opts, func(t *task, rows int) error { return t.regress(y, rows) })
}

// goal gives a task its labels or targets.
type goal func(t *task, rows int) error

func newTask(opts *Options, rows, columns int, set goal) (*task, error) {
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	t := &task{Options: opts, budget: memory.NewBudget(opts.MaxMemory, memory.Floats(rows, columns)), scale: 1}
	if t.order, err = check.Weights(opts.Weights, rows); err != nil {
		return nil, err
	}
	if t.order == nil {
		t.order = dense.Span(0, rows)
	}
	t.outcome, t.weights = make([]float64, rows), slices.Repeat([]float64{1}, rows)
	copy(t.weights, opts.Weights)
	return t, set(t, rows)
}

func fitRows(ctx context.Context, data mat.Matrix, opts *Options, set goal) (*Model, error) {
	x, err := check.Matrix("the data", data)
	if err != nil {
		return nil, err
	}
	t, err := newTask(opts, x.Rows, x.Cols, set)
	if err != nil {
		return nil, err
	}
	findCopies(t, dense.Split(x))
	weighted := dense.Mat(x)
	if len(t.order) < x.Rows {
		weighted = dense.Mat(dense.Gather(x, slices.Sorted(slices.Values(t.order))))
	}
	var start float64
	if kernelmat.NeedsBandwidth(t.Kernel) && !kernelmat.NeedsBandwidth(kernelmat.WithBandwidth(t.Kernel, 1)) {
		start, err = kernelmat.MedianBandwidth(weighted, t.Seed, t.Backend)
		start /= 2 // about scikit-learn's default, and usually near the best
	} else {
		t.Kernel, err = kernelmat.ChooseBandwidth(t.Kernel, weighted, t.Seed, t.Backend)
	}
	if err != nil {
		return nil, err
	}
	m, rows, sigma, err := t.fit(ctx, start, func(rows []int, sigma float64) (*gram, error) {
		return vectorGram(kernelmat.WithBandwidth(t.Kernel, sigma), x, rows, t.Backend, t.budget)
	})
	if err != nil {
		return nil, err
	}
	return newModel(m, kernelmat.WithBandwidth(t.Kernel, sigma), dense.Gather(x, rows), t.Backend)
}

func newModel(m *decider, k kernelmat.Vector, vectors blas64.General, be backend.Backend) (*Model, error) {
	set, err := support.New(k, dense.Split(vectors), vectors.Cols, be)
	return &Model{fitted[[]float64]{*m, set}}, err
}

func fitSamples[T any](ctx context.Context, k kernelmat.Kernel[T], samples []T, opts *Options,
	set goal) (*ModelOf[T], error) {
	if err := support.Check(k, samples, opts != nil && opts.Kernel != nil); err != nil {
		return nil, err
	}
	t, err := newTask(opts, len(samples), 0, set)
	if err != nil {
		return nil, err
	}
	findCopies(t, samples)
	m, rows, _, err := t.fit(ctx, 0, func(rows []int, _ float64) (*gram, error) {
		return sampleGram(k, samples, rows, t.Backend)
	})
	if err != nil {
		return nil, err
	}
	vectors, err := support.New(k, dense.Pick(samples, rows), 0, t.Backend)
	return &ModelOf[T]{fitted[T]{*m, vectors}}, err
}

// fit searches what is unset, from the σ start unless that is zero, and trains.
func (t *task) fit(ctx context.Context, start float64, tabulate tabulator) (
	m *decider, rows []int, sigma float64, err error) {
	if sigma, err = t.search(ctx, tabulate, start); err != nil {
		return nil, nil, 0, err
	}
	k, err := tabulate(t.order, sigma)
	if err != nil {
		return nil, nil, 0, err
	}
	m, rows, err = t.train(ctx, k)
	return m, rows, sigma, err
}
