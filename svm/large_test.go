package svm

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/svm/internal/smo"
)

// violation returns by how much the worst pair of rows breaks the optimality of a
// machine of two classes, from its predictions alone. Rows must be distinct.
func violation(t *testing.T, m *Model, x mat.Matrix, labels []int) float64 {
	vectors, coefficients, _ := m.Expansion()
	beta := map[float64]float64{} // by the row's norm
	for i, vector := range vectors {
		beta[floats.Norm(vector, 2)] = coefficients[0][i]
	}
	rise, fall := math.Inf(-1), math.Inf(1)
	for i, f := range must(m.Decisions(t.Context(), x)).RawMatrix().Data {
		y, lower, upper := 1.0, 0.0, m.Summary().C
		if labels[i] != m.Classes()[0] {
			y, lower, upper = -1, -upper, 0
		}
		b := beta[floats.Norm(mat.Row(nil, i, x), 2)]
		if b < upper {
			rise = max(rise, y-f)
		}
		if b > lower {
			fall = min(fall, y-f)
		}
	}
	return rise - fall
}

func TestNestedSolverMeetsItsTolerance(t *testing.T) {
	const n = 3*smo.SubsetSize + 50
	points, labels := blobs(1, n, 2, 2, 3)
	words := sparse.New(40)
	for i, label := range labels { // the same points, among columns of zeros
		row := make([]float64, 40)
		copy(row[i%3*2+label/20:], points.RawRowView(i))
		words.AppendDense(row)
	}
	for _, x := range []mat.Matrix{points, words} {
		for _, k := range []kernelmat.Vector{kernelmat.Gaussian{Sigma: 3}, kernelmat.Linear{}} {
			fit := func(threads int) *Model {
				return must(Fit(t.Context(), x, labels, &Options{Kernel: k, C: 1, Backend: auto.Default().WithThreads(threads)}))
			}
			m := fit(3)
			if got := violation(t, m, x, labels); got > 1e-3 || math.Abs(got-m.Summary().Gap) > 1e-9 {
				t.Errorf("%T, %v: the violation is %v, with the summary %+v", x, k, got, m.Summary())
			}
			if fit(1).Summary() != m.Summary() {
				t.Errorf("%T, %v: one thread gives another model", x, k)
			}
		}
	}
}

func needsVectorCode(t *testing.T) {
	if simd.Current() == simd.Portable {
		t.Skip("single precision is used only with vector code")
	}
}

func TestSinglePrecisionIsCloseToDouble(t *testing.T) {
	needsVectorCode(t)
	x, _ := blobs(1, fastTileCols+70, 150, 3, 1)
	x.Apply(func(_, _ int, v float64) float64 { return v + 1e6 }, x)
	x.SetRow(1, x.RawRowView(0))
	x.Set(1, 0, x.At(0, 0)+1e-3) // too near to tell apart in single precision
	k, rows := kernelmat.Matern12{Sigma: 10}, dense.Span(0, fastTileCols+70)
	g := must(denseRows(x.RawMatrix()).roughGram(t.Context(), k, rows, auto.Default(), memory.Budget{}))
	m := partMatrix{threads: func() int { return 2 }}
	p := part{runs: [2]span{{0, 30}, {fastTileCols - 55, len(rows)}}}
	m.use(g, p)
	variables, got := []int{0, 1, 100}, dense.New(3, p.len())
	if err := m.Rows(t.Context(), []smo.Row{{Double: dense.Row(got, 0)}, {Double: dense.Row(got, 1)}, {Double: dense.Row(got, 2)}}, variables); err != nil {
		t.Fatal(err)
	}
	for r, i := range variables {
		for j, v := range dense.Row(got, r) {
			if want := k.Eval(x.RawRowView(p.position(i)), x.RawRowView(p.position(j))); math.Abs(v-want) > 1e-6 || m.diagonal[j] != 1 {
				t.Fatalf("the value at %d, %d is %v, want %v", i, j, v, want)
			}
		}
	}
}

func TestSinglePrecisionMeetsTheToleranceOrIsDropped(t *testing.T) {
	needsVectorCode(t)
	x, labels := blobs(1, roughRows, roughColumns, 2, 0.5)
	k := kernelmat.Gaussian{Sigma: 8}
	task := must(newTask(must((&Options{C: 1}).withDefaults()), roughRows, 0, func(t *task, rows int) error { return t.classify(labels, rows) }))
	if !task.mayBeRough(k, roughColumns) {
		t.Fatal("the test does not reach single precision")
	}
	for tolerance, want := range map[float64]error{1e-3: nil, 1e-7: errTooRough} {
		task.Tolerance = tolerance
		_, _, err := task.train(t.Context(), func() (*gram, error) {
			return denseRows(x.RawMatrix()).roughGram(t.Context(), k, task.order, task.Backend, task.budget)
		})
		if !errors.Is(err, want) {
			t.Errorf("the tolerance %v gives the error %v, want %v", tolerance, err, want)
		}
	}
	huge := mat.DenseCopyOf(x)
	huge.SetRow(5, slices.Repeat([]float64{1e30}, roughColumns)) // beyond single precision
	for _, x := range []*mat.Dense{x, huge} {
		if got := violation(t, must(Fit(t.Context(), x, labels, &Options{Kernel: k, C: 1})), x, labels); got > 1e-3 {
			t.Errorf("the violation is %v", got)
		}
	}
}

func TestPairsShareTheirOwnClassesRowsWithoutChangingTheModel(t *testing.T) {
	needsVectorCode(t)
	x, labels := blobs(1, 3*roughRows/2+30, roughColumns, 3, 0.5)
	fit := func(threads int, limit int64) *Model {
		return must(Fit(t.Context(), x, labels, &Options{
			Kernel: kernelmat.Gaussian{Sigma: 8}, C: 1, MaxMemory: limit, Backend: auto.Default().WithThreads(threads),
		}))
	}
	roomy := fit(3, 0)
	if tight := fit(1, 16<<20); tight.Summary() != roomy.Summary() {
		t.Errorf("with room for some rows the summary is %+v, and with room for all %+v", tight.Summary(), roomy.Summary())
	}
	k := must(denseRows(x.RawMatrix()).roughGram(t.Context(), kernelmat.Gaussian{Sigma: 8}, dense.Span(0, 600), auto.Default(), memory.Budget{}))
	k.own = newOwnClass(600, 1e6)
	m := partMatrix{threads: func() int { return 1 }}
	for _, p := range []part{{runs: [2]span{{200, 400}, {400, 600}}}, {runs: [2]span{{0, 200}, {200, 400}}}} {
		m.use(k, p)
		variable, row := 250-p.runs[0].lo, make([]float32, p.len())
		if err := m.Rows(t.Context(), []smo.Row{{Single: row}}, []int{variable}); err != nil || k.own.rows[250].Load() == nil {
			t.Fatalf("the row was not kept: %v", err)
		}
		for j, v := range row {
			if want := (kernelmat.Gaussian{Sigma: 8}).Eval(x.RawRowView(250), x.RawRowView(p.position(j))); math.Abs(float64(v)-want) > 1e-6 {
				t.Fatalf("the value at %d is %v, want %v", j, v, want)
			}
		}
	}
}
