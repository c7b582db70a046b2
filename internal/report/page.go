package report

import (
	"bytes"
	"cmp"
	_ "embed" // for the page's template
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/png"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/knet"
)

// Page is the content of an HTML report. A part left empty is left out.
type Page struct {
	Title, Subtitle string
	Warnings        []string
	Leaks           bool // one of them is of a column that gives the label away
	Scores          []Score
	Baseline        string // what the scores stand beside
	ScoredOn        string // which rows they and the charts of Judging describe
	Metrics         *kernelnet.Metrics
	Forecast        *Chart
	Judging         []Chart
	Listings        []Listing

	Weights      []kernelnet.Weight // largest first
	Shapes       []Chart
	ShapesOf     string // what their scale shows
	ShapesLegend []string

	Layers    []knet.Layer
	ScoreName string // what knet.Layer.Score measures
	Kernels   []KernelImage
	View      *View

	Details []Fact
	Notes   []string

	Wording Wording

	shapes  []shape
	classes []string // of the model that the shapes are of
}

// Score is one metric as it is printed. SD, Baseline and Known, that of known groups, may be empty.
type Score struct{ Name, Value, SD, Baseline, Known string }

// WithSD returns the value and its spread, if it has one.
func (s Score) WithSD() string {
	if s.SD == "" {
		return s.Value
	}
	return s.Value + " ± " + s.SD
}

// Chart is a plot whose words stand outside it, where they can wrap.
type Chart struct {
	Title, Caption string
	Legend         []string // in the order of the colours
	Plot           *plot.Plot
}

// Listing is a table of text, whose first row is its header.
type Listing struct {
	Title string
	Rows  [][]string
}

// Fact is a named figure.
type Fact struct{ Name, Value string }

// KernelImage is a kernel matrix with entries from 0 to 1.
type KernelImage struct {
	Caption string
	Matrix  mat.Matrix
}

// View is a picture of a network's output in two dimensions.
type View struct {
	Points
	XLabel, YLabel string
}

// maxConfusion is the most classes whose matrix is still readable.
const maxConfusion = 40

//go:embed page.html
var pageSource string

// Write writes the page as one HTML file that needs no other and runs no script.
func (page *Page) Write(w io.Writer) error { return Pages{page}.Write(w) }

// Pages are those of several labels.
type Pages []*Page

// Write is [Page.Write] for one page after another.
func (pages Pages) Write(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"layerKind":   LayerKind,
		"next":        func(i int) int { return i + 1 },
		"kernelImage": kernelImage,
		"shade":       shade,
		"readable":    func(classes []string) bool { return len(classes) <= maxConfusion },
		"depthChart":  depthChart, "spectrumChart": spectrumChart, "scatter": Scatter, "svg": svgURL,
		"colour": func(i int) template.CSS {
			return template.CSS(fmt.Sprintf("#%02x%02x%02x", Color(i).R, Color(i).G, Color(i).B))
		},
		"percent":  func(share, of float64) string { return fmt.Sprintf("%.1f%%", 100*share/cmp.Or(of, 1)) },
		"top":      func(w []kernelnet.Weight) []kernelnet.Weight { return w[:min(len(w), maxBars)] },
		"sentence": func(s string) string { return strings.ToUpper(s[:1]) + s[1:] + "." },
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	return t.Execute(w, pages)
}

// svgURL draws p at a size in inches.
func svgURL(width, height vg.Length, p *plot.Plot) (template.URL, error) {
	var svg bytes.Buffer
	err := renderSVG(&svg, vgsvg.New(width*vg.Inch, height*vg.Inch), p)
	return dataURL("image/svg+xml", svg.Bytes()), err
}

func kernelImage(k mat.Matrix) (template.URL, error) {
	rows, cols := k.Dims()
	const levels = 64
	img := image.NewPaletted(image.Rect(0, 0, cols, rows), nil)
	for level := range levels {
		img.Palette = append(img.Palette, kernelRamp.at(float64(level)/(levels-1)))
	}
	for i := range rows {
		for j := range cols {
			img.SetColorIndex(j, i, uint8(min(max(k.At(i, j), 0), 1)*(levels-1)))
		}
	}
	var file bytes.Buffer
	err := png.Encode(&file, img)
	return dataURL("image/png", file.Bytes()), err
}

func dataURL(mediaType string, data []byte) template.URL {
	return template.URL("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data))
}

// shade colours a cell of the confusion matrix by its share of the row: blue if
// it counts right answers, and orange otherwise.
func shade(row []int, actual, predicted int) template.CSS {
	if row[predicted] == 0 {
		return "color:#c3c9d0"
	}
	share := float64(row[predicted]) / float64(slices.Max(row))
	c, text := Color(4), "inherit"
	if actual == predicted {
		c = Color(0)
	}
	if share > 0.55 {
		text = "#fff"
	}
	return template.CSS(fmt.Sprintf("background:rgba(%d,%d,%d,%.2f);color:%s", c.R, c.G, c.B, 0.15+0.85*share, text))
}
