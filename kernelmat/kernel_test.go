package kernelmat

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
)

// must unwraps a result that the test expects to succeed.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantClose(t testing.TB, what string, got, want mat.Matrix, tolerance float64) {
	t.Helper()
	if !mat.EqualApprox(got, want, tolerance) {
		t.Errorf("%s:\ngot  %.12g\nwant %.12g", what, mat.Formatted(got, mat.Excerpt(3)), mat.Formatted(want, mat.Excerpt(3)))
	}
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %v containing %q", err, kind, text)
	}
}

func pairwiseMatrix[T any](k Kernel[T], x, y []T) *mat.Dense {
	m := mat.NewDense(len(x), len(y), nil)
	m.Apply(func(i, j int, _ float64) float64 { return k.Eval(x[i], y[j]) }, m)
	return m
}

func rowsOf(m *mat.Dense) [][]float64 {
	return slices.Collect(slices.Chunk(m.RawMatrix().Data, m.RawMatrix().Cols))
}

func column(values ...float64) *mat.Dense { return mat.NewDense(len(values), 1, values) }

// mercerFamily holds positive semidefinite kernels on three columns.
var mercerFamily = []string{
	"gaussian(sigma=1.5)", "laplacian(sigma=2)", "matern12(sigma=2)", "matern32(sigma=2)", "matern52(sigma=2)",
	"rq(sigma=2)", "rq(sigma=2, alpha=0.7)", "periodic(period=1.3, sigma=0.9)", "delta", "linear",
	"matern32(sigma=1, columns=[3, 1]) * on(linear + 1, columns=[2])",
	"polynomial(gamma=0.3)", "matern52(sigma=[1, 2, 3])", "normalized(polynomial(degree=2))",
	"2*gaussian(sigma=2)*periodic(period=1) + 0.5*linear + 3", "ard(linear + laplacian(sigma=1), scales=[3, 2, 1])",
}

func TestGramMatchesScikitLearn(t *testing.T) {
	var reference struct {
		Cases []struct {
			Name    string
			Inputs  struct{ X, Y [][]float64 }
			Outputs struct{ Kxx, Kxy [][]float64 }
			Check   struct {
				Smallest float64 `json:"min_eigenvalue_Kxx"`
			}
		}
	}
	testkit.ReadJSON(t, "testdata/gram.json", &reference)
	expressions := map[string]string{
		"gaussian": "gaussian(sigma=1.5)", "laplacian_l1": "laplacian(gamma=0.4)", "laplacian_l2": "matern12(sigma=2.5)",
		"polynomial": "polynomial(gamma=0.5)", "sigmoid": "sigmoid(gamma=0.2, coef0=-0.5)", "linear": "linear",
		"matern32": "matern32(sigma=1.7)", "matern52": "matern52(sigma=1.7)",
	}
	for _, c := range reference.Cases {
		k, x, y := must(Parse(expressions[c.Name])), testkit.Matrix(c.Inputs.X), testkit.Matrix(c.Inputs.Y)
		wantClose(t, c.Name, must(Gram(t.Context(), k, x, nil)), testkit.Matrix(c.Outputs.Kxx), 1e-11)
		wantClose(t, c.Name, must(CrossGram(t.Context(), k, x, y, nil)), testkit.Matrix(c.Outputs.Kxy), 1e-11)
		mercer := must(CheckMercer(t.Context(), must(NewSource(k, x, nil, nil)), 0))
		if math.Abs(mercer.Smallest-c.Check.Smallest) > 1e-9 || mercer.Holds() != (c.Name != "sigmoid") {
			t.Errorf("%s: got %+v, want the smallest eigenvalue %v", c.Name, mercer, c.Check.Smallest)
		}
	}
}

func TestKernelsWithoutAPeerValue(t *testing.T) {
	for expr, want := range map[string]float64{
		"rq(sigma=2, alpha=3)":        math.Pow(1+25.0/24, -3),
		"periodic(period=12)":         math.Exp(-2 * (0.5 + 0.75)),
		"gaussian(sigma=[3, 2])":      math.Exp(-2.5),
		"normalized(linear)":          9 / math.Sqrt(2*41),
		"2*linear*(delta + 1) + 0.25": 18.25,
	} {
		if got := must(Parse(expr)).Eval([]float64{1, 1}, []float64{4, 5}); math.Abs(got-want) > 1e-14 {
			t.Errorf("%s = %v, want %v", expr, got, want)
		}
	}
}

func TestBlocksAgreeWithEval(t *testing.T) {
	x, y := testkit.Normal(1, 205, 3), testkit.Normal(2, 37, 3)
	x.SetRow(200, x.RawRowView(3))
	for _, expr := range append(mercerFamily, "sigmoid(gamma=0.4, coef0=-0.2)") {
		k := must(Parse(expr))
		gram := must(Gram(t.Context(), k, x, nil))
		wantClose(t, expr, gram, pairwiseMatrix(k, rowsOf(x), rowsOf(x)), 1e-10)
		if !mat.Equal(gram, gram.T()) {
			t.Errorf("%s: the Gram matrix is not exactly symmetric", expr)
		}
		want, src := pairwiseMatrix(k, rowsOf(x), rowsOf(y)), must(NewSource(k, x, y, nil))
		for _, rows := range []int{1, 9} {
			dirty := mat.NewDense(10, 30, slices.Repeat([]float64{math.NaN()}, 300))
			block := dense.Slice(dirty.RawMatrix(), 0, rows, 2, 23)
			src.Block(block, 7, 5)
			wantClose(t, expr, dense.Mat(block), want.Slice(7, 7+rows, 5, 26), 1e-10)
		}
		row := mat.NewDense(1, 37, nil)
		must(NewBasis(k, y, nil)).Row(row.RawRowView(0), x.RawRowView(4))
		wantClose(t, expr, row, want.Slice(4, 5, 0, 37), 1e-10)
	}
}

func TestMercerFamilyIsPositiveSemidefinite(t *testing.T) {
	for _, expr := range mercerFamily {
		src := must(NewSource(must(Parse(expr)), testkit.Normal(3, 60, 3), nil, nil))
		if err := must(CheckMercer(t.Context(), src, 0)).Err(); err != nil {
			t.Errorf("%s: %v", expr, err)
		}
	}
}

func TestDistantPointsDoNotCancel(t *testing.T) {
	k := must(Gram(t.Context(), Gaussian{1}, column(0, 1, 1700000000, 1700000001), nil))
	e := math.Exp(-0.5)
	wantClose(t, "gaussian", k, mat.NewDense(4, 4, []float64{1, e, 0, 0, e, 1, 0, 0, 0, 0, 1, e, 0, 0, e, 1}), 1e-14)
	if mat.Trace(k) != 4 {
		t.Errorf("the diagonal is not exactly 1: %v", mat.Formatted(k))
	}
	seasons := must(Gram(t.Context(), Periodic{Sigma: 1, Period: 4}, column(0, 1700000001), nil))
	if got := seasons.At(0, 1); math.Abs(got-math.Exp(-1)) > 1e-14 {
		t.Errorf("a quarter period apart: got %v, want 1/e", got)
	}
}

func TestExtremeScalesStayFinite(t *testing.T) {
	x := column(-1e150, 0, 1e-150, 1e150)
	for _, name := range []string{"gaussian", "laplacian", "matern12", "matern32", "matern52", "rq"} {
		for _, sigma := range []float64{1e-150, 1, 1e150} {
			k := must(Parse(fmt.Sprintf("%s(sigma=%v)", name, sigma)))
			wantClose(t, fmt.Sprint(k), must(Gram(t.Context(), k, x, nil)), pairwiseMatrix(k, rowsOf(x), rowsOf(x)), 1e-10)
		}
	}
}

func TestPolynomialFeaturesReproduceTheKernel(t *testing.T) {
	property.Check(t, 100, func(r *rapid.T) {
		k := Polynomial{rapid.IntRange(1, 5).Draw(r, "degree"), rapid.Float64Range(0.1, 2).Draw(r, "gamma"), float64(rapid.IntRange(0, 2).Draw(r, "coef0"))}
		x := testkit.Normal(rapid.Uint64().Draw(r, "seed"), 5, rapid.IntRange(1, 4).Draw(r, "columns"))
		phi := rowsOf(must(k.Features(x)))
		if !mat.EqualApprox(pairwiseMatrix(Linear{}, phi, phi), pairwiseMatrix(k, rowsOf(x), rowsOf(x)), 1e-8) {
			r.Error("φ(a)·φ(b) differs from k(a, b)")
		}
	})
	_, err := Polynomial{Degree: 4}.Features(testkit.Normal(1, 1000, 256))
	wantError(t, err, fault.ErrMemory, "1.83181e+08 polynomial features")
}
