package folds

import (
	"slices"
	"testing"
)

func TestQuantileClassesKeepTiesTogether(t *testing.T) {
	if got := QuantileClasses([]float64{9, 1, 5, 5, 5, 7}); !slices.Equal(got, []int{1, 0, 0, 0, 0, 1}) {
		t.Errorf("got %v", got)
	}
}
