package keys

import (
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

const (
	leastToCompare = 8 // distinct times, which show their usual gap and their span
	// Mistyped times are at most strayShare of the rows. The gap before them is over
	// strayGap of the span of the rest, and unusualGap times any in its middle half.
	strayShare, strayGap, unusualGap = 0.02, 0.1, 5
	// Placeholders may be any share, but are few distinct times, beyond a gap of wildGap spans.
	mostPlaceholders, wildGap = 3, 3
)

// blankStrays sets to NaN the times that stand far before or after all others, such as the
// year 9999 or a mistyped one. They would pass for the latest rows, and stretch the period.
func blankStrays(times []float64) {
	sorted := slices.Sorted(slices.Values(dense.WithoutNaN(times)))
	last := lastRegular(sorted)
	slices.Reverse(sorted)
	first := lastRegular(sorted)
	for i, t := range times {
		if t < first || t > last {
			times[i] = math.NaN()
		}
	}
}

// lastRegular returns the time after which the rest are strays, or NaN. The times rise or fall.
func lastRegular(times []float64) float64 {
	var starts []int // of each distinct time
	for i, t := range times {
		if i == 0 || t != times[i-1] {
			starts = append(starts, i)
		}
	}
	if len(starts) < leastToCompare {
		return math.NaN()
	}
	between := func(a, b int) float64 { return math.Abs(times[starts[b]] - times[starts[a]]) }
	low, high, usual := len(starts)/4, len(starts)-1-len(starts)/4, 0.0
	for k := low; k < high; k++ {
		usual = max(usual, between(k, k+1))
	}
	for k := high; k+1 < len(starts); k++ {
		gap, span := between(k, k+1), max(2*between(low, high), between(low, k))
		few := float64(len(times)-starts[k+1]) <= max(1, strayShare*float64(len(times)))
		if few && gap > max(strayGap*span, unusualGap*usual) || len(starts)-1-k <= mostPlaceholders && gap > wildGap*span {
			return times[starts[k]]
		}
	}
	return math.NaN()
}
