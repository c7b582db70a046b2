//go:build !race

package layer

import (
	"testing"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

func TestOneRowOfALargeNetworkDoesNotAllocate(t *testing.T) {
	n, row, s := largeNetwork(3).On(serial), dense.New(1, 5), new(Signals)
	if allocations := testing.AllocsPerRun(50, func() { n.Answers(serial, row, s) }); allocations > 0 {
		t.Errorf("one row takes %v allocations", allocations)
	}
}
