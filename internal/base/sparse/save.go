package sparse

import (
	"encoding/binary"

	"github.com/kernelnet/kernelnet/internal/base/container"
)

// Saved locates a matrix in a model file. The blobs hold 32-bit integers.
type Saved struct {
	Columns int              `json:"columns"`
	Lengths container.Blob   `json:"lengths"` // of each row
	Indices container.Blob   `json:"indices"`
	Values  container.Matrix `json:"values"`
}

// Save appends m to w.
func (m *Matrix) Save(w *container.Writer) *Saved {
	var lengths, indices []byte
	for i := range m.ends {
		lengths = binary.LittleEndian.AppendUint32(lengths, uint32(len(m.Row(i).Index)))
	}
	for _, j := range m.index {
		indices = binary.LittleEndian.AppendUint32(indices, uint32(j))
	}
	return &Saved{Columns: m.columns, Lengths: w.Blob(lengths), Indices: w.Blob(indices), Values: w.Vector(m.value)}
}

// Load undoes [Matrix.Save]. It leaves any error in r.
func (s *Saved) Load(r *container.Reader) *Matrix {
	lengths, indices, values := r.Blob(s.Lengths), r.Blob(s.Indices), r.Vector(s.Values)
	r.Require(s.Columns > 0 && s.Columns <= MaxColumns && len(lengths)%4 == 0 && len(indices) == 4*len(values),
		"a sparse matrix has the wrong shape")
	m := New(s.Columns)
	var row Row
	for ; len(lengths) > 0 && r.Err() == nil; lengths = lengths[4:] {
		n := min(uint64(binary.LittleEndian.Uint32(lengths)), uint64(len(values))+1)
		if r.Require(int(n) <= len(values), "a sparse matrix has too few values"); r.Err() != nil {
			break
		}
		row.Index, row.Value, values = row.Index[:0], values[:n], values[n:]
		for range n {
			row.Index, indices = append(row.Index, int32(binary.LittleEndian.Uint32(indices))), indices[4:]
		}
		r.Require(row.rises() && (n == 0 || int(row.Index[n-1]) < s.Columns), "a sparse row's columns are out of order or range")
		m.Append(row)
	}
	r.Require(len(values) == 0, "a sparse matrix has too many values")
	return m
}
