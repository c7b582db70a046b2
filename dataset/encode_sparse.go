package dataset

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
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
	for k := range w.part.Index {
		w.part.Index[k] += int32(offset)
	}
	w.row.Index, w.row.Value = append(w.row.Index, w.part.Index...), append(w.row.Value, w.part.Value...)
}

// IsSparse reports whether e has an input of the kind [Text] or [Sparse]. Its rows are then
// nearly all zeros, and [Encoder.EncodeSparse] suits them.
func (e *Encoder) IsSparse() bool { return e.sparse }

// EncodeSparse is like [Encoder.Encode], but the matrix is a [mat.RowNonZeroDoer] that
// stores no zeros.
func (e *Encoder) EncodeSparse(t *Table, warnings *Warnings) (mat.Matrix, error) {
	return e.encodeSparse(t, 1, warnings)
}

func (e *Encoder) encodeSparse(t *Table, threads int, warnings *Warnings) (mat.Matrix, error) {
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
	x, encoder := sparse.New(e.width), tableEncoder{e, t, columns, e.inputsFor(t, columns, warnings)}
	budget := memory.NewBudget(e.maxMemory, memory.Floats(t.n, len(t.columns)))
	threads = parallel.Workers(threads, t.n)
	runs := make([]sparseRun, 4*threads)
	for lo := 0; lo < t.n; {
		const runEntries = 1 << 13
		size := max(1, min(lo, runEntries*lo/(x.Entries()+1))) // by the rows so far
		count := min(len(runs), (t.n-lo+size-1)/size)
		_ = parallel.For(context.Background(), threads, count, func(_, k int) {
			runs[k].encode(&encoder, lo+k*size, min(t.n, lo+(k+1)*size))
		})
		for _, run := range runs[:count] {
			if err := encoder.report(run.doubts, lo, warnings); err != nil {
				return nil, err
			}
			start := 0
			for _, end := range run.ends {
				x.Append(sparse.Row{Index: run.row.Index[start:end], Value: run.row.Value[start:end]})
				start, lo = end, lo+1
				// While the matrix grows, its old storage is held beside the new.
				if need := 2 * float64(x.Bytes()); need > budget.Free() {
					return nil, budget.Check(need*float64(t.n)/float64(lo), fmt.Sprintf("encoding %d sparse rows", t.n), encodeRemedy)
				}
			}
		}
	}
	return x, nil
}

// sparseRun is the rows that one thread encodes at a time, end to end in the writer's row.
type sparseRun struct {
	rowWriter
	ends []int
	doubts
}

func (r *sparseRun) encode(e *tableEncoder, lo, hi int) {
	r.row.Reset()
	r.ends, r.doubts = r.ends[:0], r.doubts[:0]
	for i := lo; i < hi && !r.failed(); i++ {
		for k, c := range e.columns {
			if in := &e.ordered[k]; e.t.isSparse(c.Name) {
				r.note(i-lo, k, r.putRow(in, e.t.sparse.rows.Row(e.t.at(i))))
			} else {
				r.note(i-lo, k, r.put(in, e.cellOf(e.t, c, i)))
			}
		}
		r.ends = append(r.ends, len(r.row.Index))
	}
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
