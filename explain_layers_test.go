package kernelnet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/knet"
)

// sixInputs has a label that is made from a score, which depends on three numbers together, a category and the
// fifth column. Nothing depends on the last input.
func sixInputs(fifth func(i int, rng *rand.Rand) (cell any, effect float64), label func(score float64, rng *rand.Rand) any) world {
	return world{[]string{"a", "b", "c", "kind", "fifth", "noise", "y"}, func(i int, rng *rand.Rand) []any {
		a, b, c, kind := rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64(), rng.IntN(3)
		cell, effect := fifth(i, rng)
		score := math.Sin(2*a) + b*c/2 + math.Tanh(a+b+c) + a*float64(kind)/2 + effect + 0.1*rng.NormFloat64()
		return []any{a, b, c, fmt.Sprint("k", kind), cell, rng.Float64(), label(score, rng)}
	}}
}

// The reference tries every mixture of six inputs, and TestExplanationsAreShapleyValues holds it to the definition.
func TestLayersGiveNearlyShapleyValues(t *testing.T) {
	number := func(_ int, rng *rand.Rand) (any, float64) { v := 0.5 + rng.Float64(); return v, math.Log(v) }
	text := func(_ int, rng *rand.Rand) (any, float64) {
		k := rng.IntN(2)
		return fmt.Sprint([]string{"dark", "sunny"}[k], " room w", rng.IntN(50), " and w", rng.IntN(50)), float64(k)
	}
	same := func(score float64, _ *rand.Rand) any { return score }
	amount := func(score float64, _ *rand.Rand) any { return math.Exp(score / 2) }
	classes := func(n int) func(float64, *rand.Rand) any {
		return func(score float64, rng *rand.Rand) any {
			return fmt.Sprint("class", max(0, min(n-1, int(score+float64(n)/2+rng.NormFloat64()/2))))
		}
	}
	// Rows from 600 on are later, and half of those are of new groups.
	visits := world{[]string{"day", "patient", "a", "b", "c", "noise", "y"}, func(i int, rng *rand.Rand) []any {
		patient, a, b, c := i%30+i/600*(i%2)*100, rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()
		y := a*b + c + float64(i)/300 + seed.Stream(3, patient).NormFloat64() + 0.1*rng.NormFloat64()
		return []any{dayNumber(i / 5), fmt.Sprint("p", patient), a, b, c, rng.Float64(), y}
	}}
	repeats := world{[]string{"a", "b", "c", "d", "e", "f", "y"}, func(i int, rng *rand.Rand) (row []any) {
		own, y := seed.Stream(5, i%100), 0.1*rng.NormFloat64()
		for j := range 6 {
			level := own.IntN(4)
			row, y = append(row, fmt.Sprint("v", level)), y+float64(level*(j%3-1))
		}
		return append(row, y+own.NormFloat64())
	}}
	for name, c := range map[string]struct {
		world   world
		options kernelnet.Options
		has     knet.LayerKind
		within  float64 // of the sum of the values' sizes
	}{
		"numbers":        {sixInputs(number, same), kernelnet.Options{Effort: 2}, knet.MetricLayer, 0.1},
		"skewed":         {sixInputs(number, amount), kernelnet.Options{Effort: 2}, knet.JointLayer, 0.2},
		"skewed experts": {sixInputs(number, amount), kernelnet.Options{Effort: 1}, knet.MetricLayer, 0.2},
		"two classes":    {sixInputs(number, classes(2)), kernelnet.Options{Effort: 2}, knet.MetricLayer, 0.15},
		"three classes":  {sixInputs(number, classes(3)), kernelnet.Options{Effort: 1}, knet.MetricLayer, 0.15},
		"exposure":       {sixInputs(number, amount), kernelnet.Options{Effort: 1, Depth: 2, Loss: "gamma", Exposure: "fifth"}, knet.ColumnLayer, 0.1},
		"quantiles":      {sixInputs(number, same), kernelnet.Options{Effort: 1, Loss: "quantile", Quantiles: []float64{0.1, 0.8}}, knet.ColumnLayer, 0.1},
		"monotone":       {sixInputs(number, same), kernelnet.Options{Effort: 1, Increasing: []string{"fifth"}}, knet.MonotoneLayer, 0.1},
		"text":           {sixInputs(text, same), kernelnet.Options{Effort: 1, Text: "fifth"}, knet.ColumnLayer, 0.1},
		"routed":         {visits, kernelnet.Options{Effort: 1, Time: "day", Group: "patient"}, knet.ColumnLayer, 0.1},
		"repeats":        {repeats, kernelnet.Options{Effort: 1, Task: dataset.Regress}, knet.RecallLayer, 0.1},
	} {
		t.Run(name, func(t *testing.T) {
			m, test := reloaded(t, must(kernelnet.Fit(t.Context(), c.world.rows(t, 0, 600), &c.options))), c.world.rows(t, 596, 606)
			if layers := m.Summary().Layers; !slices.ContainsFunc(layers, func(l knet.Layer) bool { return l.Kind == c.has }) {
				t.Errorf("there is no %s layer to test among the %d", c.has, len(layers))
			}
			exact, missed, size := must(m.Explain(t.Context(), test, &kernelnet.ExplainOptions{Precise: true})), 0.0, 0.0
			for i, e := range must(m.ExplainByLayers(t.Context(), test)) {
				want := exact[i]
				missed, size = missed+floats.Distance(e.Shares, want.Shares, 1), size+floats.Norm(want.Shares, 1)
				if math.Abs(e.Base-want.Base) > 1e-9 || math.Abs(floats.Sum(e.Shares)-floats.Sum(want.Shares)) > 1e-9 {
					t.Errorf("row %d: %v and %v do not add up as %v and %v do", i, e.Base, e.Shares, want.Base, want.Shares)
				}
				for j, share := range want.Shares {
					if share == 0 && e.Shares[j] != 0 {
						t.Errorf("row %d: input %d is ignored, and gets %v", i, j, e.Shares[j])
					}
				}
				if alone := must(m.ExplainByLayers(t.Context(), test.Rows([]int{i})))[0]; !floats.EqualApprox(alone.Shares, e.Shares, 1e-8) {
					t.Errorf("row %d gets %v alone, and %v in a table", i, alone.Shares, e.Shares)
				}
			}
			if t.Logf("%s: off by %.3f", name, missed/size); !(missed <= c.within*size) {
				t.Errorf("the values are off by %.3g of their size", missed/size)
			}
		})
	}
}
