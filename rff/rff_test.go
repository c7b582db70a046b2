package rff_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/rff"
)

var unit = kernelmat.Gaussian{Sigma: 1}

func Example() {
	features, err := rff.New(kernelmat.Gaussian{Sigma: 2}, 1, &rff.Options{Features: 100000})
	if err != nil {
		panic(err)
	}
	z, err := features.Transform(context.Background(), mat.NewDense(2, 1, []float64{0, 2}))
	if err != nil {
		panic(err)
	}
	fmt.Printf("estimate %.2f, kernel %.2f\n", mat.Dot(z.RowView(0), z.RowView(1)), math.Exp(-0.5))
	// Output: estimate 0.61, kernel 0.61
}

func transform(t testing.TB, k kernelmat.Vector, x *mat.Dense, o *rff.Options) (*rff.Map, *mat.Dense) {
	t.Helper()
	m, err := rff.New(k, x.RawMatrix().Cols, o)
	if err != nil {
		t.Fatal(err)
	}
	z, err := m.Transform(t.Context(), x)
	if err != nil {
		t.Fatal(err)
	}
	return m, z
}

// meanSquareError compares the inner products of z with the kernel on x.
func meanSquareError(k kernelmat.Vector, x, z *mat.Dense) (sum float64) {
	n := x.RawMatrix().Rows
	for i := range n {
		for j := range n {
			d := floats.Dot(z.RawRowView(i), z.RawRowView(j)) - k.Eval(x.RawRowView(i), x.RawRowView(j))
			sum += d * d
		}
	}
	return sum / float64(n*n)
}

func TestInnerProductsEstimateTheKernel(t *testing.T) {
	x := testkit.Normal(1, 5, 3)
	for _, c := range []struct {
		kernel kernelmat.Vector
		radial bool
	}{
		{kernelmat.Gaussian{Sigma: 2}, true},
		{kernelmat.Matern12{Sigma: 2}, true},
		{kernelmat.Matern32{Sigma: 2}, true},
		{kernelmat.Matern52{Sigma: 2}, true},
		{kernelmat.RationalQuadratic{Sigma: 2, Alpha: 0.7}, true},
		{kernelmat.ARD{Kernel: unit, Scales: []float64{1, 3, 9}}, true},
		{kernelmat.Laplacian{Sigma: 4}, false},
		{kernelmat.Periodic{Sigma: 1.5, Period: 3}, false},
		{kernelmat.Product[[]float64]{kernelmat.Gaussian{Sigma: 3}, kernelmat.Laplacian{Sigma: 6}}, false},
	} {
		for _, orthogonal := range slices.Compact([]bool{false, c.radial}) {
			_, z := transform(t, c.kernel, x, &rff.Options{Features: 40000, Orthogonal: orthogonal})
			if rms := math.Sqrt(meanSquareError(c.kernel, x, z)); !(rms < 0.01) {
				t.Errorf("%v, orthogonal %v: the error is %.4f", c.kernel, orthogonal, rms)
			}
		}
	}
}

func TestOrthogonalDraws(t *testing.T) {
	x, k := testkit.Normal(2, 20, 16), kernelmat.Gaussian{Sigma: 4}
	var plain, orthogonal float64
	for seed := range uint64(200) {
		_, z := transform(t, k, x, &rff.Options{Features: 16, Seed: seed})
		plain += meanSquareError(k, x, z)
		m, z := transform(t, k, x, &rff.Options{Features: 16, Seed: seed, Orthogonal: true})
		orthogonal += meanSquareError(k, x, z)
		if w := m.Frequencies(); math.Abs(mat.Dot(w.ColView(3), w.ColView(15))) > 1e-9 {
			t.Fatal("two frequencies of a group are not orthogonal")
		}
	}
	if orthogonal >= plain {
		t.Errorf("orthogonal draws err by %v, plain ones by %v", orthogonal, plain)
	}
}

func TestFeaturesFollowTheFormula(t *testing.T) {
	x := testkit.Normal(3, 300, 4)
	m, z := transform(t, unit, x, &rff.Options{Features: 37, Backend: auto.Default().WithThreads(3)})
	var want mat.Dense
	want.Mul(x, m.Frequencies())
	phases := m.Phases()
	want.Apply(func(_, j int, v float64) float64 { return math.Sqrt(2.0/37) * math.Cos(v+phases[j]) }, &want)
	if !mat.EqualApprox(z, &want, 1e-13) {
		t.Error("Transform differs from the formula")
	}
	row := make([]float64, 37)
	if err := m.TransformRow(row, x.RawRowView(299)); err != nil || !floats.EqualApprox(row, want.RawRowView(299), 1e-13) {
		t.Errorf("TransformRow differs from the formula, error %v", err)
	}
}

// A seed must give the same features in every release.
func TestSeededDrawIsPinned(t *testing.T) {
	m, _ := transform(t, unit, mat.NewDense(1, 1, nil), &rff.Options{Features: 2, Seed: 7})
	got := append(m.Frequencies().RawRowView(0), m.Phases()...)
	if want := []float64{1.7500067432906465, -0.5327354518579405, 6.063337567945545, 1.771049633486317}; !floats.EqualApprox(got, want, 1e-14) {
		t.Errorf("got %#v", got)
	}
}

func TestSaveAndLoad(t *testing.T) {
	x := testkit.Normal(4, 3, 2)
	m, z := transform(t, unit, x, nil)
	data, err := m.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	var loaded rff.Map
	if err := loaded.UnmarshalBinary(data); err != nil {
		t.Fatal(err)
	}
	if again, err := loaded.Transform(t.Context(), x); err != nil || !mat.Equal(z, again) {
		t.Errorf("the loaded map differs, error %v", err)
	}
	if err := loaded.UnmarshalBinary(data[:len(data)/2]); !errors.Is(err, fault.ErrModelFile) {
		t.Errorf("a truncated file gave %v", err)
	}
}

func TestErrors(t *testing.T) {
	draw := func(k kernelmat.Vector, columns int, o *rff.Options) error {
		_, err := rff.New(k, columns, o)
		return err
	}
	m, _ := transform(t, unit, mat.NewDense(1, 2, nil), &rff.Options{MaxMemory: 1 << 20})
	apply := func(x mat.Matrix) error {
		_, err := m.Transform(t.Context(), x)
		return err
	}
	for name, c := range map[string]struct{ got, want error }{
		"nil kernel":    {draw(nil, 2, nil), fault.ErrOption},
		"linear":        {draw(kernelmat.Linear{}, 2, nil), fault.ErrOption},
		"no sigma":      {draw(kernelmat.Gaussian{}, 2, nil), fault.ErrOption},
		"tiny sigma":    {draw(kernelmat.Gaussian{Sigma: 1e-300}, 2, nil), fault.ErrOption},
		"not radial":    {draw(kernelmat.Laplacian{Sigma: 1}, 2, &rff.Options{Orthogonal: true}), fault.ErrOption},
		"few scales":    {draw(kernelmat.ARD{Kernel: unit, Scales: []float64{1}}, 2, nil), fault.ErrOption},
		"no columns":    {draw(unit, 0, nil), fault.ErrInput},
		"many features": {draw(unit, 1000, &rff.Options{Features: 1 << 30}), fault.ErrMemory},
		"wrong width":   {apply(mat.NewDense(1, 3, nil)), fault.ErrInput},
		"NaN":           {apply(mat.NewDense(1, 2, []float64{0, math.NaN()})), fault.ErrInput},
		"many rows":     {apply(mat.NewDense(1000, 2, nil)), fault.ErrMemory},
		"short dst":     {m.TransformRow(nil, []float64{1, 2}), fault.ErrInput},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func BenchmarkTransform(b *testing.B) {
	x := testkit.Normal(5, 100000, 16)
	for b.Loop() {
		transform(b, unit, x, nil)
	}
}
