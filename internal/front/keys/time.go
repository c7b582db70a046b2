package keys

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

const (
	day, year = 24 * 60 * 60, 365.25 * 24 * 60 * 60
	// A time needs a past, a period that judges, and one more to tell a trend from a shock.
	leastMoments = 3
	// A date that many rows lack is that of something which may not happen, such as a cancellation.
	leastDated = 0.8
	// Records seldom cover a generation, and the births of those in them nearly always do.
	generation = 20 * year
)

// Times returns the time of each row, in seconds if it is a date, or NaN where it is blank.
func Times(t *dataset.Table, name string) ([]float64, error) {
	c, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	of, count := levels(c, t.Len())
	var firsts []int // a date takes long to read, so each is read once
	seen, distinct := 0, slices.Repeat([]float64{math.NaN()}, count+1)
	for row, level := range of {
		if level == seen {
			if seen++; !math.IsNaN(c.Number(row)) || !cell.IsMissingNumber(c.Text(row)) {
				firsts = append(firsts, row)
			}
		}
	}
	read, err := t.Rows(firsts).Times(name)
	for i, time := range read {
		distinct[1+of[firsts[i]]] = time
	}
	times := make([]float64, len(of))
	for row, level := range of {
		times[row] = distinct[1+level]
	}
	return times, err
}

// dated is a column of dates that may be the time.
type dated struct {
	name    string
	times   []float64
	ordered bool
	span    float64 // of the middle nine tenths
}

// findTime returns the date at which the rows were recorded, if one of the columns is that.
func findTime(t *dataset.Table, dates []string) (name string, times []float64) {
	var best dated
	for _, name := range dates {
		if d, ok := readDated(t, name); ok && (best.times == nil || d.beats(best)) {
			best = d
		}
	}
	return best.name, best.times
}

// alongside returns the dates that are all but the given times, of which there may be none.
func alongside(t *dataset.Table, dates []string, times []float64) []string {
	const leastCorrelation = 0.9
	if times == nil {
		return nil
	}
	return slices.DeleteFunc(dates, func(name string) bool {
		own, _ := Times(t, name) // the encoder reports a bad date
		blankStrays(own)
		rows := slices.DeleteFunc(dense.Span(0, len(own)), func(row int) bool { return math.IsNaN(own[row] + times[row]) })
		return len(rows) < leastMoments || !(stat.Correlation(dense.Pick(own, rows), dense.Pick(times, rows), nil) >= leastCorrelation)
	})
}

// beats prefers the date that the rows are in the order of, and then a much shorter span: what
// happened before a record, such as signing up, is spread more widely than the records are.
func (d dated) beats(other dated) bool {
	if d.ordered != other.ordered {
		return d.ordered
	}
	return 1.25*d.span < other.span
}

func readDated(t *dataset.Table, name string) (d dated, ok bool) {
	if mentions(name, birthWords) {
		return d, false
	}
	times, err := Times(t, name)
	known := dense.WithoutNaN(times)
	if err != nil || float64(len(known)) < leastDated*float64(t.Len()) {
		return d, false
	}
	blankStrays(known)
	known = slices.DeleteFunc(known, math.IsNaN)
	d = dated{name: name, times: times, ordered: isOrdered(known)}
	slices.Sort(known)
	margin := len(known) / 20
	d.span = known[len(known)-1-margin] - known[margin]
	rows, moments := len(known), slices.Compact(known)
	if len(moments) < leastMoments || d.span == 0 {
		return d, false
	}
	plainName := len(words(name)) == 1 && mentions(name, timeWords)
	return d, d.ordered || plainName || d.span < generation || isSeries(moments, rows)
}

// isOrdered reports whether the times mostly rise, or mostly fall, from row to row, as
// they also do in a table that is sorted by group and then by time.
func isOrdered(times []float64) bool {
	steps, lead := 0.0, 0.0
	for i := 1; i < len(times); i++ {
		if step := times[i] - times[i-1]; step != 0 {
			steps, lead = steps+1, lead+math.Copysign(1, step)
		}
	}
	return math.Abs(lead) >= min(steps, max(0.3*steps, 3*math.Sqrt(steps)))
}

// isSeries reports whether sorted moments come at a regular step. Enough births fill every
// day too, but not with one row each.
func isSeries(moments []float64, rows int) bool {
	gaps := make([]float64, len(moments)-1)
	for i := range gaps {
		gaps[i] = moments[i+1] - moments[i]
	}
	slices.Sort(gaps)
	short, long := gaps[len(gaps)/10], gaps[len(gaps)*3/4]
	return long < 1.2*short && (short != day || rows == len(moments))
}
