package testkit

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestWrongPValuesAreCaught(t *testing.T) {
	for name, c := range map[string]struct {
		trials int
		least  float64
		bend   func(p float64) float64
		wrong  bool
	}{
		"right":              {100, 1, func(p float64) float64 { return p }, false},
		"halved":             {100, 1, func(p float64) float64 { return p / 2 }, true},
		"doubled":            {100, 1, func(p float64) float64 { return min(2*p, 1) }, true},
		"never small, tied":  {100, 0.5, func(float64) float64 { return 1 }, true},
		"a third too small":  {200, 1, func(p float64) float64 { return p / 1.5 }, true},
		"half too large":     {200, 1, func(p float64) float64 { return min(1.5*p, 1) }, true},
		"no tail":            {200, 1, func(p float64) float64 { return max(p, 0.06) }, true},
		"15% at 0.05, alone": {200, 0, func(p float64) float64 { return math.Floor(p + 0.85) }, true},
	} {
		all := PValues(c.trials, func(r *rand.Rand) float64 { return c.bend(r.Float64()) })
		if err := Uniform(all, c.least); (err != nil) != c.wrong {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
