package report

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/keys"
)

const (
	// A copy may have a few slips, but leaves no more than this share of what chance would.
	leakedClasses, leakedRanks = 0.01, 0.001
	rowsPerLevel               = 5 // or a column's levels would fit any label
	leastLeakRows              = 20
)

// findLeaks warns of each input that is a copy or a recoding of the label. The rows must be in random order.
func (page *Page) findLeaks(s kernelnet.Summary, t *dataset.Table, target *dataset.Target) {
	y := slices.Clone(target.Values)
	for _, class := range target.Labels {
		y = append(y, float64(class))
	}
	var leaks []string
	for _, name := range s.Columns {
		// A label may well be fixed by the time or the group, and the split allows for that.
		if name == s.Time || name == s.Group || t.Len() < leastLeakRows {
			continue
		}
		if x := orderOf(t, name, y); x != nil && givesAway(x, y, target.Labels != nil) {
			leaks = append(leaks, name)
		}
	}
	if page.Leaks = leaks != nil; page.Leaks {
		page.Warnings = append(page.Warnings, "likely leak: the label can be read from "+cell.List(leaks)+" alone, "+
			"as from a copy or a recoding of it; leave out with "+page.Wording.Option("Ignore")+" what will not be known when you predict")
	}
}

func givesAway(x, y []float64, classes bool) bool {
	if classes {
		return inStretches(along(x, y))
	}
	if inStretches(along(y, x)) { // bands of the label
		return true
	}
	ranks := make([]float64, len(y))
	sorted := slices.Sorted(slices.Values(y))
	for i, v := range along(x, y) {
		rank, _ := slices.BinarySearch(sorted, v)
		ranks[i] = float64(rank)
	}
	// Successive ranks differ by 1 if the order is perfect, and by √2 deviations at random.
	steps := floats.Distance(ranks[1:], ranks[:len(ranks)-1], 2)
	variance := stat.Variance(ranks, nil)
	return variance > 0 && steps*steps/float64(len(ranks)-1)-1 <= 2*leakedRanks*variance
}

// orderOf returns numbers that order the cells of a column, blanks first, or nil if they have no order.
// A few levels are ordered by their mean label.
func orderOf(t *dataset.Table, name string, y []float64) []float64 {
	c, err := t.Column(name)
	if err != nil {
		return nil
	}
	members := map[string][]int{}
	for row := range y {
		members[c.Text(row)] = append(members[c.Text(row)], row)
	}
	x := make([]float64, len(y))
	if len(members)*rowsPerLevel > len(y) {
		if x, err = keys.Times(t, name); err != nil {
			return nil
		}
		for row, v := range x {
			if math.IsNaN(v) {
				x[row] = math.Inf(-1)
			}
		}
		return x
	}
	for _, rows := range members {
		mean := stat.Mean(dense.Pick(y, rows), nil)
		for _, row := range rows {
			x[row] = mean
		}
	}
	return x
}

// along returns the values in the order of their keys.
func along(keys, values []float64) []float64 {
	order := dense.Span(0, len(keys))
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(keys[i], keys[j]) })
	return dense.Pick(values, order)
}

// inStretches reports whether equal values follow one another, far beyond chance.
func inStretches(values []float64) bool {
	counts, byChance := map[float64]float64{}, float64(len(values))
	for _, v := range values {
		counts[v]++
	}
	for _, count := range counts {
		byChance -= count * count / float64(len(values))
	}
	needed, changes := float64(len(counts)-1), float64(len(slices.Compact(values))-1)
	return byChance >= max(leastLeakRows/2, 3*needed) && changes-needed <= leakedClasses*byChance
}
