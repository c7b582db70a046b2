package gp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const (
	usualLandmarks, fewestLandmarks = 1000, 50
	// poolRatio is how many rows compete for each landmark of a process.
	poolRatio = 3
	// landmarkJitter, as a share of the kernel's size, lets close landmarks be factored.
	landmarkJitter = 1e-8
)

// landmarkBytes is the memory of a fit to n rows through [features].
func landmarkBytes(n, landmarks int, t *trend) float64 {
	m := landmarks + t.size()
	return ridge.NystromBytes(m, 1) + memory.Floats(m, (2*poolRatio+1)*m) + memory.Floats(n, 16)
}

// features restates a problem as a linear one. The function is v·w + h·b, where h holds
// the trend's terms, v is what [system.explain] makes of the kernel against the
// landmarks, and the penalty ‖f‖² is ‖w‖².
type features[T any] struct {
	*problem[T]
	landmarks *problem[T]
	inner     *system
	rows      *blocks.Source
	// unexplained is each row's prior variance given the landmarks, once it has been read.
	unexplained []float64
}

// landmarkSystem factors the kernel matrix of a problem's samples. Only a spline has
// its trend projected out.
func (p *problem[T]) landmarkSystem(ctx context.Context, k kernelmat.Kernel[T]) (*system, error) {
	own := p.with(nil, nil)
	if !needsTrend(k) {
		own.trend = nil
	}
	own.seed, own.progress = 0, func(string, int, int) {} // a loaded model must find the same factor
	size, err := own.size(ctx, k)
	if err != nil {
		return nil, err
	}
	return own.solve(ctx, k, &Summary{Noise: landmarkJitter * size})
}

func (p *problem[T]) features(ctx context.Context, k kernelmat.Kernel[T], landmarks *problem[T]) (*features[T], error) {
	inner, err := landmarks.landmarkSystem(ctx, k)
	if err != nil {
		return nil, err
	}
	cross, err := kernelmat.NewSourceOf(k, p.samples, landmarks.samples, p.be)
	if err != nil {
		return nil, err
	}
	m, priors, serial := len(landmarks.y), cross.Diagonal(), p.be.WithThreads(1)
	f := &features[T]{problem: p, landmarks: landmarks, inner: inner, unexplained: make([]float64, len(p.y))}
	f.rows = blocks.New(len(p.y), m+p.trend.size(), func(dst blas64.General, lo int) {
		v, h := dense.Slice(dst, 0, dst.Rows, 0, m), basisOf(p.trend, p.samples[lo:lo+dst.Rows])
		cross.Block(v, lo, 0)
		g, e := inner.explain(serial, v, h)
		for i := range dst.Rows {
			copy(dense.Row(dst, i)[m:], h.Data[i*h.Cols:])
			f.unexplained[lo+i] = priors[lo+i] - explained{v: v, g: g, e: e}.variance(i)
		}
	})
	return f, nil
}

// gather returns the sums of a regression on the features.
func (f *features[T]) gather(ctx context.Context, targets, weights []float64) (*ridge.Nystrom, error) {
	penalty := dense.Identity(f.rows.Cols)
	clear(penalty.Data[len(f.landmarks.y)*penalty.Stride:])
	sums := ridge.NewNystrom(f.be, penalty, 1)
	return sums, sums.Add(ctx, f.rows, blocks.Held(dense.Of(len(targets), 1, targets)), weights)
}

// minimize takes the objectives in turn. It holds the features if the budget allows.
func (f *features[T]) minimize(ctx context.Context,
	objectives ...objective) (fit *ridge.Exact, optimum *ridge.Optimum, err error) {
	spare := f.budget.Free() - landmarkBytes(len(f.y), len(f.landmarks.y), f.trend)
	err = f.rows.Keep(ctx, f.be.Threads(), spare/2, new([]float64))
	steps := 0
	for i := 0; i < len(objectives) && err == nil; i++ {
		optimum, err = objectives[i].newton(f.y, f.weights, optimum, func(targets, weights []float64) ([]float64, error) {
			steps++
			f.progress("solving", steps, 0)
			sums, err := f.gather(ctx, targets, weights)
			if err != nil {
				return nil, err
			}
			if fit, err = sums.Factor(ctx, objectives[i].lambda, f.rows.Cols); err != nil {
				return nil, err
			}
			fitted := make([]float64, len(targets))
			return fitted, f.rows.Each(ctx, f.be.Threads(), blocks.Size, func(_, lo int, block blas64.General) {
				for r := range block.Rows {
					fitted[lo+r] = simd.Dot(dense.Row(block, r), fit.Coef.Data)
				}
			})
		})
	}
	return fit, optimum, err
}

// model turns the features' coefficients into those of the landmarks and the trend.
// The noise scales the fit's factor into that of the posterior precision.
func (f *features[T]) model(k kernelmat.Kernel[T], fit *ridge.Exact, noise float64, s Summary) (*ModelOf[T], error) {
	m := len(f.landmarks.y)
	if check.Vector("the solution", fit.Coef.Data) != nil {
		return nil, check.Numericalf("the solution on landmarks overflows; scale the data and the targets")
	}
	e := expansion[T]{coef: fit.Coef.Data[:m], trendCoef: fit.Coef.Data[m:], summary: s}
	f.be.SolveTriangular(blas.Right, blas.NoTrans, f.inner.root, asRow(e.coef))
	if null := f.inner.null; null != nil {
		null.remove(f.be, asRow(e.coef))
		floats.Add(e.trendCoef, null.coefficients(f.be, dense.New(1, null.q.Rows), e.coef))
	}
	if !s.Ridge {
		e.precision = dense.Clone(fit.Root)
		floats.Scale(1/math.Sqrt(noise), e.precision.Data)
	}
	return f.landmarks.model(k, e, f.inner)
}
