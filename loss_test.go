package kernelnet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// policies draws amounts under a loss, and returns their true means too.
func policies(from uint64, n int, loss gp.Loss) (_ *dataset.Table, means []float64) {
	rng, x := seed.Stream(from, n), normals(from, n)
	kind, years, y := make([]string, n), make([]float64, n), make([]float64, n)
	for i := range y {
		k := rng.IntN(3)
		kind[i], years[i] = string(rune('a'+k)), 0.1+2*rng.Float64()
		mean := years[i] * math.Exp(math.Sin(2*x[i])+0.4*float64(k))
		switch y[i], means = (distuv.Poisson{Lambda: mean, Src: rng}).Rand(), append(means, mean); {
		case loss == "gamma":
			y[i] = distuv.Gamma{Alpha: 2, Beta: 2 / mean, Src: rng}.Rand()
		case loss == "tweedie" && y[i] > 0:
			y[i] = distuv.Gamma{Alpha: 2 * y[i], Beta: 2, Src: rng}.Rand()
		}
	}
	return table(dataset.Column{Name: "x", Numbers: x}, dataset.Column{Name: "kind", Texts: kind},
		dataset.Column{Name: "years", Numbers: years}, dataset.Column{Name: "y", Numbers: y}), means
}

func numbersIn(t *dataset.Table, name string) []float64 { return must(t.Column(name)).Numbers }

// changed returns t with other numbers in one column.
func changed(t *dataset.Table, name string, change func(row int, v float64) float64) *dataset.Table {
	columns := t.Columns()
	c := &columns[slices.Index(t.Names(), name)]
	c.Numbers, c.Texts = slices.Clone(c.Numbers), nil
	for row, v := range c.Numbers {
		c.Numbers[row] = change(row, v)
	}
	return table(columns...)
}

func times(factor float64) func(int, float64) float64 {
	return func(_ int, v float64) float64 { return factor * v }
}

func valuesOf(t *testing.T, m *kernelnet.Model, rows *dataset.Table) []float64 {
	return must(m.Predict(t.Context(), rows, nil)).Values
}

// missedShare returns the mean error as a share of the mean.
func missedShare(predicted, truth []float64) float64 {
	return floats.Distance(predicted, truth, 1) / floats.Sum(truth)
}

func TestAmountsFollowTheirExposure(t *testing.T) {
	for _, loss := range []gp.Loss{"poisson", "gamma", "tweedie"} {
		train, _ := policies(1, 2500, loss)
		test, means := policies(2, 1000, loss)
		fitted, m := quickFit(t, train, kernelnet.Options{Loss: loss, Exposure: "Years"})
		p := valuesOf(t, m, test)
		if missed := missedShare(p, means); missed > 0.12 || !floats.Equal(p, valuesOf(t, fitted, test)) {
			t.Errorf("%s: the means are missed by %.3f, or differ once loaded", loss, missed)
		}
		if twice := valuesOf(t, m, changed(test, "years", times(2))); !floats.Equal(twice, floats.ScaleTo(make([]float64, len(p)), 2, p)) {
			t.Errorf("%s: twice the exposure gives %v for %v", loss, twice[0], p[0])
		}
		scores := must(m.Evaluate(t.Context(), test, ""))
		if !scores.BeatsBaseline || math.Abs(scores.Coverage-0.9) > 0.04 || math.Abs(scores.Baseline.Balance-1) > 1e-9 {
			t.Errorf("%s: scores %+v beside %+v", loss, scores, scores.Baseline)
		}
		if ratio := floats.Sum(valuesOf(t, m, train)) / floats.Sum(numbersIn(train, "y")); math.Abs(ratio-1) > 1e-6 {
			t.Errorf("%s: the predictions add up to %v of the labels", loss, ratio)
		}
		if held := fitted.HeldOut().Pooled; math.Abs(held.MeanLoss/scores.MeanLoss-1) > 0.2 {
			t.Errorf("%s: the held-out deviance is %v, and that of new rows %v", loss, held.MeanLoss, scores.MeanLoss)
		}
		if power := m.Summary().Values["power"]; loss == "tweedie" && math.Abs(power-4.0/3) > 0.1 { // of amounts with the shape 2
			t.Errorf("the power is %v", power)
		}
		e := must(m.ExplainOne(t.Context(), map[string]string{"x": "1", "kind": "b", "years": "5"}, nil))
		if math.Abs(e.Base+floats.Sum(e.Shares)-e.Value) > 1e-9 || e.Shares[2] <= 0 {
			t.Errorf("%s: explained as %+v", loss, e)
		}
	}
}

func TestKernelMethodsFollowTheirExposure(t *testing.T) {
	test, means := policies(2, 1000, "poisson")
	for name, c := range map[string]struct {
		kernelnet.Options
		rows int
		most float64
	}{
		"ridge":     {kernelnet.Options{Method: kernelnet.Ridge}, 400, 0.2},
		"process":   {kernelnet.Options{Method: kernelnet.GP}, 400, 0.2},
		"sparse":    {kernelnet.Options{Method: kernelnet.GP, Features: 60}, 400, 0.2},
		"in passes": {kernelnet.Options{Method: kernelnet.Ridge, Features: 80, Sigma: 1, Lambda: 1, MaxMemory: 3 << 20}, 30_000, 0.06},
	} {
		train, _ := policies(1, c.rows, "poisson")
		c.Exposure = "years"
		m := reloaded(t, must(kernelnet.FitStream(t.Context(), streamed(train), &c.Options)))
		p, doubled := valuesOf(t, m, test), changed(test, "years", times(2))
		if missed := missedShare(p, means); missed > c.most || floats.Sum(valuesOf(t, m, doubled)) != 2*floats.Sum(p) {
			t.Errorf("%s: the means are missed by %.3f, or do not follow the years", name, missed)
		}
		if ratio := floats.Sum(valuesOf(t, m, train)) / floats.Sum(numbersIn(train, "y")); math.Abs(ratio-1) > 1e-4 {
			t.Errorf("%s: the predictions add up to %v of the labels", name, ratio)
		}
		first := map[string]string{"x": fmt.Sprint(numbersIn(test, "x")[0]), "kind": must(test.Column("kind")).Texts[0], "years": "1"}
		if rate := must(m.PredictRecord(first)).Value; math.Abs(rate*numbersIn(test, "years")[0]/p[0]-1) > 1e-9 {
			t.Errorf("%s: one record has the rate %v, and its row the amount %v", name, rate, p[0])
		}
		if c.Method != kernelnet.GP {
			continue
		}
		spread := must(m.Predict(t.Context(), test, &kernelnet.PredictOptions{Spread: kernelnet.WithNoise, Interval: 0.9}))
		misses := floats.SubTo(make([]float64, len(p)), numbersIn(test, "y"), spread.Values)
		floats.Div(misses, spread.SD)
		coverage := must(m.EvaluateStream(t.Context(), streamed(test), &kernelnet.EvalOptions{Interval: 0.9})).Coverage
		if size := stat.StdDev(misses, nil); math.Abs(size-1) > 0.15 || math.Abs(coverage-0.9) > 0.06 || floats.Min(spread.Lower) < 0 {
			t.Errorf("%s: the errors are %.2f deviations, and intervals from %v cover %v", name, size, floats.Min(spread.Lower), coverage)
		}
	}
}

// The halves have the same inputs, and all of the cost is in the first.
func TestAYearCountsAsItsHalves(t *testing.T) {
	const n = 1500
	whole, means := policies(1, n, "tweedie")
	halves := changed(whole.Rows(slices.Concat(dense.Span(0, n), dense.Span(0, n))), "years", times(0.5))
	halves = changed(halves, "y", func(row int, y float64) float64 { return y * float64(1-row/n) })
	o := kernelnet.Options{Loss: "tweedie", Power: 1.4, Exposure: "years", Depth: 1}
	a, _ := quickFit(t, whole, o)
	b, _ := quickFit(t, halves, o)
	if missed := missedShare(valuesOf(t, b, whole), valuesOf(t, a, whole)); missed > 0.06 || missedShare(valuesOf(t, a, whole), means) > 0.15 {
		t.Errorf("the two fits differ by %.3f", missed)
	}
}

func TestLossesIgnoreTheLabelsUnit(t *testing.T) {
	train, _ := policies(1, 300, "gamma")
	for _, loss := range []gp.Loss{"poisson", "gamma", "tweedie", "huber"} {
		a, _ := quickFit(t, train, kernelnet.Options{Loss: loss})
		b, _ := quickFit(t, changed(train, "y", times(1000)), kernelnet.Options{Loss: loss})
		p := valuesOf(t, a, train)
		if floats.Scale(1000, p); missedShare(valuesOf(t, b, train), p) > 1e-4 {
			t.Errorf("%s: %v for %v", loss, valuesOf(t, b, train)[0], p[0])
		}
	}
}

func TestHuberIgnoresWildLabels(t *testing.T) {
	draw := func(from uint64, noise float64) *dataset.Table {
		x, z, y := normals(from, 1000), normals(from+10, 1000), normals(from+20, 1000)
		for i := range y {
			y[i] = 10 + math.Sin(2*x[i]) + x[i]*z[i]/2 + noise*y[i]
		}
		return table(dataset.Column{Name: "x", Numbers: x}, dataset.Column{Name: "z", Numbers: z}, dataset.Column{Name: "y", Numbers: y})
	}
	wild := changed(draw(1, 0.1), "y", func(row int, y float64) float64 {
		if row%20 == 0 {
			return y * math.Pow10(1+row%7)
		}
		return y
	})
	_, network := quickFit(t, wild, kernelnet.Options{Loss: "huber"})
	process := must(kernelnet.Fit(t.Context(), wild.Rows(dense.Span(0, 400)), &kernelnet.Options{Method: kernelnet.GP, Loss: "huber"}))
	for _, m := range []*kernelnet.Model{network, reloaded(t, process)} {
		if scores := must(m.Evaluate(t.Context(), draw(2, 0), "")); scores.MAE > 0.1 || scores.Loss != "huber" || !scores.BeatsBaseline {
			t.Errorf("scores %+v", scores)
		}
	}
}

func TestFewRowsOfAmounts(t *testing.T) {
	for _, n := range []int{2, 8, 29, 60} {
		train, _ := policies(1, n, "gamma")
		train = changed(train, "y", func(row int, y float64) float64 { return y * math.Pow10(4*(1-min(row, 1))) })
		for _, loss := range []gp.Loss{"poisson", "gamma", "tweedie", "huber"} {
			_, m := quickFit(t, train, kernelnet.Options{Loss: loss})
			if p := valuesOf(t, m, changed(train, "x", times(3))); floats.Min(p) < 0 || floats.Max(p) > 10*floats.Max(numbersIn(train, "y")) {
				t.Errorf("%s on %d rows predicts %v", loss, n, p)
			}
		}
	}
}

func TestBadAmountsAndExposuresNameTheirRow(t *testing.T) {
	train, _ := policies(1, 100, "gamma")
	spoiled := func(name string, bad float64) *dataset.Table {
		return changed(train, name, func(row int, v float64) float64 { return map[bool]float64{true: bad, false: v}[row == 6] })
	}
	o := kernelnet.Options{Loss: "gamma", Exposure: "years"}
	_, m := quickFit(t, train, o)
	for _, bad := range []*dataset.Table{spoiled("y", -1), spoiled("y", 0), spoiled("years", 0), spoiled("years", -2), spoiled("years", math.NaN())} {
		_, err := kernelnet.Fit(t.Context(), bad, &o)
		wantError(t, err, fault.ErrInput, "row 7")
		_, err = m.Evaluate(t.Context(), bad, "")
		wantError(t, err, fault.ErrInput, "row 7")
	}
	_, err := m.PredictRecord(map[string]string{"x": "1", "kind": "a"})
	wantError(t, err, fault.ErrInput, `lacks column "years", the exposure`)
	_, err = m.PredictRecord(map[string]string{"x": "1", "kind": "a", "years": "1,5"})
	wantError(t, err, fault.ErrInput, `"1,5" is not a number; it is the exposure`)
	_, err = kernelnet.Fit(t.Context(), changed(train, "y", times(0)), &kernelnet.Options{Loss: "poisson"})
	wantError(t, err, fault.ErrInput, "every label is 0")
	for text, o := range map[string]kernelnet.Options{
		"is the exposure": {Exposure: "y"}, "between 1 and 2": {Loss: "tweedie", Power: 2}, "needs": {Loss: "gamma", Power: 1.5},
		"lacks the loss": {Method: kernelnet.GP, Loss: "quantile"}, "does not suit": {Loss: "poisson", Task: dataset.Classify},
	} {
		_, err := kernelnet.Fit(t.Context(), train, &o)
		wantError(t, err, fault.ErrOption, text)
	}
}

func TestStreamedAmounts(t *testing.T) {
	const rows = 40_000
	for _, loss := range []gp.Loss{"tweedie", "huber"} {
		train, _ := policies(1, rows, "tweedie")
		test, means := policies(2, 1000, "tweedie")
		o := &kernelnet.Options{Loss: loss, Exposure: "years", Effort: 1, MaxMemory: 5 << 20}
		m := must(kernelnet.FitStream(t.Context(), streamed(train), o))
		requirePasses(t, m, rows)
		if missed := missedShare(valuesOf(t, reloaded(t, m), test), means); missed > map[gp.Loss]float64{"tweedie": 0.06, "huber": 0.2}[loss] {
			t.Errorf("%s: the means are missed by %.3f", loss, missed)
		}
		whole := must(m.Evaluate(t.Context(), train, ""))
		parts := must(m.EvaluateStream(t.Context(), streamed(train), &kernelnet.EvalOptions{MaxMemory: 1 << 20}))
		if math.Abs(parts.MeanLoss-whole.MeanLoss)+math.Abs(parts.Balance-whole.Balance) > 1e-9 || loss == "tweedie" && math.Abs(whole.Balance-1) > 1e-6 {
			t.Errorf("%s: in batches %+v, and at once %+v", loss, parts, whole)
		}
	}
}

func TestAmountsOfLaterRowsAndNewGroups(t *testing.T) {
	const shops, days = 30, 120
	draw := func(firstShop, firstDay, lastDay int) (_ *dataset.Table, means []float64) {
		rng := seed.Stream(1, firstShop, firstDay)
		var records [][]string
		for day := firstDay; day < lastDay; day++ {
			for shop := firstShop; shop < firstShop+shops; shop++ {
				hours, offer := 1+rng.IntN(12), rng.IntN(2)
				means = append(means, float64(hours)*math.Exp(0.005*float64(day)+0.6*float64(offer)+0.15*seed.Stream(2, shop).NormFloat64()))
				sold := distuv.Poisson{Lambda: means[len(means)-1], Src: rng}.Rand()
				records = append(records, []string{dayNumber(day), fmt.Sprint("s", shop), fmt.Sprint(offer), fmt.Sprint(hours), fmt.Sprint(sold)})
			}
		}
		return must(dataset.FromRecords([]string{"day", "shop", "offer", "hours", "sold"}, records)), means
	}
	train, _ := draw(0, 0, days)
	_, m := quickFit(t, train, kernelnet.Options{Exposure: "hours", Group: "shop"})
	for firstShop, most := range map[int]float64{0: 0.07, shops: 0.17} {
		test, means := draw(firstShop, days, days+20)
		p := valuesOf(t, m, test)
		if missed := missedShare(p, means); missed > most || stat.Mean(valuesOf(t, m, changed(test, "hours", times(2))), nil) != 2*stat.Mean(p, nil) {
			t.Errorf("from shop %d on, the means are missed by %.3f, or do not follow the hours", firstShop, missed)
		}
	}
}

func TestALossOfNumbersRefusesWords(t *testing.T) {
	_, err := kernelnet.Fit(t.Context(), must(dataset.Builtin("credit")), &kernelnet.Options{Loss: gp.Poisson})
	wantError(t, err, fault.ErrInput, `the label "status" holds words`)
}

// Most customers have a few rows and no claim, and the mean of their logarithms is below that of their rates.
func TestForecastsOfRareCountsKeepTheirTotal(t *testing.T) {
	const customers, trained, tables = 500, 2000, 4
	var ratio float64
	for from := range uint64(tables) {
		effects := normals(from, customers)
		claims := world{[]string{"day", "customer", "age", "claims"}, func(i int, _ *rand.Rand) []any {
			rng := seed.Stream(from, i)
			customer, age := rng.IntN(customers), rng.NormFloat64()
			count := distuv.Poisson{Lambda: math.Exp(-1.3 + 0.4*effects[customer] + 0.4*age), Src: rng}.Rand()
			return []any{dayNumber(i / 3), fmt.Sprint("c", customer), age, count}
		}}
		train, later := claims.rows(t, 0, trained), claims.rows(t, trained, trained+400)
		total := func(o kernelnet.Options) float64 {
			o.Loss, o.Increasing = gp.Poisson, []string{"age"}
			_, m := quickFit(t, train, o)
			return floats.Sum(valuesOf(t, m, later))
		}
		// Both forecasts follow the same trend, which is noise.
		ratio += total(kernelnet.Options{Group: "customer"}) / total(kernelnet.Options{Group: kernelnet.None, Ignore: []string{"customer"}}) / tables
	}
	if math.Abs(ratio-1) > 0.03 {
		t.Errorf("with the customers, the forecasts add up to %.3f of those without", ratio)
	}
}

// Where shops wander slowly, most of a shop's effect is taken for a departure, which no training row has.
func TestForecastsOfWanderingShopsKeepTheirTotal(t *testing.T) {
	const shops, trained, weeks = 60, 80, 90
	for from := range uint64(3) {
		effects := normals(from, shops*weeks)
		for i := shops; i < len(effects); i++ {
			effects[i] = effects[i-shops] + 0.05*effects[i]
		}
		sales := world{[]string{"week", "shop", "sold"}, func(i int, _ *rand.Rand) []any {
			sold := distuv.Poisson{Lambda: math.Exp(effects[i]), Src: seed.Stream(from, i)}.Rand()
			return []any{dayNumber(i / shops * 7), fmt.Sprint("s", i%shops), sold}
		}}
		_, m := quickFit(t, sales.rows(t, 0, shops*trained), kernelnet.Options{Loss: gp.Poisson, Group: "shop"})
		if s := must(m.Evaluate(t.Context(), sales.rows(t, shops*trained, shops*weeks), "")); math.Abs(s.Balance-1) > 0.1 {
			t.Errorf("table %d: the forecasts add up to %.2f of the labels", from, s.Balance)
		}
	}
}

// A layer that took the noise for detail would raise the rows that it learned from.
func TestSkewedNumbersKeepTheirTotalUnderSquaredError(t *testing.T) {
	const n = 1000
	for from := range uint64(4) {
		rng, a, b, y := seed.Stream(from), normals(from+10, n), normals(from+20, n), make([]float64, n)
		for i := range y {
			y[i] = math.Exp(a[i]/2 + b[i]/2 + rng.NormFloat64())
		}
		train := table(dataset.Column{Name: "a", Numbers: a}, dataset.Column{Name: "b", Numbers: b}, dataset.Column{Name: "y", Numbers: y})
		_, m := quickFit(t, train, kernelnet.Options{})
		if ratio := floats.Sum(valuesOf(t, m, train)) / floats.Sum(y); math.Abs(ratio-1) > 0.06 {
			t.Errorf("table %d: the predictions add up to %.2f of the labels", from, ratio)
		}
	}
}
