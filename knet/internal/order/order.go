// Package order picks and arranges the numbers of rows.
package order

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Sorted returns a sorted copy of distinct rows below n, in time linear in n.
func Sorted(rows []int, n int) []int {
	present, sorted := marked(rows, n), make([]int, 0, len(rows))
	for row := range n {
		if present[row] {
			sorted = append(sorted, row)
		}
	}
	return sorted
}

// Without returns those of the rows that are not among the others.
func Without(rows, others []int) []int {
	gone := marked(others, slices.Max(append([]int{0}, others...))+1)
	return slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return row < len(gone) && gone[row] })
}

func marked(rows []int, n int) []bool {
	marks := make([]bool, n)
	for _, row := range rows {
		marks[row] = true
	}
	return marks
}

// LargestFirst returns the positions of a few values, from the largest to the smallest.
func LargestFirst(values []float64) []int {
	places := dense.Span(0, len(values))
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	return places
}

// Least returns the count numbers below n whose keys, which are not negative, are least. Single
// precision keeps ties, which discrete tables are full of, from turning on the last bit.
func Least(n, count int, key func(i int) float32) []int {
	kept, worst := make([]uint64, 0, 2*count), uint64(math.MaxUint64)
	for i := range n {
		if k := uint64(math.Float32bits(key(i)))<<32 | uint64(i); k < worst {
			if kept = append(kept, k); len(kept) == 2*count {
				slices.Sort(kept)
				kept, worst = kept[:count], kept[count-1]
			}
		}
	}
	slices.Sort(kept)
	places := make([]int, min(count, n))
	for i := range places {
		places[i] = int(uint32(kept[i]))
	}
	return places
}

// Descending returns a copy of the values, from the largest to the smallest.
func Descending(values []float64) []float64 { return dense.Pick(values, LargestFirst(values)) }
