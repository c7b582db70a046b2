package stream

import (
	"math"
	"slices"
	"testing"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

func TestPackingLosesNothing(t *testing.T) {
	rng := seed.Stream(1)
	columns := []dataset.Column{
		{Numbers: []float64{0, -1, 1, math.NaN(), 0.25, -1234.567}},
		{Numbers: []float64{1 << 47, 0.001}}, // each is short, but not in the other's units
		{Numbers: []float64{math.Pi, math.Inf(-1), 1e300, 5e-324, 1 << 62}},
		{Numbers: []float64{math.Inf(1), 2}},
		{Texts: []string{"", "oak", "é", "oak", ""}},
		{Numbers: []float64{7, math.NaN(), 8}, Texts: []string{"007", "none", ""}},
	}
	for places := range 12 {
		var c dataset.Column
		for range 200 {
			c.Numbers = append(c.Numbers, math.Round(rng.NormFloat64()*math.Pow10(rng.IntN(15)))/math.Pow10(places))
		}
		columns = append(columns, c)
	}
	same := func(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }
	for _, c := range columns {
		got := unpackColumn(packColumn(nil, c), "", max(len(c.Numbers), len(c.Texts)))
		if !slices.EqualFunc(got.Numbers, c.Numbers, same) || !slices.Equal(got.Texts, c.Texts) {
			t.Errorf("%v came back as %v", c, got)
		}
	}
	if size := len(packNumbers(nil, slices.Repeat([]float64{-12.34}, 100))); size > 201 {
		t.Errorf("100 short decimals take %d bytes", size)
	}
}
