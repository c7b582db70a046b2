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
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/support"
)

// Posterior is what a Gaussian process believes at each of some samples.
type Posterior struct {
	// Mean is the prediction. For a classifier, all three describe the log odds.
	Mean []float64
	// SD is the standard deviation of the underlying function, without noise. Without
	// a trend it lies between 0 and that of the prior.
	SD []float64
	// NoisySD is the standard deviation of a new observation, noise included.
	NoisySD []float64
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

// Factor readies a loaded Gaussian process for Posterior, by factoring its kernel
// matrix again in at most maxMemory bytes (0 for the default limit). It does
// nothing if the model already holds the factor, as one just fitted does.
func (e *expansion[T]) Factor(ctx context.Context, maxMemory int64) error {
	if err := check.NonNegative("the memory limit", maxMemory); err != nil {
		return err
	}
	_, err := e.factorization(ctx, maxMemory)
	return err
}

// lazySystem is the factored kernel matrix of a process. It would dwarf the rest of a
// saved model, so a loaded one computes it when it is first needed.
type lazySystem struct {
	sync.Mutex
	system *system
}

func (e *expansion[T]) factorization(ctx context.Context, maxMemory int64) (_ *system, err error) {
	if len(e.coef) == 0 {
		return nil, check.ErrEmptyModel
	}
	if e.summary.Ridge {
		return nil, check.Optionf("ridge regression gives no standard deviation; fit a Gaussian process")
	}
	e.factored.Lock()
	defer e.factored.Unlock()
	if e.factored.system != nil {
		return e.factored.system, nil
	}
	n, k := len(e.coef), e.support.Kernel
	what := fmt.Sprintf("the standard deviation of a Gaussian process on %d rows", n)
	remedy := "raise the limit, or predict the mean alone"
	if err := memory.Check(exactBytes(n, e.trend), maxMemory, what, remedy); err != nil {
		return nil, err
	}
	d := data[T]{samples: e.support.Samples, y: make([]float64, n), weights: e.curvatures}
	p := newProblem(d, true, run{be: e.support.Backend}, 0)
	switch p.trend = e.trend; {
	case e.precision.Rows > 0:
		e.factored.system, err = p.landmarkSystem(ctx, k)
	case e.classifies():
		e.factored.system, err = p.solve(ctx, k, &Summary{Noise: laplace.Lambda})
	default:
		e.factored.system, err = p.solve(ctx, k, &Summary{Noise: e.summary.Noise + e.summary.Jitter})
	}
	return e.factored.system, err
}

// explained holds a row for each of some samples. The data take v·v′ + g·e′ + e·g′ − u·u′
// from the prior covariance of two of them. All but v may be empty.
type explained struct{ v, g, e, u blas64.General }

// terms calls add with each pair of factors, and its sign.
func (x explained) terms(add func(sign float64, a, b blas64.General)) {
	add(1, x.v, x.v)
	if x.g.Rows > 0 {
		add(1, x.g, x.e)
		add(1, x.e, x.g)
	}
	if x.u.Rows > 0 {
		add(-1, x.u, x.u)
	}
}

func (x explained) variance(i int) (sum float64) {
	x.terms(func(sign float64, a, b blas64.General) { sum += sign * simd.Dot(dense.Row(a, i), dense.Row(b, i)) })
	return sum
}

// explain overwrites a block of kernel values, for the samples of q from lo on.
func (e *expansion[T]) explain(s *system, be backend.Backend, q support.Query, block blas64.General, lo int) explained {
	x, h := explained{v: block}, e.trend.basis(q.Row, lo, block.Rows)
	if x.g, x.e = s.explain(be, block, h); e.precision.Rows > 0 {
		// The landmarks' values are themselves uncertain.
		x.u = dense.New(block.Rows, e.precision.Cols)
		for i := range block.Rows {
			copy(dense.Row(x.u, i), dense.Row(block, i))
			copy(dense.Row(x.u, i)[block.Cols:], h.Data[i*h.Cols:])
		}
		be.SolveTriangular(blas.Right, blas.Trans, e.precision, x.u)
	}
	return x
}

func (e *expansion[T]) posterior(ctx context.Context, q support.Query) (*Posterior, error) {
	if q.Err != nil {
		return nil, q.Err
	}
	s, err := e.factorization(ctx, 0)
	if err != nil {
		return nil, err
	}
	p, serial := &Posterior{SD: make([]float64, q.Rows), NoisySD: make([]float64, q.Rows)}, q.Backend.WithThreads(1)
	p.Mean, err = e.scores(ctx, q, spreadRows, func(block blas64.General, lo int) {
		x := e.explain(s, serial, q, block, lo)
		for r := range block.Rows {
			variance := max(0, q.Self(lo+r)-x.variance(r))
			p.SD[lo+r], p.NoisySD[lo+r] = math.Sqrt(variance), math.Sqrt(variance+e.summary.Noise)
		}
	})
	if err == nil && e.summary.Power != 0 {
		p.toAmounts(e.summary)
	}
	for i := 0; i < q.Rows && err == nil; i++ {
		err = requireFinite(p.NoisySD[i], i)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}
