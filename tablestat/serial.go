package tablestat

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
)

// settleOrder declares the rows independent if those of x are merely sorted by one of the
// keys, which are at the rows of [multiscale.Spread]. The tests on matrices see that
// themselves only if they are given the key, as a number.
func (f *frame) settleOrder(x blas64.General, keys [][]float64, harmless func(multiscale.Order) bool) {
	if f.Serial || f.Independent || keys == nil || x.Cols == 0 {
		return
	}
	x = dense.Gather(x, multiscale.Spread(x.Rows))
	sorted := false
	for c := range x.Cols {
		order := multiscale.OrderOf(dense.Slice(x, 0, x.Rows, c, c+1), keys, multiscale.Suspicion(false)/float64(x.Cols))
		if sorted = sorted || order.Persistence > 0; !harmless(order) {
			return
		}
	}
	f.Independent = sorted
}

// settleSamples is settleOrder for the reference, and for the first batch unless it is short.
func (s *samples) settleSamples() {
	for _, rows := range s.rows[:2] {
		if 4*len(rows) < len(s.rows[0])+len(s.rows[1]) || s.x.Cols == 0 {
			continue
		}
		table, originals := 0, dense.Pick(rows, multiscale.Spread(len(rows)))
		for i, row := range originals {
			table, originals[i] = s.origin(s.stacked(row))
		}
		if keys := s.keys(s.tables[table].Rows(originals)); keys != nil {
			s.settleOrder(dense.Gather(s.x, rows), keys, multiscale.Order.Independent)
		}
	}
}

// harmlessInPairs reports whether an order leaves a test of independence its level.
func harmlessInPairs(o multiscale.Order) bool { return o.With(o) == 0 }

// keys returns a few of the columns by which the rows are sorted or grouped. Dates and
// counters are none, as rows in their order are a series.
func (f *frame) keys(t *dataset.Table) (keys [][]float64) {
	const most = 4
	if t.Len() > len(multiscale.Spread(t.Len())) {
		t = t.Rows(multiscale.Spread(t.Len()))
	}
	dates := t.Dates()
	for _, name := range t.Names() {
		if len(keys) == most || f.isSketched(name) || slices.Contains(dates, name) {
			continue
		}
		c, _ := t.Column(name) // the name is the table's
		if key := runsOf(c, t.Len()); key != nil {
			keys = append(keys, key)
		} else if own := multiscale.Keys(dense.Of(len(c.Numbers), 1, c.Numbers)); own != nil && !countsRows(name, c.Numbers) {
			keys = append(keys, own...)
		}
	}
	return keys
}

// runsOf numbers the runs of equal cells, if each value has one and they are few.
func runsOf(c dataset.Column, rows int) (runs []float64) {
	seen, previous := map[string]bool{}, ""
	for row := range rows {
		if text := c.Text(row); row == 0 || text != previous {
			if seen[text] || 4*len(seen) > rows || len(seen) > 8+row/2 {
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
