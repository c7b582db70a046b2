package report

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"image/png"
	"io"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/knet"
)

const markup = "<b>&\"x\x01"

// svgText returns the text that a well-formed SVG file shows.
func svgText(t *testing.T, svg []byte) string {
	t.Helper()
	var text strings.Builder
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text.String()
		}
		if err != nil {
			t.Fatal(err)
		}
		if data, ok := token.(xml.CharData); ok {
			text.Write(data)
		}
	}
}

func TestWriteFollowsTheName(t *testing.T) {
	x := []float64{0, 1, 2}
	p := band(markup, "x", "y", Points{X: x, Y: x}, Curve{x, x, x})
	var picture, svg bytes.Buffer
	if err := errors.Join(Write(&picture, "a.PNG", p), Write(&svg, "a.svg", p)); err != nil {
		t.Fatal(err)
	}
	if _, err := png.Decode(&picture); err != nil {
		t.Error(err)
	}
	if text := svgText(t, svg.Bytes()); !strings.Contains(text, `<b>&"x`) || !strings.Contains(text, "± 2 sd") {
		t.Errorf("the SVG shows %q", text)
	}
}

func TestScatterOfIdenticalPoints(t *testing.T) {
	same := []float64{3, 3}
	p := Scatter("", "", "", Points{X: same, Y: same, Targets: same})
	var svg bytes.Buffer
	if err := Write(&svg, "a.svg", p); err != nil || strings.Contains(svg.String(), "NaN") {
		t.Errorf("got %v, or NaN in\n%s", err, &svg)
	}
}

func TestPageKeepsTextAsText(t *testing.T) {
	classes := []string{markup, "plain"}
	page := Page{
		Title: markup, Subtitle: markup, Scores: []Score{{markup, markup, markup, markup, markup}}, Warnings: classes, Details: []Fact{{markup, markup}}, Notes: classes,
		Layers:  []knet.Layer{{Kernel: markup, Width: 1, HSIC: 0.9, Score: 1, Spectrum: []float64{2, -1}}},
		Kernels: []KernelImage{{markup, mat.NewDiagDense(2, []float64{1, 1})}},
		View:    &View{Points: Points{X: []float64{0, 1}, Y: []float64{1, 0}, Classes: classes, Labels: []int{0, 1}}},
		Weights: []kernelnet.Weight{{Column: markup, Share: 1}},
		shapes:  []shape{{column: markup, levels: classes, means: mat.NewDense(2, 2, []float64{.2, .8, .6, .4})}}, classes: classes,
	}
	page.AddPredictions(&kernelnet.Validation{
		Truth:       &dataset.Target{Classes: classes, Labels: []int{0, 1}},
		Predictions: &kernelnet.Predictions{Classes: classes, Labels: []int{0, 1}, Probabilities: page.shapes[0].means},
		Pooled: &kernelnet.Metrics{
			Classes: classes, Confusion: [][]int{{1, 0}, {2, 3}}, HasAUC: true, Positive: markup, Decisions: []kernelnet.Decision{{}},
		},
	})
	var out bytes.Buffer
	if err := page.Write(&out); err != nil {
		t.Fatal(err)
	}
	if text := out.String(); strings.Contains(text, "<b>") || strings.Contains(text, "ZgotmplZ") {
		t.Error("the page holds the user's markup, or a value that the template refused")
	}
	charts, naming := 0, 0
	for _, src := range regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(out.String(), -1) {
		url := html.UnescapeString(src[1])
		if !strings.HasPrefix(url, "data:") {
			t.Errorf("the page needs %s", url)
		}
		if encoded, ok := strings.CutPrefix(url, "data:image/svg+xml;base64,"); ok {
			svg, _ := base64.StdEncoding.DecodeString(encoded)
			charts++
			if strings.Contains(svgText(t, svg), `<b>&"x`) {
				naming++
			}
		}
	}
	if charts != 7 || naming != 2 {
		t.Errorf("%d charts, of which %d show the user's text; want 7 and 2", charts, naming)
	}
}

func TestShapesFollowTheModel(t *testing.T) {
	var rows [][]string
	for i := range 60 {
		x, side := float64(i%10), i/10%2
		rows = append(rows, []string{fmt.Sprint(i % 7), fmt.Sprint(x), []string{"left", "right"}[side], fmt.Sprint(3*x + 4.5*float64(side))})
	}
	table, err := dataset.FromRecords([]string{"idle", "x", "side", "y"}, rows)
	if err != nil {
		t.Fatal(err)
	}
	o := &kernelnet.Options{Method: kernelnet.Ridge, Kernel: "linear", Lambda: 1e-8, Task: dataset.Regress}
	m, err := kernelnet.Fit(t.Context(), table, o)
	var page Page
	if err == nil {
		err = page.AddModel(t.Context(), m, table, o)
	}
	if err != nil {
		t.Fatal(err)
	}
	if w := page.Weights; w[0].Column != "x" || w[1].Column != "side" || w[2].Share > 1e-4 {
		t.Errorf("the importances are %v", w)
	}
	got := []float64{page.shapes[0].means.At(0, 0), page.shapes[0].means.At(9, 0), page.shapes[1].means.At(1, 0)}
	if want := []float64{2.25, 29.25, 18}; !floats.EqualApprox(got, want, 1e-4) {
		t.Errorf("the shapes pass through %v, want %v", got, want)
	}
}

func TestTheInputPictureDoesNotOrderCodes(t *testing.T) {
	inputs := []dataset.Input{{Kind: dataset.Code, Width: 1}, {Kind: dataset.Number, Offset: 1, Width: 2}}
	got := withoutCodes(mat.NewDense(4, 3, []float64{0, 5, 0, 1, 6, 0, 40, 7, 1, 1, 8, 0}), inputs)
	want := mat.NewDense(4, 5, []float64{1, 0, 0, 5, 0, 0, 1, 0, 6, 0, 0, 0, 1, 7, 1, 0, 1, 0, 8, 0})
	if !mat.Equal(got, want) {
		t.Errorf("got\n%v", mat.Formatted(got))
	}
}
