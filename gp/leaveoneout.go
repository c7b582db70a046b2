package gp

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// leaveOneOut holds K = QᵀΛQ, from which the error of a fit without sample i,
// aᵢ/((K + λI)⁻¹)ᵢᵢ, follows in quadratic time for any λ. Each row and column
// of K, each target and each error is scaled by the root of its weight.
type leaveOneOut struct {
	be        backend.Backend
	values    []float64
	vectors   blas64.General // Q
	projected []float64      // Q·y
}

func (p *problem[T]) leaveOneOut(ctx context.Context, k kernelmat.Kernel[T]) (*leaveOneOut, error) {
	vectors, err := p.dense(ctx, k)
	if err != nil {
		return nil, err
	}
	n, y := len(p.y), slices.Clone(p.y)
	if p.weights != nil {
		roots := slices.Clone(p.weights)
		simd.Sqrt(roots)
		simd.Mul(y, roots)
		for i, root := range roots {
			simd.Mul(dense.Row(vectors, i), roots)
			floats.Scale(root, dense.Row(vectors, i))
		}
	}
	l := &leaveOneOut{p.be, nil, vectors, make([]float64, n)}
	if l.values, err = parallel.EigenSym(ctx, p.be, vectors); err != nil {
		return nil, err
	}
	if err := (kernelmat.Mercer{Smallest: l.values[n-1], Largest: l.values[0]}).Err(); err != nil {
		return nil, err
	}
	for e := range n {
		l.values[e] = max(l.values[e], 0)
		l.projected[e] = simd.Dot(dense.Row(vectors, e), y)
	}
	return l, nil
}

// errors returns a row of leave-one-out errors, yᵢ − f₋ᵢ(xᵢ), for each λ.
func (l *leaveOneOut) errors(lambdas []float64) blas64.General {
	n := len(l.values)
	shrink, coef, diagonal := dense.New(len(lambdas), n), dense.New(len(lambdas), n), dense.New(len(lambdas), n)
	for g, lambda := range lambdas {
		for e, v := range l.values {
			dense.Row(shrink, g)[e] = 1 / (v + lambda)
		}
	}
	squares := dense.Clone(l.vectors)
	simd.Mul(squares.Data, squares.Data)
	l.be.Gemm(blas.NoTrans, blas.NoTrans, 1, shrink, squares, 0, diagonal)
	for g := range lambdas {
		simd.Mul(dense.Row(shrink, g), l.projected)
	}
	l.be.Gemm(blas.NoTrans, blas.NoTrans, 1, shrink, l.vectors, 0, coef)
	floats.Div(coef.Data, diagonal.Data)
	return coef
}
