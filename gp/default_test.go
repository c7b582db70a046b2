package gp

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// drawn returns a noisy function drawn from a process at the rows of x.
func drawn(t *testing.T, k kernelmat.Vector, x *mat.Dense) []float64 {
	n, _ := x.Dims()
	covariance := must(kernelmat.Gram(t.Context(), kernelmat.Sum[[]float64]{k, kernel("0.001*delta")}, x, nil))
	prior := Joint{Mean: make([]float64, n), Covariance: mat.NewSymDense(n, covariance.RawMatrix().Data)}
	return must(prior.Draw(t.Context(), 1, 1)).RawMatrix().Data
}

func TestTheDefaultFindsSmoothnessAndIsotropy(t *testing.T) {
	x := testkit.Normal(1, 150, 2)
	for _, c := range []struct {
		expr, want string
		units      []float64
		ratio      float64 // of the two scales, if they are to be tied
	}{
		{"matern12(sigma=2)", "matern12", nil, 0},
		{"gaussian(sigma=[1, 0.25])", "gaussian", []float64{1, 4}, 4},
	} {
		k := must(Fit(t.Context(), x, drawn(t, kernel("%s", c.expr), x), &Options{Units: c.units})).Kernel()
		ard := k.(kernelmat.Scaled[[]float64]).Kernel.(kernelmat.ARD)
		if traits.Of(ard.Kernel).Name != c.want || c.ratio > 0 && math.Abs(ard.Scales[0]/ard.Scales[1]-c.ratio) > 1e-9 {
			t.Errorf("for %s it chose %v", c.expr, k)
		}
	}
}

func TestTheDefaultFindsASeasonOnlyWhereThereIsOne(t *testing.T) {
	const n, period = 200, 7.3
	x, noise := testkit.Normal(1, n, 2), testkit.Normal(2, n, 1).RawMatrix().Data
	truth := func(time float64) float64 { return time/50 + math.Exp(math.Sin(2*math.Pi*time/period)) }
	y, walk := make([]float64, n), floats.CumSum(make([]float64, n), noise)
	for i := range y {
		x.Set(i, 1, 100*seed.Uniform(3, i)) // unevenly spaced, beside a useless column
		y[i] = truth(x.At(i, 1)) + 0.1*noise[i]
	}
	m := must(Fit(t.Context(), x, y, nil))
	if s := m.Summary(); s.SeasonColumn != 1 || math.Abs(s.Period-period) > 0.02 {
		t.Errorf("got %+v", s)
	}
	for time := 105.0; time < 115; time++ {
		if got := must(m.PredictRow([]float64{0, time})); math.Abs(got-truth(time)) > 0.2 {
			t.Fatalf("%v forecasts %v, not %v", m.Kernel(), got, truth(time))
		}
	}
	times := column(mapSlice(dense.Span(0, n), func(i int) float64 { return float64(i) })...)
	for _, y := range [][]float64{noise, walk} {
		if k := must(Fit(t.Context(), times, y, nil)).Kernel(); traits.NeedsOwnUnits(k) {
			t.Errorf("it found the season %v", k)
		}
	}
}
