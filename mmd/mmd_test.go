package mmd

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

var unit = kernelmat.Gaussian{Sigma: 1}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func near(t *testing.T, what string, got, want, relative float64) {
	t.Helper()
	if !(math.Abs(got-want) <= relative*math.Abs(want)) {
		t.Errorf("%s = %.15g, want %.15g", what, got, want)
	}
}

func column(values ...float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }

func counting(from float64, n int) *mat.Dense {
	m := mat.NewDense(n, 1, nil)
	m.Apply(func(i, _ int, _ float64) float64 { return from + float64(i) }, m)
	return m
}

func TestValuesOfThePeers(t *testing.T) {
	var file struct {
		Cases []struct {
			Name    string
			Kernel  struct{ Sigma float64 }
			Inputs  struct{ X, Y [][]float64 }
			Outputs map[string]float64
			Derived map[string]float64 `json:"derived_not_from_peer"`
		}
	}
	testkit.ReadJSON(t, "testdata/mmd.json", &file)
	for _, c := range file.Cases {
		k, x, y := kernelmat.Gaussian{Sigma: c.Kernel.Sigma}, c.Inputs.X, c.Inputs.Y
		e := must(Test(t.Context(), testkit.Matrix(x), testkit.Matrix(y), &Options{Kernel: k})).Estimates
		near(t, c.Name+": unbiased", e.Unbiased, c.Derived["mmd2_unbiased"], 1e-9)
		near(t, c.Name+": kernlab's first", math.Sqrt(e.Biased), c.Outputs["kernlab_mmd1"], 1e-9)

		size := min(len(x), len(y))
		cut := must(TestOf(t.Context(), kernelmat.Vector(k), x[:size], y[:size], nil)).Estimates
		var paired, across float64
		for i, a := range x[:size] {
			paired += k.Eval(a, y[i]) / float64(size)
			for _, b := range y[:size] {
				across += k.Eval(a, b) / float64(size*size)
			}
		}
		near(t, c.Name+": kernlab's third", cut.Unbiased+2*(paired-across)/float64(size-1), c.Outputs["kernlab_mmd3"], 1e-9)

		label := hsic.Categorical(slices.Concat(make([]bool, len(x)), slices.Repeat([]bool{true}, len(y))))
		h := must(hsic.Test(t.Context(), hsic.Numeric(testkit.Matrix(slices.Concat(x, y)), k), label, nil)).Estimates
		m, n := float64(len(x)), float64(len(y))
		near(t, c.Name+": hyppo", h.NormalizedUnbiased*2*m*m*n*n/math.Pow(m+n, 4), c.Outputs["hyppo_statistic"], 1e-9)
	}
}

func TestSmallKnownCases(t *testing.T) {
	test := func(x, y mat.Matrix, permutations int) *Result {
		return must(Test(t.Context(), x, y, &Options{Kernel: unit, Permutations: permutations}))
	}
	if res := test(counting(1, 30), counting(101, 30), 99); res.PValue != 0.01 {
		t.Errorf("far apart: %+v", res)
	}
	if res := test(counting(0, 3), counting(10, 3), 0); res.PValue != 0.1 || !res.Exhaustive || res.Permutations != 20 {
		t.Errorf("all splits: %+v", res)
	}
	res := test(counting(0, 2), counting(0, 2), 0)
	if near(t, "equal samples", res.Statistic, math.Exp(-0.5)-1, 1e-12); res.Estimates.Biased > 1e-15 || res.PValue != 1 {
		t.Errorf("equal samples: %+v", res)
	}
	near(t, "far from the origin", test(counting(0, 2), counting(1.7e9, 2), 0).Statistic, 2*math.Exp(-0.5), 1e-12)
	for _, o := range []*Options{nil, {Null: Linear}, {Adaptive: true}} {
		if res := must(Test(t.Context(), column(3, 3, 3), column(3, 3), o)); res.Statistic != 0 || res.PValue != 1 || len(res.Notes) != 1 {
			t.Errorf("constant: %+v", res)
		}
		if res := must(Test(t.Context(), column(0, 0, 0, 0), column(0, 0, 0, 1), o)); !(res.PValue > 0.2 && res.Bandwidth > 0) {
			t.Errorf("mostly tied: %+v", res)
		}
	}
}

func TestRoutesMatchTheEstimatorOnEachSplit(t *testing.T) {
	for _, sizes := range [][2]int{{40, 130}, {130, 40}} {
		m, n := sizes[0], sizes[1]
		p := &pool{set: sample.Rows{Data: testkit.Normal(1, m+n, 1).RawMatrix(), K: unit}, first: &rowSumCache{}}
		c := must(newComparison(must(new(Options).withDefaults()), p.set.Slice(0, m), p.set.Slice(m, m+n)))
		plan := permute.Subsets(m+n, min(m, n), 9, 1)
		want, order := make([]float64, plan.Count), make([]int32, m+n)
		for a := range want {
			plan.Fill(order, a, 0)
			chosen := c.chosen(order)
			var sides [2][]int
			for row := range m + n {
				side := min(slices.Index(chosen, int32(row))+1, 1)
				sides[side] = append(sides[side], row)
			}
			want[a] = must(compare(t.Context(), p.set.Pick(sides[0]), p.set.Pick(sides[1]), &Options{Permutations: 1})).Statistic
		}
		check := func(name string, r route) {
			if err := c.measure(t.Context(), p); err != nil {
				t.Fatal(err)
			}
			near(t, name+": observed", p.estimates.Unbiased, want[0], 1e-9)
			for a, got := range must(r(t.Context(), plan, p)) {
				near(t, name, got, want[a], 1e-8)
			}
		}
		check("forms", c.byForms)
		check("subsets", c.bySubsets)
		p.factor = must(sample.ExactFactor(t.Context(), p.set, 64, 0, nil))
		check("factor", c.byFactor)
	}
}

func TestLinearTimeIsNearTheExactTest(t *testing.T) {
	x, y := testkit.Normal(1, 900, 2), testkit.Normal(2, 400, 2)
	fast, exact := must(Test(t.Context(), x, y, &Options{Null: Linear})), must(Test(t.Context(), x, y, nil))
	near(t, "biased", fast.Estimates.Biased, exact.Estimates.Biased, 1e-4)
	near(t, "unbiased", fast.Statistic, exact.Statistic, 1e-3)
	if !fast.Approximate || exact.Null != Permutation || math.Abs(fast.PValue-exact.PValue) > 0.05 {
		t.Errorf("got %+v and %+v", fast, exact)
	}
}

func TestManyRows(t *testing.T) {
	x, y := testkit.Normal(1, 55_111, 1), counting(1.7e9, 46_341)
	e := must(Test(t.Context(), x, y, &Options{Kernel: kernelmat.Linear{}, Permutations: 1, MaxMemory: 64 << 20})).Estimates
	near(t, "biased", e.Biased, math.Pow(stat.Mean(x.RawMatrix().Data, nil)-stat.Mean(y.RawMatrix().Data, nil), 2), 1e-9)
}

func TestSeedFixesThePValue(t *testing.T) {
	x, y := testkit.Normal(1, 200, 4), testkit.Normal(2, 100, 4)
	p := func(seed uint64, threads int) float64 {
		return must(Test(t.Context(), x, y, &Options{Seed: seed, Backend: auto.Default().WithThreads(threads)})).PValue
	}
	if want := p(7, 1); p(7, 2) != want || p(7, 7) != want || p(8, 1) == want && p(9, 1) == want {
		t.Error("the p-value must follow the seed and nothing else")
	}
}

func TestWitness(t *testing.T) {
	x, y := testkit.Normal(1, 50, 2), testkit.Normal(2, 30, 2)
	o := &Options{Kernel: unit}
	r := must(NewReference(t.Context(), x, o))
	gap := stat.Mean(must(r.Witness(t.Context(), y, x)), nil) - stat.Mean(must(r.Witness(t.Context(), y, y)), nil)
	near(t, "the gap in the witness", gap, must(Test(t.Context(), x, y, o)).Estimates.Biased, 1e-12)
	r = must(NewReference(t.Context(), column(0, 2), o))
	near(t, "the embedding", must(r.Embedding(t.Context(), column(1)))[0], math.Exp(-0.5), 1e-12)
}

// counted is a Gaussian kernel that counts its calls.
type counted struct{ calls *atomic.Int64 }

func (k counted) Eval(a, b float64) float64 {
	k.calls.Add(1)
	return math.Exp(-(a - b) * (a - b) / 2)
}

func TestReferenceDoesItsQuadraticWorkOnce(t *testing.T) {
	k, o := counted{new(atomic.Int64)}, &Options{Permutations: 99}
	x, y := testkit.Normal(1, 700, 1).RawMatrix().Data, testkit.Normal(2, 8, 1).RawMatrix().Data
	want, r := must(TestOf(t.Context(), k, x, y, o)), must(NewReferenceOf(t.Context(), k, x, o))
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			if got := must(r.Test(t.Context(), y)); got.PValue != want.PValue || got.Statistic != want.Statistic {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
	wg.Wait()
	k.calls.Store(0)
	must(r.Test(t.Context(), y))
	if calls := k.calls.Load(); calls > 700*700/20 {
		t.Errorf("a later test made %d calls", calls)
	}
}

func TestEmptyReferenceIsRefused(t *testing.T) {
	var r Reference[mat.Matrix]
	x := column(1, 2)
	_, test := r.Test(t.Context(), x)
	_, embedding := r.Embedding(t.Context(), x)
	_, witness := r.Witness(t.Context(), x, x)
	for i, err := range []error{test, embedding, witness} {
		if !errors.Is(err, fault.ErrInput) {
			t.Errorf("call %d: error = %v", i, err)
		}
	}
}

func TestStrings(t *testing.T) {
	var x, y []string
	for i := range 12 {
		x, y = append(x, strings.Repeat("ab", 3+i%4)), append(y, strings.Repeat("aab", 2+i%4))
	}
	for _, null := range []Null{Permutation, Linear} {
		if res := must(TestOf(t.Context(), kernelmat.Spectrum{Length: 2}, x, y, &Options{Null: null})); res.PValue > 0.005 {
			t.Errorf("%+v", res)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	for _, c := range []struct {
		y    mat.Matrix
		opts Options
		kind error
		want string
	}{
		{column(1), Options{}, fault.ErrInput, "too few rows"},
		{nil, Options{}, fault.ErrInput, "nil"},
		{mat.NewDense(2, 2, nil), Options{}, fault.ErrInput, "2 columns"},
		{column(1, math.NaN()), Options{}, fault.ErrInput, "second sample has NaN in row 2"},
		{column(1, 1e100), Options{Kernel: kernelmat.Polynomial{Degree: 3}}, fault.ErrInput, "scale the data"},
		{column(1, 2), Options{Kernel: kernelmat.Sigmoid{}}, fault.ErrOption, "eigenvalue of -0."},
		{column(1, 2), Options{Kernel: unit, Adaptive: true}, fault.ErrOption, "adaptive"},
		{column(1, 2), Options{Null: "gamma"}, fault.ErrOption, "gamma"},
		{column(1, 2), Options{Rank: -1}, fault.ErrOption, "rank"},
	} {
		if _, err := Test(t.Context(), column(1, 2), c.y, &c.opts); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	if _, err := TestOf(t.Context(), nil, []string{"a", "b"}, []string{"a", "b"}, nil); !errors.Is(err, fault.ErrOption) {
		t.Errorf("no kernel: got %v", err)
	}
	words, k, second := []string{"a", "b"}, kernelmat.Spectrum{Length: 1}, &Options{Kernel: kernelmat.Linear{}}
	if _, err := TestOf(t.Context(), k, words, words, second); !errors.Is(err, fault.ErrOption) {
		t.Errorf("two kernels: got %v", err)
	}
	if _, err := NewReferenceOf(t.Context(), k, words, second); !errors.Is(err, fault.ErrOption) {
		t.Errorf("two kernels for a reference: got %v", err)
	}
}

func TestCancellingStopsThePermutations(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	x := testkit.Normal(1, 200, 3)
	_, err := Test(ctx, x, x, &Options{Permutations: permute.Limit, Progress: func(_ string, done, _ int) {
		if done > 0 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
