package layer

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

const (
	wildGap     = 3    // times the range so far: a gap that sets a value apart as wild
	boundMargin = 0.25 // of the range, by which a new row may lie beyond the training rows
	boundPasses = 12   // each of which can stretch the bounds along a tail by 1 + wildGap
)

// bounds enclose each column's values but for the wild ones, such as 999999 among
// ages, which would otherwise set the column's scale.
type bounds struct{ low, high []float64 }

// newBounds starts from the quartiles of each column's distinct values in a sample of x.
// It widens them to every value that no great gap sets apart, so a long tail is kept.
func newBounds(ctx context.Context, threads int, x *blocks.Source, sample blas64.General) (bounds, error) {
	b := bounds{make([]float64, x.Cols), make([]float64, x.Cols)}
	err := eachSorted(ctx, threads, sample, func(j int, column []float64) {
		column = slices.Compact(column)
		b.low[j], b.high[j] = column[len(column)/4], column[len(column)-1-len(column)/4]
	})
	if err != nil {
		return b, err
	}
	for range boundPasses {
		wider, err := blocks.Reduce(ctx, x, threads, blocks.Size, b.widening)
		if err != nil {
			return b, err
		}
		if b = wider.bounds; !wider.unfinished() {
			break
		}
	}
	for j := range b.low {
		margin := boundMargin * (b.high[j] - b.low[j])
		b.low[j], b.high[j] = b.low[j]-margin, b.high[j]+margin
	}
	return b, nil
}

func (b bounds) clip(row []float64) {
	for j, low := range b.low {
		if row[j] < low {
			row[j] = low
		} else if row[j] > b.high[j] {
			row[j] = b.high[j]
		}
	}
}

// widening is one pass's extension of some bounds to the values within reach.
type widening struct {
	bounds
	reach bounds
	// nearest holds the closest values that were out of reach.
	nearest bounds
}

func (b bounds) widening() *widening {
	w := &widening{bounds: bounds{slices.Clone(b.low), slices.Clone(b.high)}, reach: b.reach()}
	w.nearest.low = slices.Repeat([]float64{math.Inf(-1)}, len(b.low))
	w.nearest.high = slices.Repeat([]float64{math.Inf(1)}, len(b.low))
	return w
}

// reach returns the bounds within which a value is not wild. A column that was
// constant in the sample gives no measure of a gap.
func (b bounds) reach() (r bounds) {
	for j, low := range b.low {
		gap := wildGap * (b.high[j] - low)
		if gap == 0 {
			gap = math.Inf(1)
		}
		r.low, r.high = append(r.low, low-gap), append(r.high, b.high[j]+gap)
	}
	return r
}

func (w *widening) Add(_ int, block blas64.General) {
	for i := range block.Rows {
		for j, v := range dense.Row(block, i) {
			switch {
			case v >= w.low[j] && v <= w.high[j]:
			case v < w.reach.low[j]:
				w.nearest.low[j] = max(w.nearest.low[j], v)
			case v > w.reach.high[j]:
				w.nearest.high[j] = min(w.nearest.high[j], v)
			default:
				w.low[j], w.high[j] = min(w.low[j], v), max(w.high[j], v)
			}
		}
	}
}

func (w *widening) Merge(other *widening) {
	for j := range w.low {
		w.low[j], w.high[j] = min(w.low[j], other.low[j]), max(w.high[j], other.high[j])
		w.nearest.low[j] = max(w.nearest.low[j], other.nearest.low[j])
		w.nearest.high[j] = min(w.nearest.high[j], other.nearest.high[j])
	}
}

// unfinished reports whether the wider bounds reach a value that the old ones did not.
func (w *widening) unfinished() bool {
	reach := w.bounds.reach()
	for j := range w.low {
		if w.nearest.low[j] > reach.low[j] || w.nearest.high[j] < reach.high[j] {
			return true
		}
	}
	return false
}
