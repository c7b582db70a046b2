package permute

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Joint makes one exact test of many statistics, each evaluated on the same
// arrangements. An arrangement's score is the largest of log(weight/p) over the
// statistics, and is a function of all the arrangements alike. The zero value is
// ready to use.
type Joint struct{ scores, sorted []float64 }

const (
	light      = 0.002 // a weight
	tailLength = 30    // the values to which a tail is fitted
)

// Add takes in one statistic, whose values tie within the tolerance.
func (j *Joint) Add(statistics []float64, weight, tolerance float64) {
	n := len(statistics)
	if j.scores == nil {
		j.scores = slices.Repeat([]float64{math.Inf(-1)}, n)
	}
	// Only the largest values of a light statistic can set a score, so they alone are sorted.
	least := math.Inf(-1)
	if weight < light && n > 10*tailLength {
		mean, sd := stat.MeanStdDev(statistics, nil)
		least = mean + sd
	}
	j.sorted = append(j.sorted[:0], math.Inf(-1)) // the first is the largest of the rest
	for _, v := range statistics {
		if v > least {
			j.sorted = append(j.sorted, v)
		} else if v > j.sorted[0] {
			j.sorted[0] = v
		}
	}
	if slices.Sort(j.sorted); math.IsInf(j.sorted[0], -1) {
		j.sorted = j.sorted[1:]
	}
	for a, v := range statistics {
		if v <= least {
			continue
		}
		hits := len(j.sorted) - sort.SearchFloat64s(j.sorted, v-tolerance)
		score := math.Log(weight * float64(n) / float64(hits))
		if hits == 1 {
			score += lead(j.sorted, tolerance)
		}
		j.scores[a] = max(j.scores[a], score)
	}
}

// lead extrapolates log(1/p) for the largest value, as the tail of a quadratic form is
// exponential. Without it, a statistic of little weight could never be significant.
func lead(sorted []float64, tolerance float64) float64 {
	top, rest := sorted[len(sorted)-1], sorted[:len(sorted)-1]
	if len(rest) < 2 {
		return 0
	}
	// The tail starts where a tie does not straddle its threshold.
	start := sort.SearchFloat64s(rest, rest[len(rest)-min(tailLength, len(rest)/2)]-tolerance)
	threshold := rest[max(start-1, 0)]
	excess := floats.Sum(rest[start:])/float64(len(rest)-start) - threshold
	if excess <= tolerance {
		return 0
	}
	return (top - rest[len(rest)-1]) / excess
}

// PValue is that of arrangement 0. It is 1 if no statistic was added.
func (j *Joint) PValue() float64 {
	if j.scores == nil {
		return 1
	}
	return PValue(j.scores, 1e-7)
}

// MidPValue counts half of the arrangements that tie with arrangement 0. Where values are
// rare so many do that [Joint.PValue] would use a small part of the level.
func (j *Joint) MidPValue() float64 {
	p := j.PValue()
	if p == 1 {
		return 1
	}
	return (p + PValue(j.scores, -1e-7) + 1/float64(len(j.scores))) / 2
}

// byPValue returns the indices of the p-values, the smallest first.
func byPValue(pValues []float64) []int {
	order := make([]int, len(pValues))
	floats.Argsort(slices.Clone(pValues), order)
	return order
}

// Simes joins positively dependent p-values into one. Their weights sum to at most 1,
// and nil means equal ones.
func Simes(pValues, weights []float64) float64 {
	joined, weight := 1.0, 0.0
	for _, i := range byPValue(pValues) {
		if weights == nil {
			weight += 1 / float64(len(pValues))
		} else {
			weight += weights[i]
		}
		joined = min(joined, pValues[i]/min(weight, 1))
	}
	return joined
}

// Cauchy joins the p-values of tests that largely agree (Liu and Xie, 2020), where [Simes]
// would leave half of the level unused. Their weights sum to 1, and nil means equal ones.
func Cauchy(pValues, weights []float64) float64 {
	if slices.Min(pValues) == slices.Max(pValues) {
		return pValues[0]
	}
	scores := make([]float64, len(pValues))
	for i, p := range pValues {
		scores[i] = 1 / math.Tan(math.Pi*min(p, 0.9)) // the cap keeps one p of 1 from outvoting all
	}
	return math.Atan2(1, stat.Mean(scores, weights)) / math.Pi
}

// Adjust corrects p-values for their number: by Benjamini and Hochberg's method if
// falseDiscovery is set, and otherwise by Holm's.
func Adjust(pValues []float64, falseDiscovery bool) []float64 {
	order, m := byPValue(pValues), float64(len(pValues))
	adjusted := make([]float64, len(pValues))
	if falseDiscovery {
		smallest := 1.0
		for rank, i := range slices.Backward(order) {
			smallest = min(smallest, m/float64(rank+1)*pValues[i])
			adjusted[i] = smallest
		}
		return adjusted
	}
	largest := 0.0
	for rank, i := range order {
		largest = max(largest, (m-float64(rank))*pValues[i])
		adjusted[i] = min(largest, 1)
	}
	return adjusted
}
