package likelihood

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/internal/base/dense"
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
			return distuv.Poisson{Lambda: math.Exp(s[0])}.LogProb(y) - distuv.Poisson{Lambda: y}.LogProb(y)
		}},
		"Gamma": {Gamma{}, []float64{0.7}, 3, func(s []float64, y float64) float64 {
			return distuv.Exponential{Rate: math.Exp(-s[0])}.LogProb(y) - distuv.Exponential{Rate: 1 / y}.LogProb(y)
		}},
		"Tweedie": {Tweedie{Power: 1.5}, []float64{0.7}, 3, func(s []float64, y float64) float64 {
			root := math.Exp(s[0] / 2)
			return -2 * math.Pow(math.Sqrt(y)-root, 2) / root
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

func TestStartAnswersWithTheWeightedMean(t *testing.T) {
	y, weights := []float64{0, 1, 1, 0}, []float64{1, 2, 1, 4}
	for l, want := range map[Likelihood][]float64{
		Gaussian{}: {0.375}, Poisson{}: {0.375}, Logistic{}: {0.375}, Multinomial{}: {0.625, 0.375},
		Pinball{Quantile: 0.6}: {0}, Pinball{Quantile: 0.7}: {1},
	} {
		got := l.Start(y, weights)
		if l.Answer(got); !floats.EqualApprox(got, want, 1e-12) {
			t.Errorf("%T: got %v, want %v", l, got, want)
		}
	}
}

// Two kinds of row, with odds of 1:3 and 9:1, fix both the gain and the shift.
func TestCalibrationRecoversTheOdds(t *testing.T) {
	y, weights := []float64{0, 1, 0, 1}, []float64{3, 1, 1, 9}
	for _, c := range []struct {
		l             Likelihood
		scores, along []float64
	}{
		{Logistic{}, []float64{0, 0, 2, 2}, []float64{1}},
		{Multinomial{}, []float64{0, 0, 0, 0, -1, 1, -1, 1}, []float64{0, 1}},
	} {
		rows := Rows{Likelihood: c.l, Y: y, Weights: weights, Start: c.l.Start(y, weights)}
		calibrator, scores := Calibrator{Rows: rows, Along: c.along, Tolerance: 1e-14}, dense.Of(4, len(c.along), c.scores)
		got := calibrator.Fit(scores, 0)
		if math.Abs(got.Gain-math.Log(27)/2) > 1e-6 || math.Abs(got.Shift-math.Log(1/3.0/2.5)) > 1e-6 {
			t.Errorf("%T: got %+v", c.l, got)
		}
		floats.Scale(-1, c.scores)
		if got = calibrator.Fit(scores, 1); got.Gain != 0 || got.Shift != 0 {
			t.Errorf("%T: reversed scores got %+v", c.l, got)
		}
	}
}
