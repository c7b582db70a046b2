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

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/knet"
)

const (
	maxBars        = 15
	maxEigenvalues = 60
)

// depthChart plots H* and the score against the layer.
func depthChart(layers []knet.Layer, scoreName string) *plot.Plot {
	p := New("", "layer", "")
	var depth, hsic, score []float64
	for i, l := range layers {
		depth, hsic, score = append(depth, float64(i+1)), append(hsic, l.HSIC), append(score, l.Score)
	}
	for i, series := range []struct {
		name   string
		values []float64
	}{{"H*", hsic}, {scoreName, score}} {
		l := line(depth, series.values, Color(i))
		dots := &plotter.Scatter{XYs: l.XYs, GlyphStyle: draw.GlyphStyle{Color: Color(i), Radius: 3.5, Shape: glyphs[i]}}
		p.Add(l, dots)
		p.Legend.Add(series.name, l, dots)
	}
	p.Legend.Top, p.Legend.YOffs = false, 4
	p.X.Min, p.X.Max, p.X.Tick.Marker = 0.6, float64(len(layers))+0.4, roundTicks{whole: true}
	p.Y.Min, p.Y.Max = min(p.Y.Min, 0.9), 1
	pad(&p.Y, 0.25, 0.03)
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

// bar is one named value of a chart.
type bar struct {
	name  string
	value float64
	color color.Color
}

// barChart draws the bars from the top down.
func barChart(title, xLabel string, bars []bar, thickness vg.Length) *plot.Plot {
	p := New(title, xLabel, "")
	var names []string
	for _, b := range slices.Backward(bars) {
		p.Add(&plotter.BarChart{
			Values: plotter.Values{b.value}, XMin: float64(len(names)), Width: thickness, Color: b.color, Horizontal: true,
		})
		names = append(names, label(b.name, 26))
	}
	p.NominalY(names...)
	p.Y.Padding, p.Y.Min, p.Y.Max = 4, -0.5, float64(len(bars))-0.5
	pad(&p.X, 0, 0.04)
	return p
}

// weightChart plots the first few weights, which must be in falling order.
func weightChart(weights []kernelnet.Weight) *plot.Plot {
	var bars []bar
	for _, w := range weights[:min(len(weights), maxBars)] {
		bars = append(bars, bar{w.Column, w.Share, Color(0)})
	}
	return barChart("", "share of the projection", bars, 11)
}

// agreementChart plots predictions against the true values.
func agreementChart(actual, predicted []float64) *plot.Plot {
	p := Scatter("", "actual", "predicted", Points{X: actual, Y: predicted})
	ends := []float64{slices.Min(actual), slices.Max(actual)}
	p.Add(line(ends, ends, muted))
	return p
}
