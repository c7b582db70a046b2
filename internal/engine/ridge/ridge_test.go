package ridge

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

const lambda = 0.1

func problem(n int) (k, y *mat.Dense) {
	x := testkit.Normal(1, n, 4)
	k = mat.NewDense(n, n, nil)
	k.Apply(func(i, j int, _ float64) float64 {
		return math.Exp(-floats.Distance(x.RawRowView(i), x.RawRowView(j), 2))
	}, k)
	return k, testkit.Normal(2, n, 2)
}

func noisy(k mat.Matrix, weights []float64) *mat.Dense {
	a := mat.DenseCopyOf(k)
	for i := range a.RawMatrix().Rows {
		a.Set(i, i, a.At(i, i)+lambda/weights[i])
	}
	return a
}

func solve(t *testing.T, a, b mat.Matrix) *mat.Dense {
	t.Helper()
	var x mat.Dense
	if err := x.Solve(a, b); err != nil {
		t.Fatal(err)
	}
	return &x
}

func TestExactMatchesDirectSolves(t *testing.T) {
	const n, from = 150, 146
	k, y := problem(n)
	weights := floats.Span(make([]float64, n), 0.5, 2)
	fit, err := SolveExact(t.Context(), auto.Default(), dense.Clone(k.RawMatrix()), y.RawMatrix(), lambda, weights)
	if err != nil {
		t.Fatal(err)
	}
	if !mat.EqualApprox(dense.Mat(fit.Coef), solve(t, noisy(k, weights), y), 1e-10) {
		t.Error("the coefficients differ from an LU solve")
	}

	forecasts := fit.Forecasts(y.RawMatrix(), from)
	for i := from; i < n; i++ {
		var want mat.Dense
		want.Mul(k.Slice(i, i+1, 0, i), solve(t, noisy(k.Slice(0, i, 0, i), weights), y.Slice(0, i, 0, 2)))
		if got := dense.Row(forecasts, i-from); !floats.EqualApprox(got, want.RawRowView(0), 1e-10) {
			t.Errorf("forecast of row %d = %v, but a refit gives %v", i, got, want.RawRowView(0))
		}
	}

	inverse := testkit.Normal(3, n, n)
	Invert(auto.Default(), inverse.RawMatrix(), fit.Root, testkit.Normal(4, n, n).RawMatrix())
	var want mat.Dense
	if err := want.Inverse(noisy(k, weights)); err != nil || !mat.EqualApprox(inverse, &want, 1e-10) {
		t.Errorf("the inverse differs from an LU inverse (%v)", err)
	}
}

func TestSolverSolvesTheNormalEquations(t *testing.T) {
	const n, m = 200, 30
	k, y := problem(n)
	weights := make([]float64, n)
	for i := range weights {
		weights[i] = float64(i % 4)
	}
	part := func(lo, hi int) *Solver {
		s := NewSolver(auto.Default(), dense.Slice(k.RawMatrix(), 0, m, 0, m), 2)
		z, target := dense.Slice(k.RawMatrix(), lo, hi, 0, m), dense.Rows(y.RawMatrix(), lo, hi)
		if err := s.Add(t.Context(), blocks.Held(z), blocks.Held(target), weights[lo:hi]); err != nil {
			t.Fatal(err)
		}
		return s
	}
	s := part(0, 130)
	// The other rows come as the slopes and curvatures of a step from zero.
	z, slopes := blocks.Held(dense.Slice(k.RawMatrix(), 130, n, 0, m)), dense.Clone(dense.Rows(y.RawMatrix(), 130, n))
	for i, w := range weights[130:] {
		floats.Scale(w, dense.Row(slopes, i))
	}
	if err := errors.Join(s.AddSlopes(t.Context(), z, slopes), s.AddCurvatures(t.Context(), z, weights[130:])); err != nil {
		t.Fatal(err)
	}
	for _, used := range []int{m, m / 2} {
		coef, err := s.Solve(t.Context(), lambda, used)
		if err != nil {
			t.Fatal(err)
		}
		z := k.Slice(0, n, 0, used)
		var system, penalty, right mat.Dense
		system.Product(z.T(), mat.NewDiagDense(n, weights), z)
		penalty.Scale(lambda, k.Slice(0, used, 0, used))
		system.Add(&system, &penalty)
		right.Product(z.T(), mat.NewDiagDense(n, weights), y)
		if !mat.EqualApprox(dense.Mat(coef), solve(t, &system, &right), 1e-8) {
			t.Errorf("on %d landmarks the coefficients differ from an LU solve", used)
		}
	}
}
