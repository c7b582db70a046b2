package hsic

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

func targetOf(x *mat.Dense, f func(row []float64) float64) []float64 {
	y := make([]float64, x.RawMatrix().Rows)
	for i := range y {
		y[i] = f(x.RawRowView(i))
	}
	return y
}

func xor(a, b float64) float64 { return max(0, math.Copysign(1, a*b)) }

func significant(s *Selection) (columns []int) {
	for _, f := range s.Features {
		if f.Significant {
			columns = append(columns, f.Column)
		}
	}
	slices.Sort(columns)
	return columns
}

func TestSelectFindsHiddenColumns(t *testing.T) {
	for _, c := range []struct {
		name    string
		classes bool
		want    []int
		target  func(x []float64, r *rand.Rand) float64
	}{
		{"xor", true, []int{7, 31}, func(x []float64, _ *rand.Rand) float64 { return xor(x[7], x[31]) }},
		{"xor+square", false, []int{7, 31, 44}, func(x []float64, r *rand.Rand) float64 {
			return 2*xor(x[7], x[31]) + x[44]*x[44] + 0.3*r.NormFloat64()
		}},
		{"classes", true, []int{7, 31, 44}, func(x []float64, _ *rand.Rand) float64 { return xor(x[7], x[31]) + 2*xor(1, x[44]*x[44]-0.5) }},
		{"moderator", false, []int{3, 9}, func(x []float64, r *rand.Rand) float64 { return x[3]*(1+x[9]) + 0.3*r.NormFloat64() }},
		{"additive", false, []int{0, 1, 2, 3}, func(x []float64, r *rand.Rand) float64 {
			return -2*math.Sin(2*x[0]) + x[1]*x[1] + x[2] + math.Exp(-x[3]) + r.NormFloat64()
		}},
		{"noise", false, nil, func(_ []float64, r *rand.Rand) float64 { return r.NormFloat64() }},
	} {
		trials, found := testkit.Trials(40)/10, 0
		for trial := range trials {
			x, r := testkit.Normal(uint64(trial), 400, 53), seed.Stream(1, trial)
			y := targetOf(x, func(row []float64) float64 { return c.target(row, r) })
			target := Column(y)
			if c.classes {
				target = Categorical(y)
			}
			if slices.Equal(significant(must(Select(t.Context(), x, target, max(1, len(c.want)), nil))), c.want) {
				found++
			}
		}
		if t.Logf("%s: right in %d of %d", c.name, found, trials); found < trials*9/10 {
			t.Errorf("%s: too few", c.name)
		}
	}
}

func TestSelectDoesNotCountCopies(t *testing.T) {
	x := testkit.Normal(1, 300, 7)
	for i := range 300 {
		row := x.RawRowView(i)
		row[1], row[2], row[3], row[4] = row[0], -math.Exp(row[0]), row[0]+0.02*row[3], 5
	}
	y := Column(targetOf(x, func(row []float64) float64 { return row[0]*row[0] + 0.5*row[6] }))
	features := must(Select(t.Context(), x, y, 7, nil)).Features
	if features[0].Column > 3 || features[1].Column != 6 || features[2].Column != 5 || features[2].Significant || features[6].Column != 4 {
		t.Fatalf("%+v", features)
	}
	for _, f := range features[3:6] {
		if f.CopyOf != features[0].Column || f.Significant {
			t.Errorf("%+v is not marked as a copy", f)
		}
	}
}

func TestSelectAmongCategories(t *testing.T) {
	x := testkit.Normal(1, 300, 20)
	x.Apply(func(_, j int, v float64) float64 { return float64(int(math.Abs(v)*1000) % (2 + j/19*18)) }, x)
	y := targetOf(x, func(row []float64) float64 { return float64(int(row[2]+row[5])%2 + int(row[19])%2*2) })
	s := must(Select(t.Context(), x, Categorical(y), 5, &SelectOptions{Categorical: []int{19}}))
	if !slices.Equal(significant(s), []int{2, 5, 19}) {
		t.Errorf("%+v", s)
	}
}

func TestSelectAmongManyColumns(t *testing.T) {
	columns := 10 * testkit.Trials(60)
	x := testkit.Normal(1, 500, columns)
	y := targetOf(x, func(row []float64) float64 { return 2*xor(row[17], row[555]) + row[300]*row[300] })
	if got := significant(must(Select(t.Context(), x, Column(y), 5, nil))); !slices.Equal(got, []int{17, 300, 555}) {
		t.Errorf("got %v", got)
	}
}

func TestSelectOnDegenerateInput(t *testing.T) {
	x, y := testkit.Normal(1, 4, 30), Column(normal(2, 4))
	for _, data := range []*mat.Dense{x, mat.NewDense(4, 30, nil)} {
		features := must(Select(t.Context(), data, y, 30, nil)).Features
		if len(features) != 30 || slices.ContainsFunc(features, func(f Feature) bool { return math.IsNaN(f.Alone + f.Explained) }) {
			t.Errorf("%+v", features)
		}
	}
	for kind, call := range map[error]func() (*Selection, error){
		fault.ErrOption: func() (*Selection, error) { return Select(t.Context(), x, y, 31, nil) },
		fault.ErrInput:  func() (*Selection, error) { return Select(t.Context(), x, Column(make([]float64, 4)), 1, nil) },
		fault.ErrMemory: func() (*Selection, error) { return Select(t.Context(), x, y, 1, &SelectOptions{MaxMemory: 100}) },
	} {
		if _, err := call(); !errors.Is(err, kind) {
			t.Errorf("got %v, want %v", err, kind)
		}
	}
}
