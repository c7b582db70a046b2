package repeats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// In a table of counts, equal inputs have equal outcomes at most this share as often as chance would have it.
	countedShare = 0.25
	// That shows if chance would give so many such pairs, or else if most of the weight is on disputed inputs.
	tellingPairs = 10
	// Outcomes that hardly ever recur, such as amounts, are not counted.
	leastRecurrence = 0.01
)

// Counted recognises a table of counts, which has the same inputs with each outcome and how
// often it occurred. Held out whole, one of its rows would leave only rows that contradict it.
// Other weights, such as a survey's, differ in that equal inputs often have equal outcomes too.
// It returns nil for those, and otherwise the first row with each row's inputs.
func Counted[Y Outcome](columns int, key func(row, column int) uint64, outcomes []Y, weights []float64) []int {
	if weights == nil || slices.Min(weights) == slices.Max(weights) {
		return nil
	}
	hashes := hash(len(outcomes), columns, key)
	first, _ := firstEqual(hashes)
	whole, _ := firstEqual(withOutcomes(hashes, outcomes))
	sizes, n := sizesOf(first), float64(len(first))
	var alike, disputed, all float64
	seen := map[Y]float64{}
	for row, w := range weights {
		alike += seen[outcomes[row]]
		seen[outcomes[row]]++
		if all += w; sizes[first[row]] > 1 {
			disputed += w
		}
	}
	recurrence := alike / (n * (n - 1) / 2)
	expected := recurrence * pairs(sizes)
	if recurrence < leastRecurrence || pairs(sizesOf(whole)) >= countedShare*expected || expected < tellingPairs && disputed <= all/2 {
		return nil
	}
	return first
}

// WriteOut returns the row and the weight of each case in a table of counts. Beyond about so
// many cases, each stands for several, and the rarer outcomes keep more of theirs.
func WriteOut[Y Outcome](outcomes []Y, weights []float64, most int) (rows []int, shares []float64) {
	totals, least := map[Y]float64{}, 1.0
	for row, w := range weights {
		if totals[outcomes[row]] += w; w != math.Round(w) { // shares, of an unknown number of cases
			least = 0
		}
	}
	all := floats.Sum(weights)
	for row, w := range weights {
		cases := w
		if least == 0 || all > float64(most) {
			cases = math.Ceil(w / max(least, totals[outcomes[row]]*float64(len(totals))/float64(most)))
		}
		for range int(cases) {
			rows, shares = append(rows, row), append(shares, w/cases)
		}
	}
	return rows, shares
}

// ManyCases returns the cases that so many rows of counts are worth, to a fit in linear time.
func ManyCases(rows int) int { return max(20_000, min(100*rows, 200_000), 2*rows) }

// pairs counts those within sets of the given sizes.
func pairs(sizes []int) (sum float64) {
	for _, size := range sizes {
		sum += float64(size) * float64(size-1) / 2
	}
	return sum
}
