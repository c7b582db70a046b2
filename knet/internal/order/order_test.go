package order

import (
	"slices"
	"testing"
)

func TestOrders(t *testing.T) {
	for name, c := range map[string][2][]int{
		"Sorted":       {Sorted([]int{7, 0, 3}, 8), {0, 3, 7}},
		"Without":      {Without([]int{2, 0, 3, 1}, []int{3, 0}), {2, 1}},
		"LargestFirst": {LargestFirst([]float64{1, 5, 1, 2}), {1, 3, 0, 2}},
	} {
		if !slices.Equal(c[0], c[1]) {
			t.Errorf("%s gave %v, want %v", name, c[0], c[1])
		}
	}
}
