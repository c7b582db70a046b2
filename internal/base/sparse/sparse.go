// Package sparse holds matrices that are mostly zeros, in compressed sparse rows.
package sparse

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// MaxColumns is the width of the widest matrix.
const MaxColumns = math.MaxInt32

// EntryBytes is the memory that one stored value takes, with its index.
const EntryBytes = 12

// Row is the stored entries of one row: Value[k] stands in column Index[k].
// Columns count from 0 and rise strictly.
type Row struct {
	Index []int32
	Value []float64
}

// Dot returns the product of r with a dense vector.
func (r Row) Dot(v []float64) float64 {
	sum := 0.0
	for k, j := range r.Index {
		sum += r.Value[k] * v[j]
	}
	return sum
}

// AddTo adds scale·r to a dense vector.
func (r Row) AddTo(v []float64, scale float64) {
	for k, j := range r.Index {
		v[j] += scale * r.Value[k]
	}
}

// Matrix is a [mat.Matrix] and a [mat.RowNonZeroDoer]. It stores no zeros.
type Matrix struct {
	columns int
	ends    []int // row i's entries end at ends[i], where those of row i+1 start
	index   []int32
	value   []float64
}

// New returns a matrix of the given width, with no rows yet.
func New(columns int) *Matrix { return &Matrix{columns: columns} }

// Grow makes room for so many more rows and entries.
func (m *Matrix) Grow(rows, entries int) {
	m.ends = slices.Grow(m.ends, rows)
	m.index = slices.Grow(m.index, entries)
	m.value = slices.Grow(m.value, entries)
}

// Append adds a copy of r, less its zeros, and widens m if r reaches past its
// last column. It is for the caller to see that the indices rise.
func (m *Matrix) Append(r Row) {
	for k, j := range r.Index {
		m.put(j, r.Value[k])
	}
	if n := len(r.Index); n > 0 {
		m.Widen(int(r.Index[n-1]) + 1)
	}
	m.ends = append(m.ends, len(m.index))
}

// AppendDense is [Matrix.Append] for a row that has every column's value.
func (m *Matrix) AppendDense(row []float64) {
	for j, v := range row {
		m.put(int32(j), v)
	}
	m.Widen(len(row))
	m.ends = append(m.ends, len(m.index))
}

func (m *Matrix) put(j int32, v float64) {
	if v != 0 {
		m.index, m.value = append(m.index, j), append(m.value, v)
	}
}

// Widen adds columns of zeros, if m has fewer than the given number.
func (m *Matrix) Widen(columns int) { m.columns = max(m.columns, columns) }

// Dims returns the numbers of rows and columns.
func (m *Matrix) Dims() (rows, columns int) { return len(m.ends), m.columns }

// Entries returns the number of stored values.
func (m *Matrix) Entries() int { return len(m.index) }

// Bytes returns the memory that the rows take.
func (m *Matrix) Bytes() int64 { return EntryBytes*int64(len(m.index)) + 8*int64(len(m.ends)) }

// MostlyZeros reports whether so few cells have values that sums over them alone
// are faster than vector code on all.
func (m *Matrix) MostlyZeros() bool {
	return 8*float64(len(m.index)) <= float64(len(m.ends))*float64(m.columns)
}

// Row views row i.
func (m *Matrix) Row(i int) Row {
	lo, hi := 0, m.ends[i]
	if i > 0 {
		lo = m.ends[i-1]
	}
	return Row{Index: m.index[lo:hi:hi], Value: m.value[lo:hi:hi]}
}

// At returns the value in row i and column j.
func (m *Matrix) At(i, j int) float64 {
	if j < 0 || j >= m.columns {
		panic(mat.ErrColAccess)
	}
	r := m.Row(i)
	if k, found := slices.BinarySearch(r.Index, int32(j)); found {
		return r.Value[k]
	}
	return 0
}

// T returns the transpose, as a view.
func (m *Matrix) T() mat.Matrix { return mat.Transpose{Matrix: m} }

// DoRowNonZero calls fn for each stored value of row i, from left to right.
func (m *Matrix) DoRowNonZero(i int, fn func(i, j int, v float64)) {
	r := m.Row(i)
	for k, j := range r.Index {
		fn(i, int(j), r.Value[k])
	}
}

// Head views the first rows, of which there must be at least one.
func (m *Matrix) Head(rows int) *Matrix {
	end := m.ends[rows-1]
	return &Matrix{m.columns, m.ends[:rows:rows], m.index[:end:end], m.value[:end:end]}
}

// Pick returns a copy of the given rows.
func (m *Matrix) Pick(rows []int) *Matrix {
	entries := 0
	for _, i := range rows {
		entries += len(m.Row(i).Index)
	}
	picked := New(m.columns)
	picked.Grow(len(rows), entries)
	for _, i := range rows {
		picked.Append(m.Row(i))
	}
	return picked
}

// Dense returns rows lo to hi-1 with their zeros, held in *buf, which grows if need be.
func (m *Matrix) Dense(buf *[]float64, lo, hi int) blas64.General {
	out := dense.Resize(buf, hi-lo, m.columns)
	clear(out.Data)
	for i := lo; i < hi; i++ {
		m.Row(i).AddTo(dense.Row(out, i-lo), 1)
	}
	return out
}
