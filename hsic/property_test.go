package hsic

import (
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func TestRowOrderAndShiftChangeNoEstimate(t *testing.T) {
	kernels := []kernelmat.Vector{nil, kernelmat.Laplacian{}, kernelmat.Matern32{Sigma: 2}, kernelmat.Linear{}}
	property.Check(t, 60, func(t *rapid.T) {
		n, from := rapid.IntRange(5, 150).Draw(t, "rows"), rapid.Uint64().Draw(t, "seed")
		x, y := testkit.Normal(from, n, rapid.IntRange(1, 12).Draw(t, "columns")), testkit.Normal(from+1, n, 1)
		k, order := rapid.SampledFrom(kernels).Draw(t, "kernel"), seed.Stream(from).Perm(n)
		shift := rapid.Float64Range(-1e4, 1e4).Draw(t, "shift")
		measure := func(x, y Variable) []float64 {
			e := must(Test(t.Context(), x, y, nil)).Estimates
			return []float64{e.Biased, e.Unbiased, e.Normalized, e.NormalizedUnbiased}
		}
		want := measure(Numeric(x, k), Numeric(y, k))
		got := measure(Numeric(testkit.Moved(x, order, shift), k), Numeric(testkit.Moved(y, order, -shift), k))
		if !floats.EqualApprox(got, want, 1e-8) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestThreadsChangeNoPValue(t *testing.T) {
	property.Check(t, 30, func(t *rapid.T) {
		n, from := rapid.IntRange(10, 300).Draw(t, "rows"), rapid.Uint64().Draw(t, "seed")
		variables := []Variable{Numeric(testkit.Normal(from, n, rapid.IntRange(1, 4).Draw(t, "columns")), nil)}
		variables = append(variables, rapid.SampledFrom([]Variable{
			Column(normal(from+1, n)), Categorical(codes(from+1, n, 3)), Numeric(testkit.Normal(from+1, n, 5), nil),
		}).Draw(t, "y"))
		o := rapid.SampledFrom([]Options{{Permutations: 99}, {Null: Gamma}, {Null: Linear}}).Draw(t, "null")
		p := func(threads int) float64 {
			o.Seed, o.Backend = from, auto.Default().WithThreads(threads)
			return must(TestJoint(t.Context(), variables, &o)).PValue
		}
		// A permutation p-value moves in steps of 0.01, so this allows rounding and no more.
		if got, want := p(rapid.IntRange(2, 7).Draw(t, "threads")), p(1); !floats.EqualApprox([]float64{got}, []float64{want}, 1e-10) {
			t.Fatalf("p = %v, and %v on one thread", got, want)
		}
	})
}
