package gp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// inducing chooses the landmarks of a process from a random pool, each where the
// earlier ones leave the most variance. It stops early if they leave none.
func (p *problem[T]) inducing(ctx context.Context, k kernelmat.Kernel[T], count int) (*problem[T], error) {
	if needsTrend(k) {
		return p.subset(count, landmarkStream), nil
	}
	pool := p.subset(poolRatio*count, landmarkStream)
	src, err := pool.source(k)
	if err != nil {
		return nil, err
	}
	low, err := kernelmat.PivotedCholesky(ctx, src.WithMaxMemory(p.budget.MaxMemory()), landmarkJitter, count)
	if err != nil {
		return nil, err
	}
	if len(low.Pivots) == 0 { // the kernel is zero
		low.Pivots = []int{0}
	}
	chosen := *pool
	chosen.data = pool.pick(low.Pivots)
	return &chosen, nil
}

// solveSparse fits the variational process of Titsias (2009) or, for classes, Laplace's
// approximation on its features. Unless the noise is given, it maximises the bound, and
// the model then reports the [observationNoise].
func (p *problem[T]) solveSparse(ctx context.Context, k kernelmat.Kernel[T], o *Options,
	s Summary) (*ModelOf[T], error) {
	landmarks, err := p.inducing(ctx, k, s.Landmarks)
	if err != nil {
		return nil, err
	}
	f, err := p.features(ctx, k, landmarks)
	if err != nil {
		return nil, err
	}
	s.Landmarks = len(landmarks.y)
	if o.Classify {
		fit, mode, err := f.minimize(ctx, laplace)
		if err != nil {
			return nil, err
		}
		s.LogLikelihood = -mode.Objective - halfLogDet(fit.Root)
		return f.model(k, fit, 1, s)
	}
	p.progress("solving", 0, 1)
	sums, err := f.gather(ctx, p.y, nil)
	if err != nil {
		return nil, err
	}
	const mostRounds = 20
	n, free := float64(len(p.y)), float64(len(p.y)-f.rows.Cols)
	unexplained := max(0, floats.Sum(f.unexplained))
	total, volume, tuned := simd.Dot(p.y, p.y)+unexplained, p.trendVolume(), s.Noise
	for round := 0; ; round++ {
		fit, err := sums.Factor(ctx, s.Noise, f.rows.Cols)
		if err != nil {
			return nil, err
		}
		fitted, w := algebra.Product(p.be, blas.NoTrans, blas.NoTrans, asRow(fit.Coef.Data), fit.Root).Data, fit.Coef.Data[:s.Landmarks]
		misfit := max(total-simd.Dot(fitted, fitted), 0) // ‖y − f‖² + noise·‖w‖² + the unexplained variance
		s.LogLikelihood = -halfLogDet(fit.Root) + volume -
			(misfit/s.Noise+free*math.Log(s.Noise)+(n-float64(p.trend.size()))*math.Log(2*math.Pi))/2
		// The bound is level where the noise is the misfit for each degree of freedom left.
		freedom := free + s.Noise*inverseTrace(p.be, fit.Root, s.Landmarks)
		next := (misfit - s.Noise*simd.Dot(w, w)) / freedom
		settled := round == mostRounds || math.Abs(math.Log(next/s.Noise)) < 1e-3
		if o.Noise > 0 || settled || !(next > leastNoise*total/n) {
			p.progress("solving", 1, 1)
			ofBound := s.Noise
			if residual := ofBound - unexplained/freedom; o.fitsNoise() && residual > 0 {
				s.Noise = observationNoise(tuned, residual, unexplained/n)
			}
			return f.model(k, fit, ofBound, s)
		}
		s.Noise = next
	}
}

// observationNoise returns the noise of a new observation. That of the bound would count
// what the landmarks leave unexplained three times: it is in the residuals, the bound adds
// it to them, and a prediction's variance has it again. So the exact likelihood's noise on
// the tuning rows is taken, within what the residual variance of all the rows allows.
func observationNoise(tuned, residual, unexplained float64) float64 {
	return min(max(tuned, residual-unexplained), residual)
}

// trendVolume is ½·log det(HᵀH), which makes the restricted likelihood the same for
// any basis of the trend.
func (p *problem[T]) trendVolume() float64 {
	if p.trend == nil {
		return 0
	}
	return p.nullSpace().volume()
}

// inverseTrace sums the first count diagonal elements of (L·Lᵀ)⁻¹.
func inverseTrace(be backend.Backend, root blas64.General, count int) float64 {
	rows := dense.Rows(dense.Identity(root.Rows), 0, count)
	be.SolveTriangular(blas.Right, blas.Trans, root, rows)
	return simd.Dot(rows.Data, rows.Data)
}
