//go:build !race

package gp

import "testing"

// The race detector makes sync.Pool drop items, so this cannot hold under it.
func TestPredictRowDoesNotAllocate(t *testing.T) {
	x, y := wave(1, 40, 2, 0.1)
	k := kernel("2*matern52(sigma=[1, 2])*periodic(period=3) + normalized(polynomial) + laplacian(sigma=1)")
	models := classifiers(t, x, y)
	models["ridge"] = must(FitRidge(t.Context(), x, y, &RidgeOptions{Kernel: k}))
	for name, m := range models {
		if allocations := testing.AllocsPerRun(50, func() { must(m.PredictRow(x.RawRowView(0))) }); allocations > 0 {
			t.Errorf("%s: PredictRow allocates %v times", name, allocations)
		}
	}
}
