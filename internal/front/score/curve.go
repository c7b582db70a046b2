package score

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// A Curve shows how well the probability of one class picks out its rows. It has a
// cut at each distinct probability, from the highest down.
type Curve []Cut

// A Cut flags the rows whose probability is at least its threshold. Hits is the weight
// of those that are of the class, and Misses that of the others.
type Cut struct{ Threshold, Hits, Misses float64 }

// Precision is the share of the flagged rows that are of the class.
func (c Cut) Precision() float64 { return c.Hits / (c.Hits + c.Misses) }

// NewCurve returns the curve of one class against the rest.
func NewCurve(actual []int, probabilities *mat.Dense, class int, w Weights) Curve {
	rows := make(Curve, len(actual))
	for row := range rows {
		if rows[row].Threshold = probability(probabilities, row, class); actual[row] == class {
			rows[row].Hits = w.At(row)
		} else {
			rows[row].Misses = w.At(row)
		}
	}
	slices.SortFunc(rows, func(a, b Cut) int { return cmp.Compare(b.Threshold, a.Threshold) })
	curve, sum := rows[:0], Cut{}
	for i, row := range rows {
		sum = Cut{row.Threshold, sum.Hits + row.Hits, sum.Misses + row.Misses}
		if i+1 == len(rows) || rows[i+1].Threshold != row.Threshold {
			curve = append(curve, sum)
		}
	}
	return curve
}

// All returns the cut that flags every row.
func (c Curve) All() Cut { return c[len(c)-1] }

// At returns the cut at any threshold.
func (c Curve) At(threshold float64) Cut {
	above := sort.Search(len(c), func(i int) bool { return c[i].Threshold < threshold })
	if above == 0 {
		return Cut{Threshold: threshold}
	}
	return Cut{threshold, c[above-1].Hits, c[above-1].Misses}
}

// Cheapest returns the cut of least cost, and of those the one that flags fewest rows. Its
// threshold is the roundest number that flags the same rows.
func (c Curve) Cheapest(cost func(Cut) float64) Cut {
	if c[0].Threshold < 1 {
		c = slices.Concat(Curve{{Threshold: 1}}, c) // which flags none
	}
	best := 0
	for k, cut := range c {
		if cost(cut) < cost(c[best]) {
			best = k
		}
	}
	if best == len(c)-1 {
		return c.At(0)
	}
	high, low := c[best].Threshold, c[best+1].Threshold
	for digits := range 17 {
		round, _ := strconv.ParseFloat(strconv.FormatFloat((low+high)/2, 'e', digits, 64), 64)
		if low < round && round <= high {
			return c.At(round)
		}
	}
	return c[best]
}

// Areas returns the area under the ROC curve, in which a tie counts half, and the
// average precision. The rows must be of the class and of another.
func (c Curve) Areas() (auc, averagePrecision float64) {
	var last Cut
	all := c.All()
	for _, cut := range c {
		auc += (cut.Misses - last.Misses) / all.Misses * (cut.Hits + last.Hits) / all.Hits / 2
		averagePrecision += (cut.Hits - last.Hits) / all.Hits * cut.Precision()
		last = cut
	}
	return min(auc, 1), min(averagePrecision, 1)
}

// Thresholds returns round values at which to show a class that has the given share of the rows.
func Thresholds(rate float64) []float64 {
	all := []float64{0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}
	first, _ := slices.BinarySearch(all, min(0.1, rate/4))
	return all[first:]
}

// Positive returns which of two classes a user is likely to be looking for: the second
// if it is spelled like a yes, and otherwise the rarer.
func Positive(classes []string, rates []float64) int {
	if slices.Contains([]string{"1", "+1", "1.0", "true", "yes"}, strings.ToLower(classes[1])) || rates[1] <= rates[0] {
		return 1
	}
	return 0
}

// Decide returns class if its probability is at least the threshold, and otherwise the
// most probable of the others.
func Decide(probabilities []float64, class int, threshold float64) int {
	if probabilities[class] >= threshold {
		return class
	}
	best := -1
	for other, p := range probabilities {
		if other != class && (best < 0 || p > probabilities[best]) {
			best = other
		}
	}
	return best
}
