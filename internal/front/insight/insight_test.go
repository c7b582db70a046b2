package insight

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
)

// normals returns n rows of d standard normal columns, and their encoder.
func normals(t testing.TB, from uint64, n, d int) (blas64.General, *dataset.Encoder) {
	x, rng := dense.New(n, d), seed.Stream(from)
	for i := range x.Data {
		x.Data[i] = rng.NormFloat64()
	}
	table, err := dataset.FromMatrix(dense.Mat(x), nil)
	if err != nil {
		t.Fatal(err)
	}
	e, err := dataset.NewEncoder(table, nil)
	if err != nil {
		t.Fatal(err)
	}
	return x, e
}

func predictorOf(f func(row []float64) float64) Predictor {
	return func(_ context.Context, dst []float64, rows mat.Matrix) ([]float64, error) {
		x := rows.(*mat.Dense)
		for i := range x.RawMatrix().Rows {
			dst = append(dst, f(x.RawRowView(i)))
		}
		return dst, nil
	}
}

// byDefinition averages what each input adds over every order of the inputs.
func byDefinition(f func([]float64) float64, row []float64, background blas64.General) []float64 {
	shares, orders := make([]float64, len(row)), combin.Permutations(len(row), len(row))
	for b := range background.Rows {
		for _, order := range orders {
			mixed := slices.Clone(dense.Row(background, b))
			for _, k := range order {
				before := f(mixed)
				mixed[k] = row[k]
				shares[k] += (f(mixed) - before) / float64(len(orders)*background.Rows)
			}
		}
	}
	return shares
}

func TestShapleyValues(t *testing.T) {
	tangled := func(x []float64) float64 { return math.Tanh(x[0]*x[1]+x[2]) + x[0]*x[2]*x[len(x)-1] }
	paired := func(x []float64) float64 { return x[0]*x[1] + math.Sin(x[2]-x[6]) + x[4] }
	for name, c := range map[string]struct {
		columns   int
		f         func([]float64) float64
		tolerance float64
	}{"every subset": {5, tangled, 1e-10}, "orders, on pairs": {7, paired, 1e-10}, "orders": {7, tangled, 0.05}} {
		x, e := normals(t, 1, 33, c.columns)
		row, background := dense.Row(x, 32), dense.Rows(x, 0, 32)
		copy(dense.Row(x, 0), row) // a game with no players
		copy(dense.Row(x, 1), row[:3])
		shares := make([]float64, c.columns)
		base, err := NewExplainer(e.Inputs(), background, equalShares(background.Rows), FullBudget).Explain(t.Context(), shares, row, c.f(row), predictorOf(c.f))
		if want := byDefinition(c.f, row, background); err != nil || !floats.EqualApprox(shares, want, c.tolerance) {
			t.Errorf("%s: got %v (%v), want %v", name, shares, err, want)
		}
		if sum := base + floats.Sum(shares); math.Abs(sum-c.f(row)) > 1e-12 || math.Abs(shares[3]) > 1e-12 {
			t.Errorf("%s: the sum is %v for %v, and an unused input has %v", name, sum, c.f(row), shares[3])
		}
	}
}

func TestBackgroundMatchesTheMeans(t *testing.T) {
	x, _ := normals(t, 2, 2000, 8)
	picked, _ := chooseBackground(x, x, nil)
	gap := floats.Distance(dense.ColumnMeans(dense.Gather(x, picked)), dense.ColumnMeans(x), 2)
	if byChance := math.Sqrt(8.0 / mostBackground); gap > byChance/4 {
		t.Errorf("the means are off by %.3f, and a random sample's by %.3f", gap, byChance)
	}
}

func TestNoveltyIsUniformOnNewRowsAndSmallOffThem(t *testing.T) {
	curved := func(x blas64.General) blas64.General {
		for i := range x.Rows {
			row := dense.Row(x, i)
			row[1], row[2] = row[0]+0.1*row[1], math.Exp(2*row[2])
		}
		return x
	}
	x, e := normals(t, 3, 3000, 4)
	kit, _ := Learn(e, dense.Mat(curved(x)), nil, "", 0, auto.Default())
	test := kit.Novelty
	fresh, _ := normals(t, 4, 2000, 4)
	curved(fresh)
	var p []float64
	for i := range fresh.Rows {
		p = append(p, test.P(dense.Row(fresh, i)))
	}
	slices.Sort(p)
	for _, level := range []float64{0.01, 0.05, 0.25, 0.5, 0.9} {
		// Both the calibration and this sample have 2,000 rows.
		if got := stat.CDF(level, stat.Empirical, p, nil); math.Abs(got-level) > 3*math.Sqrt(level*(1-level)/1000) {
			t.Errorf("%.3f of the p-values are below %v", got, level)
		}
	}
	for name, row := range map[string][]float64{"far": {0, 0, 1, 7}, "an odd pair": {2, -2, 1, 0}, "huge": {1e150, 0, 1, 0}} {
		if p := test.P(row); p > 0.01 {
			t.Errorf("%s has p = %v", name, p)
		}
	}
}

func TestNoveltyExpectsUnseenLevelsWhereTheyAreUsual(t *testing.T) {
	table := func(from uint64) *dataset.Table {
		x, rng := dataset.Column{Name: "x"}, seed.Stream(from)
		shop := dataset.Column{Name: "shop"}
		for range 2000 { // about one new row in seven is of a shop that training lacks
			x.Numbers, shop.Texts = append(x.Numbers, rng.NormFloat64()), append(shop.Texts, fmt.Sprint("s", rng.IntN(1000)))
		}
		table, err := dataset.New(x, shop)
		if err != nil {
			t.Fatal(err)
		}
		return table
	}
	e, err := dataset.NewEncoder(table(1), &dataset.EncoderOptions{EveryColumn: true})
	if err != nil {
		t.Fatal(err)
	}
	x, _ := e.Encode(table(1), nil)
	fresh, _ := e.Encode(table(2), nil)
	kit, _ := Learn(e, x, nil, "", 0, auto.Default())
	test, small := kit.Novelty, 0.0
	for _, row := range dense.Split(fresh.RawMatrix()) {
		if test.P(row) <= 0.05 {
			small += 1.0 / 2000
		}
	}
	if math.Abs(small-0.05) > 0.025 {
		t.Errorf("%.3f of the p-values are at most 0.05", small)
	}
}

func halfWidth(v *Intervals, row []float64, level float64) float64 {
	lower, upper := v.Bounds(Row{X: row}, 0, level)
	return (upper - lower) / 2
}

func TestIntervalsLeanWithSkewedErrors(t *testing.T) {
	const n = 4000
	y, rng := make([]float64, n), seed.Stream(8)
	for i := range y {
		y[i] = 1 - 2*math.Sqrt(rng.Float64()) // densest at −1, and P(y > 0.368) = 0.1
	}
	v := LearnIntervals(dense.New(n, 1), y, nil, nil, heldout.Predictions{Rows: dense.Span(0, n), Values: dense.New(n, 1)}, 0)
	if lower, upper := v.Bounds(Row{}, 0, 0.9); math.Abs(lower+1) > 0.02 || math.Abs(upper-0.368) > 0.05 {
		t.Errorf("the interval is from %v to %v", lower, upper)
	}
}

func TestIntervalsFollowTheNoise(t *testing.T) {
	const n = 4000
	x, _ := normals(t, 5, 2*n, 6)
	y, rng := make([]float64, 2*n), seed.Stream(6)
	for i := range y {
		y[i] = math.Exp(0.7*dense.Row(x, i)[2]) * rng.NormFloat64()
	}
	v := LearnIntervals(x, y, nil, nil, heldout.Predictions{Rows: dense.Span(0, n), Values: dense.New(n, 1)}, 0)
	var covered [2][]float64 // where the noise is low, and high
	var widths, sizes []float64
	for i := n; i < 2*n; i++ {
		row, hit := dense.Row(x, i), 0.0
		widths, sizes = append(widths, halfWidth(v, row, 0.9)), append(sizes, math.Abs(y[i]))
		if sizes[i-n] <= widths[i-n] {
			hit = 1
		}
		half := int(math.Copysign(0.5, row[2]) + 0.5)
		covered[half] = append(covered[half], hit)
	}
	for half, hits := range covered {
		if coverage := stat.Mean(hits, nil); math.Abs(coverage-0.9) > 0.03 {
			t.Errorf("half %d is covered %.3f of the time", half, coverage)
		}
	}
	slices.Sort(sizes)
	if mean, constant := stat.Mean(widths, nil), sizes[n*9/10]; mean > 0.95*constant {
		t.Errorf("the mean half-width is %.3f, and a constant one %.3f", mean, constant)
	}
}

func TestIntervalsHoldACommonTargetOnlyWhereItIsLikely(t *testing.T) {
	const n = 2000
	y, predicted, rng := make([]float64, n), dense.New(n, 1), seed.Stream(7)
	for i := range y {
		if y[i], predicted.Data[i] = 0.1, 5+0.01*rng.Float64(); i%20 == 0 {
			y[i], predicted.Data[i] = 500+rng.NormFloat64(), 500
		}
	}
	v := LearnIntervals(dense.New(n, 1), y, nil, nil, heldout.Predictions{Rows: dense.Span(0, n), Values: predicted}, 0)
	if lower, _ := v.Bounds(Row{}, 5.5, 0.9); lower != 0.1 {
		t.Errorf("the interval of 5.5 starts at %v", lower)
	}
	if lower, _ := v.Bounds(Row{}, 500, 0.9); lower < 490 {
		t.Errorf("the interval of 500 starts at %v", lower)
	}
}

func TestIntervalsOfFewRowsAreOrderStatistics(t *testing.T) {
	y := []float64{9, -1, 8, 2, -7, 3, 6, 4, -5}
	v := LearnIntervals(dense.New(9, 1), y, nil, nil, heldout.Predictions{Rows: dense.Span(0, 9), Values: dense.New(9, 1)}, 0)
	got := []float64{halfWidth(v, nil, 0.5), halfWidth(v, nil, 0.75), halfWidth(v, nil, 0.9), v.Highest()}
	if want := []float64{5, 8, 9, 0.9}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Calibration finds neighbours by a matrix product, and a test by plain distances.
func TestRareNumbersArePooled(t *testing.T) {
	got := pooled([]float64{0, 0, 0, 1, 2, 2, 3, 4, 8, 9, 9, 9, 10, 20}, 3)
	if want := []float64{0, 0, 0, 5.0 / 3, 5.0 / 3, 5.0 / 3, 5, 5, 5, 9, 9, 9, 15, 15}; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
}
