package hsic

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/testkit"
)

func draw(n, columns int, value func() float64) Variable {
	m := mat.NewDense(n, columns, nil)
	m.Apply(func(int, int, float64) float64 { return value() }, m)
	return Numeric(m, nil)
}

func TestLevel(t *testing.T) {
	for _, c := range []struct {
		name      string
		least     float64
		variables func(r *rand.Rand) []Variable
	}{
		{"skewed", 1, func(r *rand.Rand) []Variable {
			return []Variable{draw(75, 1, r.NormFloat64), draw(75, 1, r.ExpFloat64)}
		}},
		{"columns", 1, func(r *rand.Rand) []Variable { return []Variable{draw(100, 3, r.NormFloat64), draw(100, 3, r.Float64)} }},
		{"tied", 0.7, func(r *rand.Rand) []Variable {
			return []Variable{draw(60, 1, func() float64 { return float64(r.IntN(3)) }), draw(60, 1, func() float64 { return float64(r.IntN(5) / 4) })}
		}},
		{"three", 1, func(r *rand.Rand) []Variable {
			return []Variable{draw(100, 1, r.NormFloat64), draw(100, 1, r.NormFloat64), draw(100, 1, r.Float64)}
		}},
	} {
		for _, o := range []Options{{Null: Permutation, Permutations: 99}, {Null: Gamma}, {Null: Linear}} {
			if c.name == "three" && o.Null == Linear {
				continue
			}
			t.Run(c.name+"/"+string(o.Null), func(t *testing.T) {
				testkit.Level(t, testkit.Trials(120), c.least, func(r *rand.Rand) float64 {
					o.Seed = r.Uint64()
					return must(TestJoint(t.Context(), c.variables(r), &o)).PValue
				})
			})
		}
	}
}

// Twenty-five variables have too many pairs to permute them all.
func TestLevelOverAllPairsOfRareCategories(t *testing.T) {
	testkit.Level(t, testkit.Trials(300)/5, 0.1, func(r *rand.Rand) float64 {
		variables := make([]Variable, 25)
		for i := range variables {
			variables[i] = draw(100, 1, func() float64 { return float64(r.IntN(10) / 9) })
		}
		smallest := 1.0
		for _, pair := range must(TestPairs(t.Context(), variables, nil)) {
			smallest = min(smallest, pair.Adjusted)
		}
		return smallest
	})
}

// The shapes are those of bench/peers/power.py.
var shapes = map[string]func(r *rand.Rand) (x, y float64){
	"ring": func(r *rand.Rand) (x, y float64) {
		sin, cos := math.Sincos(2 * math.Pi * r.Float64())
		return cos + 0.2*r.NormFloat64(), sin + 0.2*r.NormFloat64()
	},
	"parabola": func(r *rand.Rand) (x, y float64) {
		x = 2*r.Float64() - 1
		return x, x*x + 0.7*r.NormFloat64()
	},
	"spread": func(r *rand.Rand) (x, y float64) {
		x = r.NormFloat64()
		return x, math.Exp(x/4) * r.NormFloat64()
	},
	"sine": func(r *rand.Rand) (x, y float64) {
		x = 2*r.Float64() - 1
		return x, math.Sin(4*math.Pi*x) + 0.5*r.NormFloat64()
	},
	"line": func(r *rand.Rand) (x, y float64) {
		x = r.NormFloat64()
		return x, 0.3*x + r.NormFloat64()
	},
}

func powerOn(t *testing.T, shape string, trials int, o *Options) float64 {
	return testkit.Rejections(trials, func(r *rand.Rand) float64 {
		x, y := make([]float64, 100), make([]float64, 100)
		for i := range x {
			x[i], y[i] = shapes[shape](r)
		}
		return must(Test(t.Context(), Column(x), Column(y), o)).PValue
	})
}

func TestPower(t *testing.T) {
	for name, hyppo := range map[string]float64{"ring": 0.85, "parabola": 0.523, "spread": 0.467} {
		trials := testkit.Trials(60)
		testkit.Power(t, name, trials, powerOn(t, name, trials, nil), hyppo)
	}
}
