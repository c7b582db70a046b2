package multiscale

import (
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// Bucket deals the codes of a large category among so many buckets. Unlike a choice of
// the commonest, it favours no value for having been lucky in one sample.
func Bucket(code float64, buckets int) int {
	return int(seed.Derive(math.Float64bits(code+0), 0) % uint64(buckets))
}

// Unfamiliar marks the codes that occur nowhere else, neighbouring rows aside. Their share
// is about that of new rows whose code is not among these (Good, 1953), or a little more.
// NaN is no code.
func Unfamiliar(codes []float64) []bool {
	near := min(max(10, len(codes)/40), len(codes)/4)
	spans := map[float64][2]int{}
	for row, code := range codes {
		if span, ok := spans[code]; ok {
			spans[code] = [2]int{span[0], row}
		} else if !math.IsNaN(code) {
			spans[code] = [2]int{row, row}
		}
	}
	unfamiliar := make([]bool, len(codes))
	for row, code := range codes {
		span, ok := spans[code]
		unfamiliar[row] = ok && max(row-span[0], span[1]-row) <= near
	}
	return unfamiliar
}

// Known returns the distinct codes, in order.
func Known(codes []float64) []float64 {
	return slices.Compact(slices.Sorted(slices.Values(dense.WithoutNaN(codes))))
}

// IsNew reports whether a code is not among the [Known] ones.
func IsNew(code float64, known []float64) bool {
	_, found := slices.BinarySearch(known, code)
	return !found && !math.IsNaN(code)
}
