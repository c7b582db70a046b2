package report

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kernelnet/kernelnet/tablestat"
)

// PairMatrix draws the dependence of each pair of columns, tested at the level alpha.
func PairMatrix(all *tablestat.AllPairs, alpha float64) *plot.Plot {
	const maxLabels = 40
	p := New(fmt.Sprintf("Normalised HSIC; in colour where the corrected p ≤ %v", alpha), "", "")
	var names []string
	for _, v := range all.Variables {
		names = append(names, v.Columns[0])
	}
	d := len(names)
	var across, down plot.ConstantTicks
	for i := 0; i < d; i += (d + maxLabels - 1) / maxLabels {
		across = append(across, plot.Tick{Value: float64(i), Label: label(names[i], 22)})
		down = append(down, plot.Tick{Value: float64(-i), Label: label(names[i], 22)})
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = across, down
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = -0.5, float64(d)-0.5, 0.5-float64(d), 0.5
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Width, axis.Tick.Length, axis.Padding = 0, 0, 3
		axis.Tick.Label.Font = sans(vg.Length(min(10, 210/float64(len(across)))))
	}
	p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = math.Pi/4, draw.XRight, draw.YTop
	p.Add(pairGrid{all.Pairs, names})
	return p
}

type pairGrid struct {
	pairs []tablestat.Pair
	names []string
}

// Plot implements plot.Plotter.
func (g pairGrid) Plot(c draw.Canvas, p *plot.Plot) {
	const maxNumbered = 16
	x, y := p.Transforms(&c)
	c.SetColor(color.White) // hides the grid lines
	c.Fill(c.Path())
	style := text.Style{
		Font:   sans(vg.Length(min(10, 125/float64(len(g.names))))),
		XAlign: draw.XCenter, YAlign: draw.YCenter, Handler: p.TextHandler,
	}
	for _, pair := range g.pairs {
		fill := color.NRGBA{0xf1, 0xf1, 0xf1, 0xff}
		style.Color = muted
		if pair.Dependent {
			shade := 0.12 + 0.88*pair.Normalized
			if fill, style.Color = kernelRamp.at(shade), ink; shade > 0.55 {
				style.Color = color.White
			}
		}
		i, j := float64(slices.Index(g.names, pair.X)), float64(slices.Index(g.names, pair.Y))
		for _, at := range [][2]float64{{i, -j}, {j, -i}} {
			const half = 0.48
			box := vg.Rectangle{
				Min: vg.Point{X: x(at[0] - half), Y: y(at[1] - half)},
				Max: vg.Point{X: x(at[0] + half), Y: y(at[1] + half)},
			}
			c.SetColor(fill)
			c.Fill(box.Path())
			if len(g.names) <= maxNumbered {
				c.FillText(style, vg.Point{X: x(at[0]), Y: y(at[1])}, fmt.Sprintf("%.2f", pair.Normalized))
			}
		}
	}
}

// Selection draws how much of the target the first selected columns explain.
func Selection(s *tablestat.Selection) *plot.Plot {
	const maxRows = 25
	p := New("Columns that explain "+s.Label+"; in grey, those that add no more than chance",
		"share explained, with the columns above", "")
	features := s.Ranking[:min(len(s.Ranking), maxRows)]
	var names []string
	for i, f := range features {
		bar := &plotter.BarChart{
			Values: plotter.Values{max(f.Explained, 0)}, XMin: float64(len(features) - 1 - i),
			Width: vg.Length(min(22, 200/float64(len(features)))), Color: muted, Horizontal: true,
		}
		names = append(names, f.Column)
		if f.Significant {
			bar.Color = Color(0)
		}
		p.Add(bar)
	}
	nameRows(p, names, 26)
	p.X.Min, p.X.Max = 0, 1
	return p
}

// Witness draws the witness function at the rows of two samples.
func Witness(c *tablestat.Comparison) *plot.Plot {
	points := Points{X: c.WitnessCurve.X, Y: c.WitnessCurve.Y, Labels: c.WitnessCurve.Sample, Classes: c.Samples[:]}
	title := fmt.Sprintf("Above zero %s is denser; below it, %s", label(points.Classes[0], 28), label(points.Classes[1], 28))
	p := Scatter(title, cmp.Or(c.WitnessCurve.Column, "rows, by falling witness"), "witness function", points)
	zero := line([]float64{slices.Min(points.X), slices.Max(points.X)}, []float64{0, 0}, muted)
	zero.Width = 0.8
	p.Add(zero)
	return p
}
