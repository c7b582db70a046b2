package blocked

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Matrix is a row-major matrix.
type Matrix[T simd.Float] struct {
	Rows, Cols int
	Data       []T
	Stride     int
}

// Dense is a Matrix in double precision. It converts to and from blas64.General.
type Dense = Matrix[float64]

// Single is a Matrix in single precision.
type Single = Matrix[float32]

// singleOf views a as a Single.
func singleOf(a blas32.General) Single {
	return Single{Rows: a.Rows, Cols: a.Cols, Data: a.Data, Stride: a.Stride}
}

// Row views row i.
func (a Matrix[T]) Row(i int) []T { return a.Data[i*a.Stride:][:a.Cols] }

// Slice views rows i to k-1 and columns j to l-1.
func (a Matrix[T]) Slice(i, k, j, l int) Matrix[T] {
	s := Matrix[T]{Rows: k - i, Cols: l - j, Stride: a.Stride}
	if !s.empty() {
		s.Data = a.Data[i*a.Stride+j : (k-1)*a.Stride+l]
	}
	return s
}

// Dims returns the shape of op(A).
func (a Matrix[T]) Dims(t blas.Transpose) (rows, cols int) {
	if t == blas.NoTrans {
		return a.Rows, a.Cols
	}
	return a.Cols, a.Rows
}

// OpRows views the part of A that holds rows lo to hi-1 of op(A).
func (a Matrix[T]) OpRows(t blas.Transpose, lo, hi int) Matrix[T] {
	if t == blas.NoTrans {
		return a.Slice(lo, hi, 0, a.Cols)
	}
	return a.Slice(0, a.Rows, lo, hi)
}

// OpCols views the part of A that holds columns lo to hi-1 of op(A).
func (a Matrix[T]) OpCols(t blas.Transpose, lo, hi int) Matrix[T] {
	return a.OpRows(Flip(t), lo, hi)
}

// Flip returns the operation that gives op(A)ᵀ.
func Flip(t blas.Transpose) blas.Transpose {
	if t == blas.NoTrans {
		return blas.Trans
	}
	return blas.NoTrans
}

// Scale multiplies by beta. Zero overwrites, so that it also clears NaN.
func (a Matrix[T]) Scale(beta T) {
	if beta == 1 || a.empty() {
		return
	}
	for i := range a.Rows {
		row := a.Row(i)
		if beta == 0 {
			clear(row)
			continue
		}
		for j := range row {
			row[j] *= beta
		}
	}
}

// Transpose stores srcᵀ in dst.
func Transpose[T simd.Float](dst, src Matrix[T]) {
	simd.Transpose(dst.Data, dst.Stride, src.Data, src.Stride, src.Rows, src.Cols)
}

// Copy stores op(src) in dst.
func Copy(dst Dense, t blas.Transpose, src Dense) {
	if t != blas.NoTrans {
		Transpose(dst, src)
		return
	}
	for i := range src.Rows {
		copy(dst.Row(i), src.Row(i))
	}
}

func (a Matrix[T]) empty() bool { return a.Rows == 0 || a.Cols == 0 }

// mustFit panics unless the data holds the shape. Assembly and C, which receive
// these matrices next, check nothing.
func (a Matrix[T]) mustFit() {
	if a.Rows < 0 || a.Cols < 0 || !a.empty() && (a.Stride < a.Cols || len(a.Data) < (a.Rows-1)*a.Stride+a.Cols) {
		panic("backend: a matrix's data or stride is too short for its shape")
	}
}

func mustMatch(ok bool) {
	if !ok {
		panic("backend: mismatched shapes")
	}
}
