package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/rff"
)

// unitGamma is the Gaussian kernel with γ = 1/columns, as the peers use.
func unitGamma(x *mat.Dense) kernelmat.Gaussian {
	return kernelmat.Gaussian{Sigma: math.Sqrt(float64(x.RawMatrix().Cols) / 2)}
}

// gram answers with the last row.
func (s *suite) gram(x *mat.Dense) work {
	return func(be backend.Backend) answer {
		k := must(kernelmat.Gram(s.ctx, unitGamma(x), x, be))
		return func() []float64 { return slices.Clone(k.RawRowView(k.RawMatrix().Rows - 1)) }
	}
}

func gaussianGram(s *suite) {
	n := s.size(10_000, 200)
	for _, columns := range []int{16, 300} {
		x := testkit.Normal(1, n, columns)
		s.compare(fmt.Sprintf("Gaussian Gram, %d×%d", n, columns), s.onBackends(s.gram(x)), s.peer("gram", inputs{"x": x})[0], within(1e-12))
	}
}

// randomFeatures answers with the mean estimated kernel value between consecutive
// rows, since the two sides draw different features.
func randomFeatures(s *suite) {
	n := s.size(100_000, 2000)
	x := testkit.Normal(1, n, 16)
	ours := s.onBackends(func(be backend.Backend) answer {
		features := must(rff.New(unitGamma(x), 16, &rff.Options{Features: 300, Backend: be}))
		z := must(features.Transform(s.ctx, x))
		return func() []float64 {
			var sum float64
			for i := range n - 1 {
				sum += floats.Dot(z.RawRowView(i), z.RawRowView(i+1))
			}
			return []float64{sum / float64(n-1)}
		}
	})
	s.compare(fmt.Sprintf("300 random features, %d×16", n), ours, s.peer("rff", inputs{"x": x})[0], within(0.05))
}

type regression func(ctx context.Context, x *mat.Dense, y []float64, be backend.Backend) (*gp.Model, error)

func exactRidge(ctx context.Context, x *mat.Dense, y []float64, be backend.Backend) (*gp.Model, error) {
	return gp.FitRidge(ctx, x, y, &gp.RidgeOptions{Kernel: unitGamma(x), Lambda: 0.1, Backend: be})
}

// optimisedGP has a length scale for each column.
func optimisedGP(ctx context.Context, x *mat.Dense, y []float64, be backend.Backend) (*gp.Model, error) {
	return gp.Fit(ctx, x, y, &gp.Options{Kernel: kernelmat.ARD{Kernel: kernelmat.Gaussian{}}, Backend: be})
}

// againstRegression compares a fit with a peer's on n×8 rows of a smooth, noisy function.
// Both answer with their predictions on 100 fresh rows.
func (s *suite) againstRegression(title, peer string, n int, j judge, fit regression) {
	x, y := sets.Waves(n, 1)
	fresh, _ := sets.Waves(100, 3)
	ours := s.onBackends(func(be backend.Backend) answer {
		m := must(fit(s.ctx, x, y, be))
		return func() []float64 { return must(m.Predict(s.ctx, fresh)) }
	})
	s.compare(fmt.Sprintf("%s, %d×8", title, n), ours, s.peer(peer, inputs{"x": x, "y": column(y), "test": fresh})[0], j)
}

func kernelRidge(s *suite) {
	s.againstRegression("exact kernel ridge", "ridge", s.size(5000, 200), within(1e-8), exactRidge)
}

// gaussianProcess allows a fifth of the noise, as two optimisers stop apart.
func gaussianProcess(s *suite) {
	s.againstRegression("optimised GP, a length scale a column", "gp", s.size(1000, 150), within(0.02), optimisedGP)
}
