package tablestat

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// resolve returns the groups with their names as the table spells them. A group of text
// or graphs without a kernel gets the shared one, if that is for its kind of data, or
// else the default for that kind.
func (f *frame) resolve(groups []Group) (_ []Group, err error) {
	if len(f.Given) == 0 {
		f.Given = nil
	} else if f.Given, err = f.spelled(f.Given); err != nil {
		return nil, err
	}
	if len(groups) < 2 || len(groups) > 2 && f.Given != nil {
		return nil, check.Optionf("independence is between two variables, or more if none is given, not %d", len(groups))
	}
	groups, unused := slices.Clone(groups), structured.IsKernel(f.Kernel)
	for i := range groups {
		g := &groups[i]
		if g.Columns, err = f.spelled(g.Columns); err != nil {
			return nil, err
		}
		if err := checkKernel(g.Kernel); err != nil {
			return nil, err
		}
		if g.Kernel != nil {
			f.ownKernels = true
		} else {
			g.Kernel = f.defaultKernel(g.Columns)
			if bothCompare[string](g.Kernel, f.Kernel) || bothCompare[kernelmat.Graph](g.Kernel, f.Kernel) {
				g.Kernel, unused = f.Kernel, false
			}
		}
		both := slices.IndexFunc(f.Given, func(name string) bool { return slices.Contains(g.Columns, name) })
		switch {
		case len(g.Columns) == 0:
			return nil, check.Optionf("each variable needs at least one column")
		case structured.IsKernel(g.Kernel) && len(g.Columns) > 1:
			return nil, check.Optionf("the kernel %v compares one column, not %d; name one", g.Kernel, len(g.Columns))
		case both >= 0:
			return nil, check.Optionf("column %s is both tested and given; leave it out of %s",
				check.Column(f.Given[both]), check.Option("Given"))
		}
	}
	if unused {
		return nil, check.Optionf("no variable is plainly free text or graphs, which %v compares; give it as %s",
			f.Kernel, check.Worded("a Group's Kernel", "KernelX", "or --kernel-y"))
	}
	return groups, nil
}

func (f *frame) encodeGroups(groups []Group) error {
	encode, asIs := slices.Clone(f.Given), []string(nil)
	for _, g := range groups {
		if structured.IsKernel(g.Kernel) {
			asIs = append(asIs, g.Columns[0])
		} else {
			encode = append(encode, g.Columns...)
		}
	}
	slices.Sort(encode)
	return f.encodeComplete(slices.Compact(encode), asIs)
}

func bothCompare[T any](a, b any) bool {
	_, first := a.(kernelmat.Kernel[T])
	_, second := b.(kernelmat.Kernel[T])
	return first && second
}

// variable returns a group under its kernel. Without one, categories take the delta
// kernel and numbers the shared one.
func (f *frame) variable(g Group) (hsic.Variable, error) {
	switch k := g.Kernel.(type) {
	case kernelmat.Kernel[string]:
		texts, err := structured.Strings(f.table, g.Columns[0])
		return hsic.Samples(texts, k), err
	case kernelmat.Kernel[kernelmat.Graph]:
		graphs, err := structured.Graphs(f.table, g.Columns[0])
		return hsic.Samples(graphs, k), err
	case kernelmat.Vector:
		return hsic.Numeric(f.matrix(g.Columns), k), nil
	}
	lone := len(g.Columns) == 1 && f.input(g.Columns[0]).Kind == dataset.Category
	return f.variableOf(f.matrix(g.Columns).RawMatrix(), lone), nil
}

// variableOf returns encoded rows, which may be of one column of categories.
func (f *frame) variableOf(x blas64.General, categories bool) hsic.Variable {
	if !categories {
		shared, _ := f.Kernel.(kernelmat.Vector)
		return hsic.Numeric(dense.Mat(x), shared)
	}
	codes := make([]int, x.Rows)
	for row := range codes {
		codes[row] = slices.Index(dense.Row(x, row), 1)
	}
	return hsic.Categorical(codes)
}
