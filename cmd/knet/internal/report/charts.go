package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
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

// weightChart plots the first few weights, which must be in falling order.
func weightChart(weights []kernelnet.Weight) (*plot.Plot, error) {
	p := New("", "share of the projection", "")
	var values plotter.Values
	var names []string
	for _, w := range slices.Backward(weights[:min(len(weights), maxBars)]) {
		values, names = append(values, w.Share), append(names, label(w.Column, 26))
	}
	bars, err := plotter.NewBarChart(values, 11)
	if err != nil {
		return nil, err
	}
	bars.Horizontal, bars.Color, bars.LineStyle.Width = true, Color(0), 0
	p.Add(bars)
	p.NominalY(names...)
	p.Y.Padding, p.Y.Min, p.Y.Max = 4, -0.5, float64(len(values))-0.5
	pad(&p.X, 0, 0.04)
	return p, nil
}

// agreementChart plots predictions against the true values.
func agreementChart(actual, predicted []float64) (*plot.Plot, error) {
	p, err := Scatter("", "actual", "predicted", Points{X: actual, Y: predicted})
	if err != nil {
		return nil, err
	}
	ends := []float64{slices.Min(actual), slices.Max(actual)}
	p.Add(line(ends, ends, muted))
	return p, nil
}
