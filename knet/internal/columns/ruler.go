package columns

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// ruler is the cells of a number, in order.
type ruler struct {
	counts, amounts []float64
	// positions, from 0 to 1, are where the kernels see the cells.
	positions []float64
}

// newRuler gives each distinct value a cell. Its position blends its rank among the
// rows, its rank among the values, and its amount. So a common value stands apart
// from its neighbours, and a thin tail still gets room.
func newRuler(amounts, counts []float64) ruler {
	rows, span := floats.Sum(counts), max(amounts[len(amounts)-1]-amounts[0], 1e-300)
	positions, below := make([]float64, len(counts)), 0.0
	for k, count := range counts {
		positions[k] = rankShare*(below+count/2)/rows +
			(1-rankShare-amountShare)*(float64(k)+0.5)/float64(len(counts)) +
			amountShare*(amounts[k]-amounts[0])/span
		below += count
	}
	return ruler{counts, amounts, positions}
}

// merge joins neighbours into at most the given number of cells, evenly spaced in
// position. It returns the new cell of each old one, and the old cell before each new edge.
func (r ruler) merge(most int) (coarse ruler, merged []int32, lasts []int) {
	slot := func(k int) int {
		if len(r.counts) <= most {
			return k
		}
		return min(int(r.positions[k]*float64(most)), most-1)
	}
	merged = make([]int32, len(r.counts))
	for lo, hi := 0, 0; lo < len(merged); lo = hi {
		for ; hi < len(merged) && slot(hi) == slot(lo); hi++ {
			merged[hi] = int32(len(coarse.counts))
		}
		counts := r.counts[lo:hi]
		coarse.counts = append(coarse.counts, floats.Sum(counts))
		coarse.amounts = append(coarse.amounts, stat.Mean(r.amounts[lo:hi], counts))
		coarse.positions = append(coarse.positions, stat.Mean(r.positions[lo:hi], counts))
		if lo > 0 {
			lasts = append(lasts, lo-1)
		}
	}
	return coarse, merged, lasts
}
