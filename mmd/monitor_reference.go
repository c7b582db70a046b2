package mmd

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/rff"
)

// NewMonitor returns a monitor for changes from the rows of reference, in which NaN is
// a missing cell. It uses at most 50,000 of the rows, evenly spread.
func NewMonitor(ctx context.Context, reference mat.Matrix, opts *MonitorOptions) (*Monitor, error) {
	o := *cmp.Or(opts, &MonitorOptions{})
	o.Backend = auto.Or(o.Backend)
	err := cmp.Or(check.NonNegative(check.Option("FalseAlarmEvery"), o.FalseAlarmEvery),
		check.NonNegative("the memory limit", o.MaxMemory), multiscale.CheckOrder(o.Serial, o.Independent))
	if err != nil {
		return nil, err
	}
	x, err := referenceRows(reference, &o)
	if err != nil {
		return nil, err
	}
	m := &Monitor{state: monitorState{
		Every: cmp.Or(o.FalseAlarmEvery, 100_000), ReferenceRows: x.Rows,
		Fired: make([]int, x.Cols+1), Raised: make([]int, x.Cols+1),
	}}
	series := seriesOf(reference)
	keys := multiscale.Keys(series)
	var variance float64 // of all the columns' features
	for j := 0; j < x.Cols && ctx.Err() == nil; j++ {
		c, err := watchColumn(mat.Col(nil, j, dense.Mat(x)), j, &o)
		if err != nil {
			return nil, err
		}
		if c.Inflation = 1; !o.Independent {
			c.allowForSeries(mat.Col(nil, j, dense.Mat(series)), keys, multiscale.Suspicion(o.Serial))
		}
		m.state.Columns, variance = append(m.state.Columns, c), variance+max(floats.Sum(c.Weights), 0.5)
	}
	m.layOut()
	if x.Cols > 1 {
		if err := m.addJoint(ctx, x, math.Sqrt(variance), &o); err != nil {
			return nil, err
		}
	}
	m.reference, m.quarters = make([]float64, len(m.row)), dense.New(windows*(quarters+1), len(m.row))
	for i := 0; i < x.Rows && ctx.Err() == nil; i++ {
		m.featuresOf(m.row, dense.Row(x, i))
		simd.Axpy(1, m.row, m.reference)
	}
	for t, test := range m.tests {
		if test.newIn >= 0 {
			count := m.state.Columns[test.newIn].unfamiliar
			m.reference[test.lo], m.reference[m.width+t] = count, count
		}
	}
	return m, ctx.Err()
}

func referenceRows(reference mat.Matrix, o *MonitorOptions) (x blas64.General, err error) {
	if d, ok := reference.(*mat.Dense); reference == nil || ok && d == nil {
		return x, check.Inputf("the reference is nil; pass a matrix with one row per sample")
	}
	n, d := reference.Dims()
	if n < fewestReferenceRows || d == 0 {
		return x, check.Inputf("the reference has too few rows (%d); a monitor needs at least %d", n, fewestReferenceRows)
	}
	if len(o.Categorical) > 0 && (slices.Min(o.Categorical) < 0 || slices.Max(o.Categorical) >= d) {
		return x, check.Optionf("%s is %v; give indices from 0 to %d", check.Option("Categorical"), o.Categorical, d-1)
	}
	used, budget := min(n, mostReferenceRows), memory.NewBudget(o.MaxMemory, 0)
	features := d*(watchedFeatures+2) + len(o.Categorical)*multiscale.MaxCategories
	if err := sample.Reserve(&budget, n, memory.Floats(n+used, d)+memory.Floats(features, 2*jointFeatures)); err != nil {
		return x, err
	}
	x = dense.New(used, d)
	for i, row := range dense.Evenly(n, used) {
		mat.Row(dense.Row(x, i), row, reference)
	}
	return x, nil
}

// seriesOf returns the rows from which the order of the reference is judged.
func seriesOf(reference mat.Matrix) blas64.General {
	n, d := reference.Dims()
	rows := multiscale.Spread(n)
	series := dense.New(len(rows), d)
	for i, row := range rows {
		mat.Row(dense.Row(series, i), row, reference)
	}
	return series
}

func watchColumn(values []float64, j int, o *MonitorOptions) (c watchedColumn, err error) {
	present := dense.WithoutNaN(values)
	name := fmt.Sprintf("column %d of the reference, without its missing cells,", j+1)
	if err := check.Vector(name, present); err != nil {
		return c, err
	}
	if len(present) == 0 || slices.Contains(o.Categorical, j) {
		c = watchCategories(present)
	} else {
		c = watchNumbers(present)
	}
	if whole, ok := o.PartOf[j]; ok {
		if _, nested := o.PartOf[whole]; nested || whole < 0 || whole >= j {
			return c, check.Optionf("column %d cannot be part of column %d; name an earlier, whole one", j, whole)
		}
		c.PartOf = &whole
	}
	return c, nil
}

// allowForSeries sets the inflations from the column's values in neighbouring rows.
func (c *watchedColumn) allowForSeries(values []float64, keys [][]float64, suspicion float64) {
	features := dense.New(len(values), c.width())
	for i, v := range values {
		c.put(dense.Row(features, i), v)
	}
	inflation := func(lo, hi int) float64 {
		own := dense.Slice(features, 0, features.Rows, lo, hi)
		order := multiscale.OrderOf(own, keys, suspicion)
		if order.Independent() || evensOut(own) {
			return 1
		}
		return multiscale.Inflation(order.Persistence)
	}
	leading := c.width() - 1
	if len(c.Weights) > 0 {
		leading = min(len(c.Weights), 2)
	}
	c.Inflation, c.BlankInflation = inflation(0, leading), inflation(c.width()-1, c.width())
}

// evensOut reports whether the sums of a few neighbouring rows vary no more than those of
// independent ones, as when values take turns.
func evensOut(features blas64.General) bool {
	sums := dense.New(features.Rows/firstQuarter, features.Cols)
	for i := range sums.Rows * firstQuarter {
		simd.Axpy(1, dense.Row(features, i), dense.Row(sums, i/firstQuarter))
	}
	variance := func(x blas64.General) (total float64) {
		for _, column := range dense.Split(dense.Transpose(x)) {
			total += stat.Variance(column, nil)
		}
		return total
	}
	return variance(sums) <= firstQuarter*variance(features)
}

// addJoint adds random features of a Gaussian kernel on all the columns' features.
func (m *Monitor) addJoint(ctx context.Context, x blas64.General, sigma float64, o *MonitorOptions) (err error) {
	const spectrumRows = 4096
	options := &rff.Options{
		Features: jointFeatures, Seed: o.Seed, Backend: o.Backend.WithThreads(1), MaxMemory: o.MaxMemory,
	}
	if m.joint, err = rff.New(kernelmat.Gaussian{Sigma: sigma}, m.inputs, options); err != nil {
		return err
	}
	m.layOut()
	features := dense.New(min(x.Rows, spectrumRows), jointFeatures)
	for i := range features.Rows {
		m.featuresOf(m.row, dense.Row(x, i*x.Rows/features.Rows))
		copy(dense.Row(features, i), m.row[m.inputs:])
	}
	basis, err := multiscale.Principal(ctx, o.Backend, blocks.Held(features), 1e-4)
	if err != nil {
		return err
	}
	if m.state.JointWeights = basis.Scales[0].Weights; basis.Cols == 0 {
		m.joint = nil // every row is the same
	}
	m.layOut()
	return nil
}
