package report

import (
	"bytes"
	_ "embed" // for the page's template
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/png"
	"io"
	"slices"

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
	Headline        []Fact
	Details         []Fact
	Notes           []string

	Layers    []knet.Layer
	ScoreName string // what knet.Layer.Score measures
	Kernels   []KernelImage
	View      *View
	Weights   []kernelnet.Weight // largest first

	ScoredOn          string // which rows the parts below describe
	Classes           []string
	Confusion         [][]int // [actual][predicted]
	Actual, Predicted []float64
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
func (page *Page) Write(w io.Writer) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"next":        func(i int) int { return i + 1 },
		"short":       func(s string) string { return label(s, 16) },
		"kernelImage": kernelImage,
		"shade":       shade,
		"readable":    func(classes []string) bool { return len(classes) <= maxConfusion },
		"depthChart":  depthChart, "weightChart": weightChart, "agreementChart": agreementChart,
		"spectrumChart": spectrumChart, "scatter": Scatter, "svg": svgURL,
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	return t.Execute(w, page)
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
