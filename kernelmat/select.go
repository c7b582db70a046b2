package kernelmat

import (
	"cmp"
	"math"
	"slices"
)

// selectNth moves the nth smallest element of v to v[n], with nothing larger
// before it and nothing smaller after, in expected linear time.
func selectNth(v []float64, n int) {
	const sampleSize = 31
	for len(v) > 4*sampleSize {
		var sample [sampleSize]float64
		for i := range sample {
			sample[i] = v[i*(len(v)-1)/(sampleSize-1)]
		}
		slices.Sort(sample[:])
		// Aim a little past n, towards the middle, so that the larger part is dropped.
		rank := int(float64(n) / float64(len(v)) * sampleSize)
		pivot := sample[rank+2*cmp.Compare(sampleSize/2, rank)]
		below := partition(v, pivot)
		if n < below {
			v = v[:below]
			continue
		}
		if below == 0 { // the pivot is the minimum: set its copies aside
			if below = partition(v, math.Nextafter(pivot, math.Inf(1))); n < below || below == 0 {
				return
			}
		}
		v, n = v[below:], n-below
	}
	slices.Sort(v)
}

// partition moves the elements below pivot to the front and counts them. It
// always swaps, since a branch on random data is mispredicted half the time.
func partition(v []float64, pivot float64) (below int) {
	for i, x := range v {
		v[i], v[below] = v[below], x
		step := 0
		if x < pivot {
			step = 1
		}
		below += step
	}
	return below
}
