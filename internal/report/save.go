// Package report presents a model and its scores, as figures, JSON, plots and an HTML page, for
// the program and for Python.
package report

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// The size of a plot that is saved alone.
const (
	plotWidth  = 7.5 * vg.Inch
	plotHeight = 5 * vg.Inch
	plotDPI    = 144
)

// Write draws the plots, one below another, as SVG if the name ends in .svg, and otherwise as PNG.
func Write(w io.Writer, name string, plots ...*plot.Plot) error {
	height := plotHeight * vg.Length(len(plots))
	if strings.EqualFold(filepath.Ext(name), ".svg") {
		return renderSVG(w, vgsvg.New(plotWidth, height), plots...)
	}
	image := vgimg.NewWith(vgimg.UseWH(plotWidth, height), vgimg.UseDPI(plotDPI))
	return render(w, vgimg.PngCanvas{Canvas: image}, plots)
}

// renderSVG names stand-ins of the same metrics for a font that few systems have.
func renderSVG(w io.Writer, canvas *vgsvg.Canvas, plots ...*plot.Plot) error {
	var svg bytes.Buffer
	if err := render(&svg, canvas, plots); err != nil {
		return err
	}
	const family = "font-family:Liberation Sans"
	_, err := w.Write(bytes.ReplaceAll(svg.Bytes(), []byte(family), []byte(family+",Arial,Helvetica,sans-serif")))
	return err
}

func render(w io.Writer, canvas vg.CanvasWriterTo, plots []*plot.Plot) error {
	for k, p := range plots {
		drawIn(draw.Tiles{Rows: len(plots), Cols: 1}.At(draw.New(canvas), 0, k), p)
	}
	if _, err := canvas.WriteTo(w); err != nil {
		return fmt.Errorf("writing the plot: %w", err)
	}
	return nil
}

func drawIn(whole draw.Canvas, p *plot.Plot) {
	const margin = 8
	whole.SetColor(p.BackgroundColor)
	whole.Fill(whole.Path())
	inside, alone := draw.Crop(whole, margin, -margin, margin, -margin), *p
	// The legend gets a strip of its own, where it hides no data.
	if width := p.Legend.Rectangle(inside).Size().X; width > 0 {
		p.Legend.Draw(inside)
		inside, alone.Legend = draw.Crop(inside, 0, -width-margin, 0, 0), plot.NewLegend()
	}
	alone.Draw(inside)
}
