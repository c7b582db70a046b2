//go:build amd64

// Peak prints the rate of one core on fused multiply-adds that touch no memory,
// which no matrix product can beat.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/klauspost/cpuid/v2"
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
	fmt.Printf("avx2\t%.0f GFLOP/s\n", rate(multiplyAdd256, 4))
	if cpuid.CPU.Supports(cpuid.AVX512F) {
		fmt.Printf("avx512\t%.0f GFLOP/s\n", rate(multiplyAdd512, 8))
	}
}

// rate returns the best of several runs, in GFLOP/s.
func rate(loop func(rounds int), lanes float64) (best float64) {
	for range runs {
		start := time.Now()
		loop(rounds)
		best = max(best, 2*lanes*chains*rounds/float64(time.Since(start).Nanoseconds()))
	}
	return best
}
