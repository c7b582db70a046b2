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
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Model is a Gaussian process or ridge regression on rows of numbers. It is safe
// for concurrent use.
type Model struct {
	expansion[[]float64]
	basis *kernelmat.Basis
}

// ModelOf is a [Model] on samples of any type.
type ModelOf[T any] struct {
	expansion[T]
	basis *kernelmat.BasisOf[T]
}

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
	kernel  kernelmat.Kernel[T]
	samples []T
	coef    []float64
	summary Summary
	root    *lazyRoot
	be      backend.Backend
}

// lazyRoot is the Cholesky factor of a process. It would dwarf the rest of a
// saved model, so a loaded one computes it when it is first needed.
type lazyRoot struct {
	sync.Mutex
	root blas64.General
}

// Kernel returns the fitted kernel. That of a process is its prior covariance,
// in the target's units.
func (m *Model) Kernel() kernelmat.Vector { return m.kernel }

// Kernel is [Model.Kernel] for samples.
func (m *ModelOf[T]) Kernel() kernelmat.Kernel[T] { return m.kernel }

// Summary describes the fit.
func (m *Model) Summary() Summary { return m.summary }

// Summary describes the fit.
func (m *ModelOf[T]) Summary() Summary { return m.summary }

func newModel(e *expansion[[]float64], be backend.Backend) (*Model, error) {
	rows := stack(e.samples)
	m := &Model{expansion: *e}
	m.samples, m.be = split(rows), auto.Or(be)
	var err error
	if m.basis, err = kernelmat.NewBasis(m.kernel, dense.Mat(rows), m.be); err != nil {
		return nil, err
	}
	return m, nil
}

func newModelOf[T any](e *expansion[T], be backend.Backend) (*ModelOf[T], error) {
	m := &ModelOf[T]{expansion: *e}
	m.be = auto.Or(be)
	var err error
	if m.basis, err = kernelmat.NewBasisOf(m.kernel, m.samples, m.be); err != nil {
		return nil, err
	}
	return m, nil
}

// WithBackend returns a copy that predicts on be. Nil means the default.
func (m *Model) WithBackend(be backend.Backend) *Model {
	if m.basis == nil {
		return &Model{}
	}
	copied, _ := newModel(&m.expansion, be) // these samples and this kernel have passed before
	return copied
}

// WithBackend returns a copy that predicts on be. Nil means the default.
func (m *ModelOf[T]) WithBackend(be backend.Backend) *ModelOf[T] {
	if m.basis == nil {
		return &ModelOf[T]{}
	}
	copied, _ := newModelOf(&m.expansion, be) // these samples and this kernel have passed before
	return copied
}

// Columns returns the width of the rows that m takes.
func (m *Model) Columns() int {
	if m.basis == nil {
		return 0
	}
	return len(m.samples[0])
}

// query is some samples to predict.
type query struct {
	rows int
	// block fills dst with the kernel between rows from lo on and all the model's samples.
	block func(dst blas64.General, lo int)
	prior func(i int) float64
}

func (m *Model) query(x mat.Matrix) (query, error) {
	if m.basis == nil {
		return query{}, check.ErrEmptyModel
	}
	rows, err := check.Matrix("the data", x)
	if err != nil {
		return query{}, err
	}
	return query{
		rows:  rows.Rows,
		block: func(dst blas64.General, lo int) { m.basis.Block(dst, dense.Rows(rows, lo, lo+dst.Rows), 0) },
		prior: func(i int) float64 { return m.kernel.Eval(dense.Row(rows, i), dense.Row(rows, i)) },
	}, check.Columns(rows.Cols, m.Columns())
}

func (m *ModelOf[T]) query(ctx context.Context, samples []T) (query, error) {
	if m.basis == nil {
		return query{}, check.ErrEmptyModel
	}
	src, err := m.basis.Source(samples)
	if err != nil {
		return query{}, err
	}
	priors := src.Diagonal()
	return query{
		rows:  len(samples),
		prior: func(i int) float64 { return priors[i] },
		block: func(dst blas64.General, lo int) {
			for r := 0; r < dst.Rows && ctx.Err() == nil; r++ {
				src.Block(dense.Rows(dst, r, r+1), lo+r, 0)
			}
		},
	}, nil
}

// Predict returns the prediction for each row of x.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) ([]float64, error) {
	q, err := m.query(x)
	if err != nil {
		return nil, err
	}
	return m.predict(ctx, q, meanRows, nil)
}

// Predict returns the prediction for each sample.
func (m *ModelOf[T]) Predict(ctx context.Context, samples []T) ([]float64, error) {
	q, err := m.query(ctx, samples)
	if err != nil {
		return nil, err
	}
	return m.predict(ctx, q, meanRows, nil)
}

// Posterior returns the predictions of a Gaussian process with their standard
// deviations. On a loaded model, the first call does the work of Factor under the
// default memory limit.
func (m *Model) Posterior(ctx context.Context, x mat.Matrix) (*Posterior, error) {
	q, err := m.query(x)
	if err != nil {
		return nil, err
	}
	return m.posterior(ctx, q)
}

// Posterior is [Model.Posterior] for samples.
func (m *ModelOf[T]) Posterior(ctx context.Context, samples []T) (*Posterior, error) {
	q, err := m.query(ctx, samples)
	if err != nil {
		return nil, err
	}
	return m.posterior(ctx, q)
}

// PredictRow returns the prediction for one row. It does not allocate once warm.
func (m *Model) PredictRow(row []float64) (float64, error) {
	if m.basis == nil {
		return 0, check.ErrEmptyModel
	}
	if err := check.Columns(len(row), m.Columns()); err != nil {
		return 0, err
	}
	if err := check.Vector("the row", row); err != nil {
		return 0, err
	}
	values, release := borrow(1, len(m.coef))
	defer scratch.Put(release)
	m.basis.Row(values.Data, row)
	prediction := m.summary.Mean + simd.Dot(values.Data, m.coef)
	return prediction, requireFinite(prediction, 0)
}

var scratch = sync.Pool{New: func() any { return new([]float64) }}

// borrow returns an r×c matrix of arbitrary contents, and what to put back in scratch.
func borrow(r, c int) (blas64.General, *[]float64) {
	buf := scratch.Get().(*[]float64)
	return dense.Resize(buf, r, c), buf
}

func requireFinite(v float64, row int) error {
	if math.IsNaN(v) || math.IsInf(v, 0) {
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
func (e *expansion[T]) predict(ctx context.Context, q query, blockRows int, also func(block blas64.General, lo int)) ([]float64, error) {
	means := make([]float64, q.rows)
	err := parallel.Blocks(ctx, e.be.Threads(), q.rows, blockRows, func(_, lo, hi int) {
		block, release := borrow(hi-lo, len(e.coef))
		defer scratch.Put(release)
		q.block(block, lo)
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

func (e *expansion[T]) posterior(ctx context.Context, q query) (*Posterior, error) {
	root, err := e.cholesky(ctx, 0)
	if err != nil {
		return nil, err
	}
	p, serial := &Posterior{SD: make([]float64, q.rows), NoisySD: make([]float64, q.rows)}, e.be.WithThreads(1)
	p.Mean, err = e.predict(ctx, q, spreadRows, func(block blas64.General, lo int) {
		serial.SolveTriangular(blas.Right, blas.Trans, root, block)
		for r := range block.Rows {
			variance := max(0, q.prior(lo+r)-simd.Dot(dense.Row(block, r), dense.Row(block, r)))
			p.SD[lo+r], p.NoisySD[lo+r] = math.Sqrt(variance), math.Sqrt(variance+e.summary.Noise)
		}
	})
	for i := 0; i < q.rows && err == nil; i++ {
		err = requireFinite(p.NoisySD[i], i)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (e *expansion[T]) cholesky(ctx context.Context, maxMemory int64) (blas64.General, error) {
	if len(e.samples) == 0 {
		return blas64.General{}, check.ErrEmptyModel
	}
	if e.summary.Ridge {
		return blas64.General{}, check.Optionf("ridge regression gives no standard deviation; fit a Gaussian process")
	}
	e.root.Lock()
	defer e.root.Unlock()
	if n := len(e.samples); e.root.root.Data == nil {
		what := fmt.Sprintf("the standard deviation of a Gaussian process on %d rows", n)
		if err := memory.Check(exactBytes(n), maxMemory, what, "raise the limit, or predict the mean alone"); err != nil {
			return blas64.General{}, err
		}
		p, err := newProblem(e.samples, make([]float64, n), true, e.be, 0, nil)
		if err != nil {
			return blas64.General{}, err
		}
		fit, err := p.solve(ctx, e.kernel, &Summary{Noise: e.summary.Noise + e.summary.Jitter})
		if err != nil {
			return blas64.General{}, err
		}
		e.root.root = fit.Root
	}
	return e.root.root, nil
}
