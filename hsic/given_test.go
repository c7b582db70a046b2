package hsic

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// A confounder draws z, and x and y from it and from their noises.
type confounder struct {
	name          string
	z             testkit.Law
	columns       int
	noise         testkit.Law
	first, second func(z []float64, noise float64) float64
}

func wave(z []float64, e float64) float64   { return math.Sin(3*z[0]) + 0.3*e }
func square(z []float64, e float64) float64 { return z[0]*z[0] + 0.5*e }
func line(z []float64, e float64) float64   { return z[0] + e }
func fan(z []float64, e float64) float64    { return z[0] + math.Exp(z[0]/2)*e }
func mixed(z []float64, e float64) float64  { return math.Sin(2*z[0]) + z[1]*z[2]/2 + 0.5*e }
func seldom(z []float64, e float64) float64 { return extreme(z[0]/2 + e - 0.5) }
func graded(z []float64, e float64) float64 { return math.Round(z[0] + e) }
func exact(z []float64, e float64) float64  { return math.Sin(2*z[0]) + 0.003*e }
func saddle(z []float64, e float64) float64 { return math.Sin(z[0]*z[1]) + 0.5*e }
func tight(z []float64, e float64) float64  { return z[0]*z[0]*z[0] + 0.1*e }

var confounders = []confounder{
	{"line", testkit.Gaussian, 1, testkit.Gaussian, line, line},
	{"waves", testkit.Gaussian, 1, testkit.Gaussian, wave, wave},
	{"wave and square", testkit.Gaussian, 1, testkit.Gaussian, wave, square},
	{"little noise", testkit.Gaussian, 1, testkit.Gaussian, tight, tight},
	{"next to no noise", testkit.Gaussian, 1, testkit.Gaussian, exact, exact},
	{"shared spread", testkit.Gaussian, 1, testkit.Gaussian, fan, fan},
	{"three columns", testkit.Gaussian, 3, testkit.Gaussian, mixed, mixed},
	{"one column of five", testkit.Gaussian, 5, testkit.Gaussian, wave, wave},
	{"two columns of six", testkit.Gaussian, 6, testkit.Gaussian, saddle, saddle},
	{"heavy noise", testkit.Gaussian, 1, testkit.Cauchy, square, square},
	{"heavy z", testkit.Cauchy, 1, testkit.Gaussian, line, line},
	{"ties", testkit.Tied, 2, testkit.Gaussian, graded, graded},
	{"rare", testkit.Gaussian, 1, testkit.Gaussian, seldom, seldom},
	{"series", testkit.Series(0.8, nil), 1, testkit.Series(0.8, nil), square, square},
	{"random walks", testkit.Gaussian, 1, testkit.Walk, line, line},
}

// test adds to y's noise what link makes of x's, and of z.
func (c confounder) test(t *testing.T, r *rand.Rand, n int, link func(z []float64, e float64) float64) float64 {
	z, x, y := c.z.Draw(r, n, c.columns), c.noise(r, n), c.noise(r, n)
	for i := range x {
		row := z.RawRowView(i)
		x[i], y[i] = c.first(row, x[i]), c.second(row, y[i]+link(row, x[i]))
	}
	o := &Options{Permutations: 199, Seed: r.Uint64()}
	return must(TestGiven(t.Context(), Column(x), Column(y), z, o)).PValue
}

func TestLevelGivenOtherColumns(t *testing.T) {
	for _, c := range confounders {
		t.Run(c.name, func(t *testing.T) {
			testkit.Holds(t, testkit.Trials(10), func(r *rand.Rand) float64 {
				return c.test(t, r, 200, func([]float64, float64) float64 { return 0 })
			})
		})
	}
}

func TestPowerGivenOtherColumns(t *testing.T) {
	for name, link := range map[string]func(z []float64, e float64) float64{
		"a line":          func(_ []float64, e float64) float64 { return 0.3 * e },
		"a parabola":      func(_ []float64, e float64) float64 { return 0.35 * e * e },
		"a changing sign": func(z []float64, e float64) float64 { return 0.5 * z[0] * e },
	} {
		trials := testkit.Trials(50) / 5
		power := testkit.Rejections(trials, func(r *rand.Rand) float64 { return confounders[2].test(t, r, 200, link) })
		testkit.Power(t, name, trials, power, 0.75)
	}
}

func TestGivenCategories(t *testing.T) {
	const n, levels = 200, 25
	draw := func(r *rand.Rand) (z *mat.Dense, codes []int, x, y []float64) {
		effects := testkit.Gaussian(r, levels)
		z, x, y = mat.NewDense(n, levels, nil), testkit.Gaussian(r, n), testkit.Gaussian(r, n)
		for i, v := range testkit.Zipf(r, n) {
			codes = append(codes, int(v)%levels)
			z.Set(i, codes[i], 1)
			x[i], y[i] = x[i]+effects[codes[i]], y[i]+effects[codes[i]]
		}
		return z, codes, x, y
	}
	testkit.Holds(t, testkit.Trials(10), func(r *rand.Rand) float64 {
		z, _, x, y := draw(r)
		return must(TestGiven(t.Context(), Column(x), Column(y), z, &Options{Permutations: 199})).PValue
	})
	z, codes, x, _ := draw(seed.Stream(1))
	for i := range codes {
		codes[i] %= 2
	}
	if res := must(TestGiven(t.Context(), Column(x), Categorical(codes), z, nil)); res.PValue != 1 || len(res.Notes) != 1 {
		t.Errorf("a function of what is given gave %+v", res)
	}
}

func TestGivenAnyVariable(t *testing.T) {
	z, words := testkit.Normal(1, 100, 2), make([]string, 100)
	x := testkit.Normal(2, 100, 2)
	for i := range words {
		words[i] = []string{"abab", "ccdc"}[int(extreme(x.At(i, 0)+1.3))]
	}
	text := Samples(words, kernelmat.Spectrum{Length: 2})
	for _, given := range []*mat.Dense{z, mat.NewDense(100, 1, nil)} {
		for _, k := range []kernelmat.Vector{nil, kernelmat.Gaussian{Sigma: 1}} {
			if res := must(TestGiven(t.Context(), Numeric(x, k), text, given, nil)); res.PValue != 0.001 || res.Null != Bootstrap {
				t.Errorf("got %+v", res)
			}
		}
	}
	if res := must(TestGiven(t.Context(), Column(make([]float64, 100)), text, z, nil)); res.PValue != 1 {
		t.Errorf("a constant gave %+v", res)
	}
	for kind, call := range map[error]func() (*Result, error){
		fault.ErrInput:  func() (*Result, error) { return TestGiven(t.Context(), text, text, z.Slice(0, 50, 0, 2), nil) },
		fault.ErrOption: func() (*Result, error) { return TestGiven(t.Context(), text, text, z, &Options{Null: Gamma}) },
		fault.ErrMemory: func() (*Result, error) { return TestGiven(t.Context(), text, text, z, &Options{MaxMemory: 1000}) },
	} {
		if _, err := call(); !errors.Is(err, kind) {
			t.Errorf("got %v, want %v", err, kind)
		}
	}
}
