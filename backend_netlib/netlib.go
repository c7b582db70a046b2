//go:build netlib && cgo

package backend_netlib

import (
	"gonum.org/v1/gonum/blas"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend_pure"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/blocked"
)

var (
	chosen  = divide(simd.Current(), Core())
	kernels = chosen.kernels()
)

// New returns the backend on GOMAXPROCS threads. It is also a [backend.Float32] and a
// [backend.TopEigen].
func New() backend.Backend { return blocked.New(kernels) }

// Work says in words what OpenBLAS does on this processor, and what is left to the code
// that is shared with the pure backend.
func Work() (library, shared string) { return chosen.describe() }

// Warning is empty unless OpenBLAS chose kernels that are older than the processor.
func Warning() string { return staleKernels(simd.Current(), Core()) }

// libraryKernels leave everything to OpenBLAS and LAPACKE. Dtrsm and Dpotrf are much
// slower than Dgemm, so they get only small blocks.
var libraryKernels = blocked.Kernels{
	Name: "netlib", Library: true,
	Gemm: dgemm, Gemm32: sgemm, Syrk: dsyrk,
	Solve: dtrsm, SolveSize: 32, FewSystems: 1,
	Factor: dpotrf, FactorSize: 48,
	EigenSym: dsyevd, EigenTop: eigenTop, EigenSize: maxEigenSize,
}

// kernels returns the pure backend's, with OpenBLAS in their place where it is the faster.
func (d division) kernels() *blocked.Kernels {
	if d.all {
		return &libraryKernels
	}
	shared := blocked.KernelsOf(backend_pure.New())
	ks := shared
	ks.Name, ks.Gemm = libraryKernels.Name, either(d.takes, dgemm, shared.Gemm)
	if d.gramAndSingle {
		ks.Gemm32 = either(func(_ blas.Transpose, m, n, k int) bool { return d.isLarge(min(m, n, k)) }, sgemm, shared.Gemm32)
		ks.Syrk = func(t blas.Transpose, alpha float64, a blocked.Dense, beta float64, c blocked.Dense) {
			if d.isLarge(min(a.Rows, a.Cols)) {
				dsyrk(t, alpha, a, beta, c)
			} else {
				shared.Syrk(t, alpha, a, beta, c)
			}
		}
	}
	return &ks
}

// either multiplies in the library if that takes the shape.
func either[T simd.Float](takes func(tB blas.Transpose, m, n, k int) bool, library, shared blocked.GemmFunc[T]) blocked.GemmFunc[T] {
	return func(tA, tB blas.Transpose, alpha T, a, b blocked.Matrix[T], beta T, c blocked.Matrix[T]) {
		if m, k := a.Dims(tA); takes(tB, m, c.Cols, k) {
			library(tA, tB, alpha, a, b, beta, c)
		} else {
			shared(tA, tB, alpha, a, b, beta, c)
		}
	}
}
