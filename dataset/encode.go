package dataset

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// value is one cell, as a [Column] holds it.
type value struct {
	text   string
	number float64
	unread bool // the text of a record, which no reader has tried as a number
}

// String returns the cell as it was spelled, or "" if it is missing.
func (v value) String() string {
	if v.text != "" || math.IsNaN(v.number) {
		return v.text
	}
	return cell.Format(v.number)
}

// outcome is what an encoding made of a cell.
type outcome int

const (
	known outcome = iota
	missing
	unseen
	notNumber // this and those below are errors
	tooLarge
)

// Encode returns one row of numbers for each row of t. Columns are matched by
// name, and extra ones ignored. Filled cells are counted in warnings, unless it is nil.
func (e *Encoder) Encode(t *Table, warnings *Warnings) (*mat.Dense, error) {
	ctx, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	rows, err := e.rows(t, warnings, fail)
	if err != nil {
		return nil, err
	}
	what := fmt.Sprintf("encoding %d rows as %d columns", t.n, rows.Cols)
	remedy := check.Notef("use fewer rows, leave columns out with %s, or raise %s", optionIgnore, check.Option("MaxMemory"))
	if err := memory.NewBudget(e.maxMemory, memory.Floats(t.n, len(t.columns))).Check(rows.Bytes(), what, remedy); err != nil {
		return nil, err
	}
	x, _ := rows.Collect(ctx, 1) // it fails only through ctx
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	return dense.Mat(x), nil
}

// rows returns the encoding of t as a source of blocks, which reports a bad cell
// to fail. Several threads may read it only if warnings is nil.
func (e *Encoder) rows(t *Table, warnings *Warnings, fail func(error)) (*blocks.Source, error) {
	if t == nil || t.n == 0 {
		return nil, errNoRows
	}
	columns, err := e.match(t)
	return blocks.New(t.n, e.Width(), func(dst blas64.General, lo int) {
		for k, c := range columns {
			in := &e.inputs[k]
			for i := range dst.Rows {
				v := c.value(t.at(lo + i))
				if result := in.put(dst.Data[i*dst.Stride+in.Offset:][:in.Width], v); result >= notNumber {
					fail(refusal(t.Locate(lo+i), c.Name, v, result))
					return
				} else if result != known {
					warnings.add(in.Name, v, result)
				}
			}
		}
	}), err
}

// match returns the stored column of t for each input.
func (e *Encoder) match(t *Table) ([]Column, error) {
	columns := make([]Column, len(e.inputs))
	var absent []string
	for k, in := range e.inputs {
		j, ok := t.byName[in.Name]
		if !ok && len(absent) < 100 {
			var err error
			j, err = t.find(in.Name)
			ok = err == nil && !slices.Contains(e.layout, t.columns[j].Name)
		}
		if ok {
			columns[k] = t.columns[j]
		} else {
			absent = append(absent, in.Name)
		}
	}
	if absent != nil {
		return nil, check.Inputf("%s lacks %s that the model needs: %s; its columns are %s",
			t.title(), cell.Count(len(absent), "column"), cell.List(absent), cell.List(t.Names()))
	}
	return columns, nil
}

// EncodeRecord encodes one row of raw text, keyed by column name, into dst,
// whose length must be [Encoder.Width]. A cell may be empty but not absent.
// Numbers have a decimal point, and may be spelled like 15% or $1,234.50.
func (e *Encoder) EncodeRecord(dst []float64, record map[string]string, warnings *Warnings) error {
	if len(dst) != e.Width() {
		return check.Inputf("dst has length %d but the encoder writes %d columns; size it by Width", len(dst), e.Width())
	}
	for k := range e.inputs {
		in := &e.inputs[k]
		text, ok := record[in.Name]
		if !ok {
			return check.Inputf("the record lacks column %s; give it, empty if the value is unknown", check.Column(in.Name))
		}
		v := value{cell.Clean(text), math.NaN(), true}
		if result := in.put(dst[in.Offset:][:in.Width], v); result >= notNumber {
			return refusal(fault.Place{File: "the record"}, in.Name, v, result)
		} else if result != known {
			warnings.add(in.Name, v, result)
		}
	}
	return nil
}

// refusal is the error for a cell that cannot be encoded.
func refusal(place fault.Place, column string, v value, result outcome) error {
	remedy := "the column was numeric in training, so correct the cell or leave it empty"
	if result == tooLarge && !math.IsNaN(v.number) {
		return unusable(place, column, cell.Format(v.number))
	} else if result == tooLarge {
		return unusable(place, column, v.text)
	} else if v.unread {
		remedy = "write it like 1234.5, with a decimal point, or leave it empty"
	}
	return strayWord(place, column, v.text, remedy)
}

func strayWord(place fault.Place, column, word string, remedy any) error {
	return check.Inputf("%s, column %s: %s is not a number; %s", place, check.Column(column), cell.Quote(word), remedy)
}

func unusable(place fault.Place, column, number string) error {
	return check.Inputf("%s, column %s: %s cannot be used; replace it with a finite number below 1e150 in size, "+
		"or leave the cell empty", place, check.Column(column), number)
}
