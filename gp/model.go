package gp

import (
	"context"
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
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

// Posterior is what a Gaussian process believes at each of some samples.
type Posterior struct {
	// Mean is the prediction.
	Mean []float64
	// SD is the standard deviation of the underlying function, without noise. It
	// lies between 0 and that of the prior.
	SD []float64
	// NoisySD is the standard deviation of a new observation, noise included.
	NoisySD []float64
}

// expansion is the function Mean + Σ coef[i]·kernel(samples[i], ·).
type expansion[T any] struct {
	support support.Set[T]
	coef    []float64
	summary Summary
	root    *lazyRoot
}

func (e expansion[T]) on(be backend.Backend) expansion[T] {
	e.support = e.support.WithBackend(be)
	return e
}

// lazyRoot is the Cholesky factor of a process. It would dwarf the rest of a
// saved model, so a loaded one computes it when it is first needed.
type lazyRoot struct {
	sync.Mutex
	root blas64.General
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

// Predict returns the prediction for each row of x.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) ([]float64, error) {
	return m.predict(ctx, m.support.Matrix(x), meanRows, nil)
}

// Predict returns the prediction for each sample.
func (m *ModelOf[T]) Predict(ctx context.Context, samples []T) ([]float64, error) {
	return m.predict(ctx, m.support.Query(samples), meanRows, nil)
}

// Posterior returns the predictions of a Gaussian process with their standard
// deviations. On a loaded model, the first call does the work of Factor under the
// default memory limit.
func (m *Model) Posterior(ctx context.Context, x mat.Matrix) (*Posterior, error) {
	return m.posterior(ctx, m.support.Matrix(x))
}

// Posterior is [Model.Posterior] for samples.
func (m *ModelOf[T]) Posterior(ctx context.Context, samples []T) (*Posterior, error) {
	return m.posterior(ctx, m.support.Query(samples))
}

// PredictRow returns the prediction for one row. It does not allocate once warm.
func (m *Model) PredictRow(row []float64) (float64, error) {
	values := dense.Borrow(1, len(m.coef))
	defer values.Release()
	if err := m.support.Row(values.Data, row); err != nil {
		return 0, err
	}
	prediction := m.summary.Mean + simd.Dot(values.Data, m.coef)
	return prediction, requireFinite(prediction, 0)
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func requireFinite(v float64, row int) error {
	if !isFinite(v) {
		return check.Inputf("the kernel overflows on row %d; scale it as the training rows were scaled", row+1)
	}
	return nil
}

// The rows in one block of predictions.
const (
	meanRows   = 32
	spreadRows = 192 // enough to pay for reading the Cholesky factor
)

// predict returns the means, and hands each block of kernel values on to also.
func (e *expansion[T]) predict(ctx context.Context, q support.Query, blockRows int,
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
			means[lo+r] = e.summary.Mean + simd.Dot(dense.Row(block, r), e.coef)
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

// Factor readies a loaded Gaussian process for Posterior, by factoring its kernel
// matrix again in at most maxMemory bytes (0 for the default limit). It does
// nothing if the model already holds the factor, as one just fitted does.
func (e *expansion[T]) Factor(ctx context.Context, maxMemory int64) error {
	if err := check.NonNegative("the memory limit", maxMemory); err != nil {
		return err
	}
	_, err := e.cholesky(ctx, maxMemory)
	return err
}

func (e *expansion[T]) posterior(ctx context.Context, q support.Query) (*Posterior, error) {
	if q.Err != nil {
		return nil, q.Err
	}
	root, err := e.cholesky(ctx, 0)
	if err != nil {
		return nil, err
	}
	p, serial := &Posterior{SD: make([]float64, q.Rows), NoisySD: make([]float64, q.Rows)}, q.Backend.WithThreads(1)
	p.Mean, err = e.predict(ctx, q, spreadRows, func(block blas64.General, lo int) {
		serial.SolveTriangular(blas.Right, blas.Trans, root, block)
		for r := range block.Rows {
			variance := max(0, q.Self(lo+r)-simd.Dot(dense.Row(block, r), dense.Row(block, r)))
			p.SD[lo+r], p.NoisySD[lo+r] = math.Sqrt(variance), math.Sqrt(variance+e.summary.Noise)
		}
	})
	for i := 0; i < q.Rows && err == nil; i++ {
		err = requireFinite(p.NoisySD[i], i)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (e *expansion[T]) cholesky(ctx context.Context, maxMemory int64) (blas64.General, error) {
	if len(e.coef) == 0 {
		return blas64.General{}, check.ErrEmptyModel
	}
	if e.summary.Ridge {
		return blas64.General{}, check.Optionf("ridge regression gives no standard deviation; fit a Gaussian process")
	}
	e.root.Lock()
	defer e.root.Unlock()
	if n := len(e.coef); e.root.root.Data == nil {
		what := fmt.Sprintf("the standard deviation of a Gaussian process on %d rows", n)
		if err := memory.Check(exactBytes(n), maxMemory, what, "raise the limit, or predict the mean alone"); err != nil {
			return blas64.General{}, err
		}
		p := newProblem(data[T]{samples: e.support.Samples, y: make([]float64, n)}, true, run{be: e.support.Backend}, 0)
		fit, err := p.solve(ctx, e.support.Kernel, &Summary{Noise: e.summary.Noise + e.summary.Jitter})
		if err != nil {
			return blas64.General{}, err
		}
		e.root.root = fit.Root
	}
	return e.root.root, nil
}
