// Package split deals rows into those that train and those that judge. A score is honest
// only if the judging rows differ from the training rows as the rows to be predicted
// will: by being later, or of other groups, and never by being copies.
package split

import (
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// A Kind is a way of dealing rows.
type Kind string

const (
	// Shuffled gives each fold its share of every class. Copies share a fold.
	Shuffled Kind = "stratified"
	// Cyclic puts row i in fold i mod k.
	Cyclic Kind = "cyclic"
	// Grouped keeps each group whole, and spreads the classes as far as that allows.
	Grouped Kind = "group"
	// Blocks cuts the time into periods, each of which is judged by all the others.
	Blocks Kind = "blocks"
	// Forward cuts the time into periods, each of which is judged by the earlier ones.
	Forward Kind = "time"
)

// Keys are what a split knows of N rows. Each slice is nil, or has a value for every row.
type Keys struct {
	N int
	// Classes are numbered from 0.
	Classes []int
	// Copies is equal for a row and its copies, and not negative.
	Copies []int
	// Groups is equal within a group. A row with a negative value is a group of its own.
	Groups []int
	// Times is NaN where the time is unknown. Without it the order of the rows is their time.
	Times []float64
}

// Honest returns the kind of split whose held rows are most like those to be predicted.
func (k Keys) Honest() Kind {
	switch {
	case k.Times != nil && k.Units(Forward) > 1:
		return Forward
	case k.Groups != nil && k.Units(Grouped) > 1:
		return Grouped
	}
	return Shuffled
}

// Select returns the keys of the given rows, in that order.
func (k Keys) Select(rows []int) Keys {
	return Keys{
		N: len(rows), Classes: dense.Pick(k.Classes, rows), Copies: dense.Pick(k.Copies, rows),
		Groups: dense.Pick(k.Groups, rows), Times: dense.Pick(k.Times, rows),
	}
}

// Units counts the sets of rows that a kind of split cannot part.
func (k Keys) Units(kind Kind) int {
	_, count := k.units(kind)
	return count
}

// Clusters numbers from 0 the sets of rows whose errors go together under a kind of split:
// the groups, or so many runs of as many moments.
func (k Keys) Clusters(kind Kind, periods int) []int {
	of, count := k.units(kind)
	if kind != Forward && kind != Blocks {
		return of
	}
	for row, moment := range of {
		if of[row] = int(int64(moment) * int64(periods) / int64(max(count, 1))); moment == None {
			of[row] = periods + row
		}
	}
	return of
}

// Known reports for each held row whether its group has a row among those that train.
func (k Keys) Known(train, held []int) []bool {
	known := make([]bool, len(held))
	if k.Groups == nil {
		return known
	}
	seen := map[int]bool{}
	for _, row := range train {
		seen[k.Groups[row]] = true
	}
	for i, row := range held {
		known[i] = k.Groups[row] >= 0 && seen[k.Groups[row]]
	}
	return known
}

// units numbers those sets from 0, and moments in their order. A row without a time is in None.
func (k Keys) units(kind Kind) (of []int, count int) {
	switch {
	case (kind == Blocks || kind == Forward) && k.Times != nil:
		return moments(k.Times)
	case kind == Grouped && k.Groups != nil:
		return renumber(k.Groups)
	case (kind == Grouped || kind == Shuffled) && k.Copies != nil:
		return renumber(k.Copies)
	}
	return dense.Span(0, k.N), k.N
}

func renumber(keys []int) (of []int, count int) {
	of, numbers := make([]int, len(keys)), map[int]int{}
	for row, key := range keys {
		number, ok := numbers[key]
		if !ok || key < 0 {
			number, numbers[key] = count, count
			count++
		}
		of[row] = number
	}
	return of, count
}

func moments(times []float64) (ranks []int, count int) {
	distinct := dense.WithoutNaN(times)
	slices.Sort(distinct)
	distinct, ranks = slices.Compact(distinct), make([]int, len(times))
	for row, t := range times {
		if ranks[row], _ = slices.BinarySearch(distinct, t); math.IsNaN(t) {
			ranks[row] = None
		}
	}
	return ranks, len(distinct)
}
