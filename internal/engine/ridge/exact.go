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
)

// Lift adds to kernel values of the given scale a constant far below rounding.
// A narrow kernel's tails would otherwise multiply into subnormal numbers, on
// which processors are many times slower.
func Lift(values []float64, scale float64) { floats.AddConst(1e-40*scale, values) }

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
	for i := range k.Rows {
		Lift(dense.Row(k, i)[:i], k.Data[i*k.Stride+i])
		if weights == nil {
			k.Data[i*k.Stride+i] += lambda
		} else {
			k.Data[i*k.Stride+i] += lambda / weights[i]
		}
	}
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
	n := root.Rows
	panel := max(64, (n/8+7)&^7)
	for i := range n {
		clear(dense.Row(work, i))
		work.Data[i*work.Stride+i] = 1
	}
	for lo := 0; lo < n; lo += panel {
		columns := dense.Slice(work, lo, n, lo, min(n, lo+panel))
		be.SolveTriangular(blas.Left, blas.NoTrans, dense.Slice(root, lo, n, lo, n), columns)
	}
	for lo := 0; lo < n; lo += panel {
		hi := min(n, lo+panel)
		columns, leading := dense.Slice(work, lo, n, lo, hi), dense.Slice(work, lo, n, 0, hi)
		be.Gemm(blas.Trans, blas.NoTrans, 1, columns, leading, 0, dense.Slice(dst, lo, hi, 0, hi))
		for j := range lo {
			above := dense.Row(dst, j)
			for i := lo; i < hi; i++ {
				above[i] = dst.Data[i*dst.Stride+j]
			}
		}
	}
}
