//go:build !race

// The race detector makes sync.Pool drop items.

package knet

import "testing"

func TestOneRowOfAComposedNetworkDoesNotAllocate(t *testing.T) {
	x, y := bentSum(1, 450)
	m := regressed(t, x, y, &Options{Effort: 2, Depth: 3, Categories: []Category{{4, 1}}})
	if kind := m.Layers()[1].Kind; kind != JointLayer {
		t.Fatalf("the second layer is of the kind %q", kind)
	}
	if allocations := testing.AllocsPerRun(50, func() { _, _ = m.PredictRow(x.RawRowView(0)) }); allocations > 0 {
		t.Errorf("one row takes %v allocations", allocations)
	}
}
