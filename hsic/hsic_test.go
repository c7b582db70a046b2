package hsic

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func normal(from uint64, n int) []float64 { return testkit.Normal(from, n, 1).RawMatrix().Data }

func codes(from uint64, n, levels int) []int {
	labels := make([]int, n)
	for i, v := range normal(from, n) {
		labels[i] = int(math.Abs(v)*1000) % levels
	}
	return labels
}

// textbook is tr(KHLH)/(n−1)², with y in the given order.
func textbook(x, y *mat.Dense, k kernelmat.Vector, order []int) float64 {
	n := len(order)
	kx, ky, h := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
	for i := range n {
		for j := range n {
			kx.Set(i, j, k.Eval(x.RawRowView(i), x.RawRowView(j)))
			ky.Set(i, j, k.Eval(y.RawRowView(order[i]), y.RawRowView(order[j])))
			h.Set(i, j, -1/float64(n))
		}
		h.Set(i, i, 1-1/float64(n))
	}
	var product mat.Dense
	product.Product(kx, h, ky, h)
	return mat.Trace(&product) / float64((n-1)*(n-1))
}

func TestStatisticIsTheTextbookTrace(t *testing.T) {
	kernels := []kernelmat.Vector{kernelmat.Gaussian{Sigma: 1}, kernelmat.Laplacian{Sigma: 2}, kernelmat.Linear{}, kernelmat.Polynomial{Degree: 2, Coef0: 1}}
	property.Check(t, 100, func(t *rapid.T) {
		n, from := rapid.IntRange(4, 90).Draw(t, "rows"), rapid.Uint64().Draw(t, "seed")
		x, y := testkit.Normal(from, n, rapid.IntRange(1, 4).Draw(t, "columns")), testkit.Normal(from+1, n, 1)
		k, order := rapid.SampledFrom(kernels).Draw(t, "kernel"), make([]int, n)
		for i := range order {
			order[i] = i
		}
		got, want := must(Test(t.Context(), Numeric(x, k), Numeric(y, k), &Options{Permutations: 1})).Estimates.Biased, textbook(x, y, k, order)
		if !(math.Abs(got-want) <= 1e-11*(1+want)) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestExhaustivePValueCountsTies(t *testing.T) {
	x, y := mat.NewDense(5, 1, []float64{1, 2, 3, 4, 5}), mat.NewDense(5, 1, []float64{0, 1, 0, 3, 3})
	k := kernelmat.Gaussian{Sigma: 1}
	hits, observed := 0, textbook(x, y, k, []int{0, 1, 2, 3, 4})
	for _, order := range combin.Permutations(5, 5) {
		if textbook(x, y, k, order) > observed-1e-12 {
			hits++
		}
	}
	res := must(Test(t.Context(), Numeric(x, k), Numeric(y, k), nil))
	if !res.Exhaustive || res.Permutations != 120 || res.PValue != float64(hits)/120 {
		t.Errorf("got %+v, want p = %d/120", res, hits)
	}
}

func TestRoutesAgree(t *testing.T) {
	const n = 150
	number, label, wide := Column(normal(1, n)), Categorical(codes(2, n, 3)), Numeric(testkit.Normal(3, n, 5), nil)
	for _, variables := range [][]Variable{{number, label}, {label, number}, {wide, number}, {label, wide}, {wide, wide}, {number, wide, label, number}} {
		r, all, err := begin(t.Context(), variables, nil, nil)
		if err != nil || r.factorise(t.Context(), all) != nil {
			t.Fatal("cannot prepare", err)
		}
		routes := map[string]route{"gathering": r.byGathering}
		if len(all) == 2 && (all[0].factored() || all[1].factored()) {
			routes["forms"] = r.byForms
		}
		if len(all) == 2 && all[0].factored() && all[1].factored() {
			routes["factors"] = r.byFactors
		}
		plan := permute.Orders(n, len(all)-1, 20, 5)
		want := must(r.byStreaming(t.Context(), plan, all))
		for name, route := range routes {
			got := must(route(t.Context(), plan, all))
			for a := range got {
				if !(math.Abs(got[a]-got[0]-(want[a]-want[0])) <= 1e-8) {
					t.Fatalf("%s differs from streaming in arrangement %d: %v, want %v", name, a, got[a]-got[0], want[a]-want[0])
				}
			}
		}
	}
}

func TestSinglePrecisionGivesTheSameVerdicts(t *testing.T) {
	// The lone rare label makes a twelfth of the arrangements tie with the observed one.
	for n, y := range map[int]Variable{500: Numeric(testkit.Normal(2, 500, 4), nil), 12: Categorical(append(make([]int, 11), 1))} {
		r, pair, err := begin(t.Context(), []Variable{Numeric(testkit.Normal(1, n, 4), nil), y}, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		plan, s := permute.Orders(n, 1, 99, 5), must(r.summarise(t.Context(), pair))
		scale := math.Sqrt(s.Inner[0][0] * s.Inner[1][1])
		got, want := must(r.byScreening(t.Context(), plan, pair)), must(r.byGathering(t.Context(), plan, pair))
		for a := range got {
			allowed := screenedError
			if math.Abs(want[a]-want[0]) < 1e-10*scale {
				allowed = 1e-13
			}
			if !(math.Abs(got[a]-want[a]) <= allowed*scale) {
				t.Errorf("%d rows, arrangement %d: got %v, want %v", n, a, got[a], want[a])
			}
		}
	}
}

func TestSeedFixesThePValue(t *testing.T) {
	for _, columns := range []int{1, 4} {
		x, y := Numeric(testkit.Normal(1, 200, columns), nil), Numeric(testkit.Normal(2, 200, columns), nil)
		p := func(seed uint64, threads int) float64 {
			return must(Test(t.Context(), x, y, &Options{Seed: seed, Backend: auto.Default().WithThreads(threads)})).PValue
		}
		if want := p(7, 1); p(7, 2) != want || p(7, 7) != want || p(8, 1) == want && p(9, 1) == want {
			t.Errorf("%d columns: the p-value must follow the seed and nothing else", columns)
		}
	}
}

func TestDegenerateData(t *testing.T) {
	x := Column([]float64{1, 2, 3, 4, 5, 6, 7, 8})
	for _, null := range []Null{Permutation, Gamma, Linear} {
		o := &Options{Null: null}
		res := must(Test(t.Context(), x, Column([]float64{0, 0, 0, 0, 0, 0, 0, 1}), o))
		if res.Kernels[1].Bandwidth != 1 || !(res.Statistic > 0 && res.PValue > 0.05) {
			t.Errorf("mostly tied: %+v", res)
		}
		res = must(Test(t.Context(), Column(slices.Repeat([]float64{0.1}, 8)), x, o))
		if res.Statistic != 0 || res.PValue != 1 || !strings.Contains(res.Notes[0], "x is constant") {
			t.Errorf("constant: %+v", res)
		}
		res = must(Test(t.Context(), x, Categorical([]int{1, 2, 3, 4, 5, 6, 7, 8}), o))
		if res.PValue != 1 || res.Estimates.NormalizedUnbiased != 0 {
			t.Errorf("all labels distinct: %+v", res)
		}
	}
	same := Column(normal(1, 3000))
	for null, want := range map[Null]float64{Permutation: 0.001, Gamma: 1e-300, Linear: 1e-300} {
		if res := must(Test(t.Context(), same, same, &Options{Null: null})); res.PValue != want {
			t.Errorf("%s: p = %v, want its floor %v", null, res.PValue, want)
		}
	}
}

func TestOffsetAndScaleDoNotMatter(t *testing.T) {
	x, y := normal(1, 60), Column(normal(2, 60))
	for i := range x {
		x[i] = math.Round(x[i] * 64)
	}
	moved := func(scale, offset float64, k kernelmat.Vector) float64 {
		m := mat.NewDense(len(x), 1, nil)
		m.Apply(func(i, _ int, _ float64) float64 { return scale*x[i] + offset }, m)
		return must(Test(t.Context(), Numeric(m, k), y, nil)).Estimates.Normalized
	}
	for _, k := range []kernelmat.Vector{nil, kernelmat.Linear{}} {
		near(t, "far from the origin", moved(1, 1.7e9, k), moved(1, 0, k), 1e-8)
		near(t, "tiny", moved(1e-40, 0, k), moved(1, 0, k), 1e-8)
		near(t, "huge", moved(1e40, 0, k), moved(1, 0, k), 1e-8)
	}
	near(t, "a very wide kernel", moved(1, 0, kernelmat.Gaussian{Sigma: 1e6}), moved(1, 0, kernelmat.Linear{}), 1e-5)
}

// At these sizes n² overflows int32, and n(n−1)(n−2)(n−3) int64.
func TestManyRows(t *testing.T) {
	for _, n := range []int{46_341, 55_111} {
		x, y := testkit.Normal(1, n, 1), testkit.Normal(2, n, 1)
		res := must(Test(t.Context(), Numeric(x, kernelmat.Linear{}), Numeric(y, kernelmat.Linear{}), &Options{Null: Gamma, MaxMemory: 64 << 20}))
		a, b := x.RawMatrix().Data, y.RawMatrix().Data
		near(t, "HSIC", res.Statistic, math.Pow(stat.Covariance(a, b, nil), 2), 1e-9)
		near(t, "p", res.PValue, math.Erfc(math.Abs(stat.Correlation(a, b, nil))*math.Sqrt(float64(n)/2)), 1e-3)
	}
}

func TestLinearTimeIsNearTheExactTest(t *testing.T) {
	x, y := Numeric(testkit.Normal(1, 2500, 2), nil), Column(normal(2, 2500))
	fast, exact := must(Test(t.Context(), x, y, &Options{Null: Linear})), must(Test(t.Context(), x, y, &Options{Null: Gamma}))
	if !fast.Approximate || exact.Approximate || math.Abs(fast.PValue-exact.PValue) > 0.08 {
		t.Errorf("got %+v and %+v", fast, exact)
	}
	near(t, "the statistic", fast.Statistic, exact.Statistic, 1e-3)
}

func TestStringsAndGraphs(t *testing.T) {
	var words []string
	var graphs []kernelmat.Graph
	for i, label := range codes(1, 40, 2) {
		words = append(words, strings.Repeat([]string{"ab", "aab"}[label], 3+i%3))
		edges := [][2]int{{0, 1}, {1, 2}, {2, 3}, {3, 0}}
		graphs = append(graphs, kernelmat.Graph{Labels: []int{0, 0, 0, i % 3}, Edges: edges[:3+label]})
	}
	x, y := Samples(words, kernelmat.Spectrum{Length: 2}), Samples(graphs, kernelmat.WeisfeilerLehman{Rounds: 2})
	for _, null := range []Null{Permutation, Gamma, Linear} {
		if res := must(Test(t.Context(), x, y, &Options{Null: null})); res.PValue > 0.001 {
			t.Errorf("%+v", res)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	good := Column(normal(1, 5))
	huge := mat.NewDense(5, 1, []float64{1, 2, 1e100, 4, 5})
	for _, c := range []struct {
		x    Variable
		opts Options
		kind error
		want string
	}{
		{Column(normal(1, 6)), Options{}, fault.ErrInput, "x has 6 rows but y has 5"},
		{Column(normal(1, 3)), Options{}, fault.ErrInput, "too few rows"},
		{Column(nil), Options{}, fault.ErrInput, "empty"},
		{Variable{}, Options{}, fault.ErrInput, "unset"},
		{Column([]float64{1, 2, math.Inf(1), 4, 5}), Options{}, fault.ErrInput, "+Inf in row 3"},
		{Categorical([]float64{1, math.NaN(), 1, 2, 2}), Options{}, fault.ErrInput, "NaN at position 2"},
		{Numeric(huge, kernelmat.Polynomial{Degree: 3}), Options{}, fault.ErrInput, "row 3"},
		{Numeric(mat.NewDense(5, 1, []float64{1, 2, 1, 2, 1}), kernelmat.Sigmoid{}), Options{}, fault.ErrOption, "eigenvalue of -0."},
		{Samples[string](make([]string, 5), nil), Options{}, fault.ErrOption, "no kernel"},
		{good, Options{Null: Gamma}, fault.ErrInput, "needs 6"},
		{good, Options{Null: "chi2"}, fault.ErrOption, "chi2"},
		{good, Options{Null: Linear, Permutations: 9}, fault.ErrOption, "no permutations"},
		{good, Options{Permutations: -1}, fault.ErrOption, "permutations"},
	} {
		if _, err := Test(t.Context(), c.x, good, &c.opts); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestCancellingStopsThePermutations(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	x := Column(normal(1, 500))
	_, err := Test(ctx, x, x, &Options{Permutations: permute.Limit, Progress: func(string, int, int) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCorrectionsFollowTheirDefinitions(t *testing.T) {
	for correction, want := range map[Correction][]float64{Holm: {0.09, 0.04, 0.09, 0.5}, BenjaminiHochberg: {0.16 / 3, 0.04, 0.16 / 3, 0.5}} {
		pairs := make([]Pair, 4)
		for i, p := range []float64{0.04, 0.01, 0.03, 0.5} {
			pairs[i].PValue = p
		}
		adjust(pairs, correction)
		for i := range pairs {
			near(t, string(correction), pairs[i].Adjusted, want[i], 1e-12)
		}
	}
}

func TestOneDependentPairAmongMany(t *testing.T) {
	for count, null := range map[int]Null{5: Permutation, 30: Linear} {
		variables := make([]Variable, count)
		for i := range variables {
			variables[i] = Column(normal(uint64(i), 120))
		}
		squares := normal(1, 120)
		for i, v := range squares {
			squares[i] = v * v
		}
		variables[3], variables[4] = Column(squares), Column(make([]float64, 120))
		for _, pair := range must(TestPairs(t.Context(), variables, nil)) {
			if pair.Null != null || (pair.Adjusted <= 0.05) != (pair.I == 1 && pair.J == 3) {
				t.Errorf("%d variables: %+v", count, pair)
			}
		}
	}
}

func TestManyRowsOfLowRankGetTheLinearNullAndTheExactStatistic(t *testing.T) {
	x, y := Numeric(testkit.Normal(1, 31_000, 1), nil), Numeric(testkit.Normal(2, 31_000, 1), nil)
	got, want := must(Test(t.Context(), x, y, nil)), must(Test(t.Context(), x, y, &Options{Permutations: 199}))
	if got.Null != Linear || got.Approximate || math.Abs(got.Statistic/want.Statistic-1) > 1e-9 || math.Abs(got.PValue-want.PValue) > 0.1 {
		t.Errorf("got %+v, and by permutation %+v", got, want)
	}
}
