package split

import (
	"math"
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
		for row, fold := range (Keys{N: len(classes), Classes: classes}).Deal(Shuffled, k, seed.Stream(1)).Of {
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
		folds := Keys{N: len(groups), Groups: groups, Classes: classes}.Deal(Grouped, k, seed.Stream(1)).Of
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
		folds := wholeUnits(dense.Span(0, 6), []int{0, 0, 0, 1, 1, 1}, 3, seed.Stream(from))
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
}

func timeFolds(days []int, k int) []int {
	keys := Keys{N: len(days)}
	for _, day := range days {
		keys.Times = append(keys.Times, float64(day))
	}
	return keys.Deal(Forward, k, nil).Of
}

func drawKeys(t *rapid.T) Keys {
	k := Keys{N: rapid.IntRange(1, 60).Draw(t, "rows")}
	k.Classes = rapid.SliceOfN(rapid.IntRange(0, 2), k.N, k.N).Draw(t, "classes")
	k.Copies = rapid.SliceOfN(rapid.IntRange(0, 40), k.N, k.N).Draw(t, "copies")
	k.Groups = rapid.SliceOfN(rapid.IntRange(-1, 8), k.N, k.N).Draw(t, "groups")
	k.Times = rapid.SliceOfN(rapid.SampledFrom([]float64{math.NaN(), -3, 0, 1, 2, 7, 9}), k.N, k.N).Draw(t, "times")
	return k
}

// checkApart fails if a training row could give a held row away.
func checkApart(t *rapid.T, k Keys, kind Kind, train, held []int) {
	for _, i := range train {
		for _, j := range held {
			if i == j || kind == Shuffled && k.Copies[i] == k.Copies[j] ||
				kind == Grouped && k.Groups[i] == k.Groups[j] && k.Groups[i] >= 0 ||
				kind == Blocks && k.Times[i] == k.Times[j] || kind == Forward && k.Times[i] >= k.Times[j] {
				t.Fatalf("%s: row %d trains and row %d is held", kind, i, j)
			}
		}
	}
}

func TestNoSplitLeaks(t *testing.T) {
	property.Check(t, 300, func(t *rapid.T) {
		k, kind := drawKeys(t), rapid.SampledFrom([]Kind{Shuffled, Grouped, Blocks, Forward}).Draw(t, "kind")
		f := k.Deal(kind, rapid.IntRange(2, 6).Draw(t, "folds"), seed.Stream(1))
		for fold := range f.Count {
			train, held := f.Rows(fold)
			if checkApart(t, k, kind, train, held); len(held) == 0 || len(train) == 0 && k.Units(kind) > 1 {
				t.Fatalf("fold %d trains on %d rows and holds %d", fold, len(train), len(held))
			}
		}
		train, held := k.Hold(kind, rapid.Float64Range(0.01, 0.9).Draw(t, "share"), seed.Stream(1))
		if checkApart(t, k, kind, train, held); len(train) == 0 || len(train)+len(held) != k.N || (held == nil) != (k.Units(kind) < 2) {
			t.Fatalf("%d rows train and %d are held", len(train), len(held))
		}
	})
}

func TestHoldTakesItsShareOfEveryClass(t *testing.T) {
	k := Keys{N: 110, Classes: append(make([]int, 100), slices.Repeat([]int{1}, 10)...)}
	if _, held := k.Hold(Shuffled, 0.2, seed.Stream(1)); len(held) != 22 || held[19] >= 100 || held[20] < 100 {
		t.Errorf("held %v", held)
	}
	if _, held := k.Hold(Forward, 0.1, nil); !slices.Equal(held, dense.Span(99, 110)) {
		t.Errorf("the latest rows are %v", held)
	}
}

func TestKnown(t *testing.T) {
	k := Keys{N: 5, Groups: []int{4, -1, 4, 2, -1}}
	if got := k.Known([]int{0, 1}, []int{2, 3, 4}); !slices.Equal(got, []bool{true, false, false}) {
		t.Errorf("got %v", got)
	}
}
