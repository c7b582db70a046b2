package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// Small whole numbers make every sum exact, and ties common.
func TestScansFindTheFirstBest(t *testing.T) {
	EachLevel(func(l Level) {
		rng := rand.New(rand.NewPCG(1, 2))
		for trial := range 200 {
			n, barred := ScanStep*(1+trial%5), trial%4 // at 3, every variable is at its bound
			draw := func(bound float64) []float64 {
				v := make([]float64, n)
				for i := range v {
					if v[i] = float64(rng.IntN(5) - 2); bound != 0 && rng.IntN(3) < barred {
						v[i] = bound
					}
				}
				return v
			}
			residual, rising, falling, diagonal := draw(0), draw(0), draw(0), draw(0)
			above, below := draw(math.Inf(-1)), draw(math.Inf(1))
			want, up, down, gains := make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
			for i := range n {
				want[i] = residual[i] - 2*(rising[i]-falling[i])
				up[i], down[i] = want[i]+above[i], want[i]+below[i]
				gains[i] = math.Pow(max(0, 1-down[i]), 2) / max(0.5, 3+diagonal[i]-2*rising[i])
			}
			first := func(scores []float64, floor float64) int {
				if floats.Max(scores) == floor {
					return -1
				}
				return floats.MaxIdx(scores)
			}
			best, spread := Advance(residual, rising, falling, above, below, 2)
			if !slices.Equal(residual, want) || best != first(up, math.Inf(-1)) || spread != floats.Max(up)-floats.Min(down) {
				t.Fatalf("%v: Advance gives %d and %v for the slopes %v and %v", l, best, spread, up, down)
			}
			if got := Partner(residual, below, diagonal, rising, 1, 3, 0.5); got != first(gains, 0) {
				t.Fatalf("%v: Partner gives %d for the gains %v", l, got, gains)
			}
		}
	})
}
