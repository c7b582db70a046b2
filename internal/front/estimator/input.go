package estimator

import (
	"cmp"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Kind is what a kernel compares.
type Kind string

// The kinds of sample, which are a *mat.Dense or a *sparse.Matrix, a []string and a []kernelmat.Graph.
const (
	Rows    Kind = "rows"
	Strings Kind = "strings"
	Graphs  Kind = "graphs"
)

// KindOf returns what a kernel compares. A nil kernel is a default one, on rows.
func KindOf(kernel any) Kind {
	switch kernel.(type) {
	case kernelmat.Kernel[string]:
		return Strings
	case kernelmat.Kernel[kernelmat.Graph]:
		return Graphs
	}
	return Rows
}

// Input turns a table into samples: all its columns through an encoder, or the
// cells of one column as strings or graphs.
type Input struct {
	Kind    Kind
	Encoder *dataset.Encoder
	Column  string
	Reading dataset.Reading // of the table that Column was in; an Encoder has its own
}

// NewInput learns how to read t. For strings and graphs it uses the column named
// text or, if that is empty, the only one with words besides the label.
func NewInput(t *dataset.Table, kind Kind, text string, o *dataset.EncoderOptions) (in Input, err error) {
	if in.Kind = kind; kind == Rows {
		in.Encoder, err = dataset.NewEncoder(t, o)
		return in, err
	}
	if text == "" {
		leftOut := o.Ignore
		if o.Label != "" {
			leftOut = append([]string{o.Label}, leftOut...)
		}
		_, found, err := structured.Columns(t, leftOut)
		if err != nil {
			return in, err
		}
		if len(found) != 1 {
			return in, check.Inputf("the kernel reads one text column, and the table has %d among its inputs; "+
				"name one of %s with %s",
				len(found), cell.List(t.Names()), check.Option("Text"))
		}
		text = found[0]
	}
	column, err := t.Column(text)
	in.Column, in.Reading = column.Name, t.Reading()
	return in, err
}

// Notes says what was guessed about the columns.
func (in *Input) Notes() []fault.Message {
	if in.Encoder == nil {
		return []fault.Message{check.Notef("the kernel reads the column %s and no other", check.Column(in.Column))}
	}
	return in.Encoder.Messages()
}

// Columns names the columns that are read.
func (in *Input) Columns() (names []string) {
	if in.Encoder == nil {
		return []string{in.Column}
	}
	for _, column := range in.Encoder.Inputs() {
		names = append(names, column.Name)
	}
	return names
}

// Width is the number of encoded columns, which is 0 for strings and graphs.
func (in *Input) Width() int {
	if in.Encoder == nil {
		return 0
	}
	return in.Encoder.Width()
}

// IsSparse reports whether the samples are a *sparse.Matrix, whose Width is no measure of their size.
func (in *Input) IsSparse() bool { return in.Encoder != nil && in.Encoder.IsSparse() }

// Cells is about how many numbers an encoded row takes.
func (in *Input) Cells() (cells int) {
	if !in.IsSparse() {
		return in.Width()
	}
	for _, column := range in.Encoder.Inputs() {
		cells += sparse.Cells(column.Width, column.Kind == dataset.Text || column.Kind == dataset.Sparse)
	}
	return cells
}

// Read returns the samples of t.
func (in *Input) Read(t *dataset.Table, warnings *dataset.Warnings) (any, error) {
	return in.ReadIn(new([]float64), t, 1, warnings)
}

// ReadIn is to Read as [dataset.Encoder.EncodeIn] is to Encode.
func (in *Input) ReadIn(storage *[]float64, t *dataset.Table, threads int, warnings *dataset.Warnings) (any, error) {
	switch in.Kind {
	case Strings:
		return structured.Strings(t, in.Column)
	case Graphs:
		return structured.Graphs(t, in.Column)
	}
	return in.Encoder.EncodeIn(storage, t, threads, warnings)
}

// ParseKernel returns the kernel of an expression, with sigma as its bandwidth. It
// is nil if neither is given, and a bandwidth of zero is left to be chosen.
func ParseKernel(expression string, sigma float64) (any, error) {
	if expression == "" && sigma == 0 {
		return nil, nil
	}
	kernel, err := kernelmat.ParseAny(cmp.Or(expression, "gaussian"))
	if err != nil || sigma == 0 {
		return kernel, err
	}
	vector, ok := kernel.(kernelmat.Vector)
	if !ok || !kernelmat.NeedsBandwidth(vector) {
		return nil, check.Optionf("the kernel %s has no bandwidth left to set; give it in one place only, "+
			"if the kernel has one", expression)
	}
	return kernelmat.WithBandwidth(vector, sigma), nil
}
