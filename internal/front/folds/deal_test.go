package folds

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
)

func TestStratifiedFoldsShareEveryClass(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		k := rapid.IntRange(2, 7).Draw(t, "folds")
		classes := rapid.SliceOfN(rapid.IntRange(0, 3), k, 80).Draw(t, "classes")
		var counts [5][7]int // the last row is for all classes together
		for row, fold := range stratifiedFolds(classes, k, seed.Stream(1)) {
			counts[classes[row]][fold]++
			counts[4][fold]++
		}
		for _, byFold := range counts {
			if slices.Max(byFold[:k])-slices.Min(byFold[:k]) > 1 {
				t.Errorf("uneven folds: %v", counts)
			}
		}
	})
}

func TestGroupFoldsAreWholeAndNotEmpty(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		k := rapid.IntRange(2, 6).Draw(t, "folds")
		groups := append(dense.Span(0, 6), rapid.SliceOf(rapid.IntRange(0, 5)).Draw(t, "groups")...)
		classes := rapid.SliceOfN(rapid.IntRange(0, 2), len(groups), len(groups)).Draw(t, "classes")
		folds := groupFolds(groups, classes, k, seed.Stream(1))
		for row, group := range groups {
			if folds[row] != folds[group] {
				t.Errorf("group %d is split", group)
			}
		}
		if used := slices.Compact(slices.Sorted(slices.Values(folds))); len(used) != k {
			t.Errorf("only the folds %v have rows", used)
		}
	})
}

func TestGroupFoldsSpreadTheClasses(t *testing.T) {
	for from := range uint64(20) {
		folds := groupFolds(dense.Span(0, 6), []int{0, 0, 0, 1, 1, 1}, 3, seed.Stream(from))
		if slices.Sort(folds[:3]); !slices.Equal(folds[:3], []int{0, 1, 2}) {
			t.Errorf("the first class lies in the folds %v", folds[:3])
		}
	}
}

func TestTimeFolds(t *testing.T) {
	// scikit-learn's TimeSeriesSplit(3) on 11 rows.
	if got, want := timeFolds(dense.Span(0, 11), 3), []int{-1, -1, -1, -1, -1, 0, 0, 1, 1, 2, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	// Busy early days and quiet late ones.
	days := slices.Concat(slices.Repeat([]int{0, 1}, 6), dense.Span(2, 8))
	if got, want := timeFolds(days, 2), slices.Concat(slices.Repeat([]int{-1, 0}, 6), slices.Repeat([]int{1}, 6)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := timeFolds([]int{0, 1, 2, 2, 2, 2, 2, 2, 2}, 2), []int{-1, 0, 1, 1, 1, 1, 1, 1, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := joinOverlapping(dense.Span(0, 7), []int{0, 1, 0, 1, 2, 3, 3}), []int{0, 0, 0, 0, 1, 2, 2}; !slices.Equal(got, want) {
		t.Errorf("the periods are %v, want %v", got, want)
	}
}

func TestQuantileClassesKeepTiesTogether(t *testing.T) {
	if got := QuantileClasses([]float64{9, 1, 5, 5, 5, 7}); !slices.Equal(got, []int{1, 0, 0, 0, 0, 1}) {
		t.Errorf("got %v", got)
	}
}
