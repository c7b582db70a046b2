//go:build !race

// The race detector makes sync.Pool drop items, so allocations cannot be counted.

package hsic

import (
	"testing"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func TestExactStatisticHoldsNoKernelMatrix(t *testing.T) {
	const n = 5000
	x, y := Numeric(testkit.Normal(1, n, 6), kernelmat.Gaussian{Sigma: 2}), Numeric(testkit.Normal(2, n, 6), kernelmat.Gaussian{Sigma: 2})
	o := &Options{Null: Gamma, MaxMemory: 32 << 20, Backend: auto.Default().WithThreads(2)}
	if bytes := testkit.Allocated(func() { must(Test(t.Context(), x, y, o)) }); bytes > uint64(o.MaxMemory) {
		t.Errorf("allocated %d bytes, where one kernel matrix has %d", bytes, 8*n*n)
	}
}
