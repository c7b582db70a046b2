package gp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// inducing chooses the landmarks of a process: the pivots of a random pool.
func (p *problem[T]) inducing(ctx context.Context, k kernelmat.Kernel[T], count int) ([]int, error) {
	if needsTrend(k) {
		return p.draw(count), nil
	}
	pool := p.draw(poolRatio * count)
	src, err := kernelmat.NewSourceOf(k, dense.Pick(p.samples, pool), nil, p.be)
	if err != nil {
		return nil, err
	}
	pivots, _, err := sample.Pivots(ctx, pool, src.WithMaxMemory(p.budget.MaxMemory()), count)
	if len(pivots) == 0 { // the kernel is zero
		return pool[:1], err
	}
	return pivots, nil
}

// solveSparse fits the variational process of Titsias (2009) or, under a loss, Laplace's
// approximation to the goal on its features. Unless the noise is given, it maximises the bound, and
// the model then reports the [observationNoise].
func (p *problem[T]) solveSparse(ctx context.Context, k kernelmat.Kernel[T], o *Options,
	s Summary, goal ridge.Newton) (*ModelOf[T], error) {
	landmarks, err := p.inducing(ctx, k, s.Landmarks)
	if err != nil {
		return nil, err
	}
	f, err := p.features(ctx, k, landmarks, true)
	if err != nil {
		return nil, err
	}
	s.Landmarks = len(landmarks)
	if s.Loss != "" {
		fit, err := f.minimize(ctx, goal)
		if err != nil {
			return nil, err
		}
		if o.Classify {
			s.LogLikelihood = -fit.Objective - halfLogDet(fit.Root)
		}
		precision := dense.Clone(fit.Root)
		floats.Scale(1/math.Sqrt(goal.Lambda), precision.Data)
		return f.model(fit.Coef, precision, s)
	}
	p.progress("solving", 0, 1)
	variances, sums := make([]float64, len(p.y)), ridge.NewSolver(p.be, f.penalty, 1)
	z, err := f.of(p.samples, variances)
	if err == nil {
		err = sums.Add(ctx, z, blocks.Held(dense.Of(len(p.y), 1, p.y)), nil)
	}
	if err != nil {
		return nil, err
	}
	const mostRounds = 20
	n, free := float64(len(p.y)), float64(len(p.y)-z.Cols)
	unexplained := max(0, floats.Sum(variances))
	total, volume, tuned := simd.Dot(p.y, p.y)+unexplained, p.trendVolume(), s.Noise
	for round := 0; ; round++ {
		fit, err := sums.Factor(ctx, s.Noise, z.Cols)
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
			precision := dense.Clone(fit.Root)
			floats.Scale(1/math.Sqrt(s.Noise), precision.Data)
			if residual := s.Noise - unexplained/freedom; o.fitsNoise() && residual > 0 {
				s.Noise = observationNoise(tuned, residual, unexplained/n)
			}
			return f.model(fit.Coef.Data, precision, s)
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
