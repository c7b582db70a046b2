package knet

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// drawn returns n standard normal rows with the label that rule gives each.
func drawn[T any](from uint64, n, columns int, rule func(row []float64) T) (*mat.Dense, []T) {
	x, y := testkit.Normal(from, n, columns), make([]T, n)
	for i := range y {
		y[i] = rule(x.RawRowView(i))
	}
	return x, y
}

func indicator(b bool) int {
	if b {
		return 1
	}
	return 0
}

func ringOf(row []float64) int {
	r := row[1]*row[1] + row[4]*row[4]
	return indicator(r > 0.8) + indicator(r > 2.2)
}

func fitted(t *testing.T, x mat.Matrix, labels []int, o *Options) *Model {
	t.Helper()
	m, err := Fit(t.Context(), x, labels, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func shareRight(t *testing.T, m *Model, x mat.Matrix, labels []int) float64 {
	t.Helper()
	found, err := m.Classify(t.Context(), x)
	if err != nil {
		t.Fatal(err)
	}
	var right float64
	for i, label := range found {
		right += float64(indicator(label == labels[i]))
	}
	return right / float64(len(labels))
}

func TestDefaultFindsTheColumnsThatMatter(t *testing.T) {
	test, truth := drawn(2, 1000, 8, ringOf)
	for name, c := range map[string]struct {
		rows    int
		options Options
	}{
		"every row a landmark": {300, Options{}},
		"few landmarks":        {1200, Options{Features: 120, Effort: 1}},
		"little memory":        {2500, Options{MaxMemory: 8 << 20, Effort: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			x, labels := drawn(1, c.rows, 8, ringOf)
			m := fitted(t, x, labels, &c.options)
			accuracy := shareRight(t, m, test, truth)
			if accuracy < 0.92 {
				t.Errorf("accuracy = %.3f, want 0.92 or more", accuracy)
			}
			layers := m.Layers()
			if estimate := layers[len(layers)-1].Score; math.Abs(estimate-accuracy) > 0.05 {
				t.Errorf("the held-out score is %.3f, but new rows give %.3f", estimate, accuracy)
			}
			if w := m.ColumnWeights(); w[1]+w[4] < 0.8 || math.Abs(floats.Sum(w)-1) > 1e-9 {
				t.Errorf("column weights = %.3f, want a sum of 1, mostly on columns 1 and 4", w)
			}
			if last := layers[len(layers)-1]; last.Kind != "" && last.Kind != MetricLayer || c.rows > 300 && last.Features > c.rows/4 {
				t.Errorf("the last layer, of the kind %q, has %d landmarks for %d rows", last.Kind, last.Features, c.rows)
			}
		})
	}
}

func TestDefaultRotates(t *testing.T) {
	xor := func(r []float64) int { return indicator((r[0]+r[1]+r[2]+r[3])*(r[0]-r[1]+r[4]-r[5]) > 0) }
	x, labels := drawn(1, 300, 8, xor)
	test, truth := drawn(2, 1000, 8, xor)
	if got := shareRight(t, fitted(t, x, labels, &Options{Width: 2}), test, truth); got < 0.88 {
		t.Errorf("accuracy with two directions = %.3f, want 0.88 or more", got)
	}
}

// One layer with every row a landmark is kernel ridge on the projected rows.
func TestDefaultLayerIsKernelRidge(t *testing.T) {
	const n, sigma, lambda = 60, 1.5, 0.1
	x, y := drawn(1, n, 3, func(r []float64) float64 { return 100 + 20*math.Sin(r[0]+r[1]) })
	m, err := FitRegression(t.Context(), x, y, &Options{Sigma: sigma, Lambda: lambda, Depth: 1, NoScale: true})
	if err != nil {
		t.Fatal(err)
	}
	var p mat.Dense
	p.Mul(x, m.Projection(0))
	k := mat.NewDense(n, n, nil)
	k.Apply(func(i, j int, _ float64) float64 {
		r := floats.Distance(p.RawRowView(i), p.RawRowView(j), 2) / sigma
		if m.Layers()[0].Kernel == "gaussian" {
			return math.Exp(-r * r / 2)
		}
		return (1 + math.Sqrt(3)*r) * math.Exp(-math.Sqrt(3)*r)
	}, k)
	var system mat.Dense
	system.Add(k, mat.NewDiagDense(n, slices.Repeat([]float64{lambda}, n)))
	mean, centred := stat.Mean(y, nil), slices.Clone(y)
	floats.AddConst(-mean, centred)
	var coef, want mat.VecDense
	if err := coef.SolveVec(&system, mat.NewVecDense(n, centred)); err != nil {
		t.Fatal(err)
	}
	want.MulVec(k, &coef)
	floats.AddConst(mean, want.RawVector().Data)
	if got, err := m.Predict(t.Context(), x); err != nil || !floats.EqualApprox(got, want.RawVector().Data, 1e-9) {
		t.Errorf("predictions differ from kernel ridge (%v)", err)
	}
}

func TestDefaultHonoursFixedSettings(t *testing.T) {
	x, labels := drawn(1, 200, 6, ringOf)
	layers := fitted(t, x, labels, &Options{Sigma: 2, Lambda: 0.03, Width: 3, Depth: 5, Features: 40}).Layers()
	if len(layers) != 5 {
		t.Errorf("depth = %d, want 5", len(layers))
	}
	for _, l := range layers {
		if l.Sigma != 2 || l.Lambda != 0.03 || l.Width != 3 || l.Features != 40 {
			t.Errorf("layer = %+v", l)
		}
	}
	for _, features := range []int{161, 199} { // more than the rows that are usually left to draw from
		m := fitted(t, x, labels, &Options{Features: features, Effort: 1})
		if got, accuracy := m.Layers()[0].Features, shareRight(t, m, x, labels); got != features || accuracy < 0.9 {
			t.Errorf("got %d landmarks and an accuracy of %.2f, want %d", got, accuracy, features)
		}
	}
}

func TestDefaultTargetScale(t *testing.T) {
	x, y := drawn(1, 80, 3, func(r []float64) float64 { return r[0] * r[1] })
	predict := func(gain, offset float64) []float64 {
		scaled := floats.ScaleTo(make([]float64, len(y)), gain, y)
		floats.AddConst(offset, scaled)
		m, err := FitRegression(t.Context(), x, scaled, nil)
		if err != nil {
			t.Fatal(err)
		}
		found, err := m.Predict(t.Context(), testkit.Normal(2, 20, 3))
		if err != nil {
			t.Fatal(err)
		}
		floats.AddConst(-offset, found)
		return found
	}
	plain := predict(1, 0)
	floats.Scale(1000, plain)
	if got := predict(1000, 1e6); !floats.EqualApprox(got, plain, 1e-4) {
		t.Errorf("predictions of 1000y + 1e6 = %v, want %v", got, plain)
	}
	if got := predict(0, 7); floats.Norm(got, 1) > 1e-12 {
		t.Errorf("a constant target is missed by %v", got)
	}
}

func TestDefaultProbabilitiesAreCalibrated(t *testing.T) {
	for name, chance := range map[string]func(row []float64) float64{
		"logistic":        func(r []float64) float64 { return 1 / (1 + math.Exp(-2*r[0])) },
		"shuffled labels": func([]float64) float64 { return 0.25 },
	} {
		rng := seed.Stream(3)
		x, labels := drawn(1, 800, 5, func(r []float64) int { return indicator(rng.Float64() < chance(r)) })
		test, want := drawn(2, 500, 5, chance)
		p, err := fitted(t, x, labels, nil).Probabilities(t.Context(), test)
		if err != nil {
			t.Fatal(err)
		}
		if miss := floats.Distance(mat.Col(nil, 1, p), want, 1) / 500; miss > 0.06 {
			t.Errorf("%s: the probabilities miss the true ones by %.3f on average", name, miss)
		}
	}
}

func TestDefaultBalancingRecallsARareClass(t *testing.T) {
	x, labels := testkit.Normal(1, 400, 2), make([]int, 400)
	for i := range 25 {
		labels[i] = 1
		x.Set(i, 0, x.At(i, 0)+1.5)
	}
	rare := testkit.Normal(2, 300, 2)
	for i := range 300 {
		rare.Set(i, 0, rare.At(i, 0)+1.5)
	}
	recall := func(o *Options) float64 {
		return shareRight(t, fitted(t, x, labels, o), rare, slices.Repeat([]int{1}, 300))
	}
	// The best rules recall 0.14 of the class without weights, and 0.77 with them.
	plain, balanced, byHand := recall(nil), recall(&Options{Balanced: true}), recall(&Options{ClassWeights: map[int]float64{1: 15}})
	if plain > 0.4 || balanced < 0.6 || math.Abs(byHand-balanced) > 0.02 {
		t.Errorf("recall = %.2f plain, %.2f balanced, %.2f with the same weights by hand", plain, balanced, byHand)
	}
}

func TestDefaultSurvivesAwkwardTables(t *testing.T) {
	for name, c := range map[string]struct {
		x      *mat.Dense
		labels []int
	}{
		"two rows":        {mat.NewDense(2, 1, []float64{0, 1}), []int{-1, 1}},
		"all constant":    {mat.NewDense(6, 2, nil), []int{0, 0, 0, 0, 1, 1}},
		"clashing copies": {mat.NewDense(6, 2, []float64{1, 2, 1, 2, 1, 2, 3, 4, 3, 4, 3, 4}), []int{0, 1, 0, 1, 0, 1}},
		"wide":            {testkit.Normal(1, 8, 500), []int{0, 1, 0, 1, 0, 1, 0, 1}},
		"a class a row":   {testkit.Normal(1, 5, 3), []int{1, 2, 3, 4, 5}},
		"extreme":         {mat.NewDense(4, 2, []float64{1e149, 1e-200, -1e149, 0, 0, 3e-200, 1, 0}), []int{0, 1, 0, 1}},
	} {
		for _, o := range []Options{{}, {Features: 1}, {Width: 1, Depth: 2}, {NoScale: true}, {Balanced: true, Sigma: 1e-40}} {
			if name == "extreme" && o.NoScale {
				if _, err := Fit(t.Context(), c.x, c.labels, &o); !errors.Is(err, fault.ErrInput) {
					t.Errorf("unscaled values of 1e149: error = %v", err)
				}
				continue
			}
			m := fitted(t, c.x, c.labels, &o)
			p, err := m.Probabilities(t.Context(), c.x)
			if err != nil || !(math.Abs(mat.Sum(p)-float64(len(c.labels))) < 1e-9) {
				t.Errorf("%s, %+v: probabilities %v (%v)", name, o, p, err)
			}
			saved, err := m.MarshalBinary()
			if err == nil {
				err = new(Model).UnmarshalBinary(saved)
			}
			if err != nil {
				t.Errorf("%s, %+v: %v", name, o, err)
			}
		}
	}
}

// A fold that holds out the one far row sees only the tiny column, and must not scale by it.
func TestDefaultSurvivesAnUnscaledOutlier(t *testing.T) {
	x := mat.NewDense(6, 2, []float64{0, -1e-80, 1e40, 1e-80, 0, -1e-80, 0, -1e-80, 0, 0, 0, 0})
	m := fitted(t, x, []int{0, 1, 0, 0, 0, 0}, &Options{NoScale: true})
	if _, err := m.MarshalBinary(); err != nil {
		t.Errorf("%v, with the layers %+v", err, m.Layers())
	}
}

func TestDefaultRefusals(t *testing.T) {
	x, labels := drawn(1, 300, 5, ringOf)
	for name, c := range map[string]struct {
		options Options
		want    error
	}{
		"memory":        {Options{MaxMemory: 100 << 10}, fault.ErrMemory},
		"effort":        {Options{Effort: 6}, fault.ErrOption},
		"sigma":         {Options{Sigma: math.NaN()}, fault.ErrOption},
		"lambda":        {Options{Lambda: math.MaxFloat64}, fault.ErrOption},
		"depth":         {Options{Depth: math.MaxInt}, fault.ErrMemory},
		"unknown class": {Options{ClassWeights: map[int]float64{9: 1}}, fault.ErrOption},
		"zero weight":   {Options{ClassWeights: map[int]float64{1: 0}}, fault.ErrOption},
	} {
		if _, err := Fit(t.Context(), x, labels, &c.options); !errors.Is(err, c.want) {
			t.Errorf("%s: error = %v, want %v", name, err, c.want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := Fit(ctx, x, labels, &Options{Progress: func(string, int, int) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling, error = %v", err)
	}
}
