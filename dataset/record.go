package dataset

import (
	"encoding/json"
	"math"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/record"
)

// EncodeRecord encodes one row of raw text, keyed by column name, into dst,
// whose length must be [Encoder.Width]. A cell may be empty, but not absent.
// Cells are read as [Encoder.Reading] says, and numbers may be
// spelled like 15% or $1,234.50.
func (e *Encoder) EncodeRecord(dst []float64, record map[string]string, warnings *Warnings) error {
	return encodeDense(e, dst, record, warnings, (*Encoder).textValue)
}

// EncodeValues is like [Encoder.EncodeRecord] for decoded JSON and other typed cells:
// json.Number, nil for a missing one, and any of the types that [FromStructs] takes.
func (e *Encoder) EncodeValues(dst []float64, record map[string]any, warnings *Warnings) error {
	return encodeDense(e, dst, record, warnings, (*Encoder).typedValue)
}

func encodeDense[T any](e *Encoder, dst []float64, record map[string]T, warnings *Warnings,
	read func(*Encoder, T) (value, bool),
) error {
	if len(dst) != e.Width() {
		return check.Inputf("dst has length %d but the encoder writes %d columns; size it by Width",
			len(dst), e.Width())
	}
	err := encodeRecord(e, record, warnings, read, func(in *input, v value) outcome {
		return in.put(dst[in.Offset:][:in.Width], v)
	})
	if err != nil {
		return err
	}
	return addLaterCells(e, dst, record, read)
}

// encodeRecord reads the cell of each input, and gives it to put.
func encodeRecord[T any](e *Encoder, record map[string]T, warnings *Warnings,
	read func(*Encoder, T) (value, bool), put func(*input, value) outcome,
) error {
	for k := range e.inputs {
		in := &e.inputs[k]
		given, present := lookUp(e, record, in.Name)
		v, ok := read(e, given)
		if !ok {
			return check.Inputf("column %s of the record holds a list, an object or the like; "+
				"give a number, a text or null",
				check.Column(in.Name))
		}
		if e.marks.texts != nil {
			v = e.unmarked(v)
		}
		switch result := put(in, v); {
		case !present && result == notExposure:
			return check.Inputf("the record lacks column %s, the exposure; give a number above 0, or 1 for the rate", check.Column(in.Name))
		case !present:
			return check.Inputf("the record lacks column %s; give it, empty if the value is unknown",
				check.Column(in.Name))
		case result >= notNumber:
			return refusal(fault.Place{File: "the record"}, in.Name, v, result, recordRemedy)
		case result != known:
			warnings.add(0, k, in.Name, v, result)
		}
	}
	return nil
}

// lookUp finds a column in a record by the rule of [Table.Column].
func lookUp[T any](e *Encoder, record map[string]T, column string) (found T, ok bool) {
	if found, ok = record[column]; ok {
		return found, true
	}
	for key, given := range record {
		if e.means(key, column) {
			if ok {
				return *new(T), false
			}
			found, ok = given, true
		}
	}
	return found, ok
}

func (e *Encoder) textValue(text string) (value, bool) {
	return value{cell.Clean(text), math.NaN(), &e.reading}, true
}

func (e *Encoder) typedValue(given any) (value, bool) {
	switch given := given.(type) {
	case string:
		return e.textValue(given)
	case json.Number:
		x, ok := cell.Number(string(given))
		return value{text: string(given), number: x}, ok
	}
	c, err := record.CellOf(given)
	if math.IsNaN(c.Number) {
		v, _ := e.textValue(c.Text)
		return v, err == nil
	}
	return value{number: c.Number}, err == nil
}
