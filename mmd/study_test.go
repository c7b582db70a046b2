package mmd

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/testkit"
)

func draw(n, columns int, value func() float64) *mat.Dense {
	m := mat.NewDense(n, columns, nil)
	m.Apply(func(int, int, float64) float64 { return value() }, m)
	return m
}

func TestLevel(t *testing.T) {
	for data, sample := range map[string]func(r *rand.Rand, n int) *mat.Dense{
		"skewed":  func(r *rand.Rand, n int) *mat.Dense { return draw(n, 1, r.ExpFloat64) },
		"columns": func(r *rand.Rand, n int) *mat.Dense { return draw(n, 10, r.NormFloat64) },
		"tied":    func(r *rand.Rand, n int) *mat.Dense { return draw(n, 1, func() float64 { return float64(r.IntN(3)) }) },
	} {
		for name, o := range map[string]Options{
			"permutation": {Permutations: 99}, "adaptive": {Permutations: 99, Adaptive: true},
			"linear": {Null: Linear}, "adaptive-linear": {Null: Linear, Adaptive: true}, "reference": {Permutations: 99},
		} {
			t.Run(data+"/"+name, func(t *testing.T) {
				least := 1.0
				if data == "tied" {
					least = 0.7
				}
				testkit.Level(t, testkit.Trials(100), least, func(r *rand.Rand) float64 {
					x, y := sample(r, 60), sample(r, 15)
					if o.Seed = r.Uint64(); name == "reference" {
						return must(must(NewReference(t.Context(), x, &o)).Test(t.Context(), y)).PValue
					}
					return must(Test(t.Context(), x, y, &o)).PValue
				})
			})
		}
	}
}

func power(t *testing.T, o *Options, first, second func(r *rand.Rand) float64) float64 {
	return testkit.Rejections(testkit.Trials(30), func(r *rand.Rand) float64 {
		x, y := draw(100, 1, func() float64 { return first(r) }), draw(100, 1, func() float64 { return second(r) })
		return must(Test(t.Context(), x, y, o)).PValue
	})
}

// The samples are those of bench/peers/power.py, with the power that hyppo reached there.
func TestPowerAgainstAChangeOfScale(t *testing.T) {
	const hyppo = 0.803
	got := power(t, nil, (*rand.Rand).NormFloat64, func(r *rand.Rand) float64 { return 1.5 * r.NormFloat64() })
	testkit.Power(t, "a change of scale", testkit.Trials(30), got, hyppo)
}

func TestAdaptiveFindsFineStructure(t *testing.T) {
	smooth := func(r *rand.Rand) float64 { return 3 * r.Float64() }
	clumped := func(r *rand.Rand) float64 { return float64(r.IntN(3)) + 0.25 + 0.5*r.Float64() }
	median, adaptive := power(t, nil, smooth, clumped), power(t, &Options{Adaptive: true}, smooth, clumped)
	if t.Logf("power %.3f at the median, %.3f adaptive", median, adaptive); adaptive < median+0.5 {
		t.Error("the adaptive test gains too little")
	}
}
