package refine

import (
	"slices"
	"testing"
)

// Of 100 rows, the network doubts the first 10, and each of those adds 1/chance to the variance.
func TestAScreenIsUsedOnlyWhereItIsSafeAndPays(t *testing.T) {
	firstOnes := func(count int) []float64 {
		return append(slices.Repeat([]float64{1}, count), make([]float64, 100-count)...)
	}
	for _, c := range []struct {
		name    string
		doubted int // by the first layer
		want    float64
	}{
		{"it doubts the same rows", 10, leastFloor},
		{"it doubts most rows", 70, 1},
		{"it misses one", 9, 0.5}, // 9 + 1/floor ≤ 12.5
		{"it misses half", 5, 1},
	} {
		if got := lowestFloor(firstOnes(c.doubted), firstOnes(10), firstOnes(10)); got != c.want {
			t.Errorf("%s: the floor is %v, want %v", c.name, got, c.want)
		}
	}
}
