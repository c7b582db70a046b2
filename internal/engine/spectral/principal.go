package spectral

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
)

// foldedPivots is how many pivots are taken out of the scatter at once.
const foldedPivots = 64

// span is the space in which the rows vary, with an orthonormal basis of it.
type span struct {
	singular  []float64      // values of the centred rows, one for each dimension
	rows      *blocks.Source // in that basis, up to a shift
	contrasts blas64.General // YcᵀF in that basis

	// The basis is the rows of rotation·L⁻¹·spanning, where an empty matrix is the identity.
	// Of rows with many columns, only a few directions are ever needed in full.
	rotation, l, spanning blas64.General
}

// directions returns the vectors whose coordinates are the rows of w.
func (s *span) directions(be backend.Backend, w blas64.General) blas64.General {
	if s.rotation.Rows > 0 {
		w = algebra.Product(be, blas.NoTrans, blas.NoTrans, w, s.rotation)
	}
	if s.l.Rows > 0 {
		w = dense.Clone(w)
		be.SolveTriangular(blas.Right, blas.NoTrans, s.l, w)
	}
	return algebra.Product(be, blas.NoTrans, blas.NoTrans, w, s.spanning)
}

func (s *span) release() { release(s.rotation, s.l, s.spanning) }

// principal returns the span that holds all but the share tolerance of the variance, and uses
// up the scatter. Its basis is the principal directions, in order, unless anyBasis allows
// another for such singular values. Pivoted Cholesky first shrinks the eigenproblem to about the rank.
func (m *Moments) principal(ctx context.Context, be backend.Backend, tolerance float64,
	anyBasis func(singular []float64) bool,
) (*span, error) {
	f, slack := m.factorise(ctx, be, tolerance)
	defer f.release()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if len(f.pivots) == 0 { // constant rows: any direction will do
		basis := zeros(1, m.rows.Cols)
		basis.Data[0] = 1
		return m.along(be, basis, []float64{0}), nil
	}
	z, wide := f.matrix(), m.centred.Rows > 0
	gram := borrow(z.Rows, z.Rows)
	be.Gram(blas.NoTrans, 1, z, 0, gram)
	var singular []float64
	rotation, err := backend.EigenTop(be, gram, make([]float64, z.Rows), func(values []float64) int {
		rank := len(values)
		for lost := f.trace(); rank > 1 && lost+values[rank-1] <= slack; rank-- {
			lost += values[rank-1]
		}
		singular = slices.Clone(values[:rank])
		if simd.Sqrt(singular); wide && rank == len(values) && anyBasis(singular) {
			return 0
		}
		return rank
	})
	switch {
	case err != nil:
		return nil, err
	case wide:
		return m.alongPivots(be, f, rotation, singular), nil
	}
	defer release(gram)
	basis := borrow(len(singular), m.rows.Cols)
	be.Gemm(blas.NoTrans, blas.NoTrans, 1, rotation, z, 0, basis)
	for i, s := range singular {
		floats.Scale(1/s, dense.Row(basis, i))
	}
	return m.along(be, basis, singular), nil
}

// factorise returns a factor of the scatter, and the variance that may be lost. It loses up to half.
func (m *Moments) factorise(ctx context.Context, be backend.Backend, tolerance float64) (f *factor, slack float64) {
	diagonal := dense.Diagonal(m.scatter)
	slack = max(tolerance*floats.Sum(diagonal), m.noise())
	f = &factor{serial: be.WithThreads(1), residual: diagonal}
	f.row = func(dst []float64, i int) { copy(dst, dense.Row(m.scatter, i)) }
	for len(f.pivots) < len(diagonal) && f.trace() > slack/2 && ctx.Err() == nil {
		if z := f.unfolded(); z.Rows == foldedPivots {
			be.Gram(blas.Trans, -1, z, 1, m.scatter)
			f.folded = len(f.pivots)
		}
		f.add(floats.MaxIdx(f.residual))
	}
	return f, slack
}

// along returns the span of the rows of a borrowed basis.
func (m *Moments) along(be backend.Backend, basis blas64.General, singular []float64) *span {
	return &span{
		singular: singular, spanning: basis,
		rows: Project(be, m.rows, basis), contrasts: algebra.Product(be, blas.NoTrans, blas.Trans, m.contrasts(), basis),
	}
}

// alongPivots returns the span from a factor of FcFcᵀ, whose Zᵀ holds the coordinates of the
// rows along the orthonormalised pivot rows. The rotation is borrowed, and may have no rows.
func (m *Moments) alongPivots(be backend.Backend, f *factor, rotation blas64.General, singular []float64) *span {
	z := f.matrix()
	s := &span{singular: singular, rotation: rotation, l: f.triangle(), spanning: borrow(z.Rows, m.rows.Cols)}
	for i, pivot := range f.pivots {
		copy(dense.Row(s.spanning, i), dense.Row(m.centred, pivot))
	}
	rows := dense.New(z.Cols, len(singular))
	if rotation.Rows > 0 {
		be.Gemm(blas.Trans, blas.Trans, 1, z, rotation, 0, rows)
	} else {
		simd.Transpose(rows.Data, rows.Stride, z.Data, z.Stride, z.Rows, z.Cols)
	}
	s.rows, s.contrasts = blocks.Held(rows), dense.New(m.classes.Count(), rows.Cols)
	m.classes.Runs(0, rows.Rows, func(k, from, to int) { addRows(dense.Row(s.contrasts, k), dense.Rows(rows, from, to)) })
	return s
}
