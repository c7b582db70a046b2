package kernelmat

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

func TestPivotedCholeskyMeetsItsTolerance(t *testing.T) {
	for _, expr := range []string{"gaussian(sigma=2)", "matern32(sigma=3)", "polynomial", "delta"} {
		src := must(NewSource(must(Parse(expr)), testkit.Normal(1, 150, 3), nil, nil))
		k := must(src.Dense(t.Context(), 0))
		for _, tolerance := range []float64{1e-2, 1e-6, 0} {
			f := must(PivotedCholesky(t.Context(), src, tolerance, 0))
			var approximation mat.Dense
			approximation.Mul(f.Factor, f.Factor.T())
			residual := 1 - mat.Trace(&approximation)/mat.Trace(k)
			if residual > tolerance+1e-11 || math.Abs(residual-f.Residual) > 1e-11 {
				t.Errorf("%s to %v: the residual is %v, reported as %v", expr, tolerance, residual, f.Residual)
			}
			for _, p := range f.Pivots {
				wantClose(t, expr, approximation.RowView(p), k.RowView(p), 1e-8)
			}
		}
	}
}

func TestPivotedCholeskyFindsTheRank(t *testing.T) {
	rank := func(k Vector, x *mat.Dense, maxRank int) int {
		return len(must(PivotedCholesky(t.Context(), must(NewSource(k, x, nil, nil)), 0, maxRank)).Pivots)
	}
	x := testkit.Normal(1, 5000, 3)
	got := []int{rank(Linear{}, x, 0), rank(Polynomial{Degree: 3, Coef0: 1}, x, 0), rank(Gaussian{1}, x, 45), rank(Linear{}, column(0, 0), 0), rank(Gaussian{1}, column(2, 2, 5), 0)}
	if want := []int{3, 20, 45, 0, 2}; !slices.Equal(got, want) {
		t.Errorf("got ranks %v, want %v", got, want)
	}
}

func TestSmoothKernelsFactorToRoundingError(t *testing.T) {
	for _, sigma := range []float64{0.05, 1, 50} {
		for columns := 1; columns <= 2; columns++ {
			src := must(NewSource(Gaussian{sigma * float64(columns*columns)}, testkit.Normal(4, 700, columns), nil, nil))
			if f, err := PivotedCholesky(t.Context(), src, 0, 0); err != nil || f.Residual > 1e-11 {
				t.Errorf("σ = %v, %d columns: got %+v, %v", sigma, columns, f, err)
			}
		}
	}
}

func TestNystromIsTheTextbookFormula(t *testing.T) {
	x, k := testkit.Normal(1, 200, 3), Matern32{1}
	landmarks := make([]int, 70)
	for i := range landmarks {
		landmarks[i] = 2 * i
	}
	z := dense.Mat(dense.Gather(x.RawMatrix(), landmarks))
	cross := must(CrossGram(t.Context(), k, z, x, nil))
	var solved, want, got mat.Dense
	if err := solved.Solve(must(Gram(t.Context(), k, z, nil)), cross); err != nil {
		t.Fatal(err)
	}
	want.Mul(cross.T(), &solved)
	f := must(Nystrom(t.Context(), must(NewSource(k, x, nil, nil)), append(landmarks, 0)))
	got.Mul(f.Factor, f.Factor.T())
	wantClose(t, "Nyström", &got, &want, 1e-9)
}

func TestIndefiniteKernelsAreRefused(t *testing.T) {
	src := must(NewSource(Sigmoid{}, column(1, 2), nil, nil))
	a, b, c := math.Tanh(1), math.Tanh(2), math.Tanh(4)
	eigenvalue := fmt.Sprintf("%.6g", (a+c)/2-math.Hypot((a-c)/2, b))
	_, err := PivotedCholesky(t.Context(), src, 1e-6, 0)
	wantError(t, err, fault.ErrOption, eigenvalue)
	wantError(t, must(CheckMercer(t.Context(), src, 0)).Err(), fault.ErrOption, eigenvalue)
	_, err = FitPCA(t.Context(), src, nil)
	wantError(t, err, fault.ErrOption, "eigenvalue")
}

func TestPCAMatchesScikitLearn(t *testing.T) {
	var reference struct {
		Cases []struct {
			Name   string
			Inputs struct {
				X    [][]float64
				Test [][]float64 `json:"X_test"`
			}
			Outputs struct {
				Eigenvalues []float64
				Scores      [][]float64
				Test        [][]float64 `json:"scores_test"`
			}
		}
	}
	testkit.ReadJSON(t, "testdata/kpca.json", &reference)
	for _, c := range reference.Cases {
		k := map[string]Vector{"gaussian": Gaussian{1.5}, "polynomial": Polynomial{3, 0.5, 1}}[c.Name]
		p := must(FitPCA(t.Context(), must(NewSourceOf(k, c.Inputs.X, nil, nil)), &PCAOptions{Components: 5}))
		wantClose(t, c.Name, column(p.Eigenvalues()...), column(c.Outputs.Eigenvalues...), 1e-9)
		wantClose(t, c.Name, p.Scores(), testkit.Matrix(c.Outputs.Scores), 1e-9)
		wantClose(t, c.Name, must(p.Transform(t.Context(), must(NewSourceOf(k, c.Inputs.Test, c.Inputs.X, nil)))), testkit.Matrix(c.Outputs.Test), 1e-9)
	}
}

func TestIterativePCAAgreesWithDense(t *testing.T) {
	x := testkit.Normal(1, 300, 3)
	for _, k := range []Vector{Gaussian{1}, Gaussian{0.1}, kernelFunc[[]float64](Linear{}.Eval), Constant[[]float64]{1}} {
		src := must(NewSource(k, x, nil, nil))
		p, want := must(FitPCA(t.Context(), src, &PCAOptions{Components: 4})), must(leadingByDense(t.Context(), src, 4, 0))
		if !p.Converged() || !floats.EqualApprox(p.Eigenvalues(), want.values, 1e-9) {
			t.Errorf("%v: got eigenvalues %v, want %v", k, p.Eigenvalues(), want.values)
		}
		// Only eigenvectors are projected onto their own scores.
		wantClose(t, fmt.Sprint(k), must(p.Transform(t.Context(), must(NewSource(k, x, x, nil)))), p.Scores(), 1e-7)
		if _, linear := k.(kernelFunc[[]float64]); linear && math.Abs(floats.Sum(p.Explained())-1) > 1e-12 {
			t.Errorf("four linear components of three columns explain %v", p.Explained())
		}
	}
}
