package split

import "slices"

// Origins cuts the latest share of the rows into count periods of about equal size, each
// to be predicted from all that is earlier. With a single moment there are no folds.
func (k Keys) Origins(count int, share float64) Folds {
	ranks, distinct := k.units(Forward)
	count = max(0, min(count, distinct-1))
	return Folds{Kind: Forward, Count: count, Of: periods(ranks, distinct, count, share)}
}

// periods cuts the latest share of the rows into k folds, and leaves the rest in None. Rows
// of one moment stay together, and the earliest rows take the remainder, as in scikit-learn.
func periods(ranks []int, distinct, k int, share float64) []int {
	later := make([]int, distinct+1) // the rows at or after each moment
	for _, moment := range ranks {
		if moment != None {
			later[moment]++
		}
	}
	for moment := distinct - 1; moment >= 0; moment-- {
		later[moment] += later[moment+1]
	}
	const rounding = 1e-6
	size := int(share*float64(later[0])/float64(max(k, 1)) + rounding)
	foldOf, start := slices.Repeat([]int{None}, distinct), distinct
	for fold := k - 1; fold >= 0; fold-- {
		// The fold takes one moment, then more while that brings it nearer its share
		// and leaves one for each earlier period.
		want, end := (k-fold)*size, start
		for start--; start > fold+1 && later[start-1]-want < want-later[start]; {
			start--
		}
		for moment := start; moment < end; moment++ {
			foldOf[moment] = fold
		}
	}
	folds := slices.Clone(ranks)
	for row, moment := range ranks {
		if moment != None {
			folds[row] = foldOf[moment]
		}
	}
	return folds
}
