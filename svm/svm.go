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

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Fit fits a classifier to the rows of x. Labels may be any integers.
func Fit(ctx context.Context, x mat.Matrix, labels []int, opts *Options) (*Model, error) {
	a, err := check.Matrix("the data", x)
	if err != nil {
		return nil, err
	}
	t, err := newClassification(labels, a.Rows, opts)
	if err != nil {
		return nil, err
	}
	return fitRows(ctx, t, a)
}

// FitRegression fits a regression of y on the rows of x.
func FitRegression(ctx context.Context, x mat.Matrix, y []float64, opts *Options) (*Model, error) {
	a, err := check.Matrix("the data", x)
	if err != nil {
		return nil, err
	}
	t, err := newRegression(y, a.Rows, opts)
	if err != nil {
		return nil, err
	}
	return fitRows(ctx, t, a)
}

// FitOf fits a classifier to samples of any type, under the kernel k.
func FitOf[T any](ctx context.Context, k kernelmat.Kernel[T], samples []T, labels []int, opts *Options) (*ModelOf[T], error) {
	if err := checkSamples(k, samples, opts); err != nil {
		return nil, err
	}
	t, err := newClassification(labels, len(samples), opts)
	if err != nil {
		return nil, err
	}
	return fitSamples(ctx, t, k, samples)
}

// FitRegressionOf fits a regression of y on samples of any type, under the kernel k.
func FitRegressionOf[T any](ctx context.Context, k kernelmat.Kernel[T], samples []T, y []float64, opts *Options) (*ModelOf[T], error) {
	if err := checkSamples(k, samples, opts); err != nil {
		return nil, err
	}
	t, err := newRegression(y, len(samples), opts)
	if err != nil {
		return nil, err
	}
	return fitSamples(ctx, t, k, samples)
}

func checkSamples[T any](k kernelmat.Kernel[T], samples []T, opts *Options) error {
	switch {
	case len(samples) == 0:
		return check.Inputf("there are no samples; pass at least one")
	case opts != nil && opts.Kernel != nil:
		return check.Optionf("Options.Kernel is for rows of numbers; leave it unset, and pass the kernel as the argument")
	}
	return kernelmat.Validate(k)
}

func fitRows(ctx context.Context, t *task, x blas64.General) (*Model, error) {
	var start float64
	var err error
	if kernelmat.NeedsBandwidth(t.Kernel) && !kernelmat.NeedsBandwidth(kernelmat.WithBandwidth(t.Kernel, 1)) {
		start, err = kernelmat.MedianBandwidth(dense.Mat(x), t.Seed, t.Backend)
		start /= 2 // about scikit-learn's default, and usually near the best
	} else {
		t.Kernel, err = kernelmat.ChooseBandwidth(t.Kernel, dense.Mat(x), t.Seed, t.Backend)
	}
	if err != nil {
		return nil, err
	}
	kernel := func(sigma float64) kernelmat.Vector {
		if sigma == 0 {
			return t.Kernel
		}
		return kernelmat.WithBandwidth(t.Kernel, sigma)
	}
	m, support, sigma, err := t.fit(ctx, start, func(rows []int, sigma float64) (*gram, error) {
		return vectorGram(kernel(sigma), x, rows, t.Options)
	})
	if err != nil {
		return nil, err
	}
	return newModel(m, kernel(sigma), dense.Gather(x, support), t.Backend)
}

func fitSamples[T any](ctx context.Context, t *task, k kernelmat.Kernel[T], samples []T) (*ModelOf[T], error) {
	m, support, _, err := t.fit(ctx, 0, func(rows []int, _ float64) (*gram, error) {
		return sampleGram(k, samples, rows, t.Backend)
	})
	if err != nil {
		return nil, err
	}
	return newModelOf(m, k, pick(samples, support), t.Backend)
}

// fit searches what is unset, from the σ start unless that is zero, and trains.
func (t *task) fit(ctx context.Context, start float64, tabulate tabulator) (m *machine, support []int, sigma float64, err error) {
	if sigma, err = t.search(ctx, tabulate, start); err != nil {
		return nil, nil, 0, err
	}
	k, err := tabulate(t.order, sigma)
	if err != nil {
		return nil, nil, 0, err
	}
	m, support, err = t.train(ctx, k)
	return m, support, sigma, err
}
