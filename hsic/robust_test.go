package hsic

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func cube(v float64) float64    { return v * v * v }
func extreme(v float64) float64 { return math.Floor(max(0, min(1, v-0.3))) }

func TestLevelOfTheRobustTest(t *testing.T) {
	for _, c := range []struct {
		name          string
		x, y          testkit.Law
		rows, columns int
		categories    bool
		// The least share of the level that each null uses.
		least, leastLinear float64
	}{
		{"heavy tails", testkit.Cauchy, testkit.Gaussian, 60, 1, false, 1, 0.4},
		{"ties", testkit.Tied, testkit.Tied, 60, 1, false, 0.7, 0.3},
		{"rare", testkit.Rare, testkit.Rare, 200, 1, false, 0.4, 0.4},
		{"rare categories", testkit.Zipf, testkit.Zipf, 100, 1, true, 0.7, 0.3},
		{"groups", testkit.Cauchy, testkit.Rare, 60, 3, false, 0.7, 0.3},
	} {
		for _, o := range []Options{{Permutations: 99, Null: Permutation}, {Null: Linear}} {
			t.Run(c.name+"/"+string(o.Null), func(t *testing.T) {
				least := c.least
				if o.Null == Linear {
					least = c.leastLinear
				}
				testkit.Level(t, testkit.Trials(60), least, func(r *rand.Rand) float64 {
					x, y := Numeric(c.x.Draw(r, c.rows, c.columns), nil), Numeric(c.y.Draw(r, c.rows, c.columns), nil)
					if o.Robust, o.Seed = true, r.Uint64(); c.categories {
						x, y = Categorical(c.x(r, c.rows)), Categorical(c.y(r, c.rows))
					}
					return must(Test(t.Context(), x, y, &o)).PValue
				})
			})
		}
	}
}

// The rates are the measured ones.
func TestRareCategoriesThatAgreeAreFound(t *testing.T) {
	for null, wanted := range map[Null]float64{Permutation: 0.97, Linear: 0.97} {
		trials, found := testkit.Trials(30), 0.0
		for _, p := range testkit.PValues(trials, func(r *rand.Rand) float64 {
			x, y := testkit.Zipf(r, 100), testkit.Zipf(r, 100)
			copy(y, x[:30])
			return must(Test(t.Context(), Categorical(x), Categorical(y), &Options{Robust: true, Null: null})).PValue
		}) {
			if p <= 0.05 {
				found++
			}
		}
		testkit.Power(t, string(null), trials, found/float64(trials), wanted)
	}
}

func TestPowerOfTheRobustTest(t *testing.T) {
	for name, wanted := range map[string]float64{"sine": 0.95, "line": 0.6, "ring": 0.95, "parabola": 0.55, "spread": 0.3} {
		trials := testkit.Trials(12)
		testkit.Power(t, name, trials, powerOn(t, name, trials, &Options{Robust: true}), wanted)
	}
}

func TestLevelOverAllPairsOfTheRobustTest(t *testing.T) {
	for name, law := range map[string]testkit.Law{"rare": testkit.Rare, "heavy tails": testkit.Cauchy} {
		t.Run(name, func(t *testing.T) {
			testkit.Level(t, testkit.Trials(48)/4, 0.1, func(r *rand.Rand) float64 {
				variables := make([]Variable, 12)
				for i := range variables {
					variables[i] = Column(law(r, 100))
				}
				pairs := must(TestPairs(t.Context(), variables, &Options{Robust: true, Null: Linear}))
				return slices.MinFunc(pairs, func(a, b Pair) int { return cmp.Compare(a.Adjusted, b.Adjusted) }).Adjusted
			})
		})
	}
}

func TestLevelOfSerialRows(t *testing.T) {
	for _, c := range []struct {
		name string
		law  testkit.Law
	}{
		{"AR(0.8)", testkit.Series(0.8, nil)},
		{"heavy tails", testkit.Series(0.8, cube)},
		{"ties", testkit.Series(0.8, math.Round)},
		{"rare", testkit.Series(0.8, extreme)},
		{"AR(0.3)", testkit.Series(0.3, nil)},
		{"AR(0.95)", testkit.Series(0.95, nil)},
		{"slow under noise", testkit.Series(0.95, nil).Plus(testkit.Gaussian)},
		{"random walks", testkit.Walk},
		{"independent", testkit.Gaussian},
	} {
		for name, o := range map[string]Options{
			"robust": {Robust: true, Permutations: 99}, "linear": {Robust: true, Null: Linear}, "plain": {Permutations: 99},
			"gamma": {Null: Gamma},
		} {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				testkit.Holds(t, testkit.Trials(10), func(r *rand.Rand) float64 {
					o.Seed = r.Uint64()
					return must(Test(t.Context(), Column(c.law(r, 200)), Column(c.law(r, 200)), &o)).PValue
				})
			})
		}
	}
}

func TestPowerOnSerialRows(t *testing.T) {
	trials, law := testkit.Trials(20), testkit.Series(0.8, nil)
	power := testkit.Rejections(trials, func(r *rand.Rand) float64 {
		x, y := law(r, 200), law(r, 200)
		floats.AddScaled(y, 0.7, x)
		return must(Test(t.Context(), Column(x), Column(y), &Options{Robust: true, Permutations: 199})).PValue
	})
	testkit.Power(t, "two series", trials, power, 0.85)
}

func TestRobustKeepsTheStatistic(t *testing.T) {
	x, y := testkit.Normal(1, 80, 3), Column(normal(2, 80))
	for _, null := range []Null{Permutation, Linear} {
		plain := must(Test(t.Context(), Numeric(x, nil), y, &Options{Null: null}))
		p := func(threads int) float64 {
			o := &Options{Null: null, Robust: true, Backend: auto.Default().WithThreads(threads)}
			res := must(Test(t.Context(), Numeric(x, nil), y, o))
			if !res.Robust || res.Kernels[0] != plain.Kernels[0] || math.Abs(res.Statistic-plain.Statistic) > 1e-12 {
				t.Errorf("got %+v, want the statistic of %+v", res, plain)
			}
			return res.PValue
		}
		near(t, "the p-value on other threads", p(3), p(1), 1e-9)
	}
}

func TestPairsWithGapsUseTheSharedRows(t *testing.T) {
	x, y, k := normal(1, 40), normal(2, 40), kernelmat.Gaussian{Sigma: 1}
	span := func(values []float64, lo, hi int) (Variable, []int) {
		var rows []int
		for row := lo; row < hi; row++ {
			rows = append(rows, row)
		}
		return Numeric(mat.NewDense(hi-lo, 1, values[lo:hi]), k), rows
	}
	variables, rows := make([]Variable, 3), make([][]int, 3)
	variables[0], rows[0] = span(x, 0, 30)
	variables[1], rows[1] = span(y, 10, 40)
	variables[2], rows[2] = span(y, 28, 40)
	pairs := must(TestPairsWithGaps(t.Context(), variables, rows, nil))
	a, _ := span(x, 10, 30)
	b, _ := span(y, 10, 30)
	want := must(Test(t.Context(), a, b, nil))
	if near(t, "the statistic", pairs[0].Statistic, want.Statistic, 1e-9); pairs[0].PValue != want.PValue || pairs[0].Rows != 20 {
		t.Errorf("got %+v, want %+v", pairs[0], want)
	}
	if pairs[1].Rows != 2 || pairs[1].PValue != 1 || len(pairs[1].Notes) != 1 {
		t.Errorf("a pair that shares two rows gave %+v", pairs[1])
	}
	if _, err := TestPairsWithGaps(t.Context(), variables, [][]int{rows[0], rows[1], rows[0]}, nil); !errors.Is(err, fault.ErrInput) {
		t.Errorf("got %v", err)
	}
}

func TestLevelOfSelection(t *testing.T) {
	mostlyZero := func(value testkit.Law) testkit.Law {
		return func(r *rand.Rand, n int) []float64 {
			values := value(r, n)
			for i := range values {
				values[i] *= float64(r.IntN(10) / 9)
			}
			return values
		}
	}
	for _, c := range []struct {
		name    string
		x, y    testkit.Law
		planted bool
	}{
		{"rare, against rare ones", testkit.Rare, mostlyZero(testkit.Each(func(*rand.Rand) float64 { return 1 })), false},
		{"rare, against rare numbers", testkit.Rare, mostlyZero(testkit.Each((*rand.Rand).ExpFloat64)), false},
		{"heavy tails", testkit.Cauchy, testkit.Cauchy, false},
		{"ties", testkit.Tied, testkit.Tied, false},
		{"series", testkit.Series(0.8, nil), testkit.Series(0.8, nil), false},
		{"after a true column", testkit.Gaussian, testkit.Gaussian, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			testkit.Holds(t, testkit.Trials(10), func(r *rand.Rand) float64 {
				x, y, smallest := c.x.Draw(r, 200, 100), c.y(r, 200), 1.0
				for i := 0; i < len(y) && c.planted; i++ {
					y[i] = min(1, max(0, math.Ceil(3*x.At(i, 0)+y[i])))
				}
				for _, f := range must(Select(t.Context(), x, Column(y), 5, nil)).Features {
					if !c.planted || f.Column != 0 {
						smallest = min(smallest, f.PValue)
					}
				}
				return smallest
			})
		})
		if c.planted {
			continue
		}
		t.Run(c.name+"/screen", func(t *testing.T) {
			testkit.Holds(t, testkit.Trials(10), func(r *rand.Rand) float64 {
				return must(Screen(t.Context(), c.x.Draw(r, 200, 100), Column(c.y(r, 200)), nil)).Columns[0].Adjusted
			})
		})
	}
}

// The sizes are those of a study of gene expression.
func TestScreenKeepsItsFalseDiscoveryRate(t *testing.T) {
	const shifted = 100
	labels, trials := slices.Concat(make([]int, 27), slices.Repeat([]int{1}, 11)), testkit.Trials(125)/25
	var falseShare, power float64
	for trial := range trials {
		x := testkit.Normal(uint64(trial), 38, 1000)
		x.Apply(func(i, j int, v float64) float64 { return v + 2*float64(labels[i]*min(1, max(0, shifted-j))) }, x)
		var right, wrong float64
		for _, test := range must(Screen(t.Context(), x, Categorical(labels), nil)).Columns {
			if test.Adjusted <= 0.05 && test.Column < shifted {
				right++
			} else if test.Adjusted <= 0.05 {
				wrong++
			}
		}
		falseShare, power = falseShare+wrong/max(1, right+wrong)/float64(trials), power+right/shifted/float64(trials)
	}
	if t.Logf("%.1f%% false and %.1f%% found, in %d trials", 100*falseShare, 100*power, trials); falseShare > 0.05 || power < 0.8 {
		t.Error("want at most 5% false, and 80% found")
	}
}
