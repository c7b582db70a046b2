package ism_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/engine/spectral"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
	"github.com/kernelnet/kernelnet/ism"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// rings returns normal rows whose class is the distance from 0 in columns 1 and
// 3, so that the classes have the same mean.
func rings(n, cols int) (*mat.Dense, []int) {
	x, labels := testkit.Normal(1, n, cols), make([]int, n)
	for i := range labels {
		if math.Hypot(x.At(i, 1), x.At(i, 3)) > 1.2 {
			labels[i] = -7
		}
	}
	return x, labels
}

func Example() {
	x, labels := rings(1000, 6)
	model, err := ism.Fit(context.Background(), x, labels, &ism.Options{Width: 2})
	if err != nil {
		panic(err)
	}
	w := model.Projection()
	for column := range 6 {
		fmt.Printf("column %d: %.1f\n", column, mat.Dot(w.RowView(column), w.RowView(column)))
	}
	// Output:
	// column 0: 0.0
	// column 1: 1.0
	// column 2: 0.0
	// column 3: 1.0
	// column 4: 0.0
	// column 5: 0.0
}

func fit(t testing.TB, x mat.Matrix, labels []int, o *ism.Options) *ism.Model {
	t.Helper()
	m, err := ism.Fit(t.Context(), x, labels, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func product(a, b mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Mul(a, b)
	return &p
}

// subspaceGap is the distance between the projectors on two models' directions.
func subspaceGap(a, b *ism.Model) float64 {
	gap := product(a.Projection(), a.Projection().T())
	gap.Sub(gap, product(b.Projection(), b.Projection().T()))
	return gap.Norm(2)
}

// objective is the HSIC of x·w with two classes, pair by pair.
func objective(x, w *mat.Dense, labels []int, sigma float64) (sum float64) {
	p, y := product(x, w), make([]float64, len(labels))
	for i, label := range labels {
		if label == labels[0] {
			y[i] = 1
		}
	}
	n := float64(len(y))
	floats.AddConst(-floats.Sum(y)/n, y)
	for i := range y {
		for j := range y {
			sum += 2 * y[i] * y[j] * kernelmat.Gaussian{Sigma: sigma}.Eval(p.RawRowView(i), p.RawRowView(j))
		}
	}
	return sum / ((n - 1) * (n - 1))
}

func TestSolutionIsStationary(t *testing.T) {
	x, labels := rings(150, 5)
	m := fit(t, x, labels, &ism.Options{Width: 2, Exact: true, Tolerance: 1e-10, MaxIterations: 500})
	s, w := m.Summary(), m.Projection()
	if want := objective(x, w, labels, s.Sigma); s.Stop != ism.Converged || !(math.Abs(s.HSIC/want-1) < 1e-10) {
		t.Fatalf("got %+v, want convergence at the HSIC %v", s, want)
	}
	const h = 1e-5
	gradient := mat.NewDense(5, 2, nil)
	gradient.Apply(func(i, j int, _ float64) (slope float64) {
		for _, shift := range []float64{h, -h} {
			moved := mat.DenseCopyOf(w)
			moved.Set(i, j, w.At(i, j)+shift)
			slope += objective(x, moved, labels, s.Sigma) / (2 * shift)
		}
		return slope
	}, gradient)
	// On the Stiefel manifold a stationary point has the gradient W·Λ.
	want := product(w, mat.NewDiagDense(2, s.Spectrum[:2]))
	want.Scale(2, want)
	if !mat.EqualApprox(gradient, want, 1e-6*s.HSIC) {
		t.Errorf("the gradient is\n%v, want\n%v", mat.Formatted(gradient), mat.Formatted(want))
	}
}

func TestRoutesBackendsAndLimitsAgree(t *testing.T) {
	x, labels := rings(2500, 5)
	exact := fit(t, x, labels, &ism.Options{Width: 2, Exact: true})
	var first *ism.Model
	for _, be := range auto.Available() {
		m := fit(t, x, labels, &ism.Options{Width: 2, Backend: be.WithThreads(3)})
		if first == nil {
			first = m
		}
		if e := m.Summary().KernelError; e == 0 || e > 1e-4 || subspaceGap(m, exact) > 1e-3 {
			t.Errorf("%s: the kernel's error is %g and the gap to the exact route %g", be.Name(), e, subspaceGap(m, exact))
		}
		if !mat.EqualApprox(m.Projection(), first.Projection(), 1e-8) {
			t.Errorf("%s finds other directions", be.Name())
		}
	}
	least := int64(spectral.Workspace(2500, 5, 2, 1)) + 8*2500*5
	tight := fit(t, x, labels, &ism.Options{Width: 2, MaxMemory: least, Backend: auto.Default().WithThreads(1)})
	if gap := subspaceGap(tight, first); gap > 1e-8 {
		t.Errorf("recomputing rows moves the subspace by %g", gap)
	}
}

func TestWidthRules(t *testing.T) {
	x, labels := testkit.Normal(2, 300, 20), make([]int, 300)
	for i := range labels {
		labels[i] = i % 3
		x.Set(i, labels[i], x.At(i, labels[i])+4)
	}
	if got := fit(t, x, labels, nil).Summary().Width; got != 2 {
		t.Errorf("the spectrum keeps %d directions of three blobs", got)
	}
	if got := fit(t, x, labels, &ism.Options{Rule: ism.ByVariance}).Summary().Width; got != 18 {
		t.Errorf("the variance keeps %d of 20 similar directions", got)
	}
	steps := 0
	s := fit(t, x, labels, &ism.Options{MaxIterations: 1, Progress: func(_ string, done, _ int) { steps = done }}).Summary()
	if s.Stop != ism.AtLimit || s.Iterations != 1 || steps != 1 {
		t.Errorf("one step allowed, %d reported: %+v", steps, s)
	}
}

// Small integers give duplicate rows, constant and dependent columns, and ties.
func TestProjectionIsAlwaysOrthonormal(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		n, cols := rapid.IntRange(2, 14).Draw(t, "rows"), rapid.IntRange(1, 14).Draw(t, "columns")
		x := mat.NewDense(n, cols, rapid.SliceOfN(rapid.SampledFrom([]float64{0, 1, -2, 1e-5}), n*cols, n*cols).Draw(t, "x"))
		x.Scale(rapid.SampledFrom([]float64{1, 1e-140, 1e140}).Draw(t, "unit"), x)
		labels := rapid.SliceOfN(rapid.IntRange(0, 3), n, n).Draw(t, "labels")
		o := ism.Options{Width: rapid.IntRange(0, cols).Draw(t, "width"), Rule: rapid.SampledFrom([]ism.WidthRule{ism.BySpectrum, ism.ByVariance}).Draw(t, "rule")}
		m, err := ism.Fit(t.Context(), x, labels, &o)
		if errors.Is(err, fault.ErrInput) { // one class, or equal rows
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		gram := product(m.Projection().T(), m.Projection())
		width := gram.RawMatrix().Rows
		for i := range width {
			gram.Set(i, i, gram.At(i, i)-1)
		}
		if !(gram.Norm(2) < 1e-12) || o.Width > 0 && width != o.Width {
			t.Fatalf("width %d, ‖WᵀW − I‖ = %g", width, gram.Norm(2))
		}
		if _, err := m.MarshalBinary(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestTransformSaveAndLoad(t *testing.T) {
	x, labels := rings(300, 4)
	x.Apply(func(_, _ int, v float64) float64 { return v + 1e9 }, x)
	m := fit(t, x, labels, &ism.Options{Width: 2})
	data, err := m.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	var loaded ism.Model
	if err := loaded.UnmarshalBinary(data); err != nil {
		t.Fatal(err)
	}
	z, err := m.Transform(t.Context(), x)
	if err != nil || math.Abs(mat.Sum(z)) > 1e-3 {
		t.Fatalf("the projected rows are not centred, error %v", err)
	}
	row := make([]float64, 2)
	if err := loaded.TransformRow(row, x.RawRowView(299)); err != nil || !floats.EqualApprox(row, z.RawRowView(299), 1e-12) {
		t.Errorf("the loaded model gives %v, %v; want %v", row, err, z.RawRowView(299))
	}
	if err := loaded.UnmarshalBinary(data[:40]); !errors.Is(err, fault.ErrModelFile) {
		t.Errorf("a truncated file gave %v", err)
	}
}

func TestErrors(t *testing.T) {
	x, labels := rings(20, 4)
	for name, c := range map[string]struct {
		x      mat.Matrix
		labels []int
		o      ism.Options
		want   error
	}{
		"nil":        {nil, labels, ism.Options{}, fault.ErrInput},
		"few labels": {x, labels[1:], ism.Options{}, fault.ErrInput},
		"one class":  {x, make([]int, 20), ism.Options{}, fault.ErrInput},
		"constant":   {mat.NewDense(20, 2, nil), labels, ism.Options{}, fault.ErrInput},
		"too wide":   {x, labels, ism.Options{Width: 5}, fault.ErrOption},
		"rule":       {x, labels, ism.Options{Rule: "rank"}, fault.ErrOption},
		"NaN sigma":  {x, labels, ism.Options{Sigma: math.NaN()}, fault.ErrOption},
		"tiny sigma": {x, labels, ism.Options{Sigma: 1e-200}, fault.ErrOption},
		"memory":     {x, labels, ism.Options{MaxMemory: 100}, fault.ErrMemory},
	} {
		if _, err := ism.Fit(t.Context(), c.x, c.labels, &c.o); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := ism.Fit(ctx, x, labels, &ism.Options{Progress: func(string, int, int) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
	cancel()
}
