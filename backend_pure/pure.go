// Package backend_pure is the backend that needs no C.
//
// On amd64 with AVX2 or AVX-512 its products run on the project's own kernels.
// On other processors, and under -tags noasm, they run on gonum.
package backend_pure

import (
	"runtime"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/engine/blocked"
)

type pure struct{ threads int }

var kernels = blocked.Kernels{
	Gemm: gemm64, Syrk: syrk,
	Solve: solve, SolveSize: solveSize, FewSystems: fewSystems,
	Factor: factor, FactorSize: 24,
}

// New returns the pure-Go backend on GOMAXPROCS threads. It is also a
// [backend.Float32].
func New() backend.Backend { return pure{}.WithThreads(0) }

func (pure) Name() string   { return "pure" }
func (p pure) Threads() int { return p.threads }

func (pure) WithThreads(n int) backend.Backend {
	if n < 1 {
		n = runtime.GOMAXPROCS(0)
	}
	return pure{n}
}

func (p pure) Gemm(tA, tB blas.Transpose, alpha float64, a, b blas64.General, beta float64, c blas64.General) {
	blocked.Gemm(gemm64, p.threads, tA, tB, alpha, blocked.Dense(a), blocked.Dense(b), beta, blocked.Dense(c))
}

func (p pure) Gemm32(tA, tB blas.Transpose, alpha float32, a, b blas32.General, beta float32, c blas32.General) {
	blocked.Gemm(gemm32, p.threads, tA, tB, alpha, blocked.SingleOf(a), blocked.SingleOf(b), beta, blocked.SingleOf(c))
}

func (p pure) Gram(t blas.Transpose, alpha float64, a blas64.General, beta float64, c blas64.General) {
	kernels.Gram(p.threads, t, alpha, blocked.Dense(a), beta, blocked.Dense(c))
}

func (p pure) EigenSym(a blas64.General, values []float64) error {
	return blocked.EigenSym(blocked.Dense(a), values, p.eigenSym)
}

func (p pure) Cholesky(a blas64.General) error {
	return kernels.Cholesky(p.threads, blocked.Dense(a))
}

func (p pure) SolveTriangular(side blas.Side, t blas.Transpose, l, b blas64.General) {
	kernels.SolveTriangular(p.threads, side, t, blocked.Dense(l), blocked.Dense(b))
}
