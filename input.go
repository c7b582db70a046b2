package kernelnet

import (
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/structured"
)

// sampleKind is what a model's kernel compares.
type sampleKind string

const (
	rowSamples    sampleKind = "rows"
	stringSamples sampleKind = "strings"
	graphSamples  sampleKind = "graphs"
)

// samples hold the rows of a table in the form that one kind of kernel takes.
type samples struct {
	rows    *mat.Dense
	objects any // []string or []kernelmat.Graph
}

// input turns a table into samples: all its columns through an encoder, or the
// cells of one column as strings or graphs.
type input struct {
	kind    sampleKind
	encoder *dataset.Encoder
	column  string
}

func (in *input) columns() []string {
	if in.encoder == nil {
		return []string{in.column}
	}
	var names []string
	for _, column := range in.encoder.Inputs() {
		names = append(names, column.Name)
	}
	return names
}

// notes tells of the columns of t that a string or graph kernel leaves unread.
func (in *input) notes(t *dataset.Table) []string {
	if in.encoder != nil || len(t.Names()) <= 2 {
		return nil
	}
	return []string{"the kernel reads the column " + cell.Quote(in.column) + " and no other"}
}

// width is the number of encoded columns, which is 0 for strings and graphs.
func (in *input) width() int {
	if in.encoder == nil {
		return 0
	}
	return in.encoder.Width()
}

func (in *input) read(t *dataset.Table, warnings *dataset.Warnings) (s samples, err error) {
	switch {
	case in.encoder != nil:
		s.rows, err = in.encoder.Encode(t, warnings)
	case in.kind == stringSamples:
		s.objects, err = structured.Strings(t, in.column)
	default:
		s.objects, err = structured.Graphs(t, in.column)
	}
	return s, err
}

// textColumn returns the name of the column that a string or graph kernel reads.
func textColumn(t *dataset.Table, named string, leaveOut []string) (string, error) {
	if named != "" {
		column, err := t.Column(named)
		return column.Name, err
	}
	_, found, err := structured.Columns(t, leaveOut)
	if err != nil {
		return "", err
	}
	if len(found) != 1 {
		return "", check.Inputf("the kernel reads one text column, and the table has %d besides the label; name one of %s with Options.Text", len(found), cell.List(t.Names()))
	}
	return found[0], nil
}
