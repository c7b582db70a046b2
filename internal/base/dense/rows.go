package dense

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
)

// Split returns views of the rows of a.
func Split(a blas64.General) [][]float64 {
	rows := make([][]float64, a.Rows)
	for i := range rows {
		rows[i] = Row(a, i)
	}
	return rows
}

// Stack returns a copy of one or more rows of equal length as a matrix.
func Stack(rows [][]float64) blas64.General {
	return Of(len(rows), len(rows[0]), slices.Concat(rows...))
}

// Identity returns the n×n identity matrix.
func Identity(n int) blas64.General {
	a := New(n, n)
	for i := range n {
		a.Data[i*n+i] = 1
	}
	return a
}

// Diagonal returns a copy of that of a.
func Diagonal(a blas64.General) []float64 {
	d := make([]float64, a.Rows)
	for i := range d {
		d[i] = a.Data[i*a.Stride+i]
	}
	return d
}
