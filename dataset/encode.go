package dataset

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

const numberRemedy = "the column was numeric in training, so correct the cell or leave it empty"

// Encode returns one row of numbers for each row of t. Columns are matched by
// name, and extra ones ignored. Filled cells are counted in warnings, unless it is nil.
func (e *Encoder) Encode(t *Table, warnings *Warnings) (*mat.Dense, error) {
	if t == nil || t.n == 0 {
		return nil, check.Inputf("the table has no rows; give it at least one")
	}
	columns, err := e.match(t)
	if err != nil {
		return nil, err
	}
	what := fmt.Sprintf("encoding %d rows as %d columns", t.n, e.width)
	need := memory.Floats(t.n, e.width) + memory.Floats(t.n, len(t.columns)) // the table stays too
	if err := memory.Check(need, e.maxMemory, what, "use fewer rows, leave columns out with --ignore, or raise --max-memory"); err != nil {
		return nil, err
	}
	out := make([]float64, t.n*e.width)
	const block = 128 // rows transposed at a time, to stay in cache
	for lo := 0; lo < t.n; lo += block {
		for k, c := range columns {
			in := &e.inputs[k]
			for i := lo; i < min(lo+block, t.n); i++ {
				row, at := out[i*e.width:(i+1)*e.width], t.at(i)
				if in.categories != nil {
					in.putCategory(row, c.Text(at), c.Number(at), warnings)
					continue
				}
				v := c.Number(at)
				if math.IsNaN(v) && c.isWord(at) {
					var ok bool
					if v, ok = readNumber(c.Texts[at]); !ok {
						return nil, strayWord(t.Place(i), c.Name, c.Texts[at], numberRemedy)
					}
				}
				if !in.putNumber(row, v, warnings) {
					return nil, unusable(t.Place(i), c.Name, v)
				}
			}
		}
	}
	return mat.NewDense(t.n, e.width, out), nil
}

// match returns the stored column of t for each input.
func (e *Encoder) match(t *Table) ([]Column, error) {
	columns := make([]Column, len(e.inputs))
	var absent []string
	for k, in := range e.inputs {
		j, ok := t.byName[in.name]
		if !ok && len(absent) < 100 {
			var err error
			j, err = t.find(in.name)
			ok = err == nil && !slices.Contains(e.layout, t.columns[j].Name)
		}
		if ok {
			columns[k] = t.columns[j]
		} else {
			absent = append(absent, in.name)
		}
	}
	if absent != nil {
		return nil, check.Inputf("%s lacks %s that the model needs: %s; its columns are %s", t.title(), cell.Count(len(absent), "column"), cell.List(absent), cell.List(t.Names()))
	}
	return columns, nil
}

// EncodeRecord encodes one row of raw text, keyed by column name, into dst,
// whose length must be [Encoder.Width]. A cell may be empty but not absent.
// Numbers have a decimal point, and may be spelled like 15% or $1,234.50.
func (e *Encoder) EncodeRecord(dst []float64, record map[string]string, warnings *Warnings) error {
	if len(dst) != e.width {
		return check.Inputf("dst has length %d but the encoder writes %d columns; size it by Width", len(dst), e.width)
	}
	for k := range e.inputs {
		in := &e.inputs[k]
		text, ok := record[in.name]
		if !ok {
			return check.Inputf("the record lacks column %s; give it, empty if the value is unknown", cell.Quote(in.name))
		}
		text = cell.Clean(text)
		if in.categories != nil {
			in.putCategory(dst, text, math.NaN(), warnings)
			continue
		}
		v, ok := readNumber(text)
		if !ok {
			v, ok = readSpelled(text)
		}
		if !ok {
			return strayWord("the record", in.name, text, "write it like 1234.5, with a decimal point, or leave it empty")
		}
		if !in.putNumber(dst, v, warnings) {
			return unusable("the record", in.name, v)
		}
	}
	return nil
}

// readNumber reads a cell of a numeric column, giving NaN if it is missing.
func readNumber(text string) (float64, bool) {
	if cell.IsMissingNumber(text) {
		return math.NaN(), true
	}
	return cell.Number(text)
}

// readSpelled reads a number such as 15% or $1,234.50, as the program reads it in a
// file. A lone record cannot settle whether a comma is the decimal mark, so a cell
// in which it may be is refused.
func readSpelled(text string) (float64, bool) {
	if _, _, byComma := cell.Spelled(text, ','); byComma && strings.Contains(text, ",") {
		return 0, false
	}
	v, _, ok := cell.Spelled(text, '.')
	return v, ok
}

// putNumber reports whether v and its encoding are of a usable size.
func (in *input) putNumber(row []float64, v float64, warnings *Warnings) bool {
	encoded := in.fill
	if math.IsNaN(v) {
		warnings.addMissing()
	} else if in.scale != 0 {
		encoded = (v - in.shift) / in.scale
	}
	row[in.offset] = encoded
	return !(math.Abs(v) > check.MaxMagnitude) && math.Abs(encoded) <= check.MaxMagnitude
}

func (in *input) putCategory(row []float64, text string, number float64, warnings *Warnings) {
	hot := row[in.offset : in.offset+len(in.categories)]
	k, known := in.index.find(text)
	if !known {
		k, known = in.index.findNumber(number)
	}
	switch {
	case known:
		clear(hot)
		hot[k] = 1
		return
	case cell.IsMissing(text):
		warnings.addMissing()
	default:
		warnings.addUnseen(in.name, text)
	}
	copy(hot, in.shares)
}

// Warnings counts the cells that an [Encoder] had to fill, over any number of
// calls. The zero value is ready to use. It is not safe for concurrent use.
type Warnings struct {
	missing int
	unseen  map[string]*unseen
}

type unseen struct {
	cells    int
	examples []string
}

func (w *Warnings) addMissing() {
	if w != nil {
		w.missing++
	}
}

func (w *Warnings) addUnseen(column, category string) {
	if w == nil {
		return
	}
	if w.unseen == nil {
		w.unseen = map[string]*unseen{}
	}
	u := w.unseen[column]
	if u == nil {
		u = &unseen{}
		w.unseen[column] = u
	}
	u.cells++
	if len(u.examples) < 3 && !slices.Contains(u.examples, category) {
		u.examples = append(u.examples, category)
	}
}

// Notes describes the filled cells, a line for each kind. It is empty if there were none.
func (w *Warnings) Notes() []string {
	if w == nil {
		return nil
	}
	var notes []string
	if w.missing > 0 {
		notes = append(notes, fmt.Sprintf("filled %s with the training mean", cell.Count(w.missing, "missing cell")))
	}
	for _, column := range slices.Sorted(maps.Keys(w.unseen)) {
		u := w.unseen[column]
		notes = append(notes, fmt.Sprintf("column %s: %s with a category unseen in training (such as %s), treated as missing and filled with the training mean",
			cell.Quote(column), cell.Count(u.cells, "cell"), cell.List(u.examples)))
	}
	return notes
}
