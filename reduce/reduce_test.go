package reduce_test

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/reduce"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// The saved model must give the training rows the scores, signs included, of the full kernel matrix.
func TestPCAMatchesTheFullMatrix(t *testing.T) {
	for n, tolerance := range map[int]float64{80: 1e-9, 2500: 1e-3} {
		x, k := testkit.Normal(1, n, 3), kernelmat.Gaussian{Sigma: 2}
		x.Apply(func(_, j int, v float64) float64 { return v / float64(j+1) }, x)
		want := must(kernelmat.FitPCA(t.Context(), must(kernelmat.NewSource(k, x, nil, nil)), nil))
		for seed := range uint64(2) {
			var m reduce.Model
			if err := m.UnmarshalBinary(must(must(reduce.PCA(t.Context(), x, &reduce.Options{Kernel: k, Seed: seed})).MarshalBinary())); err != nil {
				t.Fatal(err)
			}
			if !mat.EqualApprox(must(m.Transform(t.Context(), x)), want.Scores(), tolerance) {
				t.Errorf("%d rows, seed %d: the scores differ", n, seed)
			}
			if s := m.Summary(); !floats.EqualApprox(s.Eigenvalues, want.Eigenvalues(), tolerance) || !floats.EqualApprox(s.Explained, want.Explained(), 0.02) {
				t.Errorf("%d rows: got %+v, want %v and %v", n, s, want.Eigenvalues(), want.Explained())
			}
		}
	}
}

func TestComponentsWithoutVarianceAreDropped(t *testing.T) {
	for _, n := range []int{30, 2100} {
		o := &reduce.Options{Kernel: kernelmat.Linear{}, Components: 5}
		if got := must(reduce.PCA(t.Context(), testkit.Normal(1, n, 2), o)).Components(); got != 2 {
			t.Errorf("%d rows of two columns have %d components", n, got)
		}
		if _, err := reduce.PCA(t.Context(), mat.NewDense(n, 2, nil), o); !errors.Is(err, fault.ErrInput) {
			t.Errorf("%d equal rows: %v", n, err)
		}
	}
}

func TestCCAFindsACurvedLinkAndNoOther(t *testing.T) {
	linked := func(seed uint64) *mat.Dense {
		x := testkit.Normal(seed, 800, 4)
		for i := range 800 {
			x.Set(i, 2, math.Abs(x.At(i, 0))+0.1*x.At(i, 2))
		}
		return x
	}
	m := must(reduce.CCA(t.Context(), linked(1), []int{0, 1}, []int{2, 3}, nil))
	z := must(m.Transform(t.Context(), linked(2)))
	if got, said := stat.Correlation(mat.Col(nil, 0, z), mat.Col(nil, 2, z), nil), m.Summary().Correlations[0]; got < 0.9 || math.Abs(got-said) > 0.05 {
		t.Errorf("new rows have the correlation %.3f, and the fit said %.3f", got, said)
	}
	if r := must(reduce.CCA(t.Context(), linked(1), []int{1}, []int{2, 3}, nil)).Summary().Correlations[0]; math.Abs(r) > 0.2 {
		t.Errorf("independent columns have the correlation %.3f", r)
	}
}

func TestLinearCCAIsClassical(t *testing.T) {
	x := testkit.Normal(3, 500, 4)
	for i := range 500 {
		x.Set(i, 3, x.At(i, 3)+x.At(i, 0)-x.At(i, 1))
	}
	var classical stat.CC
	if err := classical.CanonicalCorrelations(x.Slice(0, 500, 0, 2), x.Slice(0, 500, 2, 4), nil); err != nil {
		t.Fatal(err)
	}
	m := must(reduce.CCA(t.Context(), x, []int{0, 1}, []int{2, 3}, &reduce.Options{Kernel: kernelmat.Linear{}, Components: 1}))
	z := must(m.Transform(t.Context(), x))
	if got, want := stat.Correlation(mat.Col(nil, 0, z), mat.Col(nil, 1, z), nil), classical.CorrsTo(nil)[0]; math.Abs(got-want) > 2e-3 {
		t.Errorf("the correlation is %v, want %v", got, want)
	}
}
