package mmd

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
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
