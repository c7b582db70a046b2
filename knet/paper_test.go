package knet_test

import (
	"context"
	"encoding/csv"
	"errors"
	"math"
	"os"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/spectral"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/knet"
)

// paperSet is numeric rows with their classes.
type paperSet struct {
	x      *mat.Dense
	labels []int
}

func paperSetOf(t testing.TB, table *dataset.Table) paperSet {
	t.Helper()
	target, err := table.Target("", dataset.Classify)
	if err != nil {
		t.Fatal(err)
	}
	columns := table.Columns()
	x := mat.NewDense(table.Len(), len(columns)-1, nil)
	x.Apply(func(i, j int, _ float64) float64 { return columns[j].Number(i) }, x)
	return paperSet{x, target.Labels}
}

func (s paperSet) fit(t testing.TB, o knet.Options) *knet.Model {
	t.Helper()
	o.Method = knet.Paper
	m, err := knet.Fit(t.Context(), s.x, s.labels, &o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func (s paperSet) accuracy(t testing.TB, m *knet.Model) (share float64) {
	t.Helper()
	got, err := m.Classify(t.Context(), s.x)
	if err != nil {
		t.Fatal(err)
	}
	for i, label := range got {
		if label == s.labels[i] {
			share++
		}
	}
	return share / float64(len(got))
}

// fold returns the rows whose number ends in the digit k, or all the others.
func (s paperSet) fold(k int, inside bool) (part paperSet) {
	var rows []int
	for i, label := range s.labels {
		if (i%10 == k) == inside {
			rows, part.labels = append(rows, i), append(part.labels, label)
		}
	}
	part.x = dense.Mat(dense.Gather(s.x.RawMatrix(), rows))
	return part
}

// checkTable1 cross-validates, and compares with the paper's claims.
func (s paperSet) checkTable1(t *testing.T, folds int, lowest, highest float64) {
	var train, test, hsic, depth float64
	for k := range folds {
		m := s.fold(k, false).fit(t, knet.Options{})
		layers := m.Layers()
		train += layers[len(layers)-1].Score / float64(folds)
		hsic += layers[len(layers)-1].HSIC / float64(folds)
		depth += float64(len(layers)) / float64(folds)
		test += s.fold(k, true).accuracy(t, m) / float64(folds)
	}
	t.Logf("train %.3f, test %.3f, H* %.3f, %.1f layers", train, test, hsic, depth)
	if train < 0.98 || hsic < 0.93 || depth > 12 || test < lowest || test > highest {
		t.Errorf("want train ≥ 0.98, test from %v to %v, H* ≥ 0.93 and at most 12 layers", lowest, highest)
	}
}

func TestPaperOnPublishedSets(t *testing.T) {
	for name, published := range map[string]float64{
		"random": 0, "adversarial": 0, "spiral": 1, "wine": 0.97, "cancer": 0.97, "car": 1, "face": 0.99, "divorce": 0.98,
	} {
		t.Run(name, func(t *testing.T) {
			file, err := os.Open(testkit.External(t, "data/paper/"+name+".csv"))
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			records, err := csv.NewReader(file).ReadAll()
			if err != nil {
				t.Fatal(err)
			}
			table, err := dataset.FromRecords(records[0], records[1:])
			if err != nil {
				t.Fatal(err)
			}
			if published == 0 {
				paperSetOf(t, table).checkTable1(t, 10, 0.3, 0.7)
			} else {
				paperSetOf(t, table).checkTable1(t, 10, published-0.02, 1.001)
			}
		})
	}
}

func TestPaperOnGeneratedSets(t *testing.T) {
	t.Run("spiral", func(t *testing.T) { paperSetOf(t, dataset.Spiral(600, 1)).checkTable1(t, 3, 0.98, 1.001) })
	t.Run("random", func(t *testing.T) { paperSetOf(t, dataset.Random(60, 1)).checkTable1(t, 10, 0.3, 0.7) })
	t.Run("adversarial", func(t *testing.T) { paperSetOf(t, dataset.Adversarial(80, 1)).checkTable1(t, 10, 0.3, 0.7) })
}

func TestPaperRecordsDescribeTheNetwork(t *testing.T) {
	s := paperSetOf(t, dataset.Spiral(150, 1))
	m := s.fit(t, knet.Options{})
	delta := mat.NewDense(150, 150, nil)
	delta.Apply(func(i, j int, _ float64) float64 { return float64(1 - min(1, s.labels[i]^s.labels[j])) }, delta)
	gamma := mat.DenseCopyOf(delta)
	kernelmat.Center(gamma)
	inner := func(a, b *mat.Dense) float64 { return floats.Dot(a.RawMatrix().Data, b.RawMatrix().Data) }

	var input *mat.Dense
	layers := m.Layers()
	for i, l := range layers {
		if i > 0 && l.HSIC <= layers[i-1].HSIC {
			t.Errorf("H* does not rise in layer %d", i)
		}
		var gram, k mat.Dense
		w := m.Projection(i)
		if gram.Mul(w.T(), w); !mat.EqualApprox(&gram, mat.NewDiagDense(l.Width, slices.Repeat([]float64{1}, l.Width)), 1e-12) {
			t.Errorf("layer %d: WᵀW is not the identity", i)
		}
		f, err := m.TransformLayer(t.Context(), s.x, i)
		if err != nil {
			t.Fatal(err)
		}
		k.Mul(f, f.T())
		ratio := mat.Sum(&k)/inner(&k, delta) - 1
		kernelmat.Center(&k)
		if hsic := inner(&k, gamma) / k.Norm(2) / gamma.Norm(2); !floats.EqualApprox([]float64{l.HSIC, l.CosineRatio}, []float64{hsic, ratio}, 1e-9) {
			t.Errorf("layer %d: H* and C are %v and %v, want %v and %v", i, l.HSIC, l.CosineRatio, hsic, ratio)
		}
		if input != nil {
			var p mat.Dense
			p.Mul(input, w)
			kernel, err := kernelmat.Gram(t.Context(), kernelmat.Gaussian{Sigma: l.Sigma}, &p, nil)
			if err != nil {
				t.Fatal(err)
			}
			got, err := m.Penalties(t.Context(), s.x, s.labels, i)
			want := floats.Dot(gamma.RawRowView(77), kernel.RawRowView(77)) / (l.Sigma * l.Sigma)
			if err != nil || !(math.Abs(got[77]/want-1) < 1e-2) {
				t.Errorf("layer %d: a penalty is %v, want %v; error %v", i, got[77], want, err)
			}
		}
		input = f
	}
	if got, want := layers[len(layers)-1].Score, s.accuracy(t, m); len(layers) < 2 || got != want {
		t.Errorf("%d layers score %v, but classify %v", len(layers), got, want)
	}
}

func TestPaperIsTheSameOnEveryBackendAndLimit(t *testing.T) {
	s, queries := paperSetOf(t, dataset.Spiral(2100, 1)), testkit.Normal(2, 200, 2)
	least := int64(spectral.Workspace(2100, 100, 3, 1)) + 8*2100*2
	variants := []knet.Options{
		{MaxMemory: least, Backend: auto.Default().WithThreads(1)},           // keeps no rows
		{MaxMemory: least + 256<<10, Backend: auto.Default().WithThreads(1)}, // keeps some
	}
	for _, be := range auto.Available() {
		variants = append(variants, knet.Options{Backend: be.WithThreads(3)})
	}
	var want *mat.Dense
	for _, o := range variants {
		o.Features, o.Depth = 100, 3
		got, err := s.fit(t, o).Probabilities(t.Context(), queries)
		if err != nil {
			t.Fatal(err)
		}
		if want == nil {
			want = got
		}
		if !mat.EqualApprox(got, want, 1e-5) {
			t.Errorf("%s with the limit %d predicts otherwise", o.Backend.Name(), o.MaxMemory)
		}
	}
}

func TestPaperHoldsNeitherKernelNorFeatures(t *testing.T) {
	const rows, limit = 30000, 64 << 20 // the features would take 46 MiB, and the kernel 7 GiB
	s := paperSetOf(t, dataset.Spiral(rows, 1))
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := live()
	s.fit(t, knet.Options{Features: 200, Depth: 2, MaxMemory: limit, Backend: auto.Default().WithThreads(2), Progress: func(string, int, int) {
		if held := live() - before; held > limit/2 {
			t.Errorf("the fit holds %d bytes", held)
		}
	}})
}

func TestPaperObeysFixedSettings(t *testing.T) {
	m := paperSetOf(t, dataset.Spiral(150, 1)).fit(t, knet.Options{Sigma: 0.5, Width: 40, Depth: 3, Features: 64})
	var widths []int
	for _, l := range m.Layers() {
		if widths = append(widths, l.Width); l.Sigma != 0.5 || l.Features != 64 {
			t.Errorf("got the layer %+v", l)
		}
	}
	if !slices.Equal(widths, []int{2, 40, 40}) {
		t.Errorf("the widths are %v", widths)
	}
}

// Small integers give duplicate rows, constant and dependent columns, and wide tables.
func TestPaperSurvivesDegenerateTables(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		n, cols := rapid.IntRange(2, 12).Draw(t, "rows"), rapid.IntRange(1, 15).Draw(t, "columns")
		x := mat.NewDense(n, cols, rapid.SliceOfN(rapid.SampledFrom([]float64{0, 1, -2, 1e-7}), n*cols, n*cols).Draw(t, "x"))
		x.Scale(rapid.SampledFrom([]float64{1, 1e-155, 1e140}).Draw(t, "unit"), x)
		m, err := knet.Fit(t.Context(), x, rapid.SliceOfN(rapid.IntRange(0, 3), n, n).Draw(t, "labels"), &knet.Options{
			Method:   knet.Paper,
			NoScale:  rapid.Bool().Draw(t, "unscaled"),
			Width:    rapid.IntRange(0, 4).Draw(t, "width"),
			Features: rapid.SampledFrom([]int{1, 5, 40}).Draw(t, "features"),
			Sigma:    rapid.SampledFrom([]float64{0, 0, 1e-49, 1e6, 1e49}).Draw(t, "sigma"),
		})
		if errors.Is(err, fault.ErrInput) { // one class, or equal rows
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		if p, err := m.Probabilities(t.Context(), x); err != nil || !(math.Abs(mat.Sum(p)-float64(n)) < 1e-9) {
			t.Fatalf("the probabilities are %v, error %v", p, err)
		}
		if _, err := m.MarshalBinary(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestPaperErrors(t *testing.T) {
	s := paperSetOf(t, dataset.Spiral(90, 1))
	if _, err := knet.Fit(t.Context(), mat.NewDense(90, 2, nil), s.labels, &knet.Options{Method: knet.Paper}); !errors.Is(err, fault.ErrInput) {
		t.Errorf("constant columns gave %v", err)
	}
	if _, err := knet.Fit(t.Context(), s.x, s.labels, &knet.Options{Method: knet.Paper, MaxMemory: 1 << 10}); !errors.Is(err, fault.ErrMemory) {
		t.Errorf("a limit of 1 KiB gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := knet.Fit(ctx, s.x, s.labels, &knet.Options{Method: knet.Paper, Progress: func(string, int, int) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
}
