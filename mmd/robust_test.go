package mmd

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/testkit"
)

func TestLevelOfTheRobustTest(t *testing.T) {
	for _, c := range []struct {
		name          string
		law           testkit.Law
		m, n, columns int
		least         float64
	}{
		{"heavy tails", testkit.Cauchy, 60, 15, 3, 1},
		{"ties", testkit.Tied, 15, 60, 3, 0.7},
		{"rare", testkit.Rare, 180, 20, 10, 0.5},
		{"one column", testkit.Gaussian, 40, 40, 1, 1},
	} {
		for _, o := range []Options{{Permutations: 99, Null: Permutation}, {Null: Linear}} {
			t.Run(c.name+"/"+string(o.Null), func(t *testing.T) {
				least := c.least
				if o.Null == Linear {
					least *= 0.4 // Simes' rule is conservative for kernels that agree
				}
				testkit.Level(t, testkit.Trials(60), least, func(r *rand.Rand) float64 {
					o.Robust, o.Seed = true, r.Uint64()
					return must(Test(t.Context(), c.law.Draw(r, c.m, c.columns), c.law.Draw(r, c.n, c.columns), &o)).PValue
				})
			})
		}
	}
}

func TestPowerOfTheRobustTest(t *testing.T) {
	for _, c := range []struct {
		name          string
		rows, columns int
		change        func(row []float64)
		wanted        float64
	}{
		{"one narrow column of 50", 200, 50, func(row []float64) { row[7] *= 0.05 }, 0.95},
		{"sd 1.5", 100, 1, func(row []float64) { row[0] *= 1.5 }, 0.65},
		{"20 columns moved by 0.15", 100, 20, func(row []float64) { floats.AddConst(0.15, row) }, 0.6},
		{"a correlation of 0.8", 100, 2, func(row []float64) { row[1] = 0.8*row[0] + 0.6*row[1] }, 0.8},
	} {
		trials := testkit.Trials(25) / 5
		testkit.Power(t, c.name, trials, testkit.Rejections(trials, func(r *rand.Rand) float64 {
			x, y := testkit.Gaussian.Draw(r, c.rows, c.columns), testkit.Gaussian.Draw(r, c.rows, c.columns)
			for i := range c.rows {
				c.change(y.RawRowView(i))
			}
			return must(Test(t.Context(), x, y, &Options{Robust: true})).PValue
		}), c.wanted)
	}
}

func TestLevelOfSerialRows(t *testing.T) {
	for _, c := range []struct {
		name    string
		law     testkit.Law
		columns int
	}{
		{"AR(0.8)", testkit.Series(0.8, nil), 1},
		{"heavy tails", testkit.Series(0.8, func(v float64) float64 { return v * v * v }), 3},
		{"ties", testkit.Series(0.8, math.Round), 1},
		{"rare", testkit.Series(0.8, func(v float64) float64 { return math.Floor(max(0, min(1, v-0.3))) }), 1},
		{"AR(0.3)", testkit.Series(0.3, nil), 1},
		{"AR(0.95)", testkit.Series(0.95, nil), 1},
		{"slow under noise", testkit.Series(0.95, nil).Plus(testkit.Gaussian), 1},
		{"independent", testkit.Gaussian, 1},
	} {
		for name, o := range map[string]Options{
			"robust": {Robust: true, Permutations: 99}, "linear": {Robust: true, Null: Linear}, "plain": {Permutations: 99},
			"plain linear": {Null: Linear},
		} {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				testkit.Holds(t, testkit.Trials(10), func(r *rand.Rand) float64 {
					o.Seed = r.Uint64()
					return must(Test(t.Context(), c.law.Draw(r, 200, c.columns), c.law.Draw(r, 200, c.columns), &o)).PValue
				})
			})
		}
	}
}

func TestPowerOnSerialRows(t *testing.T) {
	trials, law := testkit.Trials(20), testkit.Series(0.8, nil)
	power := testkit.Rejections(trials, func(r *rand.Rand) float64 {
		x, y := law.Draw(r, 200, 1), law.Draw(r, 200, 1)
		floats.AddConst(1.2, y.RawMatrix().Data)
		return must(Test(t.Context(), x, y, &Options{Robust: true, Permutations: 199})).PValue
	})
	testkit.Power(t, "a shift of 1.2 sd", trials, power, 0.8)
}

func TestASlowColumnDoesNotHideTheOthers(t *testing.T) {
	for name, change := range map[string]func(row int) float64{
		"a shift of 0.4 sd":            func(int) float64 { return 0.4 },
		"a shift of 1 sd from halfway": func(row int) float64 { return float64(row / 100) },
	} {
		trials := testkit.Trials(10)
		testkit.Power(t, name, trials, testkit.Rejections(trials, func(r *rand.Rand) float64 {
			x, y := testkit.Gaussian.Draw(r, 200, 2), testkit.Gaussian.Draw(r, 200, 2)
			x.SetCol(0, testkit.Series(0.99, nil)(r, 200))
			y.SetCol(0, testkit.Series(0.99, nil)(r, 200))
			for i := range 200 {
				y.Set(i, 1, y.At(i, 1)+change(i))
			}
			return must(Test(t.Context(), x, y, &Options{Robust: true, Permutations: 99})).PValue
		}), 0.85)
	}
}
