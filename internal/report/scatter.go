package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

const (
	maxPoints = 4000 // more only overprint each other
	maxLegend = 12
)

// Points are rows in two dimensions, coloured by class or by a number, or by neither.
type Points struct {
	X, Y    []float64
	Classes []string
	Labels  []int // each row's index in Classes
	Targets []float64
}

// coloured returns points without positions, in the colours of a target.
func coloured(t *dataset.Target) Points {
	return Points{Classes: t.Classes, Labels: t.Labels, Targets: t.Values}
}

var glyphs = []draw.GlyphDrawer{draw.CircleGlyph{}, draw.PyramidGlyph{}, draw.BoxGlyph{}, draw.PlusGlyph{}}

// Scatter plots the points, or a fixed sample of them if they are very many.
func Scatter(title, xLabel, yLabel string, points Points) *plot.Plot {
	p := New(title, xLabel, yLabel)
	addPoints(p, points)
	return p
}

func addPoints(p *plot.Plot, points Points) {
	rows := seed.Sample(seed.Stream(0), len(points.X), maxPoints)
	radius := vg.Length(max(1.5, min(3.2, 70/math.Sqrt(float64(len(rows))))))
	dots := &plotter.Scatter{
		XYs: pairs(dense.Pick(points.X, rows), dense.Pick(points.Y, rows)), GlyphStyle: classStyle(0, radius),
	}

	switch {
	case points.Labels != nil:
		dots.GlyphStyleFunc = func(i int) draw.GlyphStyle { return classStyle(points.Labels[rows[i]], radius) }
		for c, name := range points.Classes[:min(len(points.Classes), maxLegend)] {
			p.Legend.Add(label(name, 14), &plotter.Scatter{GlyphStyle: classStyle(c, 3.5)})
		}
		if more := len(points.Classes) - maxLegend; more > 0 {
			p.Legend.Add(fmt.Sprintf("%d more", more))
		}
	case points.Targets != nil:
		low, high := slices.Min(points.Targets), slices.Max(points.Targets)
		dots.GlyphStyleFunc = func(i int) draw.GlyphStyle {
			return targetStyle((points.Targets[rows[i]]-low)/(high-low), radius)
		}
		for _, share := range []float64{1, 0.75, 0.5, 0.25, 0} {
			p.Legend.Add(fmt.Sprintf("%.4g", low+share*(high-low)), &plotter.Scatter{GlyphStyle: targetStyle(share, 3.5)})
		}
	}
	p.Add(dots)
	pad(&p.X, 0.03, 0.03)
	pad(&p.Y, 0.04, 0.04)
}

func classStyle(class int, radius vg.Length) draw.GlyphStyle {
	c := Color(class)
	c.A = 0xcc
	return draw.GlyphStyle{Color: c, Radius: radius, Shape: glyphs[class/len(palette)%len(glyphs)]}
}

func targetStyle(share float64, radius vg.Length) draw.GlyphStyle {
	return draw.GlyphStyle{Color: targetRamp.at(share), Radius: radius, Shape: draw.CircleGlyph{}}
}

// pad widens an axis by shares of its range.
func pad(axis *plot.Axis, below, above float64) {
	span := axis.Max - axis.Min
	axis.Min, axis.Max = axis.Min-below*span, axis.Max+above*span
}

// ribbon shades what lies between two curves.
func ribbon(x, lower, upper []float64) *plotter.Polygon {
	back := pairs(x, lower)
	slices.Reverse(back)
	return &plotter.Polygon{XYs: []plotter.XYs{append(pairs(x, upper), back...)}, Color: color.NRGBA{0xe6, 0x9f, 0x00, 0x48}}
}

func pairs(x, y []float64) plotter.XYs {
	xy := make(plotter.XYs, len(x))
	for i := range xy {
		xy[i] = plotter.XY{X: x[i], Y: y[i]}
	}
	return xy
}

func line(x, y []float64, c color.Color) *plotter.Line {
	return &plotter.Line{XYs: pairs(x, y), LineStyle: draw.LineStyle{Color: c, Width: 1.6}}
}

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
