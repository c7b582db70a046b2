// Package ridge solves kernel ridge regression: exactly, from a whole kernel
// matrix, and in time linear in the rows, on landmarks.
package ridge

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Lift adds to kernel values of the given scale a constant far below rounding.
// A narrow kernel's tails would otherwise multiply into subnormal numbers, on
// which processors are many times slower.
func Lift(values []float64, scale float64) { floats.AddConst(1e-40*scale, values) }

// eachRow shares a pass over a triangle of n rows among the threads that it is worth waking.
func eachRow(be backend.Backend, n int, task func(i int)) {
	const threadValues = 1 << 17
	threads := min(be.Threads(), n*n/2/threadValues)
	_ = parallel.Blocks(context.Background(), threads, n, tileRows, func(_, lo, hi int) { // never cancelled
		for i := lo; i < hi; i++ {
			task(i)
		}
	})
}

// Exact is the solution of (K + Diag(noise))·A = Y.
type Exact struct {
	// Coef is A, with a row for each row of Y.
	Coef blas64.General
	// Root is the Cholesky factor L of K + Diag(noise).
	Root blas64.General

	whitened blas64.General // L⁻¹Y
}

// SolveExact solves with the noise lambda/weights[i] on row i, or lambda if
// weights is nil. It reads the lower triangle of k and overwrites k with Root.
// After a cancellation k must be left alone.
func SolveExact(ctx context.Context, be backend.Backend, k, y blas64.General, lambda float64,
	weights []float64,
) (*Exact, error) {
	eachRow(be, k.Rows, func(i int) {
		Lift(dense.Row(k, i)[:i], k.Data[i*k.Stride+i])
		if weights == nil {
			k.Data[i*k.Stride+i] += lambda
		} else {
			k.Data[i*k.Stride+i] += lambda / weights[i]
		}
	})
	if err := parallel.Abandonable(ctx, func() error { return be.Cholesky(k) }); err != nil {
		return nil, err
	}
	e := &Exact{Root: k, whitened: dense.Clone(y)}
	be.SolveTriangular(blas.Left, blas.NoTrans, k, e.whitened)
	e.Coef = dense.Clone(e.whitened)
	be.SolveTriangular(blas.Left, blas.Trans, k, e.Coef)
	return e, nil
}

// Forecasts returns, for each row from the given one on, what a fit on all the
// rows before it would predict there. These held-out values cost nothing more:
// the error at row i is Lᵢᵢ·(L⁻¹Y)ᵢ.
func (e *Exact) Forecasts(y blas64.General, from int) blas64.General {
	out := dense.Clone(dense.Rows(y, from, y.Rows))
	for i := from; i < y.Rows; i++ {
		pivot, row := e.Root.Data[i*e.Root.Stride+i], dense.Row(out, i-from)
		for j, z := range dense.Row(e.whitened, i) {
			row[j] -= pivot * z
		}
	}
	return out
}

// Invert stores (L·Lᵀ)⁻¹ in dst, for the lower triangular root L, and overwrites
// work. All three have the same shape. Working in panels skips the zeros of L⁻¹,
// which is two thirds of the arithmetic.
func Invert(be backend.Backend, dst, root, work blas64.General) {
	n, serial := root.Rows, be.WithThreads(1)
	panel := max(48, n/max(8, 3*be.Threads())/24*24)
	eachPanel := func(task func(lo, hi int)) {
		_ = parallel.For(context.Background(), min(be.Threads(), n/128), (n+panel-1)/panel, func(_, k int) { // never cancelled
			task(k*panel, min(n, (k+1)*panel))
		})
	}
	eachPanel(func(lo, hi int) {
		columns := dense.Slice(work, lo, n, lo, hi)
		for i := range columns.Rows {
			if clear(dense.Row(columns, i)); i < columns.Cols {
				dense.Row(columns, i)[i] = 1
			}
		}
		serial.SolveTriangular(blas.Left, blas.NoTrans, dense.Slice(root, lo, n, lo, n), columns)
	})
	eachPanel(func(lo, hi int) {
		columns, leading := dense.Slice(work, lo, n, lo, hi), dense.Slice(work, lo, n, 0, hi)
		serial.Gemm(blas.Trans, blas.NoTrans, 1, columns, leading, 0, dense.Slice(dst, lo, hi, 0, hi))
		simd.Transpose(dst.Data[lo:], dst.Stride, dst.Data[lo*dst.Stride:], dst.Stride, hi-lo, lo)
	})
}
