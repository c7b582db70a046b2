package folds

import (
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// timeFolds cuts the moments into k+1 blocks, so rows of one moment stay
// together. The first block takes the remainder, as in scikit-learn.
func timeFolds(moments []int, k int) []int {
	count := slices.Max(moments) + 1
	size := count / (k + 1)
	first := count - k*size
	folds := make([]int, len(moments))
	for row, moment := range moments {
		folds[row] = Untested
		if moment >= first {
			folds[row] = (moment - first) / size
		}
	}
	return folds
}

// moments returns the rank of each row's time among the distinct times.
func moments(t *dataset.Table, name string) ([]int, error) {
	column, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	times, dated := make([]float64, t.Len()), math.IsNaN(column.Number(0))
	for row := range times {
		if times[row] = column.Number(row); dated {
			times[row] = secondsOf(column.Text(row))
		}
		if math.IsNaN(times[row]) {
			return nil, check.Inputf("%s, column %s: cannot place %s in time; write every time as a number, or every one like 2024-03-31 or 2024-03-31T14:05:00",
				t.Locate(row), check.Column(name), cell.Quote(column.Text(row)))
		}
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(times)))
	ranks := make([]int, len(times))
	for row, v := range times {
		ranks[row], _ = slices.BinarySearch(distinct, v)
	}
	return ranks, nil
}

// secondsOf returns the Unix time of a date, or NaN.
func secondsOf(text string) float64 {
	if d, ok := cell.ParseDate(text); ok && d.HasDay {
		return d.Clock - d.Offset
	}
	return math.NaN()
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
