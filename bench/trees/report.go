//go:build unix

package main

import (
	"fmt"
	"io"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/bench/internal/trial"
)

// comparison is the three models on one table.
type comparison struct {
	name               string
	ours               trial.Figures
	catBoost, lightGBM float64 // their losses
	catBoostSeconds    float64 // NaN if they were not saved
}

// savedComparison finds a table in the output of bench/peers/trees.py.
func savedComparison(text []byte, name string) (comparison, error) {
	rows, err := trial.ParseTSV(text)
	if err != nil {
		return comparison{}, err
	}
	for _, row := range rows {
		c := comparison{name: row["set"], catBoost: row.Number("catboost"), lightGBM: row.Number("lightgbm"), catBoostSeconds: row.Number("catboost_seconds")}
		if c.name == name && !math.IsNaN(c.catBoost+c.lightGBM) {
			return c, nil
		}
	}
	return comparison{}, fmt.Errorf("it lacks the losses of catboost and lightgbm on %s", name)
}

// report prints comparisons as they come, since a table can take minutes.
type report struct {
	w     io.Writer
	names []string

	overTrees, overConstant, seconds, overCatBoost, rowMicros []float64
	coverages                                                 []float64 // of the tables of numbers
}

const heading = `| table | loss | CatBoost | LightGBM | over the better | over the constant | coverage | fit, s | over CatBoost | one row, µs |
|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|
`

func (r *report) add(c comparison) {
	if r.names == nil {
		fmt.Fprint(r.w, heading)
	}
	r.names = append(r.names, c.name)
	r.overTrees = append(r.overTrees, c.ours.Loss/min(c.catBoost, c.lightGBM))
	r.overConstant = append(r.overConstant, c.ours.Loss/c.ours.Constant)
	r.seconds = append(r.seconds, c.ours.FitSeconds)
	r.overCatBoost = append(r.overCatBoost, c.ours.FitSeconds/c.catBoostSeconds)
	r.rowMicros = append(r.rowMicros, 1e6*c.ours.RowSeconds)
	if !math.IsNaN(c.ours.Coverage) {
		r.coverages = append(r.coverages, c.ours.Coverage)
	}
	fmt.Fprintf(r.w, "| %s | %.5g | %.5g | %.5g ", c.name, c.ours.Loss, c.catBoost, c.lightGBM)
	r.endRow(c.ours.Coverage, func(column []float64) float64 { return column[len(column)-1] })
}

// endRow prints the coverage, and one figure of each other column.
func (r *report) endRow(coverage float64, of func(column []float64) float64) {
	fmt.Fprintf(r.w, "| %.3f | %.3f | %s | %.2f | %s | %.0f |\n", of(r.overTrees), of(r.overConstant),
		trial.Cell("%.3f", coverage), of(r.seconds), trial.Cell("%.2f", of(r.overCatBoost)), of(r.rowMicros))
}

func (r *report) summarise() {
	fmt.Fprintf(r.w, "| geometric mean of %d | | | ", len(r.names))
	r.endRow(math.NaN(), func(column []float64) float64 { return stat.GeometricMean(column, nil) })
	worst, nearest := floats.MaxIdx(r.overTrees), floats.MaxIdx(r.overConstant)
	fmt.Fprintf(r.w, "\nThe worst table is %s, at %.3f times the better trees' loss.\n", r.names[worst], r.overTrees[worst])
	fmt.Fprintf(r.w, "The worst beside the constant is %s, at %.3f times its loss.\n", r.names[nearest], r.overConstant[nearest])
	if r.coverages != nil {
		fmt.Fprintf(r.w, "The mean coverage is %.3f, and the least %.3f.\n", stat.Mean(r.coverages, nil), floats.Min(r.coverages))
	}
	fmt.Fprintf(r.w, "One fit of each table takes %.0f s in all.\n", floats.Sum(r.seconds))
}
