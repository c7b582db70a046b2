// Package backend_pure is the backend that needs no C.
package backend_pure

import (
	"math"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	blasgonum "gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	lapackgonum "gonum.org/v1/gonum/lapack/gonum"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/check"
	"github.com/kernelnet/kernelnet/internal/dense"
)

type pure struct{ threads int }

// New returns the pure-Go backend on GOMAXPROCS threads.
func New() backend.Backend { return pure{}.WithThreads(0) }

func (pure) Name() string   { return "pure" }
func (p pure) Threads() int { return p.threads }

func (pure) WithThreads(n int) backend.Backend {
	if n < 1 {
		n = runtime.GOMAXPROCS(0)
	}
	return pure{n}
}

func (pure) Gemm(tA, tB blas.Transpose, alpha float64, a, b blas64.General, beta float64, c blas64.General) {
	k := a.Cols
	if tA != blas.NoTrans {
		k = a.Rows
	}
	blasgonum.Implementation{}.Dgemm(tA, tB, c.Rows, c.Cols, k, alpha, a.Data, a.Stride, b.Data, b.Stride, beta, c.Data, c.Stride)
}

func (pure) Gram(t blas.Transpose, alpha float64, a blas64.General, beta float64, c blas64.General) {
	k := a.Cols
	if t != blas.NoTrans {
		k = a.Rows
	}
	blasgonum.Implementation{}.Dsyrk(blas.Lower, t, c.Rows, k, alpha, a.Data, a.Stride, beta, c.Data, c.Stride)
	for i := range c.Rows {
		for j := range i {
			c.Data[j*c.Stride+i] = c.Data[i*c.Stride+j]
		}
	}
}

func (pure) EigenSym(a blas64.General, values []float64) error {
	work := make([]float64, 66*a.Rows)
	if !(lapackgonum.Implementation{}).Dsyev(lapack.EVCompute, blas.Lower, a.Rows, a.Data, a.Stride, values, work, len(work)) {
		return check.Numericalf("the eigendecomposition did not converge")
	}
	slices.Reverse(values)
	t := dense.Transpose(a)
	for i := range a.Rows {
		row := dense.Row(a, i)
		copy(row, dense.Row(t, a.Rows-1-i))
		if math.Abs(floats.Min(row)) > floats.Max(row) {
			floats.Scale(-1, row)
		}
	}
	return nil
}

func (pure) Cholesky(a blas64.General) error {
	if !(lapackgonum.Implementation{}).Dpotrf(blas.Lower, a.Rows, a.Data, a.Stride) {
		return check.Numericalf("the matrix is not positive definite")
	}
	for i := range a.Rows {
		clear(dense.Row(a, i)[i+1:])
	}
	return nil
}

func (pure) SolveTriangular(side blas.Side, t blas.Transpose, l, b blas64.General) {
	blasgonum.Implementation{}.Dtrsm(side, blas.Lower, t, blas.NonUnit, b.Rows, b.Cols, 1, l.Data, l.Stride, b.Data, b.Stride)
}
