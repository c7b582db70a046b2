package knet

import (
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// ascending returns the positions of keys that are not negative, from the least to the greatest.
// It is a radix sort, as comparing a million keys would keep all but one thread waiting.
func ascending(keys []float64) []int {
	const digitBits = 11
	const digits = 1 << digitBits
	bits, order := make([]uint64, len(keys)), dense.Span(0, len(keys))
	for i, key := range keys {
		bits[i] = math.Float64bits(math.Abs(key))
	}
	nextBits, nextOrder := make([]uint64, len(keys)), make([]int, len(keys))
	for shift := 0; shift < 64; shift += digitBits {
		var starts [digits + 1]int
		for _, b := range bits {
			starts[b>>shift%digits+1]++
		}
		for d := range digits {
			starts[d+1] += starts[d]
		}
		for i, b := range bits {
			at := &starts[b>>shift%digits]
			nextBits[*at], nextOrder[*at] = b, order[i]
			*at++
		}
		bits, order, nextBits, nextOrder = nextBits, nextOrder, bits, order
	}
	return order
}

// inOrder returns a sorted copy of distinct rows below n, in time linear in n.
func inOrder(rows []int, n int) []int {
	present, sorted := marked(rows, n), make([]int, 0, len(rows))
	for row := range n {
		if present[row] {
			sorted = append(sorted, row)
		}
	}
	return sorted
}

// without returns those of the rows, a permutation, that are not among the others.
func without(rows, others []int) []int {
	gone := marked(others, len(rows))
	return slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return gone[row] })
}

func marked(rows []int, n int) []bool {
	marks := make([]bool, n)
	for _, row := range rows {
		marks[row] = true
	}
	return marks
}
