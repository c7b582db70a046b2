package kernelnet_test

import (
	"slices"
	"testing"

	"github.com/kernelnet/kernelnet"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// claims are 0 for most rows, and large for a few.
func claims(from uint64, n int) *dataset.Table {
	rng, a, b, paid := seed.Stream(from), make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		a[i], b[i] = rng.NormFloat64(), rng.NormFloat64()
		paid[i] = 20 * max(0, a[i]+b[i]/2+rng.NormFloat64()/2-0.6)
	}
	return must(dataset.New(dataset.Column{Name: "a", Numbers: a}, dataset.Column{Name: "b", Numbers: b},
		dataset.Column{Name: "paid", Numbers: paid}))
}

func TestALabelThatIsNeverNegativeGetsNothingNegative(t *testing.T) {
	fitted, m := must(kernelnet.Fit(t.Context(), claims(1, 600), &kernelnet.Options{Effort: 2})), new(kernelnet.Model)
	if err := m.UnmarshalBinary(marshal(t, fitted)); err != nil {
		t.Fatal(err)
	}
	test := claims(2, 2000)
	p := must(m.Predict(t.Context(), test, &kernelnet.PredictOptions{Interval: 0.9}))
	if least := min(slices.Min(p.Values), slices.Min(p.Lower), slices.Min(fitted.HeldOut().Predictions.Lower)); least != 0 {
		t.Errorf("the least prediction or bound is %v", least)
	}
	if coverage := must(m.Evaluate(t.Context(), test, "")).Coverage; coverage < 0.87 {
		t.Errorf("the intervals cover %.3f", coverage)
	}
}

func TestPassesSeeANegativeLabelOutsideTheSample(t *testing.T) {
	const n = 60_000
	for _, last := range []float64{0, -1} {
		table := claims(1, n)
		must(table.Column("paid")).Numbers[n-1] = last
		m := must(kernelnet.FitStream(t.Context(), streamed(table), &kernelnet.Options{Effort: 1, MaxMemory: tight}))
		requirePasses(t, m, n)
		p := must(m.Predict(t.Context(), claims(2, 200), &kernelnet.PredictOptions{Interval: 0.9}))
		if least := slices.Min(p.Lower); (least < 0) != (last < 0) {
			t.Errorf("with a last label of %v, the least bound is %v", last, least)
		}
	}
}
