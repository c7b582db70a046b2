package hsic

import (
	"fmt"
	"testing"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

func BenchmarkPermutationTest(b *testing.B) {
	for _, columns := range []int{1, 5} {
		x, y := Numeric(testkit.Normal(1, 1000, columns), nil), Numeric(testkit.Normal(2, 1000, columns), nil)
		for _, threads := range []int{1, 2} {
			b.Run(fmt.Sprintf("columns=%d/threads=%d", columns, threads), func(b *testing.B) {
				for b.Loop() {
					must(Test(b.Context(), x, y, &Options{Backend: auto.Default().WithThreads(threads)}))
				}
			})
		}
	}
}
