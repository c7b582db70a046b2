package novelty

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

func TestScoresFollowTheirFormulaAndCellsHideThePoints(t *testing.T) {
	points, rng := dense.New(900, 3), seed.Stream(1)
	for i := range points.Data {
		points.Data[i] = rng.NormFloat64()
	}
	points.Data[0] = 50
	c, err := Gather(t.Context(), points, 400, auto.Default())
	if err != nil || c.Means.Rows < 100 || floats.Min(c.Sizes) < crowd {
		t.Fatalf("the cells have the sizes %v (%v)", c.Sizes, err)
	}
	scores, _ := c.Scores(t.Context(), points, auto.Default())
	for i, point := range dense.Split(points) {
		var distances []float64
		for k, mean := range dense.Split(c.Means) {
			d := floats.Distance(floats.MulTo(make([]float64, 3), point, c.Stretch), mean, 2)
			if d < 1e-6 {
				t.Fatalf("cell %d gives point %d away", k, i)
			}
			distances = append(distances, slices.Repeat([]float64{math.Sqrt(d*d + c.Variances[k]/2)}, int(c.Sizes[k]))...)
		}
		slices.Sort(distances)
		want := 0.0
		for m, d := range distances[:reach] {
			want += d * (math.Pow(1+float64(m)/2, -0.5) - math.Pow(1+float64(m+1)/2, -0.5)) / (1 - math.Pow(1+reach/2, -0.5))
		}
		if math.Abs(scores[i]-want) > 1e-12 || math.Abs(c.Score(point)-want) > 1e-12 {
			t.Fatalf("point %d scores %v in a batch and %v alone, want %v", i, scores[i], c.Score(point), want)
		}
	}
	if floats.MaxIdx(scores) != 0 {
		t.Errorf("the outlier scores %v, and another point %v", scores[0], floats.Max(scores))
	}
}

func TestPValues(t *testing.T) {
	for score, want := range map[float64]float64{0: 1, 1: 1, 2: 0.75, 2.5: 0.5, 3: 0.5, 4: 0.125, 6: 0.0625} {
		if got := (Calibration{1, 2, 3}).P(score); got != want {
			t.Errorf("%v has p = %v, want %v", score, got, want)
		}
	}
}
