package clustering

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

const (
	donorRows = 256
	// levelGap is the distance between two levels of a category, where a number's range is 1.
	// At 1, any category would cut every cluster in pieces.
	levelGap = 0.5
)

// A column says how one column of a row becomes a coordinate: Weight·asinh((v − Centre)/Knee),
// which is linear within the knee and logarithmic beyond, or Weight·(v − Centre) if there is no knee.
type column struct {
	From   int      `json:"from"`
	Centre float64  `json:"centre"`
	Knee   float64  `json:"knee,omitempty"`
	Weight float64  `json:"weight"`
	Blank  *float64 `json:"blank,omitempty"`
}

// of returns the coordinate of a row, which is NaN for a blank.
func (c *column) of(row []float64) float64 {
	v := row[c.From]
	switch {
	case c.Blank != nil && v == *c.Blank:
		return math.NaN()
	case c.Knee == 0:
		return c.Weight * (v - c.Centre)
	}
	return c.Weight * math.Asinh((v-c.Centre)/c.Knee)
}

// known returns the sorted coordinates of the rows that have one.
func (c *column) known(x blas64.General) []float64 {
	values := make([]float64, 0, x.Rows)
	for i := range x.Rows {
		if v := c.of(dense.Row(x, i)); !isBlank(v) {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	return values
}

// fitNumber gives a column of numbers a range of about 1. Under equal ranges a column with two
// modes outweighs one with a single mode, which equal variances would prevent.
func (c *column) fitNumber(x blas64.General) {
	const tail, knee, trim = 8, 1.5, 0.01
	values := c.known(x)
	if len(values) == 0 || values[0] == values[len(values)-1] {
		c.Weight = 0
		return
	}
	at := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, values, nil) }
	c.Centre = at(0.5)
	var offsets []float64
	for _, v := range values {
		if v != c.Centre {
			offsets = append(offsets, math.Abs(v-c.Centre))
		}
	}
	slices.Sort(offsets)
	// A long tail is drawn in, unless it is a far cluster.
	if usual := offsets[len(offsets)/2]; offsets[len(offsets)-1] > tail*usual && !hasModes(values) {
		c.Knee = knee * usual
	}
	values = c.known(x)
	c.Weight = 1 / cmp.Or(at(1-trim)-at(trim), at(1)-at(0))
}

// A scale turns rows into points that have no blanks.
type scale struct {
	width   int
	columns []column
	donors  blas64.General // points, whose coordinates fill the blanks of those near them
}

// learnScale also reports whether any column shows structure. If so, the others are left out.
func learnScale(ctx context.Context, x blas64.General, o *Options) (s scale, structured bool, err error) {
	var variables []variable
	categories := o.Categories
	for j := 0; j < x.Cols; {
		v, end := variable{}, j+1
		if len(categories) > 0 && categories[0][0] == j {
			v.category, end, categories = true, categories[0][1], categories[1:]
		}
		for ; j < end; j++ {
			c := column{From: j, Weight: 1}
			if o.Blank != nil && !isBlank(o.Blank[j]) {
				c.Blank = new(o.Blank[j])
			}
			if !v.category {
				c.fitNumber(x)
			}
			if c.Weight != 0 {
				v.columns = append(v.columns, c)
			}
		}
		if v.columns != nil {
			variables = append(variables, v)
		}
	}
	weights, err := relevance(ctx, x, variables)
	if err != nil {
		return s, false, err
	}
	structured = slices.ContainsFunc(weights, func(w float64) bool { return w > 0 })
	for i, v := range variables {
		weight := 1.0
		if structured {
			weight = weights[i] / floats.Max(weights)
		}
		if v.category {
			weight *= levelGap * math.Sqrt(0.5)
		} else if len(slices.Compact(v.columns[0].known(x))) == 2 {
			weight *= levelGap
		}
		for _, c := range v.columns {
			if c.Weight *= weight; c.Weight > 0 {
				s.columns = append(s.columns, c)
			}
		}
	}
	if s.width = x.Cols; s.columns == nil {
		s.columns = []column{{}} // every row is the same point
	}
	s.chooseDonors(x)
	return s, structured, nil
}

// fullest returns the rows without blanks if those are most, and otherwise all.
// A filled cell is a guess, which could bridge a gap.
func (s *scale) fullest(x blas64.General) []int {
	const enough = 100
	rows := slices.DeleteFunc(dense.Span(0, x.Rows), func(i int) bool {
		return slices.ContainsFunc(s.columns, func(c column) bool { return c.Blank != nil && dense.Row(x, i)[c.From] == *c.Blank })
	})
	if len(rows) < max(enough, x.Rows*2/3) {
		return dense.Span(0, x.Rows)
	}
	return rows
}

// chooseDonors fills the donors' own blanks from the nearest that has the cell.
func (s *scale) chooseDonors(x blas64.General) {
	rows := s.fullest(x)
	s.donors = dense.New(min(donorRows, len(rows)), len(s.columns))
	for i := range s.donors.Rows {
		s.place(dense.Row(s.donors, i), dense.Row(x, rows[i]))
	}
	filled := dense.Clone(s.donors)
	for i := range filled.Rows {
		s.fill(dense.Row(filled, i))
	}
	s.donors = filled
}

func (s *scale) place(point, row []float64) {
	for j := range s.columns {
		point[j] = s.columns[j].of(row)
	}
}

// fill gives each blank of a point the coordinate of the nearest donor that has one, or else 0.
func (s *scale) fill(point []float64) {
	if !slices.ContainsFunc(point, isBlank) {
		return
	}
	distances := make([]float64, s.donors.Rows)
	for i := range distances {
		var sum, shared float64
		for j, v := range dense.Row(s.donors, i) {
			if d := v - point[j]; !isBlank(d) {
				sum, shared = sum+d*d, shared+1
			}
		}
		distances[i] = math.MaxFloat64
		if shared > 0 {
			distances[i] = sum / shared
		}
	}
	for j := range point {
		if !isBlank(point[j]) {
			continue
		}
		point[j] = 0
		least := math.Inf(1)
		for i, d := range distances {
			if v := dense.Row(s.donors, i)[j]; d < least && !isBlank(v) {
				point[j], least = v, d
			}
		}
	}
}

func (s *scale) apply(x blas64.General) blas64.General {
	points := dense.New(x.Rows, len(s.columns))
	for i := range x.Rows {
		s.place(dense.Row(points, i), dense.Row(x, i))
		s.fill(dense.Row(points, i))
	}
	return points
}
