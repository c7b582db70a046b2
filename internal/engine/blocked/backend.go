package blocked

import (
	"runtime"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
)

// Backend is the [backend.Backend] that runs a set of Kernels. It has every optional ability.
type Backend struct {
	kernels *Kernels
	threads int
}

// New returns the backend of ks on GOMAXPROCS threads.
func New(ks *Kernels) backend.Backend { return Backend{kernels: ks}.WithThreads(0) }

// KernelsOf returns a copy of the kernels of a backend from [New].
func KernelsOf(be backend.Backend) Kernels { return *be.(Backend).kernels }

func (be Backend) Name() string { return be.kernels.Name }
func (be Backend) Threads() int { return be.threads }

// MultipliesInGo reports that where package simd has no vector code, neither has Gemm.
func (be Backend) MultipliesInGo() bool { return !be.kernels.Library }

func (be Backend) WithThreads(n int) backend.Backend {
	if n < 1 {
		n = runtime.GOMAXPROCS(0)
	}
	return Backend{be.kernels, n}
}

func (be Backend) Gemm(tA, tB blas.Transpose, alpha float64, a, b blas64.General, beta float64, c blas64.General) {
	Gemm(be.kernels.Gemm, be.threads, tA, tB, alpha, Dense(a), Dense(b), beta, Dense(c))
}

func (be Backend) Gemm32(tA, tB blas.Transpose, alpha float32, a, b blas32.General, beta float32, c blas32.General) {
	Gemm(be.kernels.Gemm32, be.threads, tA, tB, alpha, singleOf(a), singleOf(b), beta, singleOf(c))
}
