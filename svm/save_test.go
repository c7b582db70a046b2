package svm

import (
	"encoding/json"
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// exercise calls a model that came from untrusted bytes. Errors are fine; panics
// and NaN are not.
func exercise(t *testing.T, m *Model) {
	if m.Columns() > 1<<16 {
		return
	}
	x := testkit.Normal(1, 5, m.Columns())
	_, _ = m.Classify(t.Context(), x)
	_, _ = m.PredictRow(x.RawRowView(0))
	if p, err := m.Probabilities(t.Context(), x); err == nil && floats.HasNaN(p.RawMatrix().Data) {
		t.Error("a probability is NaN")
	}
}

func TestSavingKeepsEveryBit(t *testing.T) {
	x, labels := blobs(1, 60, 3, 3, 1)
	for name, m := range map[string]*Model{
		"votes":         must(Fit(t.Context(), x, labels, nil)),
		"probabilities": must(Fit(t.Context(), x, labels, &Options{Probability: true, Kernel: must(kernelmat.Parse("matern32+0.5*linear"))})),
		"regression":    must(FitRegression(t.Context(), x, mat.Col(nil, 1, x), nil)),
		"no support":    must(FitRegression(t.Context(), x, make([]float64, 60), nil)),
	} {
		data := must(m.MarshalBinary())
		var loaded Model
		if err := loaded.UnmarshalBinary(data); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if !mat.Equal(must(loaded.Decisions(t.Context(), x)), must(m.Decisions(t.Context(), x))) || loaded.Summary() != m.Summary() {
			t.Errorf("%s: the loaded model differs", name)
		}
		if m.HasProbabilities() && !mat.Equal(must(loaded.Probabilities(t.Context(), x)), must(m.Probabilities(t.Context(), x))) {
			t.Errorf("%s: the probabilities differ", name)
		}
		if err := loaded.UnmarshalBinary(data[:len(data)-1]); !errors.Is(err, fault.ErrModelFile) {
			t.Errorf("%s: a truncated file gives the error %v", name, err)
		}
	}
}

func savesSamples[T any](t *testing.T, kernel string, samples []T) []byte {
	t.Helper()
	m := must(FitOf(t.Context(), must(kernelmat.ParseOf[T](kernel)), samples, []int{0, 0, 1, 1}, &Options{C: 1}))
	data := must(m.MarshalBinary())
	var loaded ModelOf[T]
	if err := loaded.UnmarshalBinary(data); err != nil {
		t.Fatal(err)
	}
	if !mat.Equal(must(loaded.Decisions(t.Context(), samples)), must(m.Decisions(t.Context(), samples))) {
		t.Errorf("%s: the loaded model differs", kernel)
	}
	return data
}

func TestSavingStringsAndGraphs(t *testing.T) {
	texts := savesSamples(t, "spectrum(length=2)", []string{"héé\xff\xfe", "", "gogo\xfe\xff", "go"})
	savesSamples(t, "wl(rounds=2)", []kernelmat.Graph{
		{Labels: []int{1, 1}, Edges: [][2]int{{0, 1}}}, {Labels: []int{1}},
		{Labels: []int{1, 2, 2}, Edges: [][2]int{{0, 1}, {1, 2}}}, {Labels: []int{2, 2}},
	})
	if err := new(ModelOf[kernelmat.Graph]).UnmarshalBinary(texts); !errors.Is(err, fault.ErrModelFile) {
		t.Errorf("loading strings as graphs gives the error %v", err)
	}
}

type ownKernel struct{}

func (ownKernel) Eval(a, b []float64) float64 { return math.Exp(-floats.Distance(a, b, 1)) }

func TestOwnKernelFitsButIsNotSaved(t *testing.T) {
	m := must(Fit(t.Context(), column(0, 1, 5, 6), []int{0, 0, 1, 1}, &Options{Kernel: ownKernel{}}))
	if _, err := m.MarshalBinary(); err == nil || must(m.ClassifyRow([]float64{5.5})) != 1 {
		t.Errorf("saving gives the error %v", err)
	}
}

// The header is fuzzed under a valid checksum, which random bytes would never have.
func FuzzUnmarshalHeader(f *testing.F) {
	f.Add(`{"kernel":"linear","classes":[1,2,3],"starts":[0,1,1,2],"precedence":[2,0,1],"support":{"rows":2,"cols":3},` +
		`"coef":{"rows":2,"cols":2},"intercepts":{"rows":1,"cols":3},"sigmoids":{"rows":1,"cols":6}}`)
	f.Add(`{"kernel":"gaussian(sigma=1)","starts":[0,0],"support":{"cols":3},"coef":{"rows":1},"intercepts":{"rows":1,"cols":1}}`)
	f.Add(`{"kernel":"linear","starts":[0,0],"sparse_support":{"columns":3},"coef":{"rows":1},"intercepts":{"rows":1,"cols":1}}`)
	f.Fuzz(func(t *testing.T, header string) {
		var w container.Writer
		w.Matrix(testkit.Normal(1, 8, 8).RawMatrix())
		var m Model
		if data, err := w.Finish(kindRows, json.RawMessage(header)); err == nil && m.UnmarshalBinary(data) == nil {
			exercise(t, &m)
		}
	})
}
