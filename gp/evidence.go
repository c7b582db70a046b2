package gp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// likelihoodCopies is the number of n×n matrices in an [evidence].
const likelihoodCopies = 3

// evidence evaluates the log marginal likelihood of one problem many times.
type evidence[T any] struct {
	*problem[T]
	classes             bool // the targets are 0 and 1, under Laplace's approximation
	root, inverse, work blas64.General

	// What the last call of value left for gradient.
	kernel kernelmat.Kernel[T]
	src    *kernelmat.Source
	fit    *system
	mode   *ridge.Mode
}

func newEvidence[T any](p *problem[T], classes bool) *evidence[T] {
	n, l := len(p.y), &evidence[T]{problem: p, classes: classes}
	l.root, l.inverse, l.work = dense.New(n, n), dense.New(n, n), dense.New(n, n)
	return l
}

func (l *evidence[T]) value(ctx context.Context, k kernelmat.Kernel[T], noise float64) (_ float64, err error) {
	l.kernel = k
	if l.src, err = l.source(k); err != nil {
		return math.Inf(-1), err
	}
	if l.classes {
		l.fit, l.mode, err = l.minimize(ctx, l.src, l.root, laplace, l.mode)
	} else {
		l.fit, err = l.factor(ctx, l.src, l.root, noise)
	}
	switch {
	case err != nil:
		return math.Inf(-1), err
	case l.classes:
		return laplaceEvidence(l.fit, l.mode), nil
	}
	return l.fit.logLikelihood(l.y), nil
}

// gradient returns the slope of the last value in the logarithm of each of the
// kernel's parameters, and last of the noise: ½·Σ (a·aᵀ − A⁻¹)ᵢⱼ·∂Aᵢⱼ. For classes,
// the mode's own movement adds u·aᵀ + a·uᵀ inside the brackets.
func (l *evidence[T]) gradient(ctx context.Context) ([]float64, error) {
	pull, count := traits.Differentiate(l.kernel, l.samples, l.be), len(traits.Parameters(l.kernel))
	if err := l.fit.invert(ctx, l.be, l.inverse, l.work); err != nil {
		return nil, err
	}
	a := l.fit.coef
	var u []float64
	if l.classes {
		u = modeShift(l.be, l.inverse, l.mode)
	}
	sums := dense.New(l.be.Threads(), count+1)
	err := l.src.Tiles(ctx, func(worker, i, j int, values blas64.General) {
		weights := dense.Borrow(values.Rows, values.Cols)
		defer weights.Release()
		share := 1.0 // a tile below the diagonal stands for its mirror image too
		if i == j {
			share = 0.5
		}
		for r := range weights.Rows {
			row := dense.Row(weights.General, r)
			floats.ScaleTo(row, share*a[i+r], a[j:j+len(row)])
			simd.Axpy(-share, dense.Row(l.inverse, i+r)[j:j+len(row)], row)
			if u != nil {
				simd.Axpy(share*u[i+r], a[j:j+len(row)], row)
				simd.Axpy(share*a[i+r], u[j:j+len(row)], row)
			}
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
	for i, v := range a {
		gradient[count] += l.fit.noise * (v*v - l.inverse.Data[i*l.inverse.Stride+i]) / 2 / l.weight(i)
	}
	return gradient, nil
}
