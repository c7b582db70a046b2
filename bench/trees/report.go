//go:build unix

package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// comparison is the three models on one table.
type comparison struct {
	name                     string
	ours, catBoost, lightGBM figures
}

func (c comparison) lossRatio() float64 { return c.ours.loss / min(c.catBoost.loss, c.lightGBM.loss) }
func (c comparison) timeRatio() float64 { return c.ours.fitSeconds / c.catBoost.fitSeconds }
func (c comparison) rowMicros() float64 { return 1e6 * c.ours.rowSeconds }

// report prints comparisons as they come, since a table can take minutes.
type report struct {
	w    io.Writer
	rows []comparison
}

const heading = `| table | loss | CatBoost | LightGBM | over the better | fit, s | CatBoost | LightGBM | over CatBoost | one row, µs |
|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|
`

func (r *report) add(c comparison) {
	if len(r.rows) == 0 {
		fmt.Fprint(r.w, heading)
	}
	r.rows = append(r.rows, c)
	fmt.Fprintf(r.w, "| %s | %.5g | %.5g | %.5g | %.3f | %.2f | %.2f | %.2f | %.2f | %.0f |\n", c.name,
		c.ours.loss, c.catBoost.loss, c.lightGBM.loss, c.lossRatio(),
		c.ours.fitSeconds, c.catBoost.fitSeconds, c.lightGBM.fitSeconds, c.timeRatio(), c.rowMicros())
}

func (r *report) summarise() {
	mean := func(of func(comparison) float64) float64 {
		var values []float64
		for _, c := range r.rows {
			values = append(values, of(c))
		}
		return stat.GeometricMean(values, nil)
	}
	fmt.Fprintf(r.w, "| geometric mean of %d | | | | %.3f | | | | %.2f | %.0f |\n",
		len(r.rows), mean(comparison.lossRatio), mean(comparison.timeRatio), mean(comparison.rowMicros))
	worst := slices.MaxFunc(r.rows, func(a, b comparison) int { return cmp.Compare(a.lossRatio(), b.lossRatio()) })
	fmt.Fprintf(r.w, "\nThe worst table is %s, at %.3f times the better trees' loss.\n", worst.name, worst.lossRatio())
}
