package knet

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

func regressed(t *testing.T, x mat.Matrix, y []float64, o *Options) *Model {
	t.Helper()
	m, err := FitRegression(t.Context(), x, y, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// miss returns the root mean squared difference between want and m's numbers, or its probabilities of class 1.
func miss(t *testing.T, m *Model, x mat.Matrix, want []float64) float64 {
	t.Helper()
	answers, err := m.mapRows(t.Context(), x, len(m.net.Output.Offset), m.answers)
	if err != nil {
		t.Fatal(err)
	}
	return floats.Distance(mat.Col(nil, len(m.net.Output.Offset)-1, answers), want, 2) / math.Sqrt(float64(len(want)))
}

func TestRareClassGetsItsProbabilities(t *testing.T) {
	rng := seed.Stream(3)
	logit := func(r []float64) float64 { return -3.3 + r[0] - 0.5*r[1] }
	x, labels := drawn(1, 8000, 12, func(r []float64) int { return indicator(rng.Float64()*(1+math.Exp(-logit(r))) < 1) })
	var rare float64
	for _, label := range labels {
		rare += float64(label)
	}
	// Balancing the classes adds the log of their ratio to the true log odds.
	for balanced, shift := range map[bool]float64{false: 0, true: math.Log((8000 - rare) / rare)} {
		test, want := drawn(2, 1000, 12, func(r []float64) float64 { return 1 / (1 + math.Exp(-logit(r)-shift)) })
		m := fitted(t, x, labels, &Options{Effort: 1, Balanced: balanced})
		if got, spread := miss(t, m, test, want), stat.StdDev(want, nil); got > 0.35*spread {
			t.Errorf("balanced %v: the probabilities miss by %.3f, and vary by %.3f", balanced, got, spread)
		}
	}
}

// Many weak effects on few rows are where a linear model is hardest to match.
func TestKeepsUpWithRidgeRegression(t *testing.T) {
	const n, columns = 150, 80
	slopes := testkit.Normal(3, columns, 1)
	slopes.Scale(0.3, slopes)
	rule := func(r []float64) float64 { return floats.Dot(r, slopes.RawMatrix().Data) }
	x, y := drawn(1, n, columns, rule)
	floats.Add(y, testkit.Normal(4, n, 1).RawMatrix().Data)
	test, want := drawn(2, 1000, columns, rule)
	floats.Add(want, testkit.Normal(5, 1000, 1).RawMatrix().Data)

	// No estimate beats ridge with the true penalty, noise² over slope².
	var system, moments, coef, best mat.Dense
	system.Mul(x.T(), x)
	system.Add(&system, mat.NewDiagDense(columns, slices.Repeat([]float64{1 / 0.09}, columns)))
	moments.Mul(x.T(), mat.NewVecDense(n, y))
	if err := coef.Solve(&system, &moments); err != nil {
		t.Fatal(err)
	}
	best.Mul(test, &coef)
	ridge := floats.Distance(best.RawMatrix().Data, want, 2) / math.Sqrt(1000)
	if got := miss(t, regressed(t, x, y, nil), test, want); got > 1.06*ridge {
		t.Errorf("RMSE = %.3f, and %.3f for ridge", got, ridge)
	}
}

func TestCodesCountOnlyIfTheyTell(t *testing.T) {
	rng, effects := seed.Stream(3), testkit.Normal(4, 200, 1)
	table := func(from uint64, n int) (*mat.Dense, []float64) {
		return drawn(from, n, 4, func(r []float64) float64 {
			r[1], r[2], r[3] = float64(rng.IntN(200)), float64(rng.IntN(50)), float64(rng.IntN(1e9)) // real, random and an ID
			return r[0] + effects.At(int(r[1]), 0)
		})
	}
	x, y := table(1, 2400)
	floats.AddScaled(y, 0.5, testkit.Normal(5, len(y), 1).RawMatrix().Data)
	m := regressed(t, x, y, &Options{Effort: 1, Categories: []Category{{1, 1}, {2, 1}, {3, 1}}})
	test, want := table(2, 500)
	if got := miss(t, m, test, want); got > 0.2 { // twelve rows of a level give 0.5/√12
		t.Errorf("the truth is missed by %.3f", got)
	}
	if w := m.ColumnWeights(); math.Abs(w[0]-w[1]) > 0.2 || w[2]+w[3] > 0.01 {
		t.Errorf("column weights = %.3f, want about half each on the first two", w)
	}
	if got, _ := m.PredictRow([]float64{0, -1, -1, -1}); math.Abs(got) > 0.2 {
		t.Errorf("unseen codes give %.3f, want about 0", got)
	}
}

func TestWildValuesDoNotFlattenTheirColumns(t *testing.T) {
	rule := func(r []float64) float64 { return math.Sin(2 * (r[0] + r[1])) }
	x, y := drawn(1, 250, 2, rule)
	test, want := drawn(2, 300, 2, rule)
	clean := miss(t, regressed(t, x, y, nil), test, want)
	x.Set(7, 0, 999999)
	x.Set(9, 1, -1e30)
	if got := miss(t, regressed(t, x, y, nil), test, want); got > clean+0.1 {
		t.Errorf("the truth is missed by %.3f, and by %.3f without the wild cells", got, clean)
	}
}

func TestALongTailIsNotWild(t *testing.T) {
	rule := func(r []float64) float64 { r[0] = math.Exp(r[0]); return 3 * r[0] }
	x, y := drawn(1, 300, 2, rule)
	floats.AddScaled(y, 0.1, testkit.Normal(3, len(y), 1).RawMatrix().Data)
	far := 0.9 * floats.Max(mat.Col(nil, 0, x))
	if got, _ := regressed(t, x, y, nil).PredictRow([]float64{far, 0}); math.Abs(got-3*far) > 0.1*far {
		t.Errorf("%.1f gives %.1f, want %.1f", far, got, 3*far)
	}
}

func TestCopiesDoNotPassForSignal(t *testing.T) {
	const n = 150
	x, rows, rng := testkit.Normal(1, n, 4).RawMatrix(), dense.Span(0, n), seed.Stream(2)
	labels, pasted := make([]int, n), slices.Repeat(rows, 25)
	for i := range labels {
		labels[i] = rng.IntN(2)
	}
	once, err := fitted(t, dense.Mat(x), labels, nil).MarshalBinary()
	copied, copiedErr := fitted(t, dense.Mat(dense.Gather(x, pasted)), dense.Pick(labels, pasted), nil).MarshalBinary()
	if err := errors.Join(err, copiedErr); err != nil || !slices.Equal(once, copied) {
		t.Errorf("25 copies of each row give another model (%v)", err)
	}
}

func TestACommonRowIsLearned(t *testing.T) {
	const n = 150
	x, labels, rng := testkit.Normal(1, 2*n, 2), make([]int, 2*n), seed.Stream(2)
	for i := range n {
		x.SetRow(n+i, []float64{0, 0})
		labels[i] = indicator(rng.Float64() < 0.7)
	}
	p := make([]float64, 2)
	if err := fitted(t, x, labels, &Options{Effort: 1}).ProbabilitiesRow(p, []float64{0, 0}); err != nil || p[1] > 0.05 {
		t.Errorf("the row of zeros, always of class 0, gets %.2f (%v)", p, err)
	}
}

func TestRowWeights(t *testing.T) {
	// Rows alternate between two lines, and the best fit is their weighted mean.
	const n = 300
	x, y := drawn(1, n, 2, func(r []float64) float64 { return r[0] })
	weights := make([]float64, n)
	for i := range y {
		y[i] += float64(i % 2)
		weights[i] = []float64{1e6, 4e6}[i%2]
	}
	test, want := drawn(2, 200, 2, func(r []float64) float64 { return r[0] + 0.8 })
	m := regressed(t, x, y, &Options{Weights: weights, Effort: 1})
	if got := miss(t, m, test, want); got > 0.12 {
		t.Errorf("the weighted mean is missed by %.3f", got)
	}

	var longer mat.Dense
	longer.Stack(x, testkit.Normal(3, 2, 2))
	same := regressed(t, &longer, append(y, 50, -9), &Options{Weights: append(weights, 0, 0), Effort: 1})
	if got, want := miss(t, same, test, want), miss(t, m, test, want); got != want {
		t.Errorf("rows of weight 0 change the miss from %v to %v", want, got)
	}
}

func TestRefusesBadWeightsAndCategories(t *testing.T) {
	x, labels := drawn(1, 3, 5, func(r []float64) int { return indicator(r[0] > 0) })
	labels[0] = 2
	for name, c := range map[string]struct {
		options Options
		want    error
	}{
		"too few weights":    {Options{Weights: []float64{1}}, fault.ErrInput},
		"a negative weight":  {Options{Weights: []float64{1, -1, 1}}, fault.ErrInput},
		"one class left":     {Options{Weights: []float64{1, 0, 0}}, fault.ErrInput},
		"weights for Paper":  {Options{Weights: []float64{1, 1, 1}, Method: Paper}, fault.ErrOption},
		"beyond the columns": {Options{Categories: []Category{{4, 2}}}, fault.ErrOption},
		"no width":           {Options{Categories: []Category{{1, 0}}}, fault.ErrOption},
		"overlapping":        {Options{Categories: []Category{{0, 3}, {2, 1}}}, fault.ErrOption},
		"codes unread":       {Options{Categories: []Category{{0, 1}}, Sigma: 1}, fault.ErrOption},
	} {
		if _, err := Fit(t.Context(), x, labels, &c.options); !errors.Is(err, c.want) {
			t.Errorf("%s: error = %v, want %v", name, err, c.want)
		}
	}
}

// bentSum draws a bent function of a sum of effects, of which the last is a category's.
func bentSum(from uint64, n int) (*mat.Dense, []float64) {
	rng, effects := seed.Stream(from, 1), testkit.Normal(4, 40, 1)
	return drawn(from, n, 5, func(r []float64) float64 {
		r[4] = float64(rng.IntN(40))
		return math.Tanh(r[0] + r[1] - r[2] + r[3] + 2*effects.At(int(r[4]), 0))
	})
}

func TestLayersCompose(t *testing.T) {
	x, y := bentSum(1, 600)
	test, want := bentSum(2, 300)
	o := &Options{Effort: 2, Categories: []Category{{4, 1}}, Backend: auto.Or(nil).WithThreads(1)}
	m := regressed(t, x, y, o)
	layers := m.Layers()
	if len(layers) < 2 || layers[0].Kind != ColumnLayer || layers[1].Kind != JointLayer {
		t.Fatalf("layers = %+v", layers)
	}
	first := *m
	first.net.Layers = m.net.Layers[:1]
	if whole, alone := miss(t, m, test, want), miss(t, &first, test, want); whole > 0.7*alone {
		t.Errorf("the network misses by %.3f, and its column layer by %.3f", whole, alone)
	}
	for i, l := range layers {
		if _, width := m.Projection(i).Dims(); width != l.Width {
			t.Errorf("layer %d has the width %d, and its projection %d", i, l.Width, width)
		}
	}

	o.Backend = o.Backend.WithThreads(3)
	saved, err := regressed(t, x, y, o).MarshalBinary()
	var loaded Model
	if err := errors.Join(err, loaded.UnmarshalBinary(saved)); err != nil {
		t.Fatal(err)
	}
	if got, want := miss(t, &loaded, test, want), miss(t, m, test, want); math.Abs(got-want) > 1e-8 {
		t.Errorf("fitted on three threads and loaded, it misses by %v, not %v", got, want)
	}
}

// In the second table the rare class has 1 case in 1,000, of millions.
func TestCountsGiveTheCountedRates(t *testing.T) {
	for _, c := range []struct{ cases, rate float64 }{{200, 0.2}, {1e6, 0.001}} {
		x, rates := mat.NewDense(24, 2, nil), make([]float64, 24)
		labels, counts := make([]int, 24), make([]float64, 24)
		for i := range labels {
			x.SetRow(i, []float64{float64(i / 2 % 4), float64(i / 8)})
			hits := math.Round(c.cases * c.rate * (1 + 2*seed.Uniform(1, i/2)))
			labels[i], counts[i], rates[i] = i%2, []float64{c.cases - hits, hits}[i%2], hits/c.cases
		}
		m := fitted(t, x, labels, &Options{Weights: counts, Categories: []Category{{0, 1}, {1, 1}}, Effort: 1})
		if got, spread := miss(t, m, x, rates), stat.StdDev(rates, nil); got > 0.25*spread {
			t.Errorf("%v cases: the rates are missed by %.2g, and vary by %.2g", c.cases, got, spread)
		}
	}
}

// The labels are mostly chance, so only a row's own copies can tell them.
func TestRowsThatRecurAreRecalled(t *testing.T) {
	rng := seed.Stream(5)
	distinct, own := drawn(1, 150, 3, func(r []float64) int { return indicator(r[0]+2*rng.NormFloat64() > 0) })
	var rows []int
	for row := range own {
		rows = append(rows, slices.Repeat([]int{row}, 1+row%3)...)
	}
	x := dense.Mat(dense.Gather(distinct.RawMatrix(), rows))
	m := fitted(t, x, dense.Pick(own, rows), &Options{Effort: 1})
	if got := shareRight(t, m, distinct, own); got < 0.95 {
		t.Errorf("%.2f of the rows that were seen get their own label", got)
	}
	without := *m
	without.net.Layers = m.net.Layers[:len(m.net.Layers)-1]
	fresh, _ := drawn(2, 50, 3, func([]float64) int { return 0 })
	got, _ := m.Probabilities(t.Context(), fresh)
	want, _ := without.Probabilities(t.Context(), fresh)
	if !mat.Equal(got, want) {
		t.Error("the last layer moves new rows")
	}
	for _, l := range fitted(t, distinct, own, &Options{Effort: 1}).Layers() {
		if l.Kind == RecallLayer {
			t.Error("a table without copies is recalled")
		}
	}
}
