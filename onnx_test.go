package kernelnet_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit/onnxrun"
)

// onnxInputs converts text as a caller would.
func onnxInputs(f *kernelnet.ONNXFile, data records) map[string]any {
	inputs := map[string]any{}
	for _, in := range f.Inputs {
		var texts []string
		var numbers []float64
		for _, row := range data.maps() {
			v, err := strconv.ParseFloat(row[in.Name], 64)
			if err != nil {
				v = math.NaN()
			}
			for _, layout := range []string{time.DateOnly, time.RFC3339} {
				if at, err := time.Parse(layout, row[in.Name]); err == nil {
					v = float64(at.Unix())
				}
			}
			texts, numbers = append(texts, row[in.Name]), append(numbers, v)
		}
		if inputs[in.Name] = numbers; in.Kind == "category" {
			inputs[in.Name] = texts
		}
	}
	return inputs
}

// roughened has the rows as they are, and then copies with blanks, other spellings, unseen
// categories, and numbers and dates far from those of training.
func roughened(data records, copies int, spared ...string) records {
	rng, rough := seed.Stream(5), records{data.names, slices.Clone(data.rows)}
	for i := range copies {
		row := slices.Clone(data.rows[i%len(data.rows)])
		for j, text := range row {
			v, numberErr := strconv.ParseFloat(text, 64)
			day, dateErr := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
			switch change := rng.IntN(8); {
			case change > 3 || text == "" || slices.Contains(spared, data.names[j]):
			case change == 0:
				row[j] = ""
			case numberErr == nil:
				row[j] = fmt.Sprintf("%.4f", v*[]float64{0, 1, 3, -20}[change]+rng.NormFloat64())
			case dateErr == nil:
				row[j] = day.AddDate(0, 0, int(rng.NormFloat64()*math.Pow(12, float64(change)))).Format(time.DateOnly) + text[len(time.DateOnly):]
			default:
				row[j] = []string{"", strings.ToUpper(text), " " + text + "  ", text + "x"}[change]
			}
		}
		rough.rows = append(rough.rows, row)
	}
	return rough
}

// checkExport compares every output of ONNX Runtime with Predict.
func checkExport(t *testing.T, runtime *onnxrun.Runtime, m *kernelnet.Model, data records) {
	t.Helper()
	f, err := m.ONNX(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got, err := runtime.Run(f.Data, onnxInputs(f, data))
	if err != nil {
		t.Fatal(err)
	}
	numbers := func(name string, want []float64, shape ...int) {
		t.Helper()
		own := got[name]
		if delete(got, name); !slices.Equal(own.Shape, shape) {
			t.Fatalf("%s has the shape %v, want %v", name, own.Shape, shape)
		}
		for i, v := range own.Numbers {
			if !floats.EqualApprox([]float64{v}, want[i:i+1], 1e-5) {
				t.Fatalf("%s is %v for %q, want %v", name, v, data.rows[i*shape[0]/len(want)], want[i])
			}
		}
	}
	for _, part := range m.Parts() {
		p, s, n := must(part.Predict(t.Context(), must(m.Parts()[0].Reading().FromRecords(data.names, data.rows)), nil)), part.Summary(), len(data.rows)
		prefix := ""
		if len(m.Parts()) > 1 {
			prefix = s.Label + "_"
		}
		if p.Labels == nil {
			numbers(prefix+"prediction", p.Values, n)
		} else if want := dense.Pick(p.Classes, p.Labels); !slices.Equal(got[prefix+"prediction"].Texts, want) {
			t.Errorf("the classes are %v, want %v", got[prefix+"prediction"].Texts, want)
		}
		delete(got, prefix+"prediction")
		for k := 0; p.Quantiles != nil && k < len(s.Quantiles); k++ {
			numbers(fmt.Sprint(prefix, "q", s.Quantiles[k]), mat.Col(nil, k, dense.Mat(dense.Stack(p.Quantiles))), n)
		}
		if p.Probabilities != nil && prefix == "" {
			numbers("probabilities", p.Probabilities.RawMatrix().Data, n, len(p.Classes))
		}
		for k := 0; p.Probabilities != nil && prefix != "" && k < len(p.Classes); k++ {
			numbers(prefix+p.Classes[k], mat.Col(nil, k, p.Probabilities), n)
		}
	}
	if len(got) > 0 {
		t.Errorf("some of the outputs %v are not those of Predict", f.Outputs)
	}
}

// goldenRefusals has what the error must name, for each golden model that cannot be exported.
var goldenRefusals = map[string]string{
	"knet-text": "free text", "knet-sparse": "sparse", "svm-sparse-table": "sparse", "novelty": "novelty", "novelty-svm": "novelty",
	"svm-strings": `"word"`, "ridge-strings": `"word"`, "svm-graphs": `"graph"`, "ridge-graphs": `"graph"`, "gp-graphs": `"graph"`,
}

func TestONNXRefusesByName(t *testing.T) {
	for name, want := range goldenRefusals {
		_, err := must(kernelnet.Load(goldenPath(name + ".knet"))).ONNX(t.Context())
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error that names %s", name, err, want)
		}
	}
	if _, err := new(kernelnet.Model).ONNX(t.Context()); err == nil {
		t.Error("an empty model was exported")
	}
}

func TestONNXOfGoldenModels(t *testing.T) {
	runtime := onnxrun.Start(t)
	for _, path := range goldenModels(t) {
		if name := strings.TrimSuffix(filepath.Base(path), ".knet"); goldenRefusals[name] == "" {
			t.Run(name, func(t *testing.T) {
				var stored golden
				if err := json.Unmarshal(must(os.ReadFile(path+".json")), &stored); err != nil {
					t.Fatal(err)
				}
				m := must(kernelnet.Load(path))
				checkExport(t, runtime, m, roughened(records{stored.Names, stored.Rows}, 200, m.Summary().Exposure))
			})
		}
	}
}

// deliveries has a column of each kind, and labels for each loss. Its times keep the summer time of Berlin.
func deliveries(n int) records {
	r, rng := records{names: strings.Fields("sent depot city urgent load hours cost parcels damage grade late")}, seed.Stream(1)
	for range n {
		sent := time.Unix(1.6e9+rng.Int64N(1e8), 0).In(must(time.LoadLocation("Europe/Berlin")))
		depot, city, urgent, load, hours := rng.IntN(40), rng.IntN(4), rng.IntN(2), 4*rng.Float64(), 0.5+rng.Float64()
		level := math.Sin(float64(depot)) + float64(city*urgent)/2 + load/2 + float64(sent.Unix()-1.6e9)/1e8 + float64(sent.Hour())/24 +
			math.Sin(float64(sent.YearDay())/58) + 0.2*rng.NormFloat64()
		row := []string{
			sent.Format(time.RFC3339), fmt.Sprint("Dépôt ", depot), []string{"Köln", "Αθήνα", "New York", "東京"}[city], []string{"no", "yes"}[urgent],
			fmt.Sprintf("%.2f", load), fmt.Sprintf("%.2f", hours), fmt.Sprintf("%.3f", math.Exp(level/2)), fmt.Sprint(int(hours * math.Exp(level))),
			fmt.Sprintf("%.3f", max(0, level-2)), string(rune('A' + int(max(0, min(level, 4))))), fmt.Sprint(level > 2.5),
		}
		if j := rng.IntN(40); j > 1 && j < 5 {
			row[j] = ""
		}
		r.rows = append(r.rows, row)
	}
	return r
}

func TestONNXOfEachMethodAndLoss(t *testing.T) {
	runtime, labels := onnxrun.Start(t), strings.Fields("cost parcels damage grade late")
	type options = kernelnet.Options
	for name, o := range map[string]options{
		"classes":          {Label: "grade"},
		"two classes":      {Label: "late", Increasing: []string{"load"}},
		"routes":           {Label: "grade", Time: "sent", Group: "depot"},
		"routed quantiles": {Label: "cost", Time: "sent", Group: "depot", Loss: "quantile", Quantiles: []float64{0.1, 0.5, 0.9}},
		"one quantile":     {Label: "cost", Loss: "quantile", Quantiles: []float64{0.8}, Decreasing: []string{"hours"}},
		"rising quantiles": {Label: "cost", Loss: "quantile", Quantiles: []float64{0.1, 0.6}, Increasing: []string{"load", "sent"}, Time: "sent"},
		"huber":            {Label: "cost", Loss: "huber"},
		"poisson":          {Label: "parcels", Loss: "poisson", Exposure: "hours"},
		"gamma":            {Label: "cost", Loss: "gamma", Time: "sent"},
		"tweedie":          {Label: "damage", Loss: "tweedie", Exposure: "hours", Increasing: []string{"load"}},
		"svm votes":        {Label: "grade", Method: kernelnet.SVM, C: 1, Kernel: "linear"},
		"svm coupling":     {Label: "grade", Method: kernelnet.SVM, C: 1, Probability: true},
		"svm two classes":  {Label: "late", Method: kernelnet.SVM, C: 1, Probability: true},
		"svm no vectors":   {Label: "cost", Method: kernelnet.SVM, C: 1, Epsilon: 100},
		"ridge classes":    {Label: "late", Method: kernelnet.Ridge},
		"ridge quantile":   {Label: "cost", Method: kernelnet.Ridge, Loss: "quantile", Quantiles: []float64{0.8}},
		"ridge poisson":    {Label: "parcels", Method: kernelnet.Ridge, Loss: "poisson", Exposure: "hours", Sigma: 4, Lambda: 1},
		"gp trend classes": {Label: "late", Method: kernelnet.GP, Kernel: "9*gaussian(sigma=3)", FixKernel: true, Trend: []string{"load"}},
		"gp sparse":        {Label: "late", Method: kernelnet.GP, Kernel: "9*gaussian(sigma=3)", FixKernel: true, Features: 20},
		"gp sparse trend":  {Label: "late", Method: kernelnet.GP, Kernel: "9*gaussian(sigma=3)", FixKernel: true, Features: 20, Trend: []string{"load"}},
	} {
		t.Run(name, func(t *testing.T) {
			data := deliveries(300)
			if o.Method == "" {
				o.Effort = 1
			}
			if o.Label == "parcels" {
				o.Task = dataset.Regress
			}
			m := must(kernelnet.Fit(t.Context(), data.table(t), o.ForLabel(o.Label, labels)))
			checkExport(t, runtime, m, roughened(data, 400, o.Exposure))
		})
	}
	t.Run("shipped table", func(t *testing.T) {
		wine := must(dataset.Builtin("wine"))
		data := records{names: wine.Names(), rows: make([][]string, wine.Len())}
		for _, name := range data.names {
			column := must(wine.Column(name))
			for i := range data.rows {
				data.rows[i] = append(data.rows[i], column.Text(i))
			}
		}
		checkExport(t, runtime, must(kernelnet.Fit(t.Context(), wine, nil)), roughened(data, 200))
	})
	t.Run("several labels", func(t *testing.T) {
		data, o := deliveries(200), &options{Effort: 1, Depth: 1}
		classes, cost := o.ForLabel("grade", labels), o.ForLabel("cost", labels)
		cost.Loss, cost.Quantiles, cost.Ignore = "quantile", []float64{0.2, 0.7}, append(cost.Ignore, "city")
		m := must(kernelnet.Join(must(kernelnet.Fit(t.Context(), data.table(t), cost)), must(kernelnet.Fit(t.Context(), data.table(t), classes))))
		checkExport(t, runtime, m, roughened(data, 100))
	})
}

// The classes of this file tie in the vote everywhere, and the first that it lists must win.
func TestONNXOfAnImportedModel(t *testing.T) {
	const file = "svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 3\ntotal_sv 3\nrho -9 9 -9\nlabel 7 2 5\nnr_sv 1 1 1\nSV\n" +
		"1 1 1:1\n-1 1 1:2\n-1 -1 1:3\n"
	m := must(kernelnet.ReadLIBSVM(strings.NewReader(file), nil, nil))
	checkExport(t, onnxrun.Start(t), m, records{[]string{"x1"}, [][]string{{"1"}, {"2.5"}}})
}

// ONNX Runtime takes minutes to load a graph that has several operators for each of thousands of columns.
func TestONNXOfAWideTableHasFewOperators(t *testing.T) {
	const columns = 200
	data, rng := trees(1, 45), seed.Stream(1)
	for j := range columns {
		data = data.prepend(fmt.Sprint("gene", j), func(row int) string { return fmt.Sprintf("%.3f", float64(row%3)+3*rng.NormFloat64()) })
	}
	m := must(kernelnet.Fit(t.Context(), data.table(t), nil))
	if operators := bytes.Count(must(m.ONNX(t.Context())).Data, []byte("(v")); operators > columns+700 {
		t.Errorf("the graph has %d operators", operators)
	}
	checkExport(t, onnxrun.Start(t), m, roughened(data, 20))
}

func TestONNXBatches(t *testing.T) {
	runtime := onnxrun.Start(t)
	for _, name := range []string{"knet-blended.knet", "knet-forecast.knet"} {
		var stored golden
		if err := json.Unmarshal(must(os.ReadFile(goldenPath(name+".json"))), &stored); err != nil {
			t.Fatal(err)
		}
		m, data := must(kernelnet.Load(goldenPath(name))), records{stored.Names, stored.Rows[:1]}
		checkExport(t, runtime, m, data)
		checkExport(t, runtime, m, roughened(data, 1<<13+2)) // more than a block
		f := must(m.ONNX(t.Context()))
		if got, err := runtime.Run(f.Data, onnxInputs(f, records{})); err != nil || !slices.Equal(got["prediction"].Shape, []int{0}) {
			t.Errorf("no rows gave %v, %v", got, err)
		}
	}
}

func TestONNXFailsWherePredictDoes(t *testing.T) {
	runtime, data := onnxrun.Start(t), deliveries(100)
	o := &kernelnet.Options{Effort: 1, Depth: 1, Loss: "gamma", Exposure: "hours"}
	f := must(must(kernelnet.Fit(t.Context(), data.table(t), o.ForLabel("cost", data.names[6:]))).ONNX(t.Context()))
	for _, c := range []struct{ column, cell, want string }{
		{"hours", "0", "hours: the exposure"}, {"hours", "", "hours: the exposure"}, {"load", "-Inf", "infinite"}, {"sent", "1.7e12", "sent: a time"},
	} {
		bad := data.withColumn(slices.Index(data.names, c.column), func(int) string { return c.cell })
		if _, err := runtime.Run(f.Data, onnxInputs(f, bad)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s = %q: got %v, want an error with %q", c.column, c.cell, err, c.want)
		}
	}
}

// Dates of one winter do not show the hour on their clock in summer.
func TestONNXDoesNotGuessSummerTime(t *testing.T) {
	runtime := onnxrun.Start(t)
	data := deliveries(100).withColumn(0, func(row int) string { return fmt.Sprintf("2024-01-%02dT%02d:00:00+01:00", 1+row%28, row%24) })
	o := &kernelnet.Options{Effort: 1, Depth: 1}
	m := must(kernelnet.Fit(t.Context(), data.table(t), o.ForLabel("cost", data.names[6:])))
	checkExport(t, runtime, m, data)
	f, summer := must(m.ONNX(t.Context())), data.withColumn(0, func(int) string { return "2024-07-01T10:00:00Z" })
	if _, err := runtime.Run(f.Data, onnxInputs(f, summer)); err == nil || !strings.Contains(err.Error(), "summer time") {
		t.Errorf("got %v, want an error about summer time", err)
	}
}

func TestONNXFile(t *testing.T) {
	data := trees(1, 60).prepend("patient", func(row int) string { return fmt.Sprint("Ada King", row%3) })
	data.names[1], data.names[2] = "prediction", "v3" // the names of an output, and of a value inside the graph
	m := must(kernelnet.Fit(t.Context(), data.table(t), &kernelnet.Options{Method: kernelnet.Ridge}))
	f, path := must(m.ONNX(t.Context())), filepath.Join(t.TempDir(), "m")
	if bytes.Contains(f.Data, []byte("Ada King")) {
		t.Error("the export shows names that a saved model hides")
	}
	if err := errors.Join(f.Save(path+".onnx"), f.Save(path+".onnx"), m.Save(path)); err != nil {
		t.Fatal(err)
	}
	if err := f.Save(path); err == nil {
		t.Error("the export replaced a model")
	}
	if !bytes.Equal(must(must(kernelnet.Load(path)).ONNX(t.Context())).Data, f.Data) {
		t.Error("the loaded model has another export")
	}
	got, err := onnxrun.Start(t).Run(f.Data, onnxInputs(f, data))
	if p := predict(t, m, data); err != nil || !slices.Equal(got["prediction.1"].Texts, dense.Pick(p.Classes, p.Labels)) {
		t.Errorf("got %v, %v", got, err)
	}
}
