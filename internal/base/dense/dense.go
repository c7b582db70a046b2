// Package dense makes and slices row-major matrices without the allocations of
// package mat, for use inside loops over tiles. It also picks from slices.
package dense

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// New returns a zeroed r×c matrix.
func New(r, c int) blas64.General { return Of(r, c, make([]float64, r*c)) }

// Of views the first r·c elements of data as an r×c matrix.
func Of(r, c int, data []float64) blas64.General {
	return blas64.General{Rows: r, Cols: c, Stride: max(c, 1), Data: data[:r*c]}
}

// Resize views *buf as an r×c matrix with arbitrary contents, growing it if need be.
func Resize(buf *[]float64, r, c int) blas64.General {
	if cap(*buf) < r*c {
		*buf = NewLarge(r, c).Data
	}
	return Of(r, c, *buf)
}

// Row views row i of a.
func Row(a blas64.General, i int) []float64 {
	return a.Data[i*a.Stride : i*a.Stride+a.Cols]
}

// Rows views rows lo to hi-1 of a.
func Rows(a blas64.General, lo, hi int) blas64.General { return Slice(a, lo, hi, 0, a.Cols) }

// Slice views rows i to k-1 and columns j to l-1 of a.
func Slice(a blas64.General, i, k, j, l int) blas64.General {
	s := blas64.General{Rows: k - i, Cols: l - j, Stride: a.Stride}
	if s.Rows > 0 && s.Cols > 0 {
		s.Data = a.Data[i*a.Stride+j : (k-1)*a.Stride+l]
	}
	return s
}

// Copy copies src into the top left corner of dst.
func Copy(dst, src blas64.General) {
	for i := range src.Rows {
		copy(Row(dst, i), Row(src, i))
	}
}

// Clone returns a compact copy of a.
func Clone(a blas64.General) blas64.General {
	c := New(a.Rows, a.Cols)
	Copy(c, a)
	return c
}

// Gather returns a copy of the given rows of a.
func Gather(a blas64.General, rows []int) blas64.General {
	g := New(len(rows), a.Cols)
	for i, row := range rows {
		copy(Row(g, i), Row(a, row))
	}
	return g
}

// Transpose returns a copy of aᵀ.
func Transpose(a blas64.General) blas64.General {
	t := New(a.Cols, a.Rows)
	for i := range a.Rows {
		for j, v := range Row(a, i) {
			t.Data[j*t.Stride+i] = v
		}
	}
	return t
}

// ColumnMeans returns the mean of each column of a.
func ColumnMeans(a blas64.General) []float64 {
	means := make([]float64, a.Cols)
	for i := range a.Rows {
		for j, v := range Row(a, i) {
			means[j] += v
		}
	}
	for j := range means {
		means[j] /= float64(a.Rows)
	}
	return means
}

// Centre returns x less mean in each row, held in *buf.
func Centre(buf *[]float64, x blas64.General, mean []float64) blas64.General {
	out := Resize(buf, x.Rows, x.Cols)
	for i := range x.Rows {
		floats.SubTo(Row(out, i), Row(x, i), mean)
	}
	return out
}

// Mat views a as a *mat.Dense.
func Mat(a blas64.General) *mat.Dense {
	var m mat.Dense
	m.SetRawMatrix(a)
	return &m
}
