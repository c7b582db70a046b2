package kernelnet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// chatter returns some of a hundred words that mean nothing.
func chatter(rng *rand.Rand, words int) string {
	var text []string
	for range words {
		text = append(text, string([]byte{byte('a' + rng.IntN(10)), 'o', byte('p' + rng.IntN(10))}))
	}
	return strings.Join(text, " ")
}

// notedTrees tell their class only in a note.
func notedTrees(from uint64, n int) records {
	r, rng := records{names: []string{"mass", "note", "tree"}}, seed.Stream(from)
	for i := range n {
		sign := []string{"Acorns", "крылатки", "羽状叶 24cm"}[i%3]
		note := chatter(rng, 1) + " " + sign + ", " + chatter(rng, 1+rng.IntN(2))
		r.rows = append(r.rows, []string{fmt.Sprintf("%.3f", 10+rng.NormFloat64()), note, []string{"oak", "elm", "ash"}[i%3]})
	}
	return r
}

// listings have a price that is mostly the area's, and in part that of two texts. A third says nothing.
func listings(from uint64, n int) records {
	r, rng := records{names: []string{"title", "area", "noise", "body", "price"}}, seed.Stream(from)
	for range n {
		area, view, state := rng.Float64(), rng.IntN(2), rng.IntN(2)
		price := 30*area*area + 2*float64(view) - 3*float64(state) + 0.1*rng.NormFloat64()
		r.rows = append(r.rows, []string{
			chatter(rng, 3) + []string{" inland", " seaview"}[view], fmt.Sprintf("%.3f", area), chatter(rng, 4),
			[]string{"mint ", "ruined "}[state] + chatter(rng, 3), fmt.Sprintf("%.2f", price),
		})
	}
	return r
}

func TestTextsBesideNumbers(t *testing.T) {
	m := reloaded(t, must(kernelnet.Fit(t.Context(), listings(1, 300).table(t), &kernelnet.Options{Effort: 1})))
	test := listings(2, 200)
	p := must(m.Predict(t.Context(), test.table(t), &kernelnet.PredictOptions{Interval: 0.9, Novelty: true}))
	prices := must(test.table(t).Column("price")).Numbers
	// The area alone leaves an error of 1.8, and with only the body of 1.
	if rmse := floats.Distance(p.Values, prices, 2) / math.Sqrt(200); rmse > 0.6 {
		t.Errorf("the RMSE is %.2f", rmse)
	}
	var covered, novel int
	for i, price := range prices {
		if p.Lower[i] <= price && price <= p.Upper[i] {
			covered++
		}
		if p.Novelty[i] < 0.1 {
			novel++
		}
	}
	if covered < 165 || novel < 5 || novel > 40 {
		t.Errorf("of 200 usual rows, %d are in their 90%% interval and %d are novel at 10%%", covered, novel)
	}
	var order []string
	for _, w := range m.Summary().Weights {
		order = append(order, w.Column)
	}
	if !slices.Equal(order, []string{"area", "body", "title", "noise"}) {
		t.Errorf("the weights are %v", m.Summary().Weights)
	}

	record := map[string]string{"title": "aop SEAVIEW boq cor", "area": "0.5", "noise": "aop aop boq cor", "body": "ruined dos eot fou"}
	e := must(m.ExplainOne(t.Context(), record, nil))
	if math.Abs(e.Base+floats.Sum(e.Shares)-e.Value) > 1e-9 || !floats.EqualApprox(dropSecond(e.Shares), []float64{1, 0, -1.5}, 0.6) {
		t.Errorf("%v and the shares %v explain %v", e.Base, e.Shares, e.Value)
	}
	record["body"] = "völlig unbekannte lange Wörter"
	if one := must(m.PredictOne(t.Context(), record, &kernelnet.PredictOptions{Novelty: true})); one.Novelty > 0.01 {
		t.Errorf("a text of unknown words has the p-value %v", one.Novelty)
	}
}

func dropSecond(values []float64) []float64 { return slices.Delete(slices.Clone(values), 1, 2) }

func TestUselessTextDoesNoHarm(t *testing.T) {
	rmse := func(ignore ...string) float64 {
		noted := func(from uint64, n int) *dataset.Table {
			rng := seed.Stream(from, 1)
			return heights(from, n).prepend("note", func(row int) string { return fmt.Sprint(chatter(rng, 5), " no.", row) }).table(t)
		}
		m := must(kernelnet.Fit(t.Context(), noted(1, 200), &kernelnet.Options{Effort: 1, Ignore: ignore}))
		return must(m.Evaluate(t.Context(), noted(2, 300), "")).RMSE
	}
	if with, without := rmse(), rmse("note"); with > 1.1*without {
		t.Errorf("the RMSE is %.4f with the text and %.4f without", with, without)
	}
}

// votes are rows of a million columns. Each has one of ten that tell its class, and one at random.
func votes(from uint64, n int) *dataset.Table {
	rng, x, labels := seed.Stream(from), sparse.New(1_000_000), make([]float64, n)
	for i := range labels {
		telling := rng.IntN(10)
		x.Append(sparse.Row{Index: []int32{int32(100 * telling), 1000 + rng.Int32N(999_000)}, Value: []float64{1, 0.5}})
		labels[i] = float64(telling % 2)
	}
	return must(dataset.FromSparse(x, 1, dataset.Column{Name: "label", Numbers: labels}))
}

func spelled(table *dataset.Table) records {
	r := records{names: []string{"features"}}
	for _, text := range must(table.Column("features")).Texts {
		r.rows = append(r.rows, []string{text})
	}
	return r
}

func TestSparseTables(t *testing.T) {
	train, test := votes(1, 100), votes(2, 20)
	for name, o := range map[string]*kernelnet.Options{
		"knet-sparse":      {Effort: 1, MaxMemory: 64 << 20},
		"svm-sparse-table": {Method: kernelnet.SVM, Kernel: "linear", C: 1, Probability: true, MaxMemory: 64 << 20},
	} {
		m := reloaded(t, must(kernelnet.Fit(t.Context(), train, o)))
		if *update {
			saveGolden(t, name, m, spelled(test.Rows([]int{0, 1, 2, 3})))
		}
		v := must(kernelnet.CrossValidate(t.Context(), train, o, &kernelnet.CVOptions{Folds: 2}))
		if accuracy := must(m.Evaluate(t.Context(), test, "")).Accuracy; accuracy < 1 || v.Pooled.Accuracy < 0.9 {
			t.Errorf("%s: the accuracy is %v, and %v across folds", name, accuracy, v.Pooled.Accuracy)
		}
		p := must(m.Predict(t.Context(), test, nil))
		for i, record := range spelled(test).maps() {
			if one := must(m.PredictRecord(record)); !alike(one, rowOf(p, i)) {
				t.Errorf("%s: %v alone gives %v, and in the table %v", name, record, one, rowOf(p, i))
			}
		}
		e := must(m.Explain(t.Context(), test.Rows([]int{0}), &kernelnet.ExplainOptions{Class: "1"}))[0]
		if odds := math.Log(e.Probabilities[1] / e.Probabilities[0]); math.Abs(e.Base+e.Shares[0]-odds) > 1e-6 {
			t.Errorf("%s: %v and %v explain %v", name, e.Base, e.Shares, odds)
		}
	}
	for _, method := range []kernelnet.Method{kernelnet.Ridge, kernelnet.GP, kernelnet.KNetPaper} {
		_, err := kernelnet.Fit(t.Context(), train, &kernelnet.Options{Method: method})
		wantError(t, err, fault.ErrOption, "cannot keep a table sparse")
	}
}

// BenchmarkPredictText times one record with 25 words, from its text to its probabilities.
func BenchmarkPredictText(b *testing.B) {
	m := must(kernelnet.Fit(b.Context(), notedTrees(1, 300).table(b), nil))
	record := map[string]string{"mass": "10", "note": chatter(seed.Stream(1), 25)}
	for b.Loop() {
		must(m.PredictRecord(record))
	}
}
