package dense

import (
	"math"
	"slices"
	"testing"
)

func TestChoices(t *testing.T) {
	for name, c := range map[string][2][]int{
		"Where":       {Where(5, func(i int) bool { return i%2 == 1 }), {1, 3}},
		"Evenly":      {Evenly(10, 4), {0, 2, 5, 7}},
		"Thin":        {Thin([]int{9, 8, 7, 6}, 2), {9, 7}},
		"Thin of few": {Thin([]int{9, 8}, 5), {9, 8}},
	} {
		if !slices.Equal(c[0], c[1]) {
			t.Errorf("%s gave %v, want %v", name, c[0], c[1])
		}
	}
	values := []float64{math.NaN(), 2, 1}
	if got := WithoutNaN(values); !slices.Equal(got, []float64{2, 1}) || !math.IsNaN(values[0]) {
		t.Errorf("WithoutNaN gave %v, and left %v", got, values)
	}
}
