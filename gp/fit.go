package gp

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/support"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const (
	processTuningRows = 2000
	mostOwnScales     = 64
	approximateRoute  = "use ridge regression on landmarks (the Nyström method), fewer rows or a higher limit"
)

// Fit fits a Gaussian process to the rows of x and their targets y.
func Fit(ctx context.Context, x mat.Matrix, y []float64, opts *Options) (*Model, error) {
	rows, err := check.Matrix("the data", x)
	o, optionErr := opts.withDefaults()
	if err := cmp.Or(err, optionErr); err != nil {
		return nil, err
	}
	d, err := observations(data[[]float64]{samples: dense.Split(rows), columns: rows.Cols, y: y}, o)
	if err != nil {
		return nil, err
	}
	if o.Kernel == nil && rows.Cols > 1 && rows.Cols <= mostOwnScales {
		o.Kernel = kernelmat.ARD{Kernel: kernelmat.Gaussian{}}
	}
	k, err := kernelmat.ChooseBandwidth(o.Kernel, matrix(d, rows), o.Seed, o.Backend)
	if err != nil {
		return nil, err
	}
	return asModel(fitProcess(ctx, k, d, len(y), o))
}

// FitOf fits a Gaussian process to samples of any type. It fits the variances of
// the kernel's terms and the noise, and holds settings such as a string length.
// The model refers to the samples, so they must not change.
func FitOf[T any](ctx context.Context, k kernelmat.Kernel[T], samples []T, y []float64,
	opts *Options) (*ModelOf[T], error) {
	o, err := opts.withDefaults()
	if err := cmp.Or(err, support.Check(k, samples, o.Kernel != nil)); err != nil {
		return nil, err
	}
	d, err := observations(data[T]{samples: samples, y: y}, o)
	if err != nil {
		return nil, err
	}
	return fitProcess(ctx, k, d, len(y), o)
}

// observations checks d and, if there is anything to fit, leaves out the copies of
// rows. They would pass for a second measurement without noise.
func observations[T any](d data[T], o *Options) (data[T], error) {
	d, err := d.checked()
	if err == nil && o.searches() {
		d = d.merged()
		d.weights = nil
	}
	return d, err
}

func asModel(m *ModelOf[[]float64], err error) (*Model, error) {
	if err != nil {
		return nil, err
	}
	return &Model{m.expansion}, nil
}

func fitProcess[T any](ctx context.Context, k kernelmat.Kernel[T], d data[T], rows int,
	o *Options) (*ModelOf[T], error) {
	p := newProblem(d, o.ZeroMean, run{o.Backend, o.Seed, o.Progress}, o.MaxMemory)
	n := len(p.y)
	what := fmt.Sprintf("an exact Gaussian process on %d rows", n)
	if err := p.budget.Check(exactBytes(n), what, approximateRoute); err != nil {
		return nil, err
	}
	if err := p.requireMercer(ctx, k); err != nil {
		return nil, err
	}
	summary := Summary{Rows: rows, Repeats: rows - n, Mean: p.mean, Noise: o.Noise, Converged: true}
	if o.searches() {
		subset, err := p.tuningSubset(o.TuningRows, processTuningRows, likelihoodCopies+tableCount(k))
		if err != nil {
			return nil, err
		}
		if k, err = maximizeLikelihood(ctx, subset, k, o, &summary); err != nil {
			return nil, err
		}
	}
	fit, err := p.solve(ctx, k, &summary)
	if err != nil {
		return nil, err
	}
	if summary.LogLikelihood = logLikelihood(fit, p.y); !isFinite(summary.LogLikelihood) {
		return nil, check.Numericalf("the likelihood overflows; give the kernel a variance near that of the targets")
	}
	return p.model(k, fit.Coef.Data, summary, fit.Root)
}
