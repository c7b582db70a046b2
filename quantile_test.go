package kernelnet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

var deciles = []float64{0.1, 0.5, 0.9}

// skewed has a noise that grows with x, and whose long tail is on the side that z says.
// It also returns the mean pinball loss of the true deciles.
func skewed(from uint64, n int) (_ *dataset.Table, least float64) {
	rng := seed.Stream(from)
	x, z, y := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range y {
		x[i], z[i] = rng.Float64(), float64(2*rng.IntN(2)-1)
		quantile := func(p float64) float64 {
			return 3*math.Sin(5*x[i]) + (0.2+x[i])*z[i]*distuv.Exponential{Rate: 1}.Quantile(0.5+z[i]*(p-0.5))
		}
		y[i] = quantile(rng.Float64())
		for _, p := range deciles {
			least += (math.Abs(y[i]-quantile(p))/2 + (p-0.5)*(y[i]-quantile(p))) / float64(3*n)
		}
	}
	return table(dataset.Column{Name: "x", Numbers: x}, dataset.Column{Name: "z", Numbers: z}, dataset.Column{Name: "y", Numbers: y}), least
}

func wantDeciles(t *testing.T, s *kernelnet.Metrics, within float64) {
	t.Helper()
	for k, level := range deciles {
		if q := s.Quantiles[k]; q.Level != level || math.Abs(q.Coverage-level) > within || q.Pinball >= s.Baseline.Quantiles[k].Pinball {
			t.Errorf("scored %+v beside %+v", q, s.Baseline.Quantiles[k])
		}
	}
}

func TestQuantilesNearTheTrueOnes(t *testing.T) {
	test, least := skewed(2, 5000)
	for rows, o := range map[int]*kernelnet.Options{2000: {Effort: 2}, 40_000: {Effort: 1, MaxMemory: 5 << 20}} {
		train, _ := skewed(1, rows)
		o.Loss, o.Quantiles = "quantile", deciles
		m := must(kernelnet.FitStream(t.Context(), streamed(train), o))
		if o.MaxMemory > 0 {
			requirePasses(t, m, rows)
		}
		s := must(reloaded(t, m).Evaluate(t.Context(), test, ""))
		if wantDeciles(t, s, 0.03); s.MeanLoss > 1.04*least {
			t.Errorf("from %d rows the pinball loss is %v, and that of the truth %v", rows, s.MeanLoss, least)
		}
		wantDeciles(t, m.HeldOut().Pooled, 0.01)
	}
}

func TestQuantilesNeverCrossAndIgnoreTheUnit(t *testing.T) {
	for _, rows := range []int{3, 400} {
		train, _ := skewed(1, rows)
		o := kernelnet.Options{Loss: "quantile", Quantiles: []float64{0.02, 0.48, 0.49, 0.5, 0.51, 0.9, 0.91}}
		_, m := quickFit(t, train, o)
		_, large := quickFit(t, changed(train, "y", times(1000)), o)
		odd := table(dataset.Column{Name: "x", Numbers: normals(2, 1000)}, dataset.Column{Name: "z", Numbers: normals(3, 1000)})
		p, ofLarge := must(m.Predict(t.Context(), odd, nil)), must(large.Predict(t.Context(), odd, nil))
		for row, q := range p.Quantiles {
			if floats.Scale(1e-3, ofLarge.Quantiles[row]); !slices.IsSorted(q) || q[3] != p.Values[row] || !floats.EqualApprox(q, ofLarge.Quantiles[row], 1e-3) {
				t.Fatalf("row %d has the quantiles %v, and in thousands %v", row, q, ofLarge.Quantiles[row])
			}
		}
		e := must(m.Explain(t.Context(), odd.Rows([]int{0}), nil))[0]
		if math.Abs(e.Base+floats.Sum(e.Shares)-p.Values[0]) > 1e-9 {
			t.Errorf("%v is explained as %+v", p.Values[0], e)
		}
	}
}

// A patient's own level is unknown for a new one, whose quantiles must lie further apart.
func TestQuantilesOfLaterRowsAndNewGroups(t *testing.T) {
	const count = 300
	visits := func(first int) world {
		return world{[]string{"day", "patient", "dose", "y"}, func(i int, rng *rand.Rand) []any {
			patient, dose := first+i%count, rng.NormFloat64()
			return []any{dayNumber(i / 20), fmt.Sprint("p", patient), dose, 2*dose + seed.Stream(3, patient).NormFloat64() + 0.3*rng.NormFloat64()}
		}}
	}
	_, m := quickFit(t, visits(0).rows(t, 0, 3000), kernelnet.Options{Loss: "quantile", Quantiles: deciles, Group: "patient"})
	for _, first := range []int{0, count} {
		wantDeciles(t, must(m.Evaluate(t.Context(), visits(first).rows(t, 3000, 3900), "")), 0.08)
	}
}

// Seven costs in ten are 0, and so is the median. A quantile a little above 0 would have them all below it.
func TestQuantilesAmongZerosAreZero(t *testing.T) {
	costs := world{[]string{"x", "z", "y"}, func(_ int, rng *rand.Rand) []any {
		x, cost := rng.NormFloat64(), 0.0
		if rng.Float64() > 0.7 {
			cost = math.Exp(x/2) * rng.ExpFloat64()
		}
		return []any{x, rng.NormFloat64(), cost}
	}}
	_, m := quickFit(t, costs.rows(t, 0, 2000), kernelnet.Options{Quantiles: deciles})
	test, above := costs.rows(t, 2000, 5000), 0
	for _, q := range must(m.Predict(t.Context(), test, nil)).Quantiles {
		if q[1] > 0 {
			above++
		}
	}
	if high := must(m.Evaluate(t.Context(), test, "")).Quantiles[2]; above > test.Len()/20 || math.Abs(high.Coverage-0.9) > 0.03 {
		t.Errorf("%d medians are above 0, and the last quantile scores %+v", above, high)
	}
}
