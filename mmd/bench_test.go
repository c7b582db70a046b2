package mmd

import (
	"fmt"
	"testing"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

func BenchmarkPermutationTest(b *testing.B) {
	for _, rows := range []int{500, 2000} {
		x, y := testkit.Normal(1, rows, 10), testkit.Normal(2, rows, 10)
		for _, threads := range []int{1, 2} {
			b.Run(fmt.Sprintf("rows=%d/threads=%d", rows, threads), func(b *testing.B) {
				for b.Loop() {
					must(Test(b.Context(), x, y, &Options{Backend: auto.Default().WithThreads(threads)}))
				}
			})
		}
	}
}
