// Package algebra holds the small matrix operations that the methods share.
package algebra

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Product returns op(a)·op(b).
func Product(be backend.Backend, tA, tB blas.Transpose, a, b blas64.General) blas64.General {
	rows, cols := a.Rows, b.Cols
	if tA == blas.Trans {
		rows = a.Cols
	}
	if tB == blas.Trans {
		cols = b.Rows
	}
	c := dense.New(rows, cols)
	be.Gemm(tA, tB, 1, a, b, 0, c)
	return c
}

// CentreColumns takes its mean from each column of a, and returns those means.
func CentreColumns(a blas64.General) []float64 {
	means := dense.ColumnMeans(a)
	for i := range a.Rows {
		simd.Axpy(-1, means, dense.Row(a, i))
	}
	return means
}

// ScaleRows multiplies each row of a by its factor, and returns a.
func ScaleRows(a blas64.General, by []float64) blas64.General {
	for i := range a.Rows {
		floats.Scale(by[i], dense.Row(a, i))
	}
	return a
}

// ScaleColumns multiplies each column of a by its factor, and returns a.
func ScaleColumns(a blas64.General, by []float64) blas64.General {
	for i := range a.Rows {
		simd.Mul(dense.Row(a, i), by)
	}
	return a
}

// ColumnVariances returns the mean squared deviation of each column of a.
func ColumnVariances(a blas64.General) []float64 {
	means, variances := dense.ColumnMeans(a), make([]float64, a.Cols)
	for i := range a.Rows {
		for j, v := range dense.Row(a, i) {
			variances[j] += (v - means[j]) * (v - means[j])
		}
	}
	floats.Scale(1/float64(a.Rows), variances)
	return variances
}

// PrincipalAxes returns, as rows, the eigenvectors of AᵀA whose eigenvalues stand
// above rounding, and those eigenvalues. There is always one.
func PrincipalAxes(be backend.Backend, a blas64.General) (axes blas64.General, values []float64, err error) {
	size, t := a.Cols, blas.Trans
	if a.Rows < a.Cols {
		size, t = a.Rows, blas.NoTrans
	}
	axes, values = dense.New(size, size), make([]float64, size)
	be.Gram(t, 1, a, 0, axes)
	if err := be.EigenSym(axes, values); err != nil {
		return axes, nil, err
	}
	rank := max(1, floats.Count(func(v float64) bool { return v > 1e-12*values[0] }, values))
	axes, values = dense.Rows(axes, 0, rank), values[:rank]
	if t == blas.NoTrans { // from A·Aᵀ's eigenvectors u, the axes are uᵀA/√λ
		axes = Product(be, blas.NoTrans, blas.NoTrans, axes, a)
		for k, v := range values {
			floats.Scale(1/math.Sqrt(max(v, 1e-300)), dense.Row(axes, k))
		}
	}
	return axes, values, nil
}

// MatrixFunction returns V·Diag(values)·Vᵀ for the eigenvectors in the rows of vectors.
func MatrixFunction(be backend.Backend, vectors blas64.General, values []float64) blas64.General {
	return Product(be, blas.Trans, blas.NoTrans, vectors, ScaleRows(dense.Clone(vectors), values))
}
