package report

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Reduction draws z, which has a row for each row of t. If there is a target,
// it draws the labelled rows in its colours.
func Reduction(title string, z *mat.Dense, t *dataset.Table, target *dataset.Target) (*plot.Plot, error) {
	var points Points
	drawn := func(int) bool { return true }
	if target != nil {
		label, err := t.Column(target.Name)
		if err != nil {
			return nil, err
		}
		points = coloured(target)
		drawn = func(row int) bool { return label.Text(row) != "" }
	}
	yLabel := "row"
	for row := range t.Len() {
		if !drawn(row) {
			continue
		}
		coordinates, y := z.RawRowView(row), float64(row+1)
		if len(coordinates) > 1 {
			y, yLabel = coordinates[1], "z2"
		}
		points.X, points.Y = append(points.X, coordinates[0]), append(points.Y, y)
	}
	return Scatter(title, "z1", yLabel, points), nil
}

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
	x, err := t.Column(s.Columns[0])
	if err != nil {
		return nil, err
	}
	dated := m.Encoder().Inputs()[0].Kind == dataset.Date
	if dated {
		if x, err = inYears(t, x.Name); err != nil {
			return nil, err
		}
	}
	y, err := t.Column(s.Label)
	if err != nil {
		return nil, err
	}
	var data Points
	for row := range t.Len() {
		if !math.IsNaN(x.Number(row) + y.Number(row)) {
			data.X, data.Y = append(data.X, x.Number(row)), append(data.Y, y.Number(row))
		}
	}
	low, high := slices.Min(data.X), slices.Max(data.X)
	grid := floats.Span(make([]float64, gridSize), low-overhang*(high-low), high+overhang*(high-low))
	gridColumn := dataset.Column{Name: x.Name, Numbers: grid}
	if dated {
		gridColumn = asDates(gridColumn)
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
	title := fmt.Sprintf("%s by %s (%s)", y.Name, x.Name, s.Method)
	return band(title, x.Name, y.Name, data, Curve{grid, fit.Values, fit.SD}), nil
}
