package report

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

const (
	maxMoments   = 400 // more are averaged
	historySpans = 3   // the past is drawn for this many times the span of the forecast
	leastSeries  = 5   // moments of one group, for it to be drawn alone
)

// Forecast draws the history of the label in t, and the later rows that v predicted, with
// their band. It returns nil unless v is of later rows and of a number.
func Forecast(v *kernelnet.Validation, t *dataset.Table) (*Chart, error) {
	if v != nil && v.Known != nil {
		v = v.Known
	}
	if v == nil || v.Split != kernelnet.Time || v.Times == nil || v.Predictions.Values == nil {
		return nil, nil
	}
	group, held := longestGroup(v)
	if groups, err := t.Column(v.Group); group != "" && err == nil {
		t = t.Rows(dense.Where(t.Len(), func(row int) bool { return groups.Text(row) == group }))
	}
	past, err := series(t, v.Time, v.Truth.Name)
	if err != nil {
		return nil, err
	}
	times := dense.Pick(v.Times, held)
	first, last := slices.Min(times), slices.Max(times)
	from := math.Inf(-1)
	if len(periodsOf(times, 0)) >= leastSeries {
		from = first - historySpans*(last-first)
	}
	shown := dense.Where(len(past.X), func(i int) bool { return past.X[i] >= from && past.X[i] < first })
	past.X, past.Y = dense.Pick(past.X, shown), dense.Pick(past.Y, shown)
	start, step := slices.Min(append(past.X, first)), 0.0
	if len(periodsOf(slices.Concat(past.X, times), 0)) > maxMoments {
		step = (last - start) / maxMoments
	}
	before, after := periodsOf(past.X, step), periodsOf(times, step)
	later := func(values []float64) []float64 { return after.means(dense.Pick(values, held)) }

	c := &Chart{Title: "Forecast of " + v.Truth.Name, Plot: New("", v.Time, v.Truth.Name)}
	c.Caption = "Each held-out row was predicted from earlier rows alone."
	if group != "" {
		c.Title += ", for " + v.Group + " " + cell.Quote(group)
	}
	if len(after) < len(held) {
		c.Caption += " A point is the mean of a period's rows, and the band is that of a single row."
	}
	if slices.Contains(t.Dates(), v.Time) {
		c.Plot.X.Tick.Marker = dateTicks(start, last)
	}
	if len(before) > 0 {
		trace := line(before.means(past.X), before.means(past.Y), muted)
		trace.Width = 1
		c.Plot.Add(trace)
		c.Plot.Legend.Add("history", trace)
	}
	x := later(v.Times)
	if p := v.Predictions; p.Lower != nil {
		band := ribbon(x, later(p.Lower), later(p.Upper))
		c.Plot.Add(band)
		c.Plot.Legend.Add(cell.Format(math.Round(1e4*v.Pooled.Interval)/100)+"% interval", band)
	}
	forecast := line(x, later(v.Predictions.Values), Color(4))
	actual := &plotter.Scatter{
		XYs: pairs(x, later(v.Truth.Values)), GlyphStyle: draw.GlyphStyle{Color: Color(0), Radius: 1.8, Shape: glyphs[0]},
	}
	c.Plot.Add(forecast, actual)
	c.Plot.Legend.Add("forecast", forecast)
	c.Plot.Legend.Add("held out", actual)
	return c, nil
}

// longestGroup returns the group with the most rows in v, or no group and all the rows if it has few.
func longestGroup(v *kernelnet.Validation) (group string, rows []int) {
	members := map[string][]int{}
	for row, name := range v.GroupOf {
		if members[name] = append(members[name], row); name != "" && len(members[name]) > len(rows) {
			group, rows = name, members[name]
		}
	}
	if len(periodsOf(dense.Pick(v.Times, rows), 0)) < leastSeries {
		return "", dense.Span(0, len(v.Times))
	}
	return group, rows
}

// periods hold the rows of each, in the order of time.
type periods [][]int

// periodsOf gathers the times of each step or, if that is 0, those that are equal.
func periodsOf(times []float64, step float64) (p periods) {
	members := map[float64][]int{}
	for row, time := range times {
		if step > 0 {
			time = math.Floor(time / step)
		}
		members[time] = append(members[time], row)
	}
	for _, time := range slices.Sorted(maps.Keys(members)) {
		p = append(p, members[time])
	}
	return p
}

func (p periods) means(values []float64) (means []float64) {
	for _, rows := range p {
		means = append(means, stat.Mean(dense.Pick(values, rows), nil))
	}
	return means
}
