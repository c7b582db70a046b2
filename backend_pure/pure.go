// Package backend_pure is the backend that needs no C.
//
// On amd64 with AVX2 or AVX-512, and on arm64, its products run on the project's
// own kernels. On other processors, and under -tags noasm, they run on gonum.
package backend_pure

import (
	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/engine/blocked"
)

var kernels = blocked.Kernels{
	Name: "pure",
	Gemm: gemm64, Gemm32: gemm32, Syrk: syrk,
	Solve: solve, SolveSize: solveSize, FewSystems: fewSystems,
	Factor: factor, FactorSize: 24,
	EigenSym: eigenSym, EigenTop: eigenTop,
}

// New returns the pure-Go backend on GOMAXPROCS threads. It is also a
// [backend.Float32] and a [backend.TopEigen].
func New() backend.Backend { return blocked.New(&kernels) }
