// Package svm fits support vector machines: the C-SVM for classes, one pair
// against another, ε-SVR for numbers, and the one-class SVM for rows without a label.
//
// [Fit] and [FitRegression] take rows of numbers, which should be on a common
// scale. [FitOf] and [FitRegressionOf] take samples of any type that has a
// kernel, such as strings and graphs. C, and the σ of the default Gaussian kernel,
// are chosen by cross-validation unless they are given.
//
// A matrix that is a [mat.RowNonZeroDoer], and mostly zeros, stays sparse in the fit,
// the model and its file, if the kernel depends on a·b alone or on ‖a−b‖ alone.
//
// [ReadLIBSVM] and [Model.WriteLIBSVM] exchange models with LIBSVM.
package svm

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/repeats"
	"github.com/kernelnet/kernelnet/internal/engine/split"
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

// newTask takes options with their defaults, and the bytes of the samples.
func newTask(opts *Options, rows int, bytes float64, set goal) (_ *task, err error) {
	t := &task{Options: opts, budget: memory.NewBudget(opts.MaxMemory, bytes), scale: 1}
	if t.order, err = check.Weights(opts.Weights, rows); err != nil {
		return nil, err
	}
	if err := (split.Keys{N: rows, Groups: opts.Groups, Times: opts.Times}).Check(); err != nil {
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
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	x, err := readNumbers(data, opts.Kernel, opts.MaxMemory)
	if err != nil {
		return nil, err
	}
	n, _ := data.Dims()
	t, err := newTask(opts, n, x.bytes(), set)
	if err != nil {
		return nil, err
	}
	weighted := x
	if len(t.order) < n {
		weighted = x.pick(slices.Sorted(slices.Values(t.order)))
	}
	start, err := t.chooseKernel(weighted.matrix())
	if err != nil {
		return nil, err
	}
	t.findCopies(start, func(_ []int, outcomes []float64) []int { return weighted.copies(outcomes) })
	sigma, err := t.search(ctx, func(rows []int, sigma float64) (*gram, error) {
		return x.gram(ctx, kernelmat.WithBandwidth(t.Kernel, sigma), rows, t.Backend, t.budget)
	}, start)
	if err != nil {
		return nil, err
	}
	k := kernelmat.WithBandwidth(t.Kernel, sigma)
	m, rows, err := t.trainOnRows(ctx, x, k)
	if err != nil {
		return nil, err
	}
	vectors, err := x.support(k, rows, t.Backend)
	if err != nil {
		return nil, err
	}
	model := newModel(fitted[[]float64]{*m, vectors})
	model.rows = rows
	return model, nil
}

// trainOnRows tries single precision first, where that is likely to serve.
func (t *task) trainOnRows(ctx context.Context, x numbers, k kernelmat.Vector) (*decider, []int, error) {
	if full, ok := x.(denseRows); ok && t.mayBeRough(k, full.Cols) {
		m, rows, err := t.train(ctx, func() (*gram, error) { return full.roughGram(ctx, k, t.order, t.Backend, t.budget) })
		if !errors.Is(err, errTooRough) {
			return m, rows, err
		}
	}
	return t.train(ctx, func() (*gram, error) { return x.gram(ctx, k, t.order, t.Backend, t.budget) })
}

// chooseKernel returns the σ from which to search, or else 0 once the kernel is whole.
func (t *task) chooseKernel(x mat.Matrix) (start float64, err error) {
	switch {
	case !kernelmat.NeedsBandwidth(t.Kernel):
		return 0, kernelmat.Validate(t.Kernel)
	case kernelmat.NeedsBandwidth(kernelmat.WithBandwidth(t.Kernel, 1)):
		t.Kernel, err = kernelmat.ChooseBandwidth(t.Kernel, x, t.Seed, t.Backend)
		return 0, err
	}
	start, err = kernelmat.MedianBandwidth(x, t.Seed, t.Backend)
	return start / 2, err // about scikit-learn's default, and usually near the best
}

func fitSamples[T any](ctx context.Context, k kernelmat.Kernel[T], samples []T, opts *Options,
	set goal) (*ModelOf[T], error) {
	if err := support.Check(k, samples, opts != nil && opts.Kernel != nil); err != nil {
		return nil, err
	}
	opts, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	t, err := newTask(opts, len(samples), 0, set)
	if err != nil {
		return nil, err
	}
	t.findCopies(0, func(rows []int, outcomes []float64) []int {
		return repeats.InSamples(dense.Pick(samples, rows), outcomes)
	})
	tabulate := func(rows []int, _ float64) (*gram, error) { return sampleGram(k, samples, rows, t.Backend) }
	if _, err := t.search(ctx, tabulate, 0); err != nil {
		return nil, err
	}
	m, rows, err := t.train(ctx, func() (*gram, error) { return tabulate(t.order, 0) })
	if err != nil {
		return nil, err
	}
	vectors, err := support.New(k, dense.Pick(samples, rows), 0, t.Backend)
	return &ModelOf[T]{fitted[T]{*m, vectors}}, err
}
