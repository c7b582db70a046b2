package gp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/support"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Model is a Gaussian process or ridge regression on rows of numbers. It is safe
// for concurrent use.
type Model struct{ expansion[[]float64] }

// ModelOf is a [Model] on samples of any type.
type ModelOf[T any] struct{ expansion[T] }

// expansion is the function Mean + trend + Σ coef[i]·kernel(samples[i], ·).
type expansion[T any] struct {
	support         support.Set[T]
	trend           *trend
	coef, trendCoef []float64
	summary         Summary

	// These give a process its standard deviations.
	curvatures []float64      // of an exact process's loss, at the mode, unless that is Squared
	precision  blas64.General // of a sparse process: the Cholesky factor, for its [features]
	factored   *lazySystem
}

// classifies reports whether predictions need the posterior variance.
func (e *expansion[T]) classifies() bool { return e.summary.Loss == Logistic && !e.summary.Ridge }

func (e expansion[T]) on(be backend.Backend) expansion[T] {
	e.support = e.support.WithBackend(be)
	return e
}

// Kernel returns the fitted kernel. That of a process is its prior covariance,
// in the target's units.
func (m *Model) Kernel() kernelmat.Vector { return m.support.Kernel }

// Kernel is [Model.Kernel] for samples.
func (m *ModelOf[T]) Kernel() kernelmat.Kernel[T] { return m.support.Kernel }

// Summary describes the fit.
func (m *Model) Summary() Summary { return m.summary }

// Summary describes the fit.
func (m *ModelOf[T]) Summary() Summary { return m.summary }

// WithBackend returns a copy that predicts on be. Nil means the default.
func (m *Model) WithBackend(be backend.Backend) *Model { return &Model{m.on(be)} }

// WithBackend returns a copy that predicts on be. Nil means the default.
func (m *ModelOf[T]) WithBackend(be backend.Backend) *ModelOf[T] { return &ModelOf[T]{m.on(be)} }

// Columns returns the width of the rows that m takes.
func (m *Model) Columns() int { return m.support.Columns }

// Expansion returns the samples xᵢ and the coefficients aᵢ of the fitted function,
// which is its mean or trend plus Σ aᵢ·k(xᵢ, ·).
func (e *expansion[T]) Expansion() (samples []T, coefficients []float64) {
	return e.support.Copy(), slices.Clone(e.coef)
}

// Predict returns the prediction for each row of x. That of a classifier is the
// probability of 1, for which a process needs the work of Factor.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) ([]float64, error) {
	return m.predict(ctx, m.support.Matrix(x))
}

// Predict returns the prediction for each sample.
func (m *ModelOf[T]) Predict(ctx context.Context, samples []T) ([]float64, error) {
	return m.predict(ctx, m.support.Query(samples))
}

// score returns the function at a sample, from its kernel values.
func (e *expansion[T]) score(kernel, row []float64) float64 {
	return e.summary.Mean + e.trend.at(e.trendCoef, row) + simd.Dot(kernel, e.coef)
}

func (e *expansion[T]) predict(ctx context.Context, q support.Query) ([]float64, error) {
	if e.classifies() {
		p, err := e.posterior(ctx, q)
		if err != nil {
			return nil, err
		}
		for i, sd := range p.SD {
			p.Mean[i] = meanSigmoid(p.Mean[i], sd)
		}
		return p.Mean, nil
	}
	scores, err := e.scores(ctx, q, meanRows, nil)
	for i := 0; i < len(scores) && err == nil; i++ {
		scores[i], err = e.answer(scores[i], i)
	}
	return scores, err
}

// answer is the inverse link of a row's score.
func (e *expansion[T]) answer(score float64, row int) (float64, error) {
	if e.summary.Loss == Logistic {
		score = sigmoid(score)
	} else if e.summary.Power != 0 {
		score = math.Exp(score)
	}
	return score, requireFinite(score, row)
}

func requireFinite(v float64, row int) error {
	if !check.IsFinite(v) {
		return check.Inputf("the kernel overflows on row %d; scale it as the training rows were scaled", row+1)
	}
	return nil
}

// The rows in one block of predictions.
const (
	meanRows   = 32
	spreadRows = 192 // enough to pay for reading the Cholesky factor
)

// scores returns the function at each sample, and hands each block of kernel values on to also.
func (e *expansion[T]) scores(ctx context.Context, q support.Query, blockRows int,
	also func(block blas64.General, lo int)) ([]float64, error) {
	if q.Err != nil {
		return nil, q.Err
	}
	means := make([]float64, q.Rows)
	err := parallel.Blocks(ctx, q.Backend.Threads(), q.Rows, blockRows, func(_, lo, hi int) {
		buf := dense.Borrow(hi-lo, len(e.coef))
		defer buf.Release()
		block := buf.General
		step := block.Rows
		if q.Slow {
			step = 1
		}
		for r := 0; r < block.Rows && ctx.Err() == nil; r += step {
			q.Block(dense.Rows(block, r, r+step), lo+r, 0)
		}
		for r := range block.Rows {
			means[lo+r] = e.score(dense.Row(block, r), q.Row(lo+r))
		}
		if also != nil {
			also(block, lo)
		}
	})
	for i := 0; i < len(means) && err == nil; i++ {
		err = requireFinite(means[i], i)
	}
	if err != nil {
		return nil, err
	}
	return means, nil
}
