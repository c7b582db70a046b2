package main

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/bench/internal/sets"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/testkit"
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
		s.compareBackends(op.name, ours, op.atLeast, within(1e-9))
	}
	return nil
}

func (s *suite) gram(x *mat.Dense) work {
	return func(be backend.Backend) (answer, error) {
		k, err := kernelmat.Gram(s.ctx, sets.UnitGamma(x), x, be)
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
		features, err := rff.New(sets.UnitGamma(x), 16, &rff.Options{Features: 300, Backend: be})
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
