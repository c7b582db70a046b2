package svm

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// peer runs LIBSVM's programs in a folder of its own.
type peer struct {
	t   *testing.T
	dir string
}

func newPeer(t *testing.T) peer {
	if _, err := exec.LookPath("svm-train"); err != nil {
		t.Skip("svm-train is not installed; it is in Debian's libsvm-tools")
	}
	return peer{t, t.TempDir()}
}

func (p peer) run(command string) {
	p.t.Helper()
	args := strings.Fields(command)
	cmd := exec.CommandContext(p.t.Context(), args[0], args[1:]...)
	cmd.Dir = p.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v\n%s", command, err, out)
	}
}

func (p peer) write(name string, data []byte) {
	if err := os.WriteFile(filepath.Join(p.dir, name), data, 0o600); err != nil {
		p.t.Fatal(err)
	}
}

func (p peer) read(name string) []byte { return must(os.ReadFile(filepath.Join(p.dir, name))) }

func sparseText[T int | float64](x *mat.Dense, y []T) []byte {
	var text []byte
	for i, target := range y {
		text = fmt.Append(text, target)
		for j, v := range x.RawRowView(i) {
			text = fmt.Appendf(text, " %d:%v", j+1, v)
		}
		text = append(text, '\n')
	}
	return text
}

// predict returns the lines of numbers that svm-predict writes for the files
// "test" and "model", and with probabilities the labels of their columns.
func (p peer) predict(probability bool) (out *mat.Dense, listed []int) {
	flag := map[bool]string{true: "-b 1"}[probability]
	p.run("svm-predict " + flag + " test model out")
	var rows [][]float64
	for line := range strings.Lines(strings.TrimPrefix(string(p.read("out")), "labels")) {
		var row []float64
		for _, field := range strings.Fields(line) {
			row = append(row, must(strconv.ParseFloat(field, 64)))
		}
		rows = append(rows, row)
	}
	if probability {
		listed, rows = integers(rows[0]), rows[1:]
	}
	return testkit.Matrix(rows), listed
}

// compare checks that m predicts on x what svm-predict does from its files.
func (p peer) compare(m *Model, x *mat.Dense) {
	p.t.Helper()
	ctx := p.t.Context()
	out, listed := p.predict(m.HasProbabilities())
	want := mat.Col(nil, 0, out)
	switch {
	case m.Classes() == nil:
		if !floats.EqualApprox(must(m.Predict(ctx, x)), want, 1e-9) {
			p.t.Error("the predictions differ from svm-predict's")
		}
	case m.HasProbabilities():
		got := must(m.Probabilities(ctx, x))
		for j, label := range listed { // LIBSVM ends its coupling at 0.005/classes
			if !floats.EqualApprox(mat.Col(nil, slices.Index(m.Classes(), label), got), mat.Col(nil, 1+j, out), 5e-3) {
				p.t.Errorf("the probabilities of class %d differ from svm-predict's", label)
			}
		}
	default:
		if same := agreement(must(m.Classify(ctx, x)), integers(want)); same != 1 {
			p.t.Errorf("%.4f of the labels equal svm-predict's", same)
		}
	}
}

func (p peer) export(m *Model) {
	var file bytes.Buffer
	if err := m.WriteLIBSVM(&file, 1); err != nil {
		p.t.Fatal(err)
	}
	p.write("model", file.Bytes())
}

// overlapping returns classes that LIBSVM lists out of order, and that often tie.
func overlapping(from uint64) (*mat.Dense, []int) {
	x, labels := blobs(from, 200, 3, 5, 0.4)
	for i, label := range labels {
		labels[i] = []int{4, -1, 9, 0, 2}[label/10-1]
	}
	return x, labels
}

func TestModelsOfLIBSVMAreServed(t *testing.T) {
	x, labels := overlapping(1)
	testX, _ := overlapping(2)
	for _, flags := range []string{"-t 0", "-t 1 -r 1", "-t 2 -c 10", "-t 3 -g 0.1", "-s 1", "-b 1", "-s 3", "-s 4 -b 1"} {
		t.Run(flags, func(t *testing.T) {
			p := newPeer(t)
			p.write("train", sparseText(x, labels))
			p.write("test", sparseText(testX, labels))
			p.run("svm-train " + flags + " train model")
			m, first, err := ReadLIBSVM(bytes.NewReader(p.read("model")), nil)
			if err != nil || first != 1 {
				t.Fatalf("first index %d, error %v", first, err)
			}
			p.compare(m, testX)

			var loaded Model // tied votes go the same way after saving and exporting
			if err := loaded.UnmarshalBinary(must(m.MarshalBinary())); err != nil {
				t.Fatal(err)
			}
			p.export(&loaded)
			p.compare(m, testX)
		})
	}
}

func TestLIBSVMServesOurModels(t *testing.T) {
	x, labels := overlapping(1)
	testX, _ := overlapping(2)
	p := newPeer(t)
	p.write("test", sparseText(testX, labels))
	for _, k := range []kernelmat.Vector{unitGaussian, kernelmat.Linear{}, kernelmat.Polynomial{Degree: 2, Coef0: 1}, kernelmat.Sigmoid{Gamma: 0.1}} {
		for _, m := range []*Model{
			must(Fit(t.Context(), x, labels, &Options{Kernel: k, C: 1})),
			must(Fit(t.Context(), x, labels, &Options{Kernel: k, C: 1, Probability: true})),
			must(FitRegression(t.Context(), x, mat.Col(nil, 0, x), &Options{Kernel: k, C: 1})),
		} {
			p.export(m)
			p.compare(m, testX)
		}
	}
	m := must(Fit(t.Context(), x, labels, &Options{Kernel: kernelmat.Laplacian{Sigma: 1}, C: 1}))
	if err := m.WriteLIBSVM(new(bytes.Buffer), 1); !errors.Is(err, fault.ErrOption) {
		t.Errorf("exporting a Laplacian kernel gives the error %v", err)
	}
}

const smallModel = `svm_type c_svc
kernel_type linear
nr_class 2
total_sv 3
rho 0.5
label +1 -1
nr_sv 1 2
SV
1 4:1 0:2
-0.5
-0.5 2:4
`

func TestReadLIBSVMTakesBaseAndWidthFromTheFile(t *testing.T) {
	long := strings.Replace(smallModel, "2:4", strings.Repeat(" ", 100_000)+"2:7 2:4\r", 1)
	m, first, err := ReadLIBSVM(strings.NewReader(long), nil)
	if err != nil || first != 0 || m.Columns() != 5 {
		t.Fatalf("first index %d, error %v", first, err)
	}
	// w = (2, 0, −2, 0, 1), and the positive side belongs to class −1 once sorted.
	if got := must(m.Decisions(t.Context(), testkit.Matrix([][]float64{{1, 9, 0.25, 9, 3}}))).At(0, 0); got != -4 {
		t.Errorf("decision value %v, want -4", got)
	}
	if m, _, err := ReadLIBSVM(strings.NewReader(long), &LIBSVMOptions{Columns: 8}); err != nil || m.Columns() != 8 {
		t.Errorf("asking for 8 columns gives the error %v", err)
	}
}

func TestReadLIBSVMNamesTheFault(t *testing.T) {
	for _, c := range []struct {
		old, new, text string
		kind           error
	}{
		{"svm_type c_svc", "a,b,c", "line 1", fault.ErrModelFile},
		{"c_svc", "one_class", "one_class", fault.ErrModelFile},
		{"linear", "precomputed", "precomputed", fault.ErrModelFile},
		{"linear", "rbf", "gamma", fault.ErrModelFile},
		{"nr_class 2", "nr_class 2000000000", "label", fault.ErrModelFile},
		{"+1 -1", "1 +1", "twice", fault.ErrModelFile},
		{"nr_sv 1 2", "nr_sv 1 1", "adds up", fault.ErrModelFile},
		{"-0.5 2:4\n", "", "2 support vectors", fault.ErrModelFile},
		{"2:4", "2:nan", "line 11", fault.ErrModelFile},
		{"2:4", "2147483647:4", "over the limit", fault.ErrInput},
		{"2:4", strings.Repeat("2:4 ", 30_000), "30002 values", fault.ErrMemory},
	} {
		_, _, err := ReadLIBSVM(strings.NewReader(strings.Replace(smallModel, c.old, c.new, 1)), &LIBSVMOptions{MaxMemory: 1 << 20})
		if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.text) {
			t.Errorf("with %q: error %v, want %v with %q", c.new, err, c.kind, c.text)
		}
	}
}

func FuzzReadLIBSVM(f *testing.F) {
	f.Add(smallModel)
	f.Add("svm_type nu_svr\nkernel_type polynomial\ndegree 2\ngamma 1\ncoef0 0\ntotal_sv 0\nrho 1\nSV\n")
	f.Add("svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 3\ntotal_sv 2\nrho 1 2 3\nlabel 3 1 2\nprobA -1 -1 -1\nprobB 0 0 0\nnr_sv 1 0 1\nSV\n1 1 1:1\n-1 -1 2:1\n")
	f.Fuzz(func(t *testing.T, text string) {
		m, first, err := ReadLIBSVM(strings.NewReader(text), &LIBSVMOptions{MaxMemory: 1 << 20})
		if err != nil {
			return
		}
		exercise(t, m)
		if err := m.WriteLIBSVM(new(bytes.Buffer), first); err != nil {
			t.Error(err)
		}
	})
}
