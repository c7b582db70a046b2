package insight

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	// A bulk has bulkShare of the weight and leastBulk rows, within bulkWidth of the median error.
	bulkShare, leastBulk, bulkWidth = 0.25, 5, 0.25
	// It is unlikely beyond a prediction if the rows there have clearLack fewer of it than its share.
	clearLack = 2
)

// A bulk is many targets that are equal, or nearly so. Their errors are the model's own, and the
// final model makes other ones than those that were held out, so a calibrated bound may pass them
// all by a hair. An interval therefore holds a bulk wherever that is likely.
type bulk struct {
	// The targets lie from Low to High, and are likely for predictions between From and To.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	From float64 `json:"from"`
	To   float64 `json:"to"`
}

// bulks returns those of the sample's targets.
func (s *noiseSample) bulks() (found []bulk) {
	n := len(s.targets)
	misses := floats.SubTo(make([]float64, n), s.targets, s.predicted)
	for i, miss := range misses {
		misses[i] = math.Abs(miss)
	}
	slices.Sort(misses)
	width := bulkWidth * misses[n/2]

	targets, weights := slices.Clone(s.targets), slices.Clone(s.weights)
	stat.SortWeighted(targets, weights)
	before := append([]float64{0}, floats.CumSum(weights, weights)...)
	for first, end := 0, 0; first < n; first++ {
		for end < n && targets[end]-targets[first] <= width {
			end++
		}
		if end-first >= leastBulk && before[end]-before[first] >= bulkShare*before[n] {
			found = append(found, s.newBulk(targets[first], targets[end-1]))
			first = end - 1
		}
	}
	return found
}

func (s *noiseSample) newBulk(low, high float64) bulk {
	predicted, order, usual := slices.Clone(s.predicted), make([]int, len(s.predicted)), stat.Mean(s.weights, nil)
	floats.Argsort(predicted, order)
	// limit returns the prediction up to which the rows, in their order, lack the bulk most.
	limit := func(none float64) float64 {
		lack, most := 0.0, clearLack*usual
		for _, i := range order {
			if lack += bulkShare * s.weights[i]; low <= s.targets[i] && s.targets[i] <= high {
				lack -= s.weights[i]
			}
			if lack > most {
				most, none = lack, s.predicted[i]
			}
		}
		return none
	}
	from := limit(-math.MaxFloat64)
	slices.Reverse(order)
	return bulk{low, high, from, limit(math.MaxFloat64)}
}

// hold widens the interval of a prediction to the bulk, if that is likely.
func (b bulk) hold(predicted, lower, upper float64) (_, _ float64) {
	if predicted <= b.From || predicted >= b.To {
		return lower, upper
	}
	return min(lower, b.Low), max(upper, b.High)
}
