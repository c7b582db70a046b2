//go:build netlib && cgo

package backend_netlib

import (
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend_pure"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/blocked"
)

// Dtrsm and Dpotrf are much slower than Dgemm, so they get only small blocks.
var kernels = blocked.Kernels{
	Name: "netlib", Library: true,
	Gemm: dgemm, Gemm32: sgemm, Syrk: dsyrk,
	Solve: dtrsm, SolveSize: 32, FewSystems: 1,
	Factor: dpotrf, FactorSize: 48,
	EigenSym: eigenSym,
}

// New returns the OpenBLAS backend on GOMAXPROCS threads. It is also a
// [backend.Float32].
func New() backend.Backend { return blocked.New(&kernels) }

// vectorEigenSize is the order up to which the pure backend's solver, given
// vector instructions, is known to be faster than Dsyevd.
const vectorEigenSize = 2000

func eigenSym(threads int, a blocked.Dense, values []float64) error {
	if a.Rows <= vectorEigenSize && simd.Current() != simd.Portable {
		return backend_pure.New().WithThreads(threads).EigenSym(blas64.General(a), values)
	}
	if a.Rows > maxEigenSize {
		return check.Numericalf("LAPACK cannot decompose a matrix of %d rows, only up to %d; use the pure backend",
			a.Rows, maxEigenSize)
	}
	return blocked.EigenSym(a, values, dsyevd)
}
