package sample

import (
	"math"
	"slices"
	"testing"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

func TestDrawFollowsTheWeights(t *testing.T) {
	const draws = 4000
	rows, weight := dense.Span(0, 10), func(row int) float64 { return float64(row + 1) }
	first := make([]float64, len(rows))
	for from := range uint64(draws) {
		drawn := Draw(rows, weight, 2, from)
		if all := Draw(rows, weight, 99, from); len(all) != len(rows) || !slices.Equal(drawn, all[:2]) {
			t.Fatalf("the draw %v does not begin the longer one, %v", drawn, all)
		}
		first[drawn[0]]++
	}
	for row, count := range first {
		if want := draws * weight(row) / 55; math.Abs(count-want) > 4*math.Sqrt(want) {
			t.Errorf("row %d came first %v times, want about %.0f", row, count, want)
		}
	}
}
