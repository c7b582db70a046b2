package likelihood

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/stat/distuv"
)

func TestExpandAgreesWithTheDistribution(t *testing.T) {
	for name, c := range map[string]struct {
		Likelihood
		scores  []float64
		y       float64
		logProb func(s []float64, y float64) float64
	}{
		"Gaussian": {Gaussian{}, []float64{0.3}, 2, func(s []float64, y float64) float64 {
			return distuv.Normal{Mu: s[0], Sigma: 1}.LogProb(y) + math.Log(2*math.Pi)/2
		}},
		"Poisson": {Poisson{}, []float64{0.7}, 3, func(s []float64, y float64) float64 {
			return distuv.Poisson{Lambda: math.Exp(s[0])}.LogProb(y) + math.Log(6)
		}},
		"Logistic": {Logistic{}, []float64{1.5}, 0, func(s []float64, y float64) float64 {
			return distuv.Bernoulli{P: 1 / (1 + math.Exp(-s[0]))}.LogProb(y)
		}},
		"Multinomial": {Multinomial{}, []float64{0.2, -1, 2}, 1, func(s []float64, y float64) float64 {
			return distuv.NewCategorical([]float64{math.Exp(s[0]), math.Exp(s[1]), math.Exp(s[2])}, nil).LogProb(y)
		}},
	} {
		slope, curvature := make([]float64, len(c.scores)), make([]float64, len(c.scores))
		if got, want := c.Expand(slope, curvature, c.scores, c.y), -c.logProb(c.scores, c.y); math.Abs(got-want) > 1e-12 {
			t.Errorf("%s: loss = %v, want %v", name, got, want)
		}
		for k, at := range c.scores {
			along := func(s float64) float64 {
				moved := slices.Clone(c.scores)
				moved[k] = s
				return c.logProb(moved, c.y)
			}
			first := fd.Derivative(along, at, &fd.Settings{Formula: fd.Central})
			second := fd.Derivative(along, at, &fd.Settings{Formula: fd.Central2nd})
			if math.Abs(slope[k]-first) > 1e-6 || math.Abs(curvature[k]+second) > 1e-5 {
				t.Errorf("%s, score %d: got %v and %v, want %v and %v", name, k, slope[k], curvature[k], first, -second)
			}
		}
	}
}

func TestLogisticKeepsLongOdds(t *testing.T) {
	slope, curvature := make([]float64, 1), make([]float64, 1)
	if loss := (Logistic{}).Expand(slope, curvature, []float64{-1000}, 1); loss != 1000 || slope[0] != 1 {
		t.Errorf("loss = %v and slope = %v, want 1000 and 1", loss, slope[0])
	}
}
