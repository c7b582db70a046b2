package ica

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// dependent returns rows whose second column depends on the first, now and a row earlier.
func dependent(n int) *mat.Dense {
	x := testkit.Normal(1, n, 3)
	for i := 1; i < n; i++ {
		x.Set(i, 1, x.At(i, 1)/4+math.Abs(x.At(i, 0))-math.Abs(x.At(i-1, 0)))
	}
	return x
}

func TestContrastIsASumOfHSIC(t *testing.T) {
	const n, sigma, lags, ridge = 70, 0.7, 2, 0.05
	x, rotation := dependent(n), randomRotation(seed.Stream(1), 3)
	var sources mat.Dense
	sources.Mul(x, dense.Mat(rotation).T())
	for _, normalised := range []bool{false, true} {
		// The centred Gram matrix of a source over n, or G·(G + ridge·I)⁻¹ of that.
		gram := func(source, lag int) []float64 {
			g := mat.NewDense(n, n, nil)
			g.Apply(func(i, j int, _ float64) float64 {
				d := (sources.At((i+lag)%n, source) - sources.At((j+lag)%n, source)) / sigma
				return math.Exp(-d*d/2) / n
			}, g)
			kernelmat.Center(g)
			if normalised {
				shifted := mat.DenseCopyOf(g)
				for i := range n {
					shifted.Set(i, i, g.At(i, i)+ridge)
				}
				if err := g.Solve(shifted, mat.DenseCopyOf(g)); err != nil {
					t.Fatal(err)
				}
			}
			return g.RawMatrix().Data
		}
		var want float64
		for lag := range lags + 1 {
			for a := range 3 {
				for b := range 3 {
					if a < b || a > b && lag > 0 {
						want += floats.Dot(gram(a, 0), gram(b, lag))
					}
				}
			}
		}
		c := newContrast(auto.Default(), x.RawMatrix(), newFactor(sigma), inSequence(n, lags))
		if normalised {
			if err := c.normalise(t.Context(), rotation, ridge); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := c.value(t.Context(), rotation); err != nil || !(math.Abs(got/want-1) < 0.005) {
			t.Errorf("normalised %v: got %v, %v; want %v", normalised, got, err, want)
		}
	}
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	x, origin := dependent(600), randomRotation(seed.Stream(1), 3)
	star := alongEdges(600, [][2]int{{0, 1}, {0, 2}, {0, 9}, {5, 6}})
	for _, nb := range []neighbours{inSequence(600, 0), inSequence(600, 2), onGrid(Grid{20, 30}, 1), star} {
		c := newContrast(auto.Default().WithThreads(2), x.RawMatrix(), newFactor(0.7), nb)
		if err := c.normalise(t.Context(), origin, 0.01); err != nil {
			t.Fatal(err)
		}
		around, point := chart{origin: dense.Mat(origin)}, []float64{0.1, -0.2, 0.3}
		value := func() float64 {
			v, err := c.value(t.Context(), around.move(point))
			if err != nil {
				t.Fatal(err)
			}
			return v
		}
		got, want := make([]float64, 3), make([]float64, 3)
		for i, v := range point {
			for _, shift := range []float64{1e-6, -1e-6} {
				point[i] = v + shift
				want[i] += value() / (2 * shift)
			}
			point[i] = v
		}
		value()
		g, err := c.gradient(t.Context(), around.rotation.RawMatrix())
		if around.pullBack(got, g); err != nil || !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("%d ends: got %v, %v; want %v", nb.ends, got, err, want)
		}
	}
}
