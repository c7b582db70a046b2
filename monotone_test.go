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
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// unruly has effects that go both ways and interact, beside a category, a date, a group, a text and blanks.
func unruly(from uint64, classes bool) world {
	shape := normals(from, 6)
	return world{[]string{"kind", "up", "day", "shop", "down", "note", "free", "hours", "y"}, func(i int, rng *rand.Rand) []any {
		up, down, free, kind, shop := rng.NormFloat64(), float64(rng.IntN(8)), rng.NormFloat64(), rng.IntN(3), rng.IntN(40)
		score := up + math.Sin(3*shape[0]*up) + shape[1]*up*free + shape[2]*up*float64(kind) - down/4 + math.Cos(shape[3]*down) +
			shape[4]*float64(i/4%7)/4 + float64(i%1000)/1000 + seed.Stream(from, shop).NormFloat64() + rng.NormFloat64()/2
		cells := []any{string(rune('a' + kind)), up, dayNumber(i / 4), fmt.Sprint("s", shop), down, chatter(rng, 8), free, 1 + rng.Float64(), 0.01 + math.Exp(score/3)}
		if score > 1 { // so that the text earns a model
			cells[5] = fmt.Sprint(cells[5], " urgent")
		}
		if classes {
			cells[8] = map[bool]string{true: "bad", false: "good"}[score > 0]
		}
		if rng.IntN(20) == 0 {
			cells[1] = ""
		}
		return cells
	}}
}

// sweep returns the answers for a row as one of its cells takes each value in turn.
func sweep(t *testing.T, m *kernelnet.Model, rows *dataset.Table, row int, column string, values []any) (answers [][]float64) {
	var records []map[string]any
	for _, v := range values {
		record := map[string]any{}
		for _, c := range rows.Columns() {
			record[c.Name] = c.Text(row)
		}
		record[column] = v
		records = append(records, record)
	}
	for _, p := range must(m.PredictMany(t.Context(), records, nil)) {
		if p.Probabilities != nil {
			p.Value = p.Probabilities[0]
		}
		answers = append(answers, append(p.Quantiles, p.Value))
	}
	return answers
}

func TestConstraintsHoldForAnyRow(t *testing.T) {
	var numbers, days []any
	for _, v := range floats.Span(make([]float64, 80), -4, 4) {
		numbers, days = append(numbers, math.Sinh(v*math.Abs(v))), append(days, dayNumber(-20+4*len(days)))
	}
	for k, c := range []struct {
		loss gp.Loss
		rows int
		kernelnet.Options
	}{
		{"", 600, kernelnet.Options{}}, {"logistic", 600, kernelnet.Options{Increasing: []string{"day"}}},
		{"logistic", 500, kernelnet.Options{Time: kernelnet.None, Group: kernelnet.None, Effort: 2}},
		{"", 500, kernelnet.Options{Increasing: []string{"day"}, Time: "day"}}, {"", 12, kernelnet.Options{}},
		{"poisson", 500, kernelnet.Options{Exposure: "hours"}}, {"gamma", 200, kernelnet.Options{Features: 30}},
		{"tweedie", 300, kernelnet.Options{Ignore: []string{"kind", "day", "shop", "note", "free", "hours"}}},
		{"huber", 500, kernelnet.Options{}}, {"quantile", 600, kernelnet.Options{Quantiles: deciles}},
		{"", 9000, kernelnet.Options{MaxMemory: 6 << 20, Ignore: []string{"note"}}},
	} {
		w, o := unruly(uint64(k), c.loss == "logistic"), c.Options
		o.Increasing, o.Decreasing, o.Loss, o.Effort = append(o.Increasing, "up"), []string{"Down"}, c.loss, max(o.Effort, 1)
		if c.loss == "logistic" {
			o.Positive = "bad"
		}
		m := reloaded(t, must(kernelnet.FitStream(t.Context(), streamed(w.rows(t, 0, c.rows)), &o)))
		if o.MaxMemory > 0 {
			requirePasses(t, m, c.rows)
		}
		// The rows are within the period and after it, and half are of new shops.
		columns := w.rows(t, c.rows-12, c.rows+12).Columns()
		for row := 0; row < len(columns[3].Texts); row += 2 {
			columns[3].Texts[row] = "new"
		}
		rows, moved := table(columns...), false
		for row := range rows.Len() {
			for _, name := range slices.Concat(o.Increasing, []string{"down"}) {
				answers := sweep(t, m, rows, row, name, map[bool][]any{true: days, false: numbers}[name == "day"])
				if name == "down" {
					slices.Reverse(answers)
				}
				for i, next := range answers[1:] {
					for q, v := range next {
						if moved = moved || v > answers[i][q]; v < answers[i][q]-1e-12*math.Abs(v) {
							t.Fatalf("case %d, row %d: %s takes the answer from %v to %v", k, row, name, answers[i][q], v)
						}
					}
				}
			}
		}
		if !moved && c.rows > 100 {
			t.Errorf("case %d: the constrained columns have no effect", k)
		}
	}
}

func TestAConstrainedColumnInteracts(t *testing.T) {
	draw := func(from uint64, noise float64) *dataset.Table {
		x, z, y := normals(from, 1500), normals(from+10, 1500), normals(from+20, 1500)
		for i := range y {
			y[i] = math.Tanh(x[i])*(2+math.Sin(2*z[i])) + z[i] + noise*y[i]
		}
		return table(dataset.Column{Name: "x", Numbers: x}, dataset.Column{Name: "z", Numbers: z}, dataset.Column{Name: "y", Numbers: y})
	}
	fitted, m := quickFit(t, draw(1, 0.2), kernelnet.Options{Increasing: []string{"x"}})
	if rmse := must(m.Evaluate(t.Context(), draw(2, 0), "")).RMSE; rmse > 0.15 { // a sum of two effects leaves 0.44
		t.Errorf("the RMSE is %v", rmse)
	}
	if s := fitted.Summary(); s.Weights[0].Column != "x" || math.Abs(s.HeldOut[0].Scores["rmse"]-0.23) > 0.04 {
		t.Errorf("the weights are %v, and the held-out scores %v", s.Weights, s.HeldOut)
	}
}

func TestConstraintsNeedNumbersAndTwoClasses(t *testing.T) {
	loans := must(dataset.Builtin("credit"))
	for text, o := range map[string]kernelnet.Options{
		"two classes": {Label: "home", Increasing: []string{"age"}}, "another part": {Increasing: []string{"age"}, Ignore: []string{"age"}},
		"not a class": {Increasing: []string{"age"}, Positive: "fair"}, "does not apply": {Method: kernelnet.SVM, Decreasing: []string{"age"}},
	} {
		_, err := kernelnet.Fit(t.Context(), loans, &o)
		wantError(t, err, fault.ErrOption, text)
	}
	for name, text := range map[string]string{"home": `row 1, column "home" has neither a number nor a date`, "wage": "wage"} {
		_, err := kernelnet.Fit(t.Context(), loans, &kernelnet.Options{Increasing: []string{name}})
		wantError(t, err, fault.ErrInput, text)
	}
}

func TestAConstrainedTimeIsForecast(t *testing.T) {
	growth := world{[]string{"day", "x", "y"}, func(i int, rng *rand.Rand) []any {
		x := rng.NormFloat64()
		return []any{dayNumber(i), x, float64(i)/10 + x + rng.NormFloat64() - 20}
	}}
	_, m := quickFit(t, growth.rows(t, 0, 400), kernelnet.Options{Increasing: []string{"day"}})
	if rmse := must(m.Evaluate(t.Context(), growth.rows(t, 400, 500), "")).RMSE; rmse > 1.6 { // a level forecast has 5.9
		t.Errorf("later rows are missed by %v", rmse)
	}
}

// The spread is in proportion to the demand, which only the constrained column moves. A few labels are wild.
func TestConstrainedQuantilesSpreadWithTheAnswer(t *testing.T) {
	demand := world{[]string{"price", "x", "y"}, func(i int, rng *rand.Rand) []any {
		price, x := 3*rng.Float64(), rng.NormFloat64()
		y := math.Exp(-price + 0.3*x + 0.2*rng.NormFloat64())
		if i%500 == 0 {
			y += 1000
		}
		return []any{price, x, y}
	}}
	for rows, limit := range map[int]int64{2000: 0, 40_000: 5 << 20} {
		o := &kernelnet.Options{Effort: 1, MaxMemory: limit, Decreasing: []string{"price"}, Quantiles: []float64{0.1, 0.9}}
		m := reloaded(t, must(kernelnet.FitStream(t.Context(), streamed(demand.rows(t, 0, rows)), o)))
		if limit > 0 {
			requirePasses(t, m, rows)
		}
		for _, price := range []float64{0.3, 2.7} {
			got := must(m.PredictOne(t.Context(), map[string]any{"price": price, "x": 0.0}, nil)).Quantiles
			for k, z := range []float64{-1.2816, 1.2816} {
				if want := math.Exp(-price + 0.2*z); math.Abs(got[k]/want-1) > 0.1 {
					t.Errorf("from %d rows, at the price %v, a quantile is %v, want %v", rows, price, got[k], want)
				}
			}
		}
	}
}

// Under the logistic loss, the curvatures of four rows add up to just 1.
func TestAConstraintOnFourRows(t *testing.T) {
	rows := table(dataset.Column{Name: "size", Numbers: []float64{50, 98, 83, 49}}, dataset.Column{Name: "area", Texts: []string{"a", "a", "b", "b"}},
		dataset.Column{Name: "sold", Texts: []string{"yes", "no", "no", "yes"}})
	m := must(kernelnet.Fit(t.Context(), rows, &kernelnet.Options{Decreasing: []string{"size"}}))
	if s := must(m.Evaluate(t.Context(), rows, "")); s.Accuracy != 1 {
		t.Errorf("the accuracy is %v", s.Accuracy)
	}
}

func TestAFlagCanBeConstrained(t *testing.T) {
	const n = 300
	x, y := normals(1, n), normals(2, n)
	words, numbers := make([]string, n), make([]float64, n)
	for i := range n {
		words[i], numbers[i] = []string{"False", "TRUE", ""}[i%3], []float64{0, 1, math.NaN()}[i%3]
		y[i] += x[i] + float64(i%3)
	}
	rows := func(flag dataset.Column) *dataset.Table {
		flag.Name = "late"
		return table(flag, dataset.Column{Name: "x", Numbers: x}, dataset.Column{Name: "y", Numbers: y})
	}
	spelled, counted := rows(dataset.Column{Texts: words}), rows(dataset.Column{Numbers: numbers})
	for _, folder := range []string{"", t.TempDir()} { // a checkpoint sends the rows to disk
		o := &kernelnet.Options{Effort: 1, Increasing: []string{"late"}, Checkpoint: folder}
		got := valuesOf(t, must(kernelnet.FitStream(t.Context(), inBatches(spelled, 0, n, 70), o)), spelled)
		if want := valuesOf(t, must(kernelnet.FitStream(t.Context(), inBatches(counted, 0, n, 70), o)), counted); !slices.Equal(got, want) {
			t.Errorf("true and false give %v, and 1 and 0 give %v", got[:3], want[:3])
		}
	}
}
