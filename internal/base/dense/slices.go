package dense

import (
	"math"
	"slices"
)

// Span returns the indices lo, lo+1, …, hi-1.
func Span(lo, hi int) []int {
	s := make([]int, hi-lo)
	for i := range s {
		s[i] = lo + i
	}
	return s
}

// Where returns the indices below n that keep accepts.
func Where(n int, keep func(i int) bool) []int {
	return slices.DeleteFunc(Span(0, n), func(i int) bool { return !keep(i) })
}

// Evenly returns at most count of the indices below n, evenly spaced.
func Evenly(n, count int) []int {
	picks := make([]int, min(n, count))
	for i := range picks {
		picks[i] = int(int64(i) * int64(n) / int64(len(picks)))
	}
	return picks
}

// Pick is [Gather] for the elements of a slice. A nil slice stays nil.
func Pick[T any](from []T, places []int) []T {
	if from == nil {
		return nil
	}
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = from[place]
	}
	return picked
}

// Thin returns at most count of the elements, evenly spaced.
func Thin[T any](from []T, count int) []T { return Pick(from, Evenly(len(from), count)) }

// WithoutNaN returns a copy of the values that are numbers.
func WithoutNaN(values []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(values), math.IsNaN)
}
