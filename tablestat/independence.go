package tablestat

import (
	"context"
	"slices"
	"time"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/structured"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Group is the columns of one variable.
type Group struct {
	Columns []string
	// Kernel, if set, takes the place of Options.Kernel.
	Kernel any
}

// Dependence is the outcome of [Independence]. Its figures are as in [hsic.Result].
type Dependence struct {
	Statistic float64 `json:"statistic"`
	Estimator string  `json:"estimator"`
	// The other estimators are nil for three or more variables, and in a conditional test.
	Unbiased           *float64 `json:"unbiased,omitempty"`
	Normalized         *float64 `json:"normalized,omitempty"`
	NormalizedUnbiased *float64 `json:"normalized_unbiased,omitempty"`
	PValue             float64  `json:"p_value"`
	Dependent          bool     `json:"dependent"`
	Given              []string `json:"given,omitempty"`
	Summary
}

// Summary tells how a test of independence was run, and what it found.
type Summary struct {
	Null
	Variables []Variable `json:"variables"`
	Rows      int        `json:"rows"`
	// Dropped counts the rows that were left out for a missing cell.
	Dropped int     `json:"rows_dropped"`
	Seconds float64 `json:"seconds"`
	Verdict string  `json:"verdict"`
}

// Independence tests whether two or more groups of columns are jointly independent or,
// under Options.Given, whether two are independent given other columns.
//
// Numbers get the Gaussian kernel, a lone column of categories the delta kernel, free text
// a spectrum kernel, and graphs the Weisfeiler-Lehman kernel. The statistic is that of the
// complete rows. A robust test of two groups also finds that one is missing according to
// the other's value.
func Independence(ctx context.Context, t *dataset.Table, groups []Group, opts *Options) (*Dependence, error) {
	f, err := newFrame(t, opts)
	if err != nil {
		return nil, err
	}
	if groups, err = f.resolve(groups); err != nil {
		return nil, err
	}
	whole := *f
	if err := f.encodeGroups(groups); err != nil {
		return nil, err
	}
	variables := make([]hsic.Variable, len(groups))
	for i, g := range groups {
		if variables[i], err = f.variable(g); err != nil {
			return nil, err
		}
	}
	start := time.Now()
	var res *hsic.Result
	if f.Given == nil {
		res, err = hsic.TestJoint(ctx, variables, f.hsicOptions())
	} else {
		res, err = hsic.TestGiven(ctx, variables[0], variables[1], f.matrix(f.Given), f.hsicOptions())
	}
	if err == nil && res.Robust && f.dropped > 0 && f.Given == nil {
		whole.inputs = f.inputs
		res.PValue, err = joinBlanks(ctx, whole, groups, res.PValue)
	}
	if err != nil {
		return nil, err
	}
	o := f.Options
	d := &Dependence{
		Statistic: res.Statistic, Estimator: "dhsic", PValue: res.PValue, Dependent: res.PValue <= o.Alpha,
		Summary: f.summary(res, start),
	}
	var names []string
	for i, g := range groups {
		d.Variables = append(d.Variables, Variable{g.Columns, Kernel(res.Kernels[i])})
		names = append(names, groupName(g.Columns))
	}
	claim := " are not jointly independent"
	if e := &res.Estimates; f.Given != nil {
		d.Given, d.Estimator, claim = f.Given, "conditional", " are dependent given "+groupName(f.Given)
	} else if len(groups) == 2 {
		d.Unbiased, d.Normalized, d.NormalizedUnbiased = &e.Unbiased, &e.Normalized, &e.NormalizedUnbiased
		d.Estimator, claim = "biased", " are dependent"
	}
	d.Verdict = o.verdict(res.PValue, inProse(names)+claim)
	noteAll(o, res.Notes)
	o.noteFloor(d.Null, 1)
	f.glanceAtGroups(groups)
	return d, nil
}

func (f *frame) hsicOptions() *hsic.Options {
	return &hsic.Options{
		Robust: f.robust(), Serial: f.Serial,
		Null: hsic.Null(f.Null), Permutations: f.Permutations, Rank: f.Rank, Correction: f.Correction,
		Seed: f.Seed, Backend: f.Backend, MaxMemory: f.budget.MaxMemory(), Progress: f.Progress,
	}
}

func (f *frame) summary(res *hsic.Result, start time.Time) Summary {
	return Summary{
		Null: Null{string(res.Null), res.Permutations, res.Exhaustive, res.Approximate, res.Robust, res.Block, res.Seed},
		Rows: f.table.Len(), Dropped: f.dropped, Seconds: time.Since(start).Seconds(),
	}
}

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
		if f.ownKernels = f.ownKernels || g.Kernel != nil; g.Kernel == nil {
			g.Kernel = f.defaultKernel(g.Columns)
			if bothCompare[string](g.Kernel, f.Kernel) || bothCompare[kernelmat.Graph](g.Kernel, f.Kernel) {
				g.Kernel, unused = f.Kernel, false
			}
		}
		switch both := slices.IndexFunc(f.Given, func(name string) bool { return slices.Contains(g.Columns, name) }); {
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
