package permute

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"
)

// PValue returns the share of arrangements whose statistic is at least that of
// arrangement 0. For B random arrangements this is (1+hits)/(1+B), never 0.
// Statistics within the tolerance are ties, as equal sums taken in another order
// differ in their last bits.
func PValue(statistics []float64, tolerance float64) float64 {
	hits := 0
	for _, s := range statistics {
		if s >= statistics[0]-tolerance {
			hits++
		}
	}
	return float64(hits) / float64(len(statistics))
}

// Combine joins several statistics, each evaluated on the same arrangements, into
// one test that keeps its level. An arrangement's score is its smallest p-value,
// with ties broken by its largest z-score. Combine also returns which statistic
// speaks most strongly against the observed arrangement.
func Combine(statistics [][]float64, tolerance float64) (p float64, strongest int) {
	scores := make([]float64, len(statistics[0]))
	for i := range scores {
		scores[i] = math.Inf(-1)
	}
	for which, values := range statistics {
		sorted := slices.Sorted(slices.Values(values))
		mean, sd := stat.MeanStdDev(values, nil)
		for i, v := range values {
			score := float64(sort.SearchFloat64s(sorted, v-tolerance))
			if sd > tolerance {
				score += math.Atan((v-mean)/sd) / math.Pi // less than half a rank
			}
			if score > scores[i] {
				scores[i] = score
				if i == 0 {
					strongest = which
				}
			}
		}
	}
	return PValue(scores, 1e-7), strongest
}
