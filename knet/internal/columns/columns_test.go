package columns

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// regress fits n rows that draw gives, each with its target last.
func regress(t *testing.T, n int, inputs []Input, draw func(rng *rand.Rand, i int) []float64) (*Design, *Fitted) {
	t.Helper()
	p := Problem{Rows: likelihood.Rows{Likelihood: likelihood.Gaussian{}, Start: []float64{0}}, Rounds: 2, Bytes: 1e9, Folds: 1}
	rng, x, rows := seed.Stream(1), dense.New(n, len(inputs)), make([]int32, n)
	for i := range n {
		row := draw(rng, i)
		copy(dense.Row(x, i), row)
		p.Y, p.Weights, rows[i] = append(p.Y, row[x.Cols]), append(p.Weights, 1), int32(i)
	}
	d, err := NewDesign(t.Context(), auto.Or(nil), blocks.Held(x), inputs)
	if err != nil {
		t.Fatal(err)
	}
	f, err := d.Fit(t.Context(), p, rows)
	if err != nil {
		t.Fatal(err)
	}
	return d, f
}

func score(m *Model, row ...float64) float64 {
	scores := make([]float64, 1)
	m.Eval(dense.Of(1, 1, scores), dense.Of(1, len(row), row), new(Scratch))
	return scores[0]
}

func numbers(n int) (inputs []Input) {
	for j := range n {
		inputs = append(inputs, Input{Column: j, Width: 1, Low: 0, High: 1})
	}
	return inputs
}

func codes(n int) (inputs []Input) {
	for j := range n {
		inputs = append(inputs, Input{Column: j, Width: 1, Category: true})
	}
	return inputs
}

// With equal groups, the random-effects model shrinks each mean by 1 − 1/F, for the F of the analysis of variance.
func TestLevelsAreShrunkAsInTheRandomEffectsModel(t *testing.T) {
	const levels, each = 400, 4
	effects, groups := testkit.Normal(2, levels, 1), dense.New(levels, each)
	d, f := regress(t, levels*each, codes(1), func(rng *rand.Rand, i int) []float64 {
		groups.Data[i] = 0.5*effects.At(i/each, 0) + rng.NormFloat64()
		return []float64{float64(i / each), groups.Data[i]}
	})
	means, within := make([]float64, levels), 0.0
	for k, group := range dense.Split(groups) {
		means[k] = stat.Mean(group, nil)
		within += stat.Variance(group, nil) / levels
	}
	overall, shrinkage := stat.Mean(means, nil), 1-within/(each*stat.Variance(means, nil))
	m := d.Mean(f)
	for k, mean := range means {
		if got, want := score(m, float64(k)), overall+shrinkage*(mean-overall); math.Abs(got-want) > 0.02 {
			t.Fatalf("level %d gets %.3f, want %.3f", k, got, want)
		}
	}
	if got := score(m, -1); math.Abs(got-overall) > 0.005 {
		t.Errorf("an unseen level gets %.3f, want the mean, %.3f", got, overall)
	}
}

func TestFitFindsShapesAndInteractions(t *testing.T) {
	truth := func(r []float64) float64 {
		y := 2*r[0] + math.Floor(2*r[1]) + 8*(r[2]-0.5)*(r[3]-0.5)
		if r[0] == 0.5 { // a spike at one round value
			y += 2
		}
		return y
	}
	draw := func(rng *rand.Rand, _ int) []float64 {
		r := []float64{float64(rng.IntN(301)) / 300, rng.Float64(), rng.Float64(), rng.Float64(), rng.Float64()}
		if rng.IntN(20) == 0 {
			r[0] = 0.5
		}
		return append(r, truth(r)+0.3*rng.NormFloat64())
	}
	d, f := regress(t, 3000, numbers(5), draw)
	m, rng, squares := d.Mean(f), seed.Stream(2), 0.0
	for i := range 1000 {
		r := draw(rng, i)
		squares += math.Pow(score(m, r[:5]...)-truth(r), 2) / 1000
	}
	if math.Sqrt(squares) > 0.12 {
		t.Errorf("the function is missed by %.3f, under noise of 0.3", math.Sqrt(squares))
	}
	if terms := Leading(f); !slices.ContainsFunc(terms[:3], func(term []int) bool { return slices.Equal(term, []int{2, 3}) }) {
		t.Errorf("the leading terms are %v, without inputs 2 and 3 together", terms)
	}
}

// The rows are enough for a term's sums to be taken in parts.
func TestThreadsChangeNothing(t *testing.T) {
	const n = 2*threadValues + 7
	rng, x, rows := seed.Stream(1), dense.New(n, 2), make([]int32, n)
	p := Problem{Rows: likelihood.Rows{Likelihood: likelihood.Gaussian{}, Start: []float64{0}}, Bytes: 1e9, Folds: 1}
	for i := range n {
		a, b := float64(rng.IntN(3)), float64(rng.IntN(2))
		x.Data[2*i], x.Data[2*i+1], rows[i] = a, b, int32(i)
		p.Y, p.Weights = append(p.Y, a*a+b+rng.NormFloat64()), append(p.Weights, 1)
	}
	d, err := NewDesign(t.Context(), auto.Or(nil), blocks.Held(x), codes(2))
	if err != nil {
		t.Fatal(err)
	}
	var scores []float64
	for _, p.Threads = range []int{1, 3} {
		f, err := d.Fit(t.Context(), p, rows)
		if err != nil {
			t.Fatal(err)
		}
		scores = append(scores, score(d.Mean(f), 2, 1))
	}
	if scores[0] != scores[1] || math.Abs(scores[0]-5) > 0.03 {
		t.Errorf("one thread and three give %v, want the same, near 5", scores)
	}
}

func TestLargeCategoriesAreCrossed(t *testing.T) {
	effects := testkit.Normal(2, 50, 40)
	d, f := regress(t, 8000, codes(2), func(rng *rand.Rand, _ int) []float64 {
		a := rng.IntN(50)
		b := (a + rng.IntN(8)) % 40 // most pairs never occur
		return []float64{float64(a), float64(b), effects.At(a, b) + 0.1*rng.NormFloat64()}
	})
	m := d.Mean(f, f)
	for a := range 50 {
		if b := (a + 3) % 40; math.Abs(score(m, float64(a), float64(b))-effects.At(a, b)) > 0.15 {
			t.Errorf("levels %d and %d get %.2f, want %.2f", a, b, score(m, float64(a), float64(b)), effects.At(a, b))
		}
	}
	if !m.Reads(2) || m.Reads(1) {
		t.Error("the model must read two columns, and not one")
	}
	m.tables[len(m.tables)-1].effects.Rows--
	if m.Reads(2) {
		t.Error("a table with too few rows passes")
	}
}

func TestAnIDGetsNoTerm(t *testing.T) {
	_, f := regress(t, 500, codes(1), func(rng *rand.Rand, i int) []float64 {
		return []float64{float64(i), math.Pow(rng.NormFloat64(), 3)}
	})
	if terms := Leading(f); terms != nil {
		t.Errorf("got the terms %v", terms)
	}
}

func TestTuneMaximisesTheMarginalLikelihood(t *testing.T) {
	const n, d = 50, 4.0
	z := testkit.Normal(1, 1, n).RawMatrix()
	floats.Scale(5, z.Data)
	ones := slices.Repeat([]float64{1}, n)
	e := evidence{z, dense.Of(1, n, slices.Repeat([]float64{d}, n)), make([]float64, n), make([]float64, n)}
	tuned := term{spectra: [][]float64{ones}}
	tuned.tune(e, 100)

	// z has the variance d + d²s, which is likeliest at its mean square.
	meanSquare := floats.Dot(z.Data, z.Data) / n
	var gain float64
	for _, v := range z.Data {
		gain += distuv.Normal{Sigma: math.Sqrt(meanSquare)}.LogProb(v) - distuv.Normal{Sigma: math.Sqrt(d)}.LogProb(v)
	}
	if want := (meanSquare - d) / (d * d); math.Abs(tuned.scales[0]-want) > 1e-9 || math.Abs(tuned.gain-gain) > 1e-9 {
		t.Errorf("variance %v and gain %v, want %v and %v", tuned.scales[0], tuned.gain, want, gain)
	}
}

func TestBasisIsOrthonormalOverTheRows(t *testing.T) {
	counts, line := []float64{90, 1, 4, 2, 3}, []float64{0, 1, 2, 4, 9}
	b, err := newBasis(auto.Or(nil), counts, []float64{0.2, 0.6, 0.7, 0.8, 0.9}, line)
	if err != nil || b.functions.Rows != 3 {
		t.Fatalf("got %d functions (%v), want 3", b.functions.Rows, err)
	}
	meanProduct := func(u, v []float64) float64 { return stat.Mean(floats.MulTo(make([]float64, 5), u, v), counts) }
	for i, u := range dense.Split(b.functions) {
		if math.Abs(stat.Mean(u, counts))+math.Abs(meanProduct(u, line))+math.Abs(meanProduct(u, u)-1) > 1e-9 {
			t.Errorf("function %d, %v, is not of unit size, or not orthogonal to the constant and the line", i, u)
		}
		if i > 0 && math.Abs(meanProduct(u, dense.Row(b.functions, i-1))) > 1e-9 {
			t.Errorf("functions %d and %d are not orthogonal", i-1, i)
		}
	}
}

func TestKroneckerMultipliesByTheWholeProduct(t *testing.T) {
	a, b, c := testkit.Normal(1, 2, 3), testkit.Normal(2, 4, 5), testkit.Normal(3, 1, 2)
	var ab, whole mat.Dense
	ab.Kronecker(a, b)
	whole.Kronecker(&ab, c)
	k := kronecker{be: auto.Or(nil)}
	for transpose, product := range map[blas.Transpose]mat.Matrix{blas.NoTrans: &whole, blas.Trans: whole.T()} {
		rows, cols := product.Dims()
		src, got := testkit.Normal(4, cols, 1), make([]float64, rows)
		var want mat.Dense
		want.Mul(product, src)
		k.apply(got, src.RawMatrix().Data, transpose, []blas64.General{a.RawMatrix(), b.RawMatrix(), c.RawMatrix()})
		if !floats.EqualApprox(got, want.RawMatrix().Data, 1e-12) {
			t.Errorf("%c: got %v, want %v", transpose, got, want.RawMatrix().Data)
		}
	}
}

func TestCellIsTheBinarySearch(t *testing.T) {
	var p partition
	for n := range 20 {
		for v := -1.0; v <= float64(n); v += 0.5 {
			cells := make([]int32, 5)
			p.cells(cells, []float64{0, 1, v, 2, v})
			if want, _ := slices.BinarySearch(p.marks, v); p.cell(v) != want || int(cells[2]) != want || int(cells[4]) != want {
				t.Errorf("%v is in cell %d of %d marks, want %d", v, p.cell(v), n, want)
			}
		}
		p.marks = append(p.marks, float64(n))
	}
}

// A constant is fitted exactly in one sweep, and later sweeps must not lose it to rounding.
func TestAConstantFarFromTheStartIsKept(t *testing.T) {
	for n := 100; n < 160; n++ {
		d, f := regress(t, n, numbers(1), func(rng *rand.Rand, _ int) []float64 {
			return []float64{rng.Float64(), -1 + 0.05*rng.NormFloat64()}
		})
		if got := score(d.Mean(f), 0.5); math.Abs(got+1) > 0.05 {
			t.Errorf("%d rows give %.3f, want -1", n, got)
		}
	}
}
