package mmd

import (
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func drawSamples(t *rapid.T) (x, y *mat.Dense, from uint64) {
	from = rapid.Uint64().Draw(t, "seed")
	rows, columns := rapid.IntRange(2, 150), rapid.IntRange(1, 12).Draw(t, "columns")
	return testkit.Normal(from, rows.Draw(t, "first"), columns), testkit.Normal(from+1, rows.Draw(t, "second"), columns), from
}

func TestRowOrderAndShiftChangeNoEstimate(t *testing.T) {
	kernels := []kernelmat.Vector{nil, kernelmat.Laplacian{}, kernelmat.Matern32{Sigma: 2}, kernelmat.Linear{}}
	property.Check(t, 60, func(t *rapid.T) {
		x, y, from := drawSamples(t)
		o, shift := &Options{Kernel: rapid.SampledFrom(kernels).Draw(t, "kernel")}, rapid.Float64Range(-1e4, 1e4).Draw(t, "shift")
		moved := func(x *mat.Dense) *mat.Dense {
			return testkit.Moved(x, seed.Stream(from).Perm(x.RawMatrix().Rows), shift)
		}
		got, want := must(Test(t.Context(), moved(y), moved(x), o)).Estimates, must(Test(t.Context(), x, y, o)).Estimates
		if !floats.EqualApprox([]float64{got.Biased, got.Unbiased}, []float64{want.Biased, want.Unbiased}, 1e-8) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}

func TestThreadsChangeNoPValue(t *testing.T) {
	options := []Options{{Permutations: 99}, {Permutations: 99, Adaptive: true}, {Null: Linear}}
	property.Check(t, 30, func(t *rapid.T) {
		x, y, from := drawSamples(t)
		o := rapid.SampledFrom(options).Draw(t, "null")
		p := func(threads int) float64 {
			o.Seed, o.Backend = from, auto.Default().WithThreads(threads)
			return must(Test(t.Context(), x, y, &o)).PValue
		}
		// A permutation p-value moves in steps of 0.01, so this allows rounding and no more.
		if got, want := p(rapid.IntRange(2, 7).Draw(t, "threads")), p(1); !floats.EqualApprox([]float64{got}, []float64{want}, 1e-10) {
			t.Fatalf("p = %v, and %v on one thread", got, want)
		}
	})
}
