package estimator

import (
	"cmp"
	"slices"

	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// encoded returns the encoded columns of the inputs with the given names.
func (in *Input) encoded(names []string, option string) (columns []int, err error) {
	if in.Encoder == nil {
		return nil, check.Optionf("%s names columns, but the kernel compares %s", check.Option(option), in.Kind)
	}
	index, inputs := cell.IndexNames(in.Columns()), in.Encoder.Inputs()
	for _, name := range names {
		at, ok := index.Find(name)
		if !ok {
			return nil, check.Optionf("%s names %s, which is not an input; the inputs are %s",
				check.Option(option), check.Column(name), cell.List(in.Columns()))
		}
		columns = append(columns, dense.Span(inputs[at].Offset, inputs[at].Offset+inputs[at].Width)...)
	}
	return columns, nil
}

// Bind returns the kernel with each column that it names replaced by its encoded columns.
func (in *Input) Bind(kernel any) (_ any, err error) {
	vector, ok := kernel.(kernelmat.Vector)
	if !ok {
		return kernel, nil
	}
	return traits.Edit(vector, func(t traits.Traits) {
		on, ok := t.Self.(*kernelmat.On)
		if !ok || err != nil {
			return
		}
		if traits.Any(on.Kernel, namesColumns) {
			err = check.Optionf("a kernel on chosen columns holds another that names its own; name them in one place")
			return
		}
		var columns []int
		columns, err = in.encoded(on.Names, "Kernel")
		on.Columns, on.Names = slices.Concat(on.Columns, columns), nil
	}), err
}

func namesColumns(t traits.Traits) bool {
	on, ok := t.Self.(*kernelmat.On)
	return ok && len(on.Names) > 0
}

// NamesColumns reports whether a kernel refers to columns by name.
func NamesColumns(kernel any) bool { return traits.Any(kernel, namesColumns) }

// Trend reads a trend that is "constant", "linear" or the names of columns. It is nil without terms.
func (in *Input) Trend(terms []string) (*gp.Trend, error) {
	switch {
	case len(terms) == 0:
		return nil, nil
	case len(terms) == 1 && (terms[0] == "constant" || terms[0] == "linear"):
		return &gp.Trend{Linear: terms[0] == "linear"}, nil
	}
	columns, err := in.encoded(terms, "Trend")
	return &gp.Trend{Columns: columns}, err
}

// Units returns the size of each encoded column's unit in the table's own.
func (in *Input) Units() []float64 {
	if in.Encoder == nil || in.IsSparse() {
		return nil
	}
	_, units := in.Encoder.Scaling()
	for c, unit := range units {
		units[c] = traits.Clamp(cmp.Or(unit, 1))
	}
	return units
}
