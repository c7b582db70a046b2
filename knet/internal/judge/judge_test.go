package judge

import (
	"math"
	"slices"
	"testing"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// Two forecasts err alike, so their best blend is even.
func TestOneWildRowDoesNotSetABlend(t *testing.T) {
	const rows = 500
	rng := seed.Stream(1)
	targets := Standardised(make([]float64, rows), slices.Repeat([]float64{1}, rows), 0, 1)
	share := func(spread, wild float64) float64 {
		j, first, second := New(targets, dense.Span(0, rows), 1), dense.New(rows, 1), dense.New(rows, 1)
		for i := range rows {
			first.Data[i], second.Data[i] = rng.NormFloat64(), spread*rng.NormFloat64()
		}
		second.Data[0] += wild
		j.Accept(j.Alone(first))
		return j.Blend(j.Alone(second), 0.5).Share
	}
	if got := share(1, 60); math.Abs(got-0.5) > 0.15 {
		t.Errorf("with one wild row, the second gets %v", got)
	}
	if got := share(3, 0); math.Abs(got-0.1) > 0.05 { // 1/(1 + 3²)
		t.Errorf("with three times the error, the second gets %v", got)
	}
}
