package folds

import (
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
)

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
