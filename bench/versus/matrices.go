package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/ism"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/rff"
)

// lastRow answers with the last row of a result.
func lastRow(a blas64.General) answer {
	return func() []float64 { return slices.Clone(dense.Row(a, a.Rows-1)) }
}

// backendOperations compares the pure backend with OpenBLAS.
func backendOperations(s *suite) error {
	n, order := s.size(1024, 64), s.size(2000, 100)
	a, b, c := testkit.Normal(1, n, n).RawMatrix(), testkit.Normal(2, n, n).RawMatrix(), dense.New(n, n)
	definite, err := sets.Definite(s.ctx, order)
	if err != nil {
		return err
	}
	factor := dense.New(order, order)
	for _, op := range []struct {
		name    string
		atLeast float64
		run     work
	}{
		{fmt.Sprintf("GEMM, %d³", n), 0.75, func(be backend.Backend) (answer, error) {
			be.Gemm(blas.NoTrans, blas.NoTrans, 1, a, b, 0, c)
			return lastRow(c), nil
		}},
		{fmt.Sprintf("Gram, %d³", n), 0.75, func(be backend.Backend) (answer, error) {
			be.Gram(blas.NoTrans, 1, a, 0, c)
			return lastRow(c), nil
		}},
		{fmt.Sprintf("Cholesky, %d", order), 0.5, func(be backend.Backend) (answer, error) {
			copy(factor.Data, definite.Data)
			return lastRow(factor), be.Cholesky(factor)
		}},
	} {
		ours, err := s.onBackends(op.run)
		if err != nil {
			return err
		}
		s.compareBuilds(op.name, ours, op.atLeast, within(1e-9))
	}
	return nil
}

// unitGamma is the Gaussian kernel with γ = 1/columns, as the peers use.
func unitGamma(x *mat.Dense) kernelmat.Gaussian {
	return kernelmat.Gaussian{Sigma: math.Sqrt(float64(x.RawMatrix().Cols) / 2)}
}

func (s *suite) gram(x *mat.Dense) work {
	return func(be backend.Backend) (answer, error) {
		k, err := kernelmat.Gram(s.ctx, unitGamma(x), x, be)
		if err != nil {
			return nil, err
		}
		return lastRow(k.RawMatrix()), nil
	}
}

func gaussianGram(s *suite) error {
	n := s.size(10_000, 200)
	on := func(columns int, atLeast float64) error {
		x := testkit.Normal(1, n, columns)
		return s.against(fmt.Sprintf("Gaussian Gram, %d×%d", n, columns), s.gram(x),
			"gram", inputs{"x": x}, goal{atLeast: atLeast, eitherBuild: true}, within(1e-12))
	}
	return cmp.Or(on(16, 5), on(300, 2))
}

// randomFeatures answers with the mean estimated kernel value between consecutive
// rows, since the two sides draw different features.
func randomFeatures(s *suite) error {
	n := s.size(100_000, 2000)
	x := testkit.Normal(1, n, 16)
	transform := func(be backend.Backend) (answer, error) {
		features, err := rff.New(unitGamma(x), 16, &rff.Options{Features: 300, Backend: be})
		if err != nil {
			return nil, err
		}
		z, err := features.Transform(s.ctx, x)
		return func() []float64 {
			var sum float64
			for i := range n - 1 {
				sum += floats.Dot(z.RawRowView(i), z.RawRowView(i+1))
			}
			return []float64{sum / float64(n-1)}
		}, err
	}
	return s.against(fmt.Sprintf("300 random features, %d×16", n), transform,
		"rff", inputs{"x": x}, goal{atLeast: 5, eitherBuild: true}, within(0.05))
}

// threadScaling compares two threads with one.
func threadScaling(s *suite) error {
	if s.threads < 2 {
		return nil
	}
	wide := testkit.Normal(1, s.size(10_000, 200), 300)
	x, labels := sets.Shells(s.size(30_000, 200), 20)
	small, large := s.size(2000, 50), s.size(20_000, 100)
	permuting := func(n int) work {
		u, v := testkit.Normal(1, n, 1), testkit.Normal(2, n, 1)
		return func(be backend.Backend) (answer, error) {
			r, err := hsic.Test(s.ctx, hsic.Numeric(u, nil), hsic.Numeric(v, nil), &hsic.Options{Permutations: 1000, Backend: be})
			return func() []float64 { return []float64{r.Statistic, r.PValue} }, err
		}
	}
	for _, op := range []struct {
		name string
		run  work
	}{
		{fmt.Sprintf("Gaussian Gram, %d×300", wide.RawMatrix().Rows), s.gram(wide)},
		{fmt.Sprintf("exact ISM step, %d×20", len(labels)), func(be backend.Backend) (answer, error) {
			m, err := ism.Fit(s.ctx, x, labels, &ism.Options{Width: 6, Sigma: 1, MaxIterations: 1, Exact: true, Backend: be})
			return func() []float64 { return []float64{m.Summary().HSIC} }, err
		}},
		{fmt.Sprintf("HSIC permutation test, %d rows", small), permuting(small)},
		{fmt.Sprintf("HSIC permutation test, %d rows", large), permuting(large)},
	} {
		for _, be := range s.backends {
			var timings [2]timing
			for round := range 2 { // in turns, as the machine's speed drifts
				for i, side := range []string{"one thread", be.Name() + ", two threads"} {
					t, err := s.time(be.WithThreads(i+1), op.run)
					if err != nil {
						return err
					}
					if round == 0 || t.Seconds < timings[i].Seconds {
						timings[i] = timing{side, t.Seconds, t.Answer}
					}
				}
			}
			s.compare(op.name, timings[1:], timings[0], goal{atLeast: 1.7}, within(1e-10))
		}
	}
	return nil
}
