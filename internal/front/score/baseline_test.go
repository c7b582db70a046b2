package score

import (
	"slices"
	"testing"
)

func TestLuckWithAFewGroupsIsNoGain(t *testing.T) {
	// Three of four groups gain 1 and one loses 1: the standard error is √3/4 by group, a tenth of that by row.
	gains, groups := slices.Repeat([]float64{1, 1, 1, -1}, 100), slices.Repeat([]string{"a", "b", "c", "d"}, 100)
	if !clearlyPositive(gains, nil, nil) || clearlyPositive(gains, nil, groups) || !clearlyPositive(gains, nil, make([]string, 400)) {
		t.Error("400 rows must show the gain, and four groups must not")
	}
}
