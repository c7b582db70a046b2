package order

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/seed"
)

func TestAscendingIsAStableSort(t *testing.T) {
	rng, keys := seed.Stream(1), []float64{1, math.Inf(1), 0, math.Nextafter(1, 0), 1, 5e-324}
	for range 500 {
		keys = append(keys, math.Exp(50*rng.NormFloat64()), float64(rng.IntN(9)))
	}
	want := make([]int, len(keys))
	floats.ArgsortStable(slices.Clone(keys), want)
	if got := Ascending(keys); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := Sorted([]int{7, 0, 3}, 8); !slices.Equal(got, []int{0, 3, 7}) {
		t.Errorf("Sorted gave %v", got)
	}
}
