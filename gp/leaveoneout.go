package gp

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// leaveOneOut holds K = QᵀΛQ, from which the fit and the error of a fit without sample i,
// aᵢ/((K + λI)⁻¹)ᵢᵢ, follow in quadratic time for any λ. All is in the
// problem's frame, so each error is scaled by the root of its weight.
type leaveOneOut struct {
	be backend.Backend
	frame
	coordinates blas64.General // of the targets in the null space
	values      []float64
	vectors     blas64.General // Q
	projected   []float64      // Q·y
}

func (p *problem[T]) leaveOneOut(ctx context.Context, k kernelmat.Kernel[T]) (*leaveOneOut, error) {
	vectors, err := p.dense(ctx, k)
	if err != nil {
		return nil, err
	}
	n := len(p.y)
	f, y, coordinates := p.enter(vectors)
	l := &leaveOneOut{be: p.be, frame: f, coordinates: coordinates, vectors: vectors, projected: make([]float64, n)}
	if l.values, err = mercerEigen(ctx, p.be, vectors); err != nil {
		return nil, err
	}
	for e := range n {
		l.values[e] = max(l.values[e], 0)
		l.projected[e] = simd.Dot(dense.Row(vectors, e), y)
	}
	return l, nil
}

// loneRow marks a row that alone decides a term of the trend, and so has no
// leave-one-out error: its diagonal element of the inverse is zero but for rounding.
const loneRow = 1e-6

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
		for term := 0; l.null != nil && term < l.null.q.Rows; term++ {
			for i, q := range dense.Row(l.null.q, term) {
				dense.Row(diagonal, g)[i] -= q * q / (l.null.size + lambdas[g])
			}
		}
	}
	l.be.Gemm(blas.NoTrans, blas.NoTrans, 1, shrink, l.vectors, 0, coef)
	for g, lambda := range lambdas {
		errs := dense.Row(coef, g)
		for i, d := range dense.Row(diagonal, g) {
			if errs[i] /= d; l.null != nil && d*(l.values[0]+lambda) < loneRow {
				errs[i] = 0
			}
		}
	}
	return coef
}

// fit returns the coefficients of the samples and of the trend.
func (l *leaveOneOut) fit(lambda float64) (coef, trendCoef []float64) {
	shrunk := slices.Clone(l.projected)
	for e, v := range l.values {
		shrunk[e] /= v + lambda
	}
	coef = algebra.Product(l.be, blas.NoTrans, blas.NoTrans, asRow(shrunk), l.vectors).Data
	if l.null != nil {
		trendCoef = l.null.coefficients(l.be, dense.Clone(l.coordinates), coef)
	}
	l.weigh(asRow(coef))
	return coef, trendCoef
}
