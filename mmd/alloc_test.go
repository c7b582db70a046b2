//go:build !race

// The race detector makes sync.Pool drop items, so allocations cannot be counted.

package mmd

import (
	"testing"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

func TestExactStatisticHoldsNoKernelMatrix(t *testing.T) {
	const n = 5000
	x, y := testkit.Normal(1, n/2, 6), testkit.Normal(2, n/2, 6)
	o := &Options{Kernel: unit, Permutations: 19, MaxMemory: 32 << 20, Backend: auto.Default().WithThreads(2)}
	if bytes := testkit.Allocated(func() { must(Test(t.Context(), x, y, o)) }); bytes > uint64(o.MaxMemory) {
		t.Errorf("allocated %d bytes, where the kernel matrix has %d", bytes, 8*n*n)
	}
}
