package dataset

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// wide is an encoding with too many columns to list, of which a cell fills few.
// Its describe gives the Width, and no outputs.
type wide interface {
	// entries encodes a cell in dst, which is empty.
	entries(dst *sparse.Row, v value) outcome
	// name returns the name of its column j.
	name(input string, j int) string
	// learned returns the numbers that it keeps for some of its columns, to be saved.
	learned() sparse.Row
}

// scatter is the put of a wide encoding.
func scatter(enc wide, dst []float64, v value) outcome {
	var row sparse.Row
	result := enc.entries(&row, v)
	clear(dst)
	row.AddTo(dst, 1)
	return result
}

// rowWriter builds a sparse row, one input after another.
type rowWriter struct {
	row, part sparse.Row
	narrow    []float64
}

func (w *rowWriter) put(in *input, v value) (result outcome) {
	if enc, ok := in.encoding.(wide); ok {
		w.part.Reset()
		result = enc.entries(&w.part, v)
		w.addPart(in.Offset)
		return result
	}
	w.narrow = append(w.narrow[:0], make([]float64, in.Width)...)
	result = in.put(w.narrow, v)
	for j, x := range w.narrow {
		w.row.Add(in.Offset+j, x)
	}
	return result
}

// putRow is put for a cell of a table's sparse column.
func (w *rowWriter) putRow(in *input, row sparse.Row) outcome {
	w.part = sparse.Row{Index: append(w.part.Index[:0], row.Index...), Value: append(w.part.Value[:0], row.Value...)}
	result := in.encoding.(*sparseRow).finish(&w.part)
	w.addPart(in.Offset)
	return result
}

func (w *rowWriter) addPart(offset int) {
	for k, j := range w.part.Index {
		w.row.Add(offset+int(j), w.part.Value[k])
	}
}

// IsSparse reports whether e has an input of the kind [Text] or [Sparse]. Its rows are then
// nearly all zeros, and [Encoder.EncodeSparse] suits them.
func (e *Encoder) IsSparse() bool { return e.sparse }

// EncodeSparse is like [Encoder.Encode], but the matrix is a [mat.RowNonZeroDoer] that
// stores no zeros.
func (e *Encoder) EncodeSparse(t *Table, warnings *Warnings) (mat.Matrix, error) {
	if t == nil || t.n == 0 {
		return nil, errNoRows
	}
	columns, err := e.match(t)
	if err != nil {
		return nil, err
	}
	if e.changesNothing(t) {
		return t.sparse.rows, nil
	}
	x, inputs := sparse.New(e.width), e.inputsFor(t, columns, warnings)
	budget := memory.NewBudget(e.maxMemory, memory.Floats(t.n, len(t.columns)))
	var w rowWriter
	for i := range t.n {
		w.row.Reset()
		for k, c := range columns {
			in := &inputs[k]
			if t.isSparse(c.Name) {
				if result := w.putRow(in, t.sparse.rows.Row(t.at(i))); result != known {
					warnings.add(i, k, in.Name, value{}, result)
				}
				continue
			}
			v := e.cellOf(t, c, i)
			if result := w.put(in, v); result != known {
				if err := warnings.report(t, c, i, k, in.Name, v, result); err != nil {
					return nil, err
				}
			}
		}
		// While the matrix grows, its old storage is held beside the new.
		x.Append(w.row)
		if need := 2 * float64(x.Bytes()); need > budget.Free() {
			return nil, budget.Check(need*float64(t.n)/float64(i+1), fmt.Sprintf("encoding %d sparse rows", t.n), encodeRemedy)
		}
	}
	return x, nil
}

// changesNothing reports whether the encoding of t is its sparse matrix as it stands.
func (e *Encoder) changesNothing(t *Table) bool {
	enc, ok := e.inputs[0].encoding.(*sparseRow)
	if !ok || len(e.inputs) > 1 || t.sparse == nil || t.rows != nil {
		return false
	}
	_, width := t.sparse.rows.Dims()
	return width == enc.width && len(enc.scales.Index) == 0
}

// EncodeSparseValues is like [Encoder.EncodeValues], but returns the record as a matrix
// of one row, as [Encoder.EncodeSparse] would.
func (e *Encoder) EncodeSparseValues(record map[string]any, warnings *Warnings) (mat.Matrix, error) {
	const usual = 256 // entries
	room := func() sparse.Row { return sparse.Row{Index: make([]int32, 0, usual), Value: make([]float64, 0, usual)} }
	w := rowWriter{row: room(), part: room()}
	if err := encodeRecord(e, record, warnings, (*Encoder).typedValue, w.put); err != nil {
		return nil, err
	}
	x := sparse.New(e.width)
	x.Grow(1, len(w.row.Index))
	x.Append(w.row)
	return x, nil
}
