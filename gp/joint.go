package gp

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/support"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Joint is the posterior of a process's underlying function at several samples together.
// For a classifier it is that of the log odds.
type Joint struct {
	// Mean holds the prediction for each sample.
	Mean []float64
	// Covariance leaves out the noise. Its diagonal is the square of [Posterior.SD].
	Covariance *mat.SymDense

	be        backend.Backend
	maxMemory int64
}

// Joint returns the posterior at the rows of x, in at most maxMemory bytes (0 for
// the default limit), which must hold several square matrices of that many rows.
func (m *Model) Joint(ctx context.Context, x mat.Matrix, maxMemory int64) (*Joint, error) {
	return m.joint(ctx, m.support.Matrix(x), maxMemory, func() (*kernelmat.Source, error) {
		return kernelmat.NewSource(m.support.Kernel, x, nil, m.support.Backend)
	})
}

// Joint is [Model.Joint] for samples.
func (m *ModelOf[T]) Joint(ctx context.Context, samples []T, maxMemory int64) (*Joint, error) {
	return m.joint(ctx, m.support.Query(samples), maxMemory, func() (*kernelmat.Source, error) {
		return kernelmat.NewSourceOf(m.support.Kernel, samples, nil, m.support.Backend)
	})
}

func (e *expansion[T]) joint(ctx context.Context, q support.Query, maxMemory int64,
	prior func() (*kernelmat.Source, error)) (*Joint, error) {
	if err := cmp.Or(q.Err, check.NonNegative("the memory limit", maxMemory)); err != nil {
		return nil, err
	}
	if e.summary.Power != 0 {
		return nil, check.Optionf("the posterior under the loss %s is not normal, so it has no covariance or draws; ask for intervals", e.summary.Loss)
	}
	need := exactBytes(len(e.coef), e.trend) + memory.Floats(q.Rows, (1+eigenCopies)*q.Rows+2*len(e.coef))
	what := fmt.Sprintf("the joint posterior of %d rows", q.Rows)
	if err := memory.Check(need, maxMemory, what, "ask for fewer rows, or raise the limit"); err != nil {
		return nil, err
	}
	s, err := e.factorization(ctx, maxMemory)
	if err != nil {
		return nil, err
	}
	cross := dense.New(q.Rows, len(e.coef))
	mean, err := e.scores(ctx, q, spreadRows, func(block blas64.General, lo int) {
		dense.Copy(dense.Rows(cross, lo, lo+block.Rows), block)
	})
	if err != nil {
		return nil, err
	}
	src, err := prior()
	if err != nil {
		return nil, err
	}
	covariance, err := src.Dense(ctx, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	c := covariance.RawMatrix()
	e.explain(s, q.Backend, q, cross, 0).terms(func(sign float64, a, b blas64.General) {
		q.Backend.Gemm(blas.NoTrans, blas.Trans, -sign, a, b, 1, c)
	})
	for i, variance := range dense.Diagonal(c) {
		if err := requireFinite(variance, i); err != nil {
			return nil, err
		}
		dense.Row(c, i)[i] = max(variance, 0)
	}
	return &Joint{mean, mat.NewSymDense(q.Rows, c.Data), q.Backend, maxMemory}, nil
}

// Draw returns count functions drawn from the posterior, one in each column, with a
// row for each sample. The same randomSeed gives the same draws.
func (j *Joint) Draw(ctx context.Context, count int, randomSeed uint64) (*mat.Dense, error) {
	n := len(j.Mean)
	if n == 0 || j.Covariance == nil || j.Covariance.SymmetricDim() != n {
		return nil, check.Inputf("the mean and the covariance do not agree; take both from Model.Joint")
	}
	if count < 1 {
		return nil, check.Optionf("%d draws were asked for; ask for at least one", count)
	}
	what := fmt.Sprintf("making %d draws", count)
	if err := memory.Check(2*memory.Floats(n, count), j.maxMemory, what, "ask for fewer"); err != nil {
		return nil, err
	}
	// The covariance of a smooth function is singular to rounding, which rules out Cholesky.
	be, axes := auto.Or(j.be), mat.DenseCopyOf(j.Covariance).RawMatrix()
	variances, err := parallel.EigenSym(ctx, be, axes)
	if err != nil {
		return nil, err
	}
	normal, draws := dense.New(count, n), dense.New(n, count)
	for d := range count {
		rng := seed.Stream(randomSeed, d)
		for i, variance := range variances {
			dense.Row(normal, d)[i] = rng.NormFloat64() * math.Sqrt(max(variance, 0))
		}
	}
	be.Gemm(blas.Trans, blas.Trans, 1, axes, normal, 0, draws)
	for i, mean := range j.Mean {
		floats.AddConst(mean, dense.Row(draws, i))
	}
	return dense.Mat(draws), nil
}
