package estimator

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	records "github.com/kernelnet/kernelnet/internal/base/record"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Record locates an error in a lone record.
var Record = fault.Place{File: "the record"}

// ReadRecord returns the sample of one record, which is a struct, a map[string]string or a
// map[string]any, as [Input.Read] would for a table of one row.
func (in *Input) ReadRecord(record any, warnings *dataset.Warnings) (any, error) {
	switch record := record.(type) {
	case map[string]string:
		return readRecord(in, record, warnings, (*dataset.Encoder).EncodeRecord)
	case map[string]any:
		return readRecord(in, record, warnings, (*dataset.Encoder).EncodeValues)
	}
	values, err := records.Map(record)
	if err != nil {
		return nil, err
	}
	return in.ReadRecord(values, warnings)
}

// ReadRecords returns the samples of one or more records, each with its own warnings. It
// tells filled, if that is set, of each filled cell, as [dataset.Warnings] would for a table.
func (in *Input) ReadRecords(
	records []map[string]any, locate func(row int) fault.Place, warnings []dataset.Warnings, filled func(row, input int),
) (samples any, err error) {
	for row, record := range records {
		if filled != nil {
			warnings[row].Filled = func(_, input int) { filled(row, input) }
		}
		sample, err := in.ReadRecord(record, &warnings[row])
		if err != nil {
			return nil, check.Inputf("%s: %w", locate(row), err)
		}
		switch one := sample.(type) {
		case *mat.Dense:
			if row == 0 {
				samples = mat.NewDense(len(records), in.Width(), nil)
			}
			samples.(*mat.Dense).SetRow(row, one.RawRowView(0))
		case *sparse.Matrix:
			if row == 0 {
				samples = sparse.New(in.Width())
			}
			samples.(*sparse.Matrix).Append(one.Row(0))
		case []string:
			earlier, _ := samples.([]string)
			samples = append(earlier, one...)
		case []kernelmat.Graph:
			earlier, _ := samples.([]kernelmat.Graph)
			samples = append(earlier, one...)
		}
	}
	return samples, nil
}

func readRecord[T any](in *Input, record map[string]T, warnings *dataset.Warnings,
	encode func(*dataset.Encoder, []float64, map[string]T, *dataset.Warnings) error,
) (any, error) {
	switch {
	case in.Encoder == nil:
		return readCell(in, record)
	case in.IsSparse():
		values := make(map[string]any, len(record))
		for name, value := range record {
			values[name] = value
		}
		return in.Encoder.EncodeSparseValues(values, warnings)
	}
	row := make([]float64, in.Width())
	return mat.NewDense(1, len(row), row), encode(in.Encoder, row, record, warnings)
}

// readCell reads the one cell that a string or graph kernel compares.
func readCell[T any](in *Input, record map[string]T) (any, error) {
	keys := slices.Collect(maps.Keys(record))
	at, ok := cell.IndexNames(keys).Find(in.Column)
	if !ok {
		return nil, check.Inputf("the record lacks column %s; give it", check.Column(in.Column))
	}
	value := any(record[keys[at]])
	text, ok := value.(string)
	if !ok && value != nil {
		return nil, check.Inputf("column %s of the record holds a %T; give a string", check.Column(in.Column), value)
	}
	t, err := in.Reading.FromRecords([]string{in.Column}, [][]string{{text}})
	if err != nil {
		return nil, err
	}
	return in.Read(t.WithSource(Record.File, nil), nil)
}
