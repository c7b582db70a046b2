package multiscale

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

func TestFeaturesAreOrthonormal(t *testing.T) {
	r, be := seed.Stream(1), auto.Default()
	columns := []*Levels{
		Ranked(testkit.Cauchy(r, 500), Features), Ranked(testkit.Zipf(r, 500), Features), Categories(testkit.Zipf(r, 500)),
	}
	joint, err := Joint(t.Context(), be, columns, 40, 1)
	if err != nil {
		t.Fatal(err)
	}
	for i, b := range append(Bases(columns), joint, Split(490, 10)) {
		f, gram := dense.New(b.Rows, b.Cols), dense.New(b.Cols, b.Cols)
		b.Read(f, 0)
		be.Gram(blas.Trans, 1/float64(b.Rows), f, 0, gram)
		identity := mat.NewDiagDense(b.Cols, slices.Repeat([]float64{1}, b.Cols))
		if !mat.EqualApprox(dense.Mat(gram), identity, 1e-4) || floats.Norm(dense.ColumnMeans(f), 2) > 1e-4 {
			t.Errorf("basis %d is not", i)
		}
	}
}

// For two binary columns the p-value must follow Fisher's exact test, where a χ² would
// be too small by orders of magnitude.
func TestRareCoincidences(t *testing.T) {
	for _, c := range []struct{ rows, first, second, both int }{{200, 10, 20, 6}, {10_000, 10, 50, 2}, {1000, 500, 500, 280}} {
		x, y := make([]float64, c.rows), make([]float64, c.rows)
		floats.AddConst(1, x[:c.first])
		floats.AddConst(1, y[c.first-c.both:][:c.second])
		var exact float64
		ways := func(n, k int) float64 { return combin.LogGeneralizedBinomial(float64(n), float64(k)) }
		for k := c.both; k <= c.first; k++ {
			exact += math.Exp(ways(c.first, k) + ways(c.rows-c.first, c.second-k) - ways(c.rows, c.second))
		}
		p, err := PValue(t.Context(), auto.Default(), Ranked(x, Features).Basis(), Ranked(y, Features).Basis(), 0)
		if err != nil || p < exact/2 || p > 3*exact {
			t.Errorf("%+v: got %.3g, %v; the exact one-sided p-value is %.3g", c, p, err, exact)
		}
	}
}

func TestATableOfLevelsStandsForTheRows(t *testing.T) {
	r := seed.Stream(1)
	x, y := Ranked(testkit.Gaussian(r, 2000), Features).Basis(), Categories(testkit.Tied(r, 2000)).Basis()
	byTable, _ := PValue(t.Context(), auto.Default(), x, y, 0)
	x.levels = nil
	if byRows, err := PValue(t.Context(), auto.Default(), x, y, 0); err != nil || math.Abs(byRows-byTable) > 1e-9 {
		t.Errorf("got %v and %v, %v", byTable, byRows, err)
	}
}

func TestPersistenceOfAnAutoregression(t *testing.T) {
	for _, phi := range []float64{0, 0.5, 0.9, -0.7} {
		if got := Persistence(testkit.Series(phi, nil)(seed.Stream(1), 10_000)); math.Abs(got-math.Abs(phi)) > 0.05 {
			t.Errorf("got %v for φ = %v", got, phi)
		}
	}
}
