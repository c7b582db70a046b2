package gp

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/support"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Trend is a part of the model that is not penalised: a constant, and a slope in
// some columns. In a Gaussian process it is universal kriging, and its uncertainty
// counts in the standard deviation. The zero Trend is a constant alone.
type Trend struct {
	// Linear gives every column a slope.
	Linear bool
	// Columns lists the columns that have one, counting from 0.
	Columns []int
}

// trend is the functions 1 and (x[column] − centre)/scale. A nil trend has none.
type trend struct {
	Columns []int     `json:"columns"`
	Centres []float64 `json:"centres"`
	Scales  []float64 `json:"scales"`
}

// newTrend returns what was asked for and what the kernel needs. It leaves out a
// column that depends on the others, as the last of a one-hot group does.
func newTrend[T any](asked *Trend, k kernelmat.Kernel[T], samples []T) (*trend, error) {
	width := len(support.AsRow(samples[0]))
	var columns []int
	switch {
	case asked == nil && !needsTrend(k):
		return nil, nil
	case asked != nil && width == 0 && (asked.Linear || len(asked.Columns) > 0):
		return nil, check.Optionf("%s can have slopes only in rows of numbers; make it constant", check.Option("Trend"))
	case asked != nil && asked.Linear:
		columns = dense.Span(0, width)
	case asked != nil:
		columns = asked.Columns
	}
	t := &trend{}
	for _, c := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(columns, splineColumns(k, width))))) {
		if c < 0 || c >= width {
			return nil, check.Optionf("%s lists column %d; give 0 to %d", check.Option("Trend"), c, width-1)
		}
		if values := columnOf(samples, c); slices.Min(values) < slices.Max(values) {
			centre, scale := stat.PopMeanStdDev(values, nil)
			t.Columns, t.Centres = append(t.Columns, c), append(t.Centres, centre)
			t.Scales = append(t.Scales, traits.Clamp(scale))
		}
	}
	if t.size() > len(samples) {
		return nil, check.Inputf("the trend has %d terms but there are only %d rows; give it fewer columns",
			t.size(), len(samples))
	}
	var kept []int
	for _, term := range newNullSpace(dense.Transpose(basisOf(t, samples))).kept[1:] {
		kept = append(kept, term-1)
	}
	return &trend{dense.Pick(t.Columns, kept), dense.Pick(t.Centres, kept), dense.Pick(t.Scales, kept)}, nil
}

func needsTrend(k any) bool { return traits.Any(k, func(t traits.Traits) bool { return t.NeedsTrend }) }

// splineColumns returns the columns that a kernel which needs a trend reads.
func splineColumns[T any](k kernelmat.Kernel[T], width int) (columns []int) {
	t := traits.Of(k)
	if t.NeedsTrend {
		return dense.Span(0, width)
	}
	for _, part := range t.Parts {
		columns = append(columns, splineColumns(*part.(*kernelmat.Kernel[T]), cmp.Or(t.Width, width))...)
	}
	if on, ok := t.Self.(*kernelmat.On); ok {
		return dense.Pick(on.Columns, columns)
	}
	return columns
}

func columnOf[T any](samples []T, column int) []float64 {
	values := make([]float64, len(samples))
	for i, sample := range samples {
		values[i] = support.AsRow(sample)[column]
	}
	return values
}

func (t *trend) size() int {
	if t == nil {
		return 0
	}
	return 1 + len(t.Columns)
}

func (t *trend) term(j int, row []float64) float64 {
	if j == 0 {
		return 1
	}
	return (row[t.Columns[j-1]] - t.Centres[j-1]) / t.Scales[j-1]
}

// at returns the trend with the given coefficients at one row.
func (t *trend) at(coef, row []float64) (sum float64) {
	for j, c := range coef {
		sum += c * t.term(j, row)
	}
	return sum
}

// basis returns the trend's terms at count rows from lo on.
func (t *trend) basis(row func(int) []float64, lo, count int) blas64.General {
	h := dense.New(count, t.size())
	for i := range h.Data {
		h.Data[i] = t.term(i%h.Cols, row(lo+i/h.Cols))
	}
	return h
}

func basisOf[T any](t *trend, samples []T) blas64.General {
	return t.basis(func(i int) []float64 { return support.AsRow(samples[i]) }, 0, len(samples))
}

// Trend returns the fitted constant, and the slope in each column, which is 0 in
// those that the trend lacks. Without a trend the constant is the prior mean.
func (m *Model) Trend() (constant float64, slopes []float64) {
	slopes = make([]float64, m.Columns())
	constant = m.summary.Mean + m.trend.at(m.trendCoef, slopes)
	for j := 1; j < m.trend.size(); j++ {
		slopes[m.trend.Columns[j-1]] = m.trendCoef[j] / m.trend.Scales[j-1]
	}
	return constant, slopes
}
