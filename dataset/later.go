package dataset

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// WithLaterIndices returns the encoder of a model from LIBSVM whose kernel is a distance. Such a file does
// not say how wide its rows are, and a row's later indices count in its distance from every support vector.
// So one more encoded column holds their length. The inputs must be x1, x2, …, or a sparse one.
func (e *Encoder) WithLaterIndices() *Encoder {
	c := *e
	c.inputs, c.width = nil, 0
	for k, in := range e.inputs {
		if k == len(e.inputs)-1 {
			in.encoding = withLater(in.encoding)
		}
		c.add(in.Name, in.encoding)
	}
	return &c
}

// withLater returns nil for an encoding that cannot be the last of such an encoder.
func withLater(enc encoding) encoding {
	switch enc := enc.(type) {
	case *sparseRow:
		return &sparseRow{width: enc.width + 1, first: enc.first, scales: enc.scales, later: true}
	case *number:
		return lastNumber{enc}
	}
	return nil
}

// lastNumber has that column after its own. The encoder fills it in.
type lastNumber struct{ *number }

func (n lastNumber) describe() (Input, []output) {
	in, outputs := n.number.describe()
	return in, append(outputs, output{" (later indices)", 0, 1})
}

func (n lastNumber) save(s *savedInput) []float64 {
	s.Later = true
	return n.number.save(s)
}

func (n lastNumber) put(dst []float64, v value) outcome {
	dst[len(dst)-1] = 0
	return n.number.put(dst[:len(dst)-1], v)
}

// LaterIndex returns the first index that counts as a later one, if e comes from [Encoder.WithLaterIndices].
func (e *Encoder) LaterIndex() (index int, ok bool) {
	if e == nil || len(e.inputs) == 0 {
		return 0, false
	}
	switch last := e.inputs[len(e.inputs)-1]; enc := last.encoding.(type) {
	case *sparseRow:
		return enc.first + enc.width - 1, enc.later
	case lastNumber:
		index, ok = indexOf(last.Name)
	}
	return index + 1, ok
}

func indexOf(column string) (index int, ok bool) {
	digits, found := strings.CutPrefix(strings.ToLower(column), "x")
	index, err := strconv.Atoi(digits)
	return index, found && err == nil
}

// IsLater reports whether a column is named after such an index.
func (e *Encoder) IsLater(column string) bool {
	first, counts := e.LaterIndex()
	if !counts || e.sparse {
		return false
	}
	index, ok := indexOf(column)
	return ok && index >= first
}

// addLater takes a cell of such a column into an encoded row. A blank is a zero.
func addLater(row []float64, v value) outcome {
	var x [1]float64
	result := (&number{scaling: scaling{scale: 1}}).put(x[:], v)
	row[len(row)-1] = math.Hypot(row[len(row)-1], x[0])
	return result
}

// addLaterColumns does so for the rows of t from lo on.
func (e *Encoder) addLaterColumns(dst blas64.General, t *Table, lo int) error {
	for _, c := range t.columns {
		for i := 0; e.IsLater(c.Name) && i < dst.Rows; i++ {
			v := e.cellOf(t, c, lo+i)
			if result := addLater(dense.Row(dst, i), v); result >= notNumber {
				return refusal(t.Locate(lo+i), c.Name, v, result, tableRemedy)
			}
		}
	}
	return nil
}

// addLaterCells does so for a record.
func addLaterCells[T any](e *Encoder, dst []float64, record map[string]T, read func(*Encoder, T) (value, bool)) error {
	if _, counts := e.LaterIndex(); !counts {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(record)) {
		if v, ok := read(e, record[name]); ok && e.IsLater(name) {
			if result := addLater(dst, v); result >= notNumber {
				return refusal(fault.Place{File: "the record"}, name, v, result, recordRemedy)
			}
		}
	}
	return nil
}
