package sparse

import (
	"encoding/binary"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/container"
)

// MaxTableColumns bounds a table's sparse matrix, for which a model may list a number a column.
const MaxTableColumns = 100_000_000

// Pays reports whether a matrix is wide and empty enough to be treated as sparse:
// it has over 1,000 columns, and at most a tenth of its cells are not zero.
func Pays(rows, columns, entries int) bool {
	return columns > 1000 && 10*float64(entries) <= float64(rows)*float64(columns)
}

// Cells returns about how many numbers so many columns take in a row, for sizing blocks of rows.
func Cells(columns int, isSparse bool) int {
	if isSparse {
		return min(columns, 512)
	}
	return columns
}

// Add appends an entry, whose column must be past the others.
func (r *Row) Add(column int, v float64) {
	r.Index, r.Value = append(r.Index, int32(column)), append(r.Value, v)
}

// Reset empties r, and keeps its storage.
func (r *Row) Reset() { r.Index, r.Value = r.Index[:0], r.Value[:0] }

// Within views the entries in so many columns, from the given one on.
func (r Row) Within(column, width int) Row {
	lo, _ := slices.BinarySearch(r.Index, int32(column))
	hi, _ := slices.BinarySearch(r.Index, int32(column+width))
	return Row{r.Index[lo:hi], r.Value[lo:hi]}
}

// PackColumns adds rising columns to a model file. Each is a varint that counts the
// columns skipped since the one before.
func PackColumns(w *container.Writer, columns []int32) container.Blob {
	var packed []byte
	next := int32(0)
	for _, j := range columns {
		packed, next = binary.AppendUvarint(packed, uint64(j-next)), j+1
	}
	return w.Blob(packed)
}

// UnpackColumns returns the columns that [PackColumns] added, which must be below width.
func UnpackColumns(r *container.Reader, ref container.Blob, width int) (columns []int32) {
	width = min(width, MaxColumns)
	for packed, next := r.Blob(ref), 0; len(packed) > 0; {
		skipped, n := binary.Uvarint(packed)
		if n <= 0 || next >= width || skipped >= uint64(width-next) {
			r.Require(false, "a list of sparse columns is out of range")
			return nil
		}
		next += int(skipped) + 1
		columns, packed = append(columns, int32(next-1)), packed[n:]
	}
	return columns
}

// PackedRow is a [Row] in the header of a model file.
type PackedRow struct {
	Columns container.Blob   `json:"columns"`
	Values  container.Matrix `json:"values,omitzero"`
}

// Pack adds r to a model file.
func (r Row) Pack(w *container.Writer) PackedRow {
	p := PackedRow{Columns: PackColumns(w, r.Index)}
	if len(r.Value) > 0 {
		p.Values = w.Vector(r.Value)
	}
	return p
}

// Unpack returns the row, which must lie within width columns. What is wrong is left in r.
func (p PackedRow) Unpack(r *container.Reader, width int) Row {
	row := Row{UnpackColumns(r, p.Columns, width), r.Vector(p.Values)}
	if r.Require(len(row.Index) == len(row.Value), "a sparse row's columns and values differ in number"); r.Err() != nil {
		return Row{}
	}
	return row
}
