package kernelnet

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/cell"
	"github.com/kernelnet/kernelnet/internal/check"
	"github.com/kernelnet/kernelnet/internal/graphs"
	"github.com/kernelnet/kernelnet/kernelmat"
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
	if in.encoder != nil {
		s.rows, err = in.encoder.Encode(t, warnings)
		return s, err
	}
	column, err := t.Column(in.column)
	if err != nil {
		return s, err
	}
	texts := make([]string, t.Len())
	for row := range texts {
		texts[row] = column.Text(row)
	}
	if in.kind == stringSamples {
		return samples{objects: texts}, nil
	}
	parsed := make([]kernelmat.Graph, len(texts))
	for row, text := range texts {
		if parsed[row], err = graphs.Parse(text); err != nil {
			return s, check.Inputf("%s, column %s: %w", t.Place(row), cell.Quote(in.column), err)
		}
	}
	return samples{objects: parsed}, nil
}

// parseKernel returns the kernel that the options describe, and what it compares.
// A bandwidth that is still zero is left for the method to choose.
func parseKernel(o *Options) (kernel any, kind sampleKind, err error) {
	kernel = kernelmat.Gaussian{}
	if o.Kernel != "" {
		if kernel, err = kernelmat.ParseAny(o.Kernel); err != nil {
			return nil, "", err
		}
	}
	vector, onRows := kernel.(kernelmat.Vector)
	switch {
	case o.Sigma != 0 && (!onRows || !kernelmat.NeedsBandwidth(vector)):
		return nil, "", check.Optionf("the kernel %s has no bandwidth left to set; give it in one place only, if the kernel has one", o.Kernel)
	case onRows && o.Text != "":
		return nil, "", check.Optionf("Options.Text needs a string kernel, such as normalized(spectrum(length=3)), and the method svm or ridge")
	case onRows:
		return kernelmat.WithBandwidth(vector, o.Sigma), rowSamples, nil
	}
	if _, ok := kernel.(kernelmat.Kernel[string]); ok {
		return kernel, stringSamples, nil
	}
	return kernel, graphSamples, nil
}

// textColumn returns the name of the column that a string or graph kernel reads.
func textColumn(t *dataset.Table, named string, leaveOut []string) (string, error) {
	if named != "" {
		column, err := t.Column(named)
		return column.Name, err
	}
	unused := map[string]bool{}
	for _, name := range leaveOut {
		column, err := t.Column(name)
		if err != nil {
			return "", err
		}
		unused[column.Name] = true
	}
	var found []string
	for _, column := range t.Columns() {
		hasWords := slices.ContainsFunc(column.Texts, func(text string) bool {
			_, isNumber := cell.Number(strings.TrimSpace(text))
			return text != "" && !isNumber
		})
		if hasWords && !unused[column.Name] {
			found = append(found, column.Name)
		}
	}
	if len(found) != 1 {
		return "", check.Inputf("the kernel reads one text column, and the table has %d besides the label; name one of %s with Options.Text", len(found), cell.List(t.Names()))
	}
	return found[0], nil
}
