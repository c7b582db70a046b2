package tablestat

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/internal/structured"
)

// frame is the complete rows of a table, as the tests read them. Filling a missing
// cell, as a model does, would invent dependence.
type frame struct {
	*Options
	table   *dataset.Table
	kept    []int // each row's number in the table that was given
	dropped int
	budget  memory.Budget

	x      blas64.General  // the encoded columns, if there are any
	inputs []dataset.Input // their places in x
}

// newFrame encodes some columns and leaves others, of text or graphs, as they are.
// If neither list names any, it takes all that are of use.
func newFrame(t *dataset.Table, o *Options, encode, asIs []string) (*frame, error) {
	f := &frame{Options: o, table: t, budget: memory.NewBudget(o.MaxMemory, 0)}
	if len(encode) > 0 || len(asIs) == 0 {
		encoder, err := o.encoder(t, encode, "")
		if err != nil {
			return nil, err
		}
		f.inputs = encoder.Inputs()
	}
	if err := f.dropIncomplete(asIs); err != nil || f.inputs == nil {
		return f, err
	}
	if err := f.encode(encode, ""); err != nil {
		return nil, err
	}
	for _, name := range encode {
		if f.input(name).Width == 0 {
			return nil, check.Inputf("column %s is ignored or holds nothing to compare; name another", check.Column(name))
		}
	}
	// Beside the table and its encoding, there are the variables or samples cut from it.
	held := memory.Floats(t.Len(), len(t.Names())+1+2*f.x.Cols)
	return f, sample.Reserve(&f.budget, t.Len(), held)
}

func (f *frame) encode(use []string, label string) error {
	encoder, err := f.encoder(f.table, use, label)
	if err != nil {
		return err
	}
	noteAll(f.Options, encoder.Messages())
	x, err := encoder.Encode(f.table, nil)
	if err == nil {
		f.x, f.inputs = x.RawMatrix(), encoder.Inputs()
	}
	return err
}

func (f *frame) dropIncomplete(asIs []string) error {
	incomplete := make([]bool, f.table.Len())
	worst, most := "", 0
	for i, name := range append(f.names(), asIs...) {
		column, err := f.table.Column(name)
		if err != nil {
			return err
		}
		numeric, missing := i < len(f.inputs) && f.inputs[i].Kind == dataset.Number, 0
		for row := range incomplete {
			if math.IsNaN(column.Number(row)) && (numeric || column.Text(row) == "") {
				incomplete[row] = true
				missing++
			}
		}
		if missing > most {
			worst, most = name, missing
		}
	}
	for row, drop := range incomplete {
		if !drop {
			f.kept = append(f.kept, row)
		}
	}
	if f.kept == nil {
		return check.Inputf("every row has a missing cell; leave out sparse columns such as %s with %s",
			check.Column(worst), check.Option("Ignore"))
	}
	if f.dropped = len(incomplete) - len(f.kept); f.dropped > 0 {
		f.notef("left out %d of %d rows, which have a missing cell (%d in %s)",
			f.dropped, len(incomplete), most, check.Column(worst))
		f.table = f.table.Rows(f.kept)
	}
	return nil
}

func (f *frame) names() (names []string) {
	for _, in := range f.inputs {
		names = append(names, in.Name)
	}
	return names
}

// input returns the place of an encoded column. Any other has a width of 0.
func (f *frame) input(name string) dataset.Input {
	for _, in := range f.inputs {
		if in.Name == name {
			return in
		}
	}
	return dataset.Input{}
}

// encoded views the encoding of one column.
func (f *frame) encoded(in dataset.Input) blas64.General {
	return dense.Slice(f.x, 0, f.x.Rows, in.Offset, in.Offset+in.Width)
}

// matrix returns a copy of the encoding of the named columns.
func (f *frame) matrix(names []string) *mat.Dense {
	var columns []float64
	for _, name := range names {
		columns = append(columns, dense.Transpose(f.encoded(f.input(name))).Data...)
	}
	return dense.Mat(dense.Transpose(dense.Of(len(columns)/f.x.Rows, f.x.Rows, columns)))
}

// values returns each row's number, or its category's, which is -1 for a filled cell.
func (f *frame) values(in dataset.Input) []float64 {
	encoded, values := f.encoded(in), make([]float64, f.x.Rows)
	for i := range values {
		row := dense.Row(encoded, i)
		if values[i] = row[0]; in.Kind == dataset.Category {
			values[i] = float64(slices.Index(row, 1))
		}
	}
	return values
}

// defaultKernel is nil unless the names are of one column, of free text or graphs.
func (o *Options) defaultKernel(t *dataset.Table, names []string) any {
	return structured.DefaultKernel(t, names, slices.Concat(o.Categorical, o.Numeric))
}
