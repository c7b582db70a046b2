package report

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/keys"
)

// Fit draws the forecast of a network that was judged on later rows, or else a regression on one column.
func Fit(ctx context.Context, m *kernelnet.Model, t *dataset.Table) (*plot.Plot, error) {
	c, err := Forecast(m.HeldOut(), t)
	if err != nil {
		return nil, err
	}
	if c == nil {
		return curve(ctx, m, t)
	}
	c.Plot.Title.Text = label(c.Title, maxTitle)
	return c.Plot, nil
}

// curve draws a regression on one column, a little way past the data.
func curve(ctx context.Context, m *kernelnet.Model, t *dataset.Table) (*plot.Plot, error) {
	const gridSize, overhang = 800, 0.1
	s := m.Summary()
	if e := m.Encoder(); s.Classes != nil || e == nil || e.IsSparse() || len(s.Columns) != 1 || e.Inputs()[0].Categories != nil {
		return nil, check.Optionf("--plot draws a number against a time or one numeric column; leave the others out with --ignore, " +
			"or use --report")
	}
	name, dated := s.Columns[0], m.Encoder().Inputs()[0].Kind == dataset.Date
	data, err := series(t, name, s.Label)
	if err != nil {
		return nil, err
	}
	low, high := slices.Min(data.X), slices.Max(data.X)
	grid := floats.Span(make([]float64, gridSize), low-overhang*(high-low), high+overhang*(high-low))
	gridColumn := dataset.Column{Name: name, Numbers: grid}
	if dated {
		gridColumn = asDates(name, grid)
	}
	gridTable, err := dataset.New(gridColumn)
	if err != nil {
		return nil, err
	}
	var o kernelnet.PredictOptions
	if s.Method == kernelnet.GP {
		o.Spread = kernelnet.WithNoise
	}
	fit, err := m.Predict(ctx, gridTable, &o)
	if err != nil {
		return nil, err
	}
	title := fmt.Sprintf("%s by %s (%s)", s.Label, name, s.Method)
	p := band(title, name, s.Label, data, Curve{grid, fit.Values, fit.SD})
	if dated {
		p.X.Tick.Marker = dateTicks(grid[0], grid[gridSize-1])
	}
	return p, nil
}

// series returns the label against a column of numbers or dates, for the rows that have both.
func series(t *dataset.Table, column, label string) (Points, error) {
	x, err := keys.Times(t, column)
	if err != nil {
		return Points{}, err
	}
	y, err := t.Column(label)
	if err != nil {
		return Points{}, err
	}
	rows := dense.Where(t.Len(), func(row int) bool { return !math.IsNaN(x[row] + y.Number(row)) })
	return Points{X: dense.Pick(x, rows), Y: dense.Pick(y.Numbers, rows)}, nil
}

// Curve is a fit to one column: its mean along a grid and, if known, its
// standard deviation.
type Curve struct{ X, Mean, SD []float64 }

// band plots the data with a fitted curve and two standard deviations on each side.
func band(title, xLabel, yLabel string, data Points, fit Curve) *plot.Plot {
	p := New(title, xLabel, yLabel)
	mean := line(fit.X, fit.Mean, Color(4))
	p.Legend.Add("mean", mean)
	if n := len(fit.SD); n > 0 {
		away := func(sds float64) []float64 { return floats.AddScaledTo(make([]float64, n), fit.Mean, sds, fit.SD) }
		band := ribbon(fit.X, away(-2), away(2))
		p.Add(band)
		p.Legend.Add("± 2 sd", band)
	}
	addPoints(p, data)
	p.Add(mean)
	return p
}
