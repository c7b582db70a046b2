package report

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
)

func TestForecastDrawsTheLongestGroup(t *testing.T) {
	times := []float64{1, 2, 3, 4, 5, 6, 7, 7}
	groups := append(slices.Repeat([]string{markup}, 7), "other")
	labels := []float64{-5, 20, 30, 40, 50, 60, 70, 1000}
	table, err := dataset.New(dataset.Column{Name: "t", Numbers: times}, dataset.Column{Name: "g", Texts: groups},
		dataset.Column{Name: "y", Numbers: labels})
	if err != nil {
		t.Fatal(err)
	}
	v := &kernelnet.Validation{
		Judging: kernelnet.Judging{Split: kernelnet.Time}, Time: "t", Group: "g", Times: times[2:], GroupOf: groups[2:],
		Truth: &dataset.Target{Name: "y", Values: labels[2:]}, Pooled: &kernelnet.Metrics{Interval: 0.9},
		Predictions: &kernelnet.Predictions{Values: labels[2:], Lower: labels[:6], Upper: []float64{80, 80, 80, 80, 90, 2000}},
	}
	c, err := Forecast(v, table)
	if err != nil {
		t.Fatal(err)
	}
	if p := c.Plot; p.X.Min != 1 || p.X.Max != 7 || p.Y.Min != -5 || p.Y.Max != 90 {
		t.Errorf("the plot spans %v to %v, and %v to %v", p.X.Min, p.X.Max, p.Y.Min, p.Y.Max)
	}
	var svg bytes.Buffer
	if err := Write(&svg, "f.svg", c.Plot); err != nil || !strings.Contains(svgText(t, svg.Bytes()), "90% interval") {
		t.Errorf("the band is not named: %v", err)
	}
	v.Split = kernelnet.Stratified
	if c, _ := Forecast(v, table); c != nil {
		t.Error("shuffled rows were drawn as a forecast")
	}
}
