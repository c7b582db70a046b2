package dataset

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// followDate returns sums for those parts of the dates in c that the label follows, or nil if
// there are none. A kernel that reads every column alike would be blurred by the others.
func followDate(t *Table, c Column, r role, label string, found *findings) (sums, error) {
	s := newDateSums(c, t.reading)
	if !s.hasDay {
		return s, nil
	}
	times, err := t.Times(c.Name)
	if err != nil {
		return nil, err
	}
	labels, err := t.Column(label)
	if err != nil {
		return nil, err
	}
	var rows []int
	for row, time := range times {
		if !math.IsNaN(time) && !labels.isMissing(row) {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	bins := binDates(dense.Pick(times, rows))
	s.followed = new([len(dateParts)]bool)
	for _, y := range outcomes(labels, rows) {
		markFollowed(s.followed, &bins, y)
	}
	if !slices.Contains(s.followed[:], true) && r == roleGuessed {
		found.note(foundIdleDates, c.Name)
		return nil, nil
	}
	return s, nil
}

// dateBins has each row's bin on each part of its date, or nil for a part that cannot be told.
type dateBins [len(dateParts)][]int

// binWidths follow dateParts. The month stands for the day of the year, and the trend is cut at its quantiles.
var binWidths = [len(dateParts)]float64{0, 1, 4, 1, 0, 2}

func binDates(ascending []float64) (bins dateBins) {
	const rowsPerBin, mostBins = 10, 8
	const leastRounds = 1.9 // of a cycle, which before that is hard to tell from the trend
	n := len(ascending)
	for i, time := range ascending {
		bin := i * max(2, min(n/rowsPerBin, mostBins)) / n
		if i > 0 && time == ascending[i-1] {
			bin = bins[trend][i-1]
		}
		bins[trend] = append(bins[trend], bin)
		for part, v := range partsOf(cell.Date{Clock: time}) {
			if binWidths[part] > 0 && n >= 3*rowsPerBin && ascending[n-1]-ascending[0] > leastRounds*dateParts[part].period*secondsPerDay {
				bins[part] = append(bins[part], int(v/binWidths[part]))
			}
		}
	}
	return bins
}

// outcomes returns the rows' labels as numbers or, if they are words, the indicators of a few classes.
func outcomes(labels Column, rows []int) (all [][]float64) {
	const mostClasses = 5
	if !slices.ContainsFunc(rows, labels.isWord) {
		return [][]float64{dense.Pick(labels.Numbers, rows)}
	}
	classes := map[string]int{}
	for i, row := range rows {
		class, seen := classes[labels.Text(row)]
		if !seen {
			class = len(classes) % mostClasses // further ones share an indicator
			classes[labels.Text(row)] = class
		}
		if class == len(all) {
			all = append(all, make([]float64, len(rows)))
		}
		all[class][i] = 1
	}
	return all
}

// markFollowed backfits y as a sum of effects of the bins, and marks the parts that pass an F test. It overwrites y.
func markFollowed(followed *[len(dateParts)]bool, bins *dateBins, y []float64) {
	const sweeps, mostBins, chance, leastShare = 6, 13, 0.002, 0.002
	var effects [len(dateParts)][mostBins]float64
	var explained, freedom [len(dateParts)]float64
	floats.AddConst(-stat.Mean(y, nil), y)
	total := floats.Dot(y, y)
	for range sweeps {
		for part, of := range bins {
			var sums, counts [mostBins]float64
			for i, bin := range of {
				y[i] += effects[part][bin]
				sums[bin], counts[bin] = sums[bin]+y[i], counts[bin]+1
			}
			explained[part], freedom[part] = 0, 0
			for bin, count := range counts {
				if count > 0 {
					effects[part][bin] = sums[bin] / count
					explained[part], freedom[part] = explained[part]+sums[bin]*effects[part][bin], freedom[part]+1
				}
			}
			freedom[part] = max(0, freedom[part]-1)
			for i, bin := range of {
				y[i] -= effects[part][bin]
			}
		}
	}
	left := float64(len(y)-1) - floats.Sum(freedom[:])
	noise := (floats.Dot(y, y) + 1e-12*total) / left
	for part, own := range freedom {
		if own > 0 && left > 0 && explained[part] > leastShare*total &&
			(distuv.F{D1: own, D2: left}).Survival(explained[part]/own/noise) < chance {
			followed[part] = true
		}
	}
}
