package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/kernelnet/kernelnet/knet"
)

const (
	maxBars        = 15
	maxEigenvalues = 60
)

// depthChart plots H* and the score against the layer.
func depthChart(layers []knet.Layer) *plot.Plot {
	p := New("", "layer", "")
	var depth, hsic, score []float64
	for i, l := range layers {
		depth, hsic, score = append(depth, float64(i+1)), append(hsic, l.HSIC), append(score, l.Score)
	}
	addDottedLine(p, depth, hsic, Color(0))
	addDottedLine(p, depth, score, Color(1))
	p.X.Min, p.X.Max, p.X.Tick.Marker = 0.6, float64(len(layers))+0.4, roundTicks{whole: true}
	p.Y.Min, p.Y.Max = min(p.Y.Min, 0.9), 1
	pad(&p.Y, 0.05, 0.03)
	return p
}

// spectrumChart plots a layer's eigenvalues as shares of the largest, with those
// of the directions kept in colour.
func spectrumChart(number int, l knet.Layer) *plot.Plot {
	p := New(fmt.Sprintf("layer %d: width %d", number, l.Width), "", "")
	p.Title.TextStyle.Font = sans(11)
	values := l.Spectrum[:min(len(l.Spectrum), maxEigenvalues)]
	largest := math.SmallestNonzeroFloat64
	for _, v := range values {
		largest = max(largest, math.Abs(v))
	}
	for i, v := range values {
		c := muted
		if i < l.Width {
			c = Color(0)
		}
		x := float64(i + 1)
		stem := line([]float64{x, x}, []float64{0, v / largest}, c)
		stem.Width = 1
		p.Add(stem, &plotter.Scatter{XYs: stem.XYs[1:], GlyphStyle: draw.GlyphStyle{Color: c, Radius: 1.8, Shape: glyphs[0]}})
	}
	p.X.Min, p.X.Max, p.X.Tick.Marker = 0.5, float64(len(values))+0.5, roundTicks{whole: true}
	return p
}

// nameRows labels the y axis with names, from the top down.
func nameRows(p *plot.Plot, names []string, most int) {
	var labels []string
	for _, name := range slices.Backward(names) {
		labels = append(labels, label(name, most))
	}
	p.NominalY(labels...)
	p.Y.Padding, p.Y.Min, p.Y.Max = 4, -0.5, float64(len(names))-0.5
}

// guide is a dashed line to compare the data with.
func guide(x0, y0, x1, y1 float64) *plotter.Line {
	l := line([]float64{x0, x1}, []float64{y0, y1}, muted)
	l.Width, l.Dashes = 1, []vg.Length{4, 3}
	return l
}

func addDottedLine(p *plot.Plot, x, y []float64, c color.Color) {
	l := line(x, y, c)
	p.Add(l, &plotter.Scatter{XYs: l.XYs, GlyphStyle: draw.GlyphStyle{Color: c, Radius: 2.2, Shape: glyphs[0]}})
}
