//go:build netlib && cgo

package backend_netlib

import (
	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/engine/blocked"
)

// Dtrsm and Dpotrf are much slower than Dgemm, so they get only small blocks.
var kernels = blocked.Kernels{
	Name: "netlib", Library: true,
	Gemm: dgemm, Gemm32: sgemm, Syrk: dsyrk,
	Solve: dtrsm, SolveSize: 32, FewSystems: 1,
	Factor: dpotrf, FactorSize: 48,
	EigenSym: dsyevd, EigenTop: eigenTop, EigenSize: maxEigenSize,
}

// New returns the backend on OpenBLAS and LAPACKE alone, on GOMAXPROCS threads. It is
// also a [backend.Float32] and a [backend.TopEigen].
func New() backend.Backend { return blocked.New(&kernels) }
