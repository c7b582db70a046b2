package mmd

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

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

const (
	watchedFeatures = 5    // of a number's ranks
	watchedSigma    = 0.2  // their bandwidth
	watchedBuckets  = 16   // of a large category
	jointFeatures   = 128  // of all columns together
	jointAlarms     = 0.15 // their share of the false alarms
	// A reference needs so many rows, and more than so many add nothing.
	fewestReferenceRows, mostReferenceRows = 10, 50_000
)

// watchedColumn turns a cell into features: those of its value, one that is 1 for a
// value that the reference hardly has, and one that is 1 for a missing cell.
type watchedColumn struct {
	// A number below Lo or above Hi is unusual. It has the row of Table for the first of
	// Tops that it does not pass, and Weights are the variances of those features.
	Lo      float64     `json:"lo"`
	Hi      float64     `json:"hi"`
	Tops    []float64   `json:"tops,omitempty"`
	Table   [][]float64 `json:"table,omitempty"`
	Weights []float64   `json:"weights,omitempty"`
	// A category has an indicator if it is among Codes, and is otherwise unusual.
	Codes []float64 `json:"codes,omitempty"`
	// A large category has indicators for Buckets instead, of which these are the variances.
	// It is unusual if there are Known codes and it is not among them.
	Buckets []float64 `json:"buckets,omitempty"`
	Known   []float64 `json:"known,omitempty"`
	// Inflation is what serial correlation multiplies the variance of a mean by, and
	// BlankInflation, if set, the same for the share of missing cells.
	Inflation      float64 `json:"inflation"`
	BlankInflation float64 `json:"blank_inflation,omitempty"`
	PartOf         *int    `json:"part_of,omitempty"`

	unfamiliar float64 // how many rows of the reference count as not Known
}

// watchedTest is a kernel: the dot product of a run of the features.
type watchedTest struct {
	column, lo, hi   int
	weights          []float64 // its eigenvalues
	sd               float64   // of their χ² mixture, over its mean
	share, inflation float64
	// newIn is the column whose codes that are not Known the one feature marks, or -1.
	// Fewer of those are no change.
	newIn int
}

func watchNumbers(values []float64) (c watchedColumn) {
	levels := multiscale.Ranked(values, watchedFeatures)
	c.Tops, c.Weights = levels.Tops, levels.Weights(watchedSigma)
	c.Table = make([][]float64, len(c.Tops))
	for j, feature := range levels.Table {
		for level, v := range feature {
			c.Table[level] = append(c.Table[level], v*math.Sqrt(c.Weights[j]))
		}
	}
	// Some of the reference must count as unusual, or the stream's would all be news.
	slices.Sort(values)
	tail := min(max(2, len(values)/400), (len(values)-1)/2)
	c.Lo, c.Hi = values[tail], values[len(values)-1-tail]
	return c
}

// watchCategories leaves out those seen once, whose share is about that of the unseen. Of
// many it picks none for being common, as they would be less so in the stream.
func watchCategories(values []float64) (c watchedColumn) {
	counts := map[float64]int{}
	for _, v := range values {
		counts[v]++
		if counts[v] == 2 {
			c.Codes = append(c.Codes, v)
		}
	}
	if len(counts) <= multiscale.MaxCategories {
		slices.SortStableFunc(c.Codes, func(a, b float64) int { return counts[b] - counts[a] })
		return c
	}
	c = watchedColumn{Buckets: slices.Repeat([]float64{1}, watchedBuckets)}
	for i, unfamiliar := range multiscale.Unfamiliar(values) {
		if c.Buckets[multiscale.Bucket(values[i], watchedBuckets)]++; unfamiliar {
			c.unfamiliar++
		}
	}
	total := floats.Sum(c.Buckets)
	for b, count := range c.Buckets {
		c.Buckets[b] = count / total * (1 - count/total)
	}
	if c.unfamiliar < 0.9*float64(len(values)) { // IDs are all new
		c.Known = multiscale.Known(values)
	}
	return c
}

func (c *watchedColumn) width() int { return len(c.Weights) + len(c.Codes) + len(c.Buckets) + 2 }

// put sets the features of a cell in dst, which holds zeros.
func (c *watchedColumn) put(dst []float64, v float64) {
	unusual, missing := len(dst)-2, len(dst)-1
	switch code := slices.Index(c.Codes, v); {
	case math.IsNaN(v):
		dst[missing] = 1
	case code >= 0:
		dst[code] = 1
	case len(c.Buckets) > 0:
		dst[multiscale.Bucket(v, len(c.Buckets))] = 1
	case c.Tops == nil:
		dst[unusual] = 1
	default:
		copy(dst, c.Table[min(sort.SearchFloat64s(c.Tops, v), len(c.Tops)-1)])
		if v < c.Lo || v > c.Hi {
			dst[unusual] = 1
		}
	}
}

// layOut places the features and the tests, and divides the level among the tests.
func (m *Monitor) layOut() {
	m.tests, m.width = nil, 0
	add := func(column, width int, weights []float64, share, inflation float64) {
		sd := math.Sqrt(2*floats.Dot(weights, weights)) / floats.Sum(weights)
		m.tests = append(m.tests, watchedTest{column, m.width, m.width + width, weights, sd, share, inflation, -1})
		m.width += width
	}
	d, most := len(m.state.Columns), 1.0
	for i, c := range m.state.Columns {
		share, indicators, column := 1/float64(d), len(c.Codes)+2, *cmp.Or(c.PartOf, &i)
		if m.joint != nil {
			share *= 1 - jointAlarms
		}
		if weights := slices.Concat(c.Weights, c.Buckets); len(weights) > 0 {
			add(column, len(weights), weights, 0.8*share, c.Inflation)
			share *= 0.2
		}
		for range indicators {
			add(column, 1, []float64{1}, share/float64(indicators), c.Inflation)
		}
		m.tests[len(m.tests)-1].inflation = cmp.Or(c.BlankInflation, c.Inflation)
		if unusual := &m.tests[len(m.tests)-2]; c.Known != nil {
			// The reference's share errs upwards, and varies more than that of a category.
			unusual.newIn, unusual.inflation = i, 1.5*c.Inflation
		}
		most = max(most, c.Inflation, c.BlankInflation)
	}
	if m.inputs = m.width; m.joint != nil {
		add(d, jointFeatures, m.state.JointWeights, jointAlarms, most)
	}
	m.row = make([]float64, m.width+len(m.tests))
}

// featuresOf writes the term that a row adds to a sum.
func (m *Monitor) featuresOf(dst, row []float64) {
	clear(dst)
	at := 0
	for i := range m.state.Columns {
		c := &m.state.Columns[i]
		c.put(dst[at:at+c.width()], row[i])
		at += c.width()
	}
	if m.joint != nil {
		_ = m.joint.TransformRow(dst[m.inputs:m.width], dst[:m.inputs]) // it fails only on a wrong width
	}
	for t, test := range m.tests {
		// The joint features must not see what is new, as no row of the reference is.
		if c := test.newIn; c >= 0 && multiscale.IsNew(row[c], m.state.Columns[c].Known) {
			dst[test.lo] = 1
		}
		dst[m.width+t] = simd.Dot(dst[test.lo:test.hi], dst[test.lo:test.hi])
	}
}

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
