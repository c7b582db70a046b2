// Package linear fits the default network's linear models of sparse columns.
package linear

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// Model gives a sparse row some scores. It is immutable.
type Model struct {
	columns []int32         // those that have coefficients
	places  map[int32]int32 // of each in that list
	coef    blas64.General  // a row for each, and a last one for the intercepts
}

func placesOf(columns []int32) map[int32]int32 {
	places := make(map[int32]int32, len(columns))
	for k, column := range columns {
		places[column] = int32(k)
	}
	return places
}

// Outputs returns the number of scores.
func (m *Model) Outputs() int { return m.coef.Cols }

// Features returns the number of columns that have coefficients.
func (m *Model) Features() int { return len(m.columns) }

// Score stores the scores of a row in dst.
func (m *Model) Score(dst []float64, row sparse.Row) {
	copy(dst, dense.Row(m.coef, len(m.columns)))
	for k, column := range row.Index {
		if place, ok := m.places[column]; ok {
			for c, coef := range dense.Row(m.coef, int(place)) {
				dst[c] += row.Value[k] * coef
			}
		}
	}
}

// Share gives each column its part of a total, by its squared coefficients.
func (m *Model) Share(total float64, give func(column int, part float64)) {
	length := floats.Norm(m.coef.Data[:len(m.columns)*m.coef.Cols], 2)
	for k, column := range m.columns {
		part := 1 / float64(len(m.columns))
		if length > 0 {
			part = floats.Norm(dense.Row(m.coef, k), 2) / length
			part *= part
		}
		give(int(column), total*part)
	}
}

// Saved is a [Model] in the header of a model file.
type Saved struct {
	Columns container.Blob   `json:"columns"`
	Coef    container.Matrix `json:"coef"`
}

// Save adds the arrays of m to w.
func (m *Model) Save(w *container.Writer) *Saved {
	return &Saved{sparse.PackColumns(w, m.columns), w.Matrix(m.coef)}
}

// Load returns the model, which must read so many columns and have so many outputs.
// What is wrong is left in r.
func (s *Saved) Load(r *container.Reader, width, outputs int) *Model {
	m := &Model{columns: sparse.UnpackColumns(r, s.Columns, width), coef: r.Matrix(s.Coef)}
	r.Require(m.coef.Rows == len(m.columns)+1 && m.coef.Cols == outputs, "the coefficients of its sparse columns do not agree")
	if r.Err() == nil {
		m.places = placesOf(m.columns)
	}
	return m
}
