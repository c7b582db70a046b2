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
	"github.com/kernelnet/kernelnet/internal/engine/traits"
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
	fit, err := l.factor(ctx, src, l.root, noise)
	if err != nil {
		return math.Inf(-1), err
	}
	l.kernel, l.noise, l.src, l.coef = k, noise, src, fit.Coef.Data
	return logLikelihood(fit, l.y), nil
}

// gradient returns the slope of the last value in the logarithm of each of the
// kernel's parameters, and last of the noise: ½·Σ (a·aᵀ − A⁻¹)ᵢⱼ·∂Aᵢⱼ.
func (l *likelihood[T]) gradient(ctx context.Context) ([]float64, error) {
	pull, count := traits.Differentiate(l.kernel, l.samples, l.be), len(traits.Parameters(l.kernel))
	err := parallel.Abandonable(ctx, func() error {
		ridge.Invert(l.be, l.inverse, l.root, l.work)
		return nil
	})
	if err != nil {
		return nil, err
	}
	sums := dense.New(l.be.Threads(), count+1)
	err = l.src.Tiles(ctx, func(worker, i, j int, values blas64.General) {
		weights := dense.Borrow(values.Rows, values.Cols)
		defer weights.Release()
		share := 1.0 // a tile below the diagonal stands for its mirror image too
		if i == j {
			share = 0.5
		}
		for r := range weights.Rows {
			row := dense.Row(weights.General, r)
			floats.ScaleTo(row, share*l.coef[i+r], l.coef[j:j+len(row)])
			simd.Axpy(-share, dense.Row(l.inverse, i+r)[j:j+len(row)], row)
		}
		gradient := make([]float64, count)
		pull(gradient, traits.Tile{I: i, J: j, Weights: weights.General, Values: values})
		floats.Add(dense.Row(sums, worker)[:count], gradient)
	})
	if err != nil {
		return nil, err
	}
	gradient := dense.Row(sums, 0)
	for worker := 1; worker < sums.Rows; worker++ {
		floats.Add(gradient, dense.Row(sums, worker))
	}
	for i, a := range l.coef {
		gradient[count] += l.noise * (a*a - l.inverse.Data[i*l.inverse.Stride+i]) / 2
	}
	return gradient, nil
}
