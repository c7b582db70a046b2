package check

import (
	"slices"

	"github.com/kernelnet/kernelnet/fault"
)

// Weights checks that there is a weight for each of n rows, unless weights is nil. A
// weight of zero leaves its row out: if there is one, kept lists the other rows.
func Weights(weights []float64, n int) (kept []int, err error) {
	const least, most = 1e-50, 1e50 // so that sums and ratios stay far from overflow
	if weights == nil {
		return nil, nil
	}
	if len(weights) != n {
		return nil, Inputf("there are %d rows but %d weights; pass one weight per row", n, len(weights))
	}
	for i, w := range weights {
		if w != 0 && !(least <= w && w <= most) {
			return nil, Inputf("%s has the weight %v; give a number from 1e-50 to 1e50, or 0 to leave the row out",
				fault.Place{Row: i + 1}, w)
		}
	}
	if !slices.Contains(weights, 0) {
		return nil, nil
	}
	for i, w := range weights {
		if w > 0 {
			kept = append(kept, i)
		}
	}
	if kept == nil {
		return nil, Inputf("every row has the weight 0; give some of them a positive one")
	}
	return kept, nil
}
