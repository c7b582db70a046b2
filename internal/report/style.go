package report

import (
	"image/color"
	"math"
	"strconv"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
)

// palette starts with Okabe and Ito's colours, which colour-blind readers can tell apart.
var palette = []color.NRGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xe6, 0x9f, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0xd5, 0x5e, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x33, 0x22, 0x88, 0xff}, {0x99, 0x99, 0x33, 0xff},
	{0x88, 0x22, 0x55, 0xff}, {0x66, 0x66, 0x66, 0xff},
}

var (
	ink   = color.NRGBA{0x24, 0x2b, 0x33, 0xff}
	muted = color.NRGBA{0x8a, 0x93, 0x9d, 0xff}
	faint = color.NRGBA{0xe8, 0xeb, 0xee, 0xff}
)

// Color returns the colour of series i. The colours repeat after ten.
func Color(i int) color.NRGBA { return palette[i%len(palette)] }

const maxTitle = 90

// New returns an empty plot in the program's style.
func New(title, xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = label(title, maxTitle), label(xLabel, 60), label(yLabel, 50)
	p.Title.TextStyle.Font, p.Title.TextStyle.Color, p.Title.Padding = sans(13), ink, 8
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color, axis.Label.Padding = sans(11), ink, 4
		axis.Tick.Label.Font, axis.Tick.Label.Color = sans(10), ink
		axis.Color, axis.Tick.Color, axis.Tick.Length = muted, muted, 4
		axis.Tick.Marker = roundTicks{across: axis == &p.X}
	}
	p.Legend.TextStyle.Font, p.Legend.TextStyle.Color, p.Legend.Top = sans(10), ink, true
	p.Legend.Padding, p.Legend.ThumbnailWidth = 3, 14
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = faint, faint
	grid.Horizontal.Width, grid.Vertical.Width = 0.6, 0.6
	p.Add(grid)
	return p
}

// roundTicks marks up to seven multiples of 1, 2 or 5 times a power of ten.
type roundTicks struct{ whole, across bool }

func (r roundTicks) Ticks(low, high float64) []plot.Tick {
	most := 7.0
	if r.across && (max(-low, high) >= 1e4 || high-low < 0.05) { // long labels
		most = 5
	}
	step := math.Pow(10, math.Floor(math.Log10((high-low)/most)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > most {
			step *= factor
		}
	}
	if r.whole {
		step = max(step, 1)
	}
	var ticks []plot.Tick
	for i, first := 0.0, math.Ceil(low/step); i <= most && (first+i)*step <= high; i++ {
		v := (first + i) * step
		ticks = append(ticks, plot.Tick{Value: v, Label: strconv.FormatFloat(v, 'g', 12, 64)})
	}
	return ticks
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// label fits a user's text on one line of at most the given length. Control
// characters are not legal in SVG.
func label(s string, most int) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, s))
	if len(runes) > most {
		end := most / 3 // names often differ only there
		return string(runes[:most-1-end]) + "…" + string(runes[len(runes)-end:])
	}
	return string(runes)
}

// ramp is a colour scale through evenly spaced stops.
type ramp []color.NRGBA

var (
	kernelRamp = ramp{
		{0xf7, 0xfa, 0xfd, 0xff}, {0x8c, 0xc0, 0xe4, 0xff}, {0x00, 0x72, 0xb2, 0xff}, {0x0a, 0x2a, 0x55, 0xff},
	}
	targetRamp = ramp{
		{0x44, 0x1a, 0x6b, 0xff}, {0x2f, 0x6c, 0x9e, 0xff}, {0x2a, 0xaa, 0x7e, 0xff}, {0xf0, 0xc8, 0x20, 0xff},
	}
)

// at returns the colour at a share from 0 to 1. NaN counts as 0.
func (r ramp) at(share float64) color.NRGBA {
	if !(share > 0) {
		return r[0]
	}
	position := min(share, 1) * float64(len(r)-1)
	i := min(int(position), len(r)-2)
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + (position-float64(i))*(float64(b)-float64(a))) }
	return color.NRGBA{mix(r[i].R, r[i+1].R), mix(r[i].G, r[i+1].G), mix(r[i].B, r[i+1].B), 0xff}
}
