package kernelnet_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// modelCase is one method on one kind of data.
type modelCase struct {
	name    string
	options kernelnet.Options
	data    func(from uint64, n int) records
}

var cases = []modelCase{
	{"knet", kernelnet.Options{Effort: 2}, trees},
	{"knet-regression", kernelnet.Options{Effort: 2}, heights},
	{"knet-paper", kernelnet.Options{Method: kernelnet.KNetPaper, Features: 40, Depth: 2}, trees},
	{"svm", kernelnet.Options{Method: kernelnet.SVM}, trees},
	{"svm-probability", kernelnet.Options{Method: kernelnet.SVM, C: 4, Sigma: 2, Probability: true}, trees},
	{"svm-regression", kernelnet.Options{Method: kernelnet.SVM, C: 20, Kernel: "matern32+linear"}, heights},
	{"svm-strings", kernelnet.Options{Method: kernelnet.SVM, Kernel: "normalized(spectrum)", Text: "word", Probability: true}, words},
	{"svm-graphs", kernelnet.Options{Method: kernelnet.SVM, Kernel: "wl(rounds=2)", C: 1}, shapes},
	{"ridge", kernelnet.Options{Method: kernelnet.Ridge}, heights},
	{"ridge-landmarks", kernelnet.Options{Method: kernelnet.Ridge, Features: 15, Sigma: 1.5}, heights},
	{"ridge-classes", kernelnet.Options{Method: kernelnet.Ridge, Sigma: 2}, trees},
	{"ridge-strings", kernelnet.Options{Method: kernelnet.Ridge, Kernel: "spectrum"}, words},
	{"ridge-graphs", kernelnet.Options{Method: kernelnet.Ridge, Kernel: "normalized(wl)", Lambda: 0.1}, shapes},
	{"gp", kernelnet.Options{Method: kernelnet.GP}, heights},
	{"gp-sparse-trend", kernelnet.Options{Method: kernelnet.GP, Features: 15, Trend: []string{"linear"}}, heights},
	{"gp-classes", kernelnet.Options{Method: kernelnet.GP}, trees},
	{"ridge-logistic", kernelnet.Options{Method: kernelnet.Ridge, Loss: "logistic", Sigma: 2}, trees},
	{"ridge-spline", kernelnet.Options{Method: kernelnet.Ridge, Kernel: "thinplate", Loss: "huber"}, heights},
	{"gp-graphs", kernelnet.Options{Method: kernelnet.GP, Kernel: "wl(rounds=1)"}, sizes},
	{"knet-text", kernelnet.Options{Effort: 1}, notedTrees},
}

// noveltyCases have no label.
var noveltyCases = []modelCase{
	{"novelty", kernelnet.Options{Task: dataset.Novelty}, trees},
	{"novelty-svm", kernelnet.Options{Task: dataset.Novelty, Method: kernelnet.SVM, Nu: 0.2}, trees},
}

func (c modelCase) fit(t testing.TB, data records, change func(*kernelnet.Options)) (*kernelnet.Model, error) {
	if change != nil {
		change(&c.options)
	}
	return kernelnet.Fit(t.Context(), data.table(t), &c.options)
}

func (c modelCase) mustFit(t testing.TB, data records, change func(*kernelnet.Options)) *kernelnet.Model {
	t.Helper()
	m, err := c.fit(t, data, change)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// records are a table as text.
type records struct {
	names []string
	rows  [][]string
}

// trees has three classes, two numeric columns and a text column.
func trees(from uint64, n int) records {
	r, rng := records{names: []string{"mass", "len", "soil", "tree"}}, seed.Stream(from)
	for i := range n {
		class := i % 3
		r.rows = append(r.rows, []string{
			fmt.Sprintf("%.3f", 10+3*float64(class)+0.4*rng.NormFloat64()),
			fmt.Sprintf("%.1f", 500+100*float64(class%2)+15*rng.NormFloat64()),
			[]string{"clay", "sand"}[rng.IntN(2)],
			[]string{"oak", "elm", "ash"}[class],
		})
	}
	return r
}

// heights has a smooth numeric target.
func heights(from uint64, n int) records {
	r, rng := records{names: []string{"mass", "soil", "height"}}, seed.Stream(from)
	for range n {
		mass, soil := 4*rng.Float64(), rng.IntN(2)
		height := 20 + 5*math.Sin(mass) + 2*float64(soil) + 0.1*rng.NormFloat64()
		r.rows = append(r.rows, []string{fmt.Sprintf("%.3f", mass), []string{"clay", "sand"}[soil], fmt.Sprintf("%.3f", height)})
	}
	return r
}

// words hides one of two motifs among random letters.
func words(from uint64, n int) records {
	r, rng := records{names: []string{"word", "motif"}}, seed.Stream(from)
	for i := range n {
		letters := make([]rune, 8)
		for j := range letters {
			letters[j] = []rune("acgé")[rng.IntN(4)]
		}
		motif, at := []string{"gaggaca", "cécécag"}[i%2], rng.IntN(8)
		r.rows = append(r.rows, []string{string(letters[:at]) + motif + string(letters[at:]), motif[:1]})
	}
	return r
}

// shapes are paths and stars.
func shapes(from uint64, n int) records {
	r, rng := records{names: []string{"graph", "shape"}}, seed.Stream(from)
	for i := range n {
		g := kernelmat.Graph{Labels: make([]int, 5+rng.IntN(4))}
		for node := 1; node < len(g.Labels); node++ {
			g.Edges = append(g.Edges, [2]int{node, (node - 1) * (i % 2)})
		}
		r.rows = append(r.rows, []string{structured.FormatGraph(g), []string{"star", "path"}[i%2]})
	}
	return r
}

// sizes are shapes whose target grows with their nodes.
func sizes(from uint64, n int) records {
	r := shapes(from, n)
	return r.withColumn(1, func(row int) string { return fmt.Sprint(len(r.rows[row][0]), ".5") })
}

func (r records) table(t testing.TB) *dataset.Table {
	t.Helper()
	table, err := dataset.FromRecords(r.names, r.rows)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func (r records) maps() []map[string]string {
	all := make([]map[string]string, len(r.rows))
	for i, row := range r.rows {
		all[i] = map[string]string{}
		for j, name := range r.names {
			all[i][name] = row[j]
		}
	}
	return all
}

// edit returns a copy with change applied to each row, and to the names as row −1.
func (r records) edit(change func(row int, cells []string) []string) records {
	edited := records{names: change(-1, slices.Clone(r.names))}
	for i, row := range r.rows {
		edited.rows = append(edited.rows, change(i, slices.Clone(row)))
	}
	return edited
}

func (r records) withColumn(j int, cell func(row int) string) records {
	return r.edit(func(row int, cells []string) []string {
		if row >= 0 {
			cells[j] = cell(row)
		}
		return cells
	})
}

// prepend returns a copy with a new first column.
func (r records) prepend(name string, cell func(row int) string) records {
	wider := r.edit(func(_ int, cells []string) []string { return append([]string{name}, cells...) })
	return wider.withColumn(0, cell)
}

// spreadOf asks for everything that m can predict.
func spreadOf(m *kernelnet.Model) *kernelnet.PredictOptions {
	if m.Summary().Method == kernelnet.GP && m.Classes() == nil {
		return &kernelnet.PredictOptions{Spread: kernelnet.WithNoise}
	}
	return nil
}

func predict(t testing.TB, m *kernelnet.Model, data records) *kernelnet.Predictions {
	t.Helper()
	p, err := m.Predict(t.Context(), data.table(t), spreadOf(m))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func marshal(t testing.TB, m *kernelnet.Model) []byte {
	t.Helper()
	data, err := m.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func rowOf(p *kernelnet.Predictions, i int) kernelnet.Prediction {
	if p.Labels == nil {
		return kernelnet.Prediction{Value: p.Values[i]}
	}
	row := kernelnet.Prediction{Class: p.Classes[p.Labels[i]], Value: float64(p.Labels[i])}
	if p.Probabilities != nil {
		row.Probabilities = p.Probabilities.RawRowView(i)
	}
	return row
}

// alike allows for sums taken in another order.
func alike(a, b kernelnet.Prediction) bool {
	return a.Class == b.Class && floats.EqualApprox([]float64{a.Value}, []float64{b.Value}, 1e-7) &&
		floats.EqualApprox(a.Probabilities, b.Probabilities, 1e-7)
}
