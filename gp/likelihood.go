package gp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// likelihoodCopies is the number of n×n matrices in a [likelihood].
const likelihoodCopies = 3

// likelihood evaluates the log marginal likelihood of one problem many times.
type likelihood[T any] struct {
	*problem[T]
	root, inverse, work blas64.General

	// What the last call of value left for gradient.
	kernel kernelmat.Kernel[T]
	noise  float64
	src    *kernelmat.Source
	coef   []float64
}

func newLikelihood[T any](p *problem[T]) *likelihood[T] {
	n := len(p.y)
	return &likelihood[T]{problem: p, root: dense.New(n, n), inverse: dense.New(n, n), work: dense.New(n, n)}
}

func (l *likelihood[T]) value(ctx context.Context, k kernelmat.Kernel[T], noise float64) (float64, error) {
	src, err := l.source(k)
	if err != nil {
		return math.Inf(-1), err
	}
	fit, err := factor(ctx, l.be, src, l.root, l.y, noise)
	if err != nil {
		return math.Inf(-1), err
	}
	l.kernel, l.noise, l.src, l.coef = k, noise, src, fit.Coef.Data
	return logLikelihood(fit, l.y), nil
}

// gradient returns the slope of the last value in the logarithm of each of the
// kernel's parameters, and last of the noise: ½·Σ (a·aᵀ − A⁻¹)ᵢⱼ·∂Aᵢⱼ.
func (l *likelihood[T]) gradient(ctx context.Context) ([]float64, error) {
	d := &differentiator{be: l.be.WithThreads(1)}
	pull := differentiate(d, l.kernel, l.samples, nil)
	if d.err != nil {
		return nil, d.err
	}
	err := parallel.Abandonable(ctx, func() error {
		ridge.Invert(l.be, l.inverse, l.root, l.work)
		return nil
	})
	if err != nil {
		return nil, err
	}
	sums := dense.New(l.be.Threads(), d.next+1)
	err = l.src.Tiles(ctx, func(worker, i, j int, values blas64.General) {
		weights, release := borrow(values.Rows, values.Cols)
		defer scratch.Put(release)
		share := 1.0 // a tile below the diagonal stands for its mirror image too
		if i == j {
			share = 0.5
		}
		for r := range weights.Rows {
			row := dense.Row(weights, r)
			floats.ScaleTo(row, share*l.coef[i+r], l.coef[j:j+len(row)])
			simd.Axpy(-share, dense.Row(l.inverse, i+r)[j:j+len(row)], row)
		}
		gradient := make([]float64, d.next)
		pull(gradient, tile{i, j, weights, values})
		floats.Add(dense.Row(sums, worker)[:d.next], gradient)
	})
	if err != nil {
		return nil, err
	}
	gradient := dense.Row(sums, 0)
	for worker := 1; worker < sums.Rows; worker++ {
		floats.Add(gradient, dense.Row(sums, worker))
	}
	for i, a := range l.coef {
		gradient[d.next] += l.noise * (a*a - l.inverse.Data[i*l.inverse.Stride+i]) / 2
	}
	return gradient, nil
}
