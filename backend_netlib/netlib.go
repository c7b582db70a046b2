//go:build netlib && cgo

package backend_netlib

import (
	"runtime"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend_pure"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/blocked"
)

type openBLAS struct{ threads int }

// New returns the OpenBLAS backend on GOMAXPROCS threads. It is also a
// [backend.Float32].
func New() backend.Backend { return openBLAS{}.WithThreads(0) }

func (openBLAS) Name() string   { return "netlib" }
func (o openBLAS) Threads() int { return o.threads }

func (openBLAS) WithThreads(n int) backend.Backend {
	if n < 1 {
		n = runtime.GOMAXPROCS(0)
	}
	return openBLAS{n}
}

func (o openBLAS) Gemm(tA, tB blas.Transpose, alpha float64, a, b blas64.General, beta float64, c blas64.General) {
	blocked.Gemm(dgemm, o.threads, tA, tB, alpha, blocked.Dense(a), blocked.Dense(b), beta, blocked.Dense(c))
}

func (o openBLAS) Gemm32(tA, tB blas.Transpose, alpha float32, a, b blas32.General, beta float32, c blas32.General) {
	blocked.Gemm(sgemm, o.threads, tA, tB, alpha, blocked.SingleOf(a), blocked.SingleOf(b), beta, blocked.SingleOf(c))
}

func (o openBLAS) Gram(t blas.Transpose, alpha float64, a blas64.General, beta float64, c blas64.General) {
	kernels.Gram(o.threads, t, alpha, blocked.Dense(a), beta, blocked.Dense(c))
}

// vectorEigenSize is the order up to which the pure backend's solver, given
// vector instructions, is known to be faster than Dsyevd.
const vectorEigenSize = 2000

func (o openBLAS) EigenSym(a blas64.General, values []float64) error {
	if a.Rows <= vectorEigenSize && simd.Current() != simd.Portable {
		return backend_pure.New().WithThreads(o.threads).EigenSym(a, values)
	}
	if a.Rows > maxEigenSize {
		return check.Numericalf("LAPACK cannot decompose a matrix of %d rows, only up to %d; use the pure backend", a.Rows, maxEigenSize)
	}
	return blocked.EigenSym(blocked.Dense(a), values, dsyevd)
}

func (o openBLAS) Cholesky(a blas64.General) error {
	return kernels.Cholesky(o.threads, blocked.Dense(a))
}

func (o openBLAS) SolveTriangular(side blas.Side, t blas.Transpose, l, b blas64.General) {
	kernels.SolveTriangular(o.threads, side, t, blocked.Dense(l), blocked.Dense(b))
}
