package folds

import (
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// timeFolds cuts the rows, in the order of their moments, into k+1 blocks of about equal
// size. Rows of one moment stay together, and the first block takes the remainder, as
// in scikit-learn.
func timeFolds(moments []int, k int) []int {
	count := slices.Max(moments) + 1
	later := make([]int, count+1) // the rows at or after each moment
	for _, moment := range moments {
		later[moment]++
	}
	for moment := count - 1; moment >= 0; moment-- {
		later[moment] += later[moment+1]
	}
	foldOf, start := slices.Repeat([]int{Untested}, count), count
	for fold := k - 1; fold >= 0; fold-- {
		// The fold takes one moment, then more while that brings it nearer its share
		// and leaves one for each earlier block.
		want, end := (k-fold)*(len(moments)/(k+1)), start
		for start--; start > fold+1 && later[start-1]-want < want-later[start]; {
			start--
		}
		for moment := start; moment < end; moment++ {
			foldOf[moment] = fold
		}
	}
	return dense.Pick(foldOf, moments)
}

// moments returns the rank of each row's time among the distinct times.
func moments(t *dataset.Table, name string) ([]int, error) {
	times, err := t.Times(name)
	if err != nil {
		return nil, err
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(times)))
	ranks := make([]int, len(times))
	for row, v := range times {
		ranks[row], _ = slices.BinarySearch(distinct, v)
	}
	return ranks, nil
}

// joinOverlapping merges moments into periods, so that each group lies within one.
func joinOverlapping(moments, groups []int) []int {
	groupEnd := make([]int, slices.Max(groups)+1)
	for row, group := range groups {
		groupEnd[group] = max(groupEnd[group], moments[row])
	}
	reach := make([]int, slices.Max(moments)+1)
	for row, moment := range moments {
		reach[moment] = max(reach[moment], groupEnd[groups[row]])
	}
	period, current, end := make([]int, len(reach)), -1, -1
	for moment := range reach {
		if moment > end {
			current++
		}
		period[moment], end = current, max(end, reach[moment])
	}
	periods := make([]int, len(moments))
	for row, moment := range moments {
		periods[row] = period[moment]
	}
	return periods
}
