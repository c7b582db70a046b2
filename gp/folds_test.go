package gp

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// The score of the search is that of refits to the earlier rows, with their trend and weights.
func TestRidgeIsJudgedOnLaterRows(t *testing.T) {
	const n, period = 100, 10
	x, y := wave(1, n, 2, 0.3)
	weights := floats.Span(make([]float64, n), 0.5, 2)
	o := RidgeOptions{Kernel: kernel("gaussian(sigma=1)"), Trend: &Trend{Linear: true}, Weights: weights}
	o.Times = floats.Span(make([]float64, n), 1, n)
	s := must(FitRidge(t.Context(), x, y, &o)).Summary()

	var squares float64
	for origin := n / 2; origin < n; origin += period {
		o.Lambda, o.Weights, o.Times = s.Noise, weights[:origin], nil
		m := must(FitRidge(t.Context(), x.Slice(0, origin, 0, 2), y[:origin], &o))
		for i, v := range must(m.Predict(t.Context(), x.Slice(origin, origin+period, 0, 2))) {
			squares += weights[origin+i] * (v - y[origin+i]) * (v - y[origin+i])
		}
	}
	wantClose(t, s.Split+" RMSE", []float64{s.HeldOutRMSE}, []float64{math.Sqrt(squares / floats.Sum(weights[n/2:]))}, 1e-6)

	o.Weights, o.Times = nil, []float64{1}
	if _, err := FitRidge(t.Context(), x, y, &o); !errors.Is(err, fault.ErrOption) {
		t.Errorf("one time for %d rows gives %v", n, err)
	}
}

func TestRidgeTunedOnGroupsPredictsNewOnes(t *testing.T) {
	x, y, groups := testkit.Clustered(1, 40, 6)
	fresh, truth, _ := testkit.Clustered(2, 400, 1)
	for _, loss := range []Loss{Squared, Huber} {
		miss := func(groups []int) float64 {
			m := must(FitRidge(t.Context(), x, y, &RidgeOptions{Loss: loss, Groups: groups}))
			return floats.Distance(must(m.Predict(t.Context(), fresh)), truth, 2) / math.Sqrt(400)
		}
		if honest, shuffled := miss(groups), miss(nil); honest > 1.2 || honest > 0.9*shuffled {
			t.Errorf("%s: the RMSE is %.3f with groups and %.3f without, where the best is 1 and the mean has 1.41", loss, honest, shuffled)
		}
	}
}

func TestProcessJudgedOnGroupsPredictsNewOnes(t *testing.T) {
	x, y, groups := testkit.Clustered(1, 40, 6)
	fresh, truth, _ := testkit.Clustered(2, 400, 1)
	posterior := func(groups []int) (rmse, sd float64) {
		p := must(must(Fit(t.Context(), x, y, &Options{Groups: groups})).Posterior(t.Context(), fresh))
		return floats.Distance(p.Mean, truth, 2) / math.Sqrt(400), stat.Mean(p.NoisySD, nil)
	}
	honest, sd := posterior(groups)
	if plain, _ := posterior(nil); honest > 0.92*plain || math.Abs(sd/honest-1) > 0.25 {
		t.Errorf("the RMSE is %.3f with groups, at an sd of %.3f, and %.3f without", honest, sd, plain)
	}
}
