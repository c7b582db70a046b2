package dataset

import (
	"cmp"
	"math"
	"regexp"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// looksLikeSerial reports whether a numeric column only numbers the rows. The
// values alone cannot tell, since a time or a dose may count up too. Each file may number its own.
func (t *Table) looksLikeSerial(c Column) bool {
	if !cell.NamesID(c.Name) {
		return false
	}
	type serial struct {
		file   string
		number float64
	}
	seen := make(map[serial]bool, len(c.Numbers))
	for i, v := range c.Numbers {
		if v != math.Trunc(v) {
			return false
		}
		seen[serial{t.sourceOf(t.at(i)), v}] = true
	}
	return len(seen) >= 4 && 10*len(seen) >= 9*len(c.Numbers)
}

// countsRows reports whether a long column of whole numbers only rises, only falls,
// or is a shuffled run without gaps.
func countsRows(c Column) bool {
	const long = 20
	rises, falls := true, true
	cells, sum, previous := 0.0, 0.0, math.NaN()
	lo, hi := math.Inf(1), math.Inf(-1)
	for _, v := range c.Numbers {
		if math.IsNaN(v) {
			continue
		} else if v != math.Trunc(v) || v == previous {
			return false
		}
		rises, falls = rises && !(v < previous), falls && !(v > previous)
		cells, sum, previous, lo, hi = cells+1, sum+v, v, min(lo, v), max(hi, v)
	}
	return cells >= long && (rises || falls || hi-lo+1 == cells && 2*sum == cells*(lo+hi))
}

// mayCountRows reports whether the values could be a sample of a shuffled run of so many whole numbers.
func mayCountRows(values []float64, rows int) bool {
	if rows <= len(values) || slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) }) {
		return false
	}
	sorted := slices.Sorted(slices.Values(values))
	span := sorted[len(sorted)-1] - sorted[0]
	return span < float64(rows) && len(slices.Compact(sorted)) == len(values)
}

var timeName = regexp.MustCompile(`(?i)year|month|week|day|hour|minute|second|time|step|period|^(t|yr|age)$`)

// givesAway reports whether the named column is a counter, along which the label is sorted. It
// looks at the rows that t is a view of, as a fold's gaps and order would hide a counter. If those
// are a sample, whole is the number of rows that they were drawn from.
func (t *Table) givesAway(name, label string, whole int) bool {
	j, _ := t.byName.Find(name)
	k, _ := t.byName.Find(label)
	counter, labels := t.columns[j].Numbers, t.columns[k]
	if !countsRows(t.columns[j]) && !mayCountRows(counter, whole) || timeName.MatchString(name) {
		return false
	}
	var rows []int
	for i, v := range counter {
		if !math.IsNaN(v) && !labels.isMissing(i) {
			rows = append(rows, i)
		}
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(counter[a], counter[b]) })
	if len(rows) < 20 || counter[rows[len(rows)-1]]-counter[rows[0]] > 10*float64(max(len(rows), whole)) {
		return false
	}
	return comesInRuns(labels, rows) || isSortedSample(dense.Pick(labels.Numbers, rows))
}

// comesInRuns reports whether the rows of each value stand together.
func comesInRuns(c Column, rows []int) bool {
	seen, previous := map[string]bool{}, ""
	for _, i := range rows {
		if text := c.Text(i); text != previous {
			if seen[text] || 5*len(seen) >= len(rows) {
				return false
			}
			seen[text], previous = true, text
		}
	}
	return len(seen) > 1
}

// isSortedSample tells sorted values, whose steps are irregular, from a smooth curve that only rises or falls.
func isSortedSample(values []float64) bool {
	var steps, changes float64
	for i := 2; i < len(values); i++ {
		step, before := values[i]-values[i-1], values[i-1]-values[i-2]
		if steps, changes = steps+math.Abs(step), changes+math.Abs(step-before); step*(values[len(values)-1]-values[0]) < 0 {
			return false
		}
	}
	return changes > 0.6*steps
}
