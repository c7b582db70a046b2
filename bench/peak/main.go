//go:build amd64

// Peak prints the rate of one core on fused multiply-adds that touch no memory,
// which no matrix product can beat, and the pure backend's rates as shares of that.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/klauspost/cpuid/v2"
	"gonum.org/v1/gonum/blas"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend_pure"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

const (
	rounds = 10_000_000
	chains = 12 // independent sums, enough to hide the latency
	runs   = 20
)

func multiplyAdd256(rounds int)
func multiplyAdd512(rounds int)

func main() {
	if !cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3) {
		log.Fatal("this processor has no fused multiply-add")
	}
	loop, lanes := multiplyAdd256, 4.0
	if simd.Current() == simd.AVX512 {
		loop, lanes = multiplyAdd512, 8
	}
	works := append([]work{{"peak with " + simd.Current().String(), 2 * lanes * chains * rounds, nil, func() { loop(rounds) }}},
		operations(backend_pure.New().WithThreads(1))...)

	// Taking turns gives each the same share of the machine's good moments.
	best := make([]float64, len(works))
	for range runs {
		for i, w := range works {
			if w.prepare != nil {
				w.prepare()
			}
			start := time.Now()
			w.run()
			best[i] = max(best[i], w.flops/float64(time.Since(start).Nanoseconds()))
		}
	}
	for i, w := range works {
		fmt.Printf("%-24s %4.0f GFLOP/s %4.0f%%\n", w.name, best[i], 100*best[i]/best[0])
	}
}

type work struct {
	name         string
	flops        float64
	prepare, run func()
}

func operations(be backend.Backend) []work {
	const n, large = 1024, 3000
	a, b, c := testkit.Normal(1, n, n).RawMatrix(), testkit.Normal(2, n, n).RawMatrix(), dense.New(n, n)
	definite, root := testkit.Normal(3, large, large).RawMatrix(), dense.NewLarge(large, large)
	for i := range large {
		dense.Row(definite, i)[i] = large
	}
	cholesky := func(n int) work {
		return work{fmt.Sprint("Cholesky, ", n), float64(n*n*n) / 3, func() { dense.Copy(root, definite) }, func() {
			if err := be.Cholesky(dense.Slice(root, 0, n, 0, n)); err != nil {
				log.Fatal(err)
			}
		}}
	}
	return []work{
		{"GEMM, 1024³", 2 * n * n * n, nil, func() { be.Gemm(blas.NoTrans, blas.NoTrans, 1, a, b, 0, c) }},
		{"Gram, 1024³", n * n * n, nil, func() { be.Gram(blas.Trans, 1, a, 0, c) }},
		cholesky(n),
		cholesky(large),
		{"triangular solve, 1024", n * n * n, func() { dense.Copy(c, b) }, func() {
			be.SolveTriangular(blas.Left, blas.NoTrans, dense.Slice(root, 0, n, 0, n), c)
		}},
	}
}
