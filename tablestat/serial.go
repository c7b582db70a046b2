package tablestat

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
)

// settleOrder declares the rows of x independent if some of them, all by default, are
// merely sorted by a column of the table. The tests on matrices see that themselves only
// if they are given that column, as a number.
func (f *frame) settleOrder(x blas64.General, rows []int, harmless func(multiscale.Order) bool) {
	if f.Serial || f.Independent || x.Cols == 0 {
		return
	}
	if rows == nil {
		rows = multiscale.Spread(x.Rows)
	} else {
		rows = dense.Pick(rows, multiscale.Spread(len(rows)))
	}
	if keys := f.keys(rows); keys != nil {
		x = dense.Gather(x, rows)
		sorted := false
		for c := range x.Cols {
			order := multiscale.OrderOf(dense.Slice(x, 0, x.Rows, c, c+1), keys, multiscale.Suspicion(false)/float64(x.Cols))
			if sorted = sorted || order.Persistence > 0; !harmless(order) {
				return
			}
		}
		f.Independent = sorted
	}
}

// harmlessInPairs reports whether an order leaves a test of independence its level.
func harmlessInPairs(o multiscale.Order) bool { return o.With(o) == 0 }

// keys returns a few of the columns by which the rows are sorted or grouped. Dates and
// counters are none, as rows in their order are a series.
func (f *frame) keys(rows []int) (keys [][]float64) {
	const most = 4
	dates := f.table.Dates()
	for _, name := range f.table.Names() {
		if len(keys) == most || f.isSketched(name) || slices.Contains(dates, name) {
			continue
		}
		c, _ := f.table.Column(name) // the name is the table's
		if key := runsOf(c, rows); key != nil {
			keys = append(keys, key)
		} else if c.Numbers != nil {
			numbers := dense.Pick(c.Numbers, rows)
			if own := multiscale.Keys(dense.Of(len(rows), 1, numbers)); own != nil && !countsRows(name, numbers) {
				keys = append(keys, own...)
			}
		}
	}
	return keys
}

// runsOf numbers the runs of equal cells, if each value has one and they are few.
func runsOf(c dataset.Column, rows []int) []float64 {
	seen, previous := map[string]bool{}, ""
	var runs []float64
	for i, row := range rows {
		if text := c.Text(row); i == 0 || text != previous {
			if seen[text] || 4*len(seen) > len(rows) || len(seen) > 8+i/2 {
				return nil
			}
			seen[text], previous = true, text
		}
		runs = append(runs, float64(len(seen)))
	}
	if len(seen) < 2 {
		return nil
	}
	return runs
}
