package tablestat

import (
	"context"
	"slices"
	"time"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/check"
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
	// The other estimators are nil for three or more variables.
	Unbiased           *float64 `json:"unbiased,omitempty"`
	Normalized         *float64 `json:"normalized,omitempty"`
	NormalizedUnbiased *float64 `json:"normalized_unbiased,omitempty"`
	PValue             float64  `json:"p_value"`
	Dependent          bool     `json:"dependent"`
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

// Independence tests whether two or more groups of columns are jointly independent.
// Numbers get the Gaussian kernel, a lone column of categories the delta kernel,
// free text a spectrum kernel, and graphs the Weisfeiler-Lehman kernel.
func Independence(ctx context.Context, t *dataset.Table, groups []Group, opts *Options) (*Dependence, error) {
	o, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	groups = slices.Clone(groups)
	f, err := frameOfGroups(t, o, groups)
	if err != nil {
		return nil, err
	}
	variables := make([]hsic.Variable, len(groups))
	for i, g := range groups {
		if variables[i], err = f.variable(g); err != nil {
			return nil, err
		}
	}
	start := time.Now()
	res, err := hsic.TestJoint(ctx, variables, f.hsicOptions())
	if err != nil {
		return nil, err
	}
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
	if e := &res.Estimates; len(groups) == 2 {
		d.Unbiased, d.Normalized, d.NormalizedUnbiased = &e.Unbiased, &e.Normalized, &e.NormalizedUnbiased
		d.Estimator, claim = "biased", " are dependent"
	}
	d.Verdict = o.verdict(res.PValue, inProse(names)+claim)
	noteAll(o, res.Notes)
	o.noteFloor(d.Null, 1)
	return d, nil
}

func (f *frame) hsicOptions() *hsic.Options {
	return &hsic.Options{
		Null: hsic.Null(f.Null), Permutations: f.Permutations, Rank: f.Rank, Correction: f.Correction,
		Seed: f.Seed, Backend: f.Backend, MaxMemory: f.budget.MaxMemory(), Progress: f.Progress,
	}
}

func (f *frame) summary(res *hsic.Result, start time.Time) Summary {
	return Summary{
		Null: Null{string(res.Null), res.Permutations, res.Exhaustive, res.Approximate, res.Seed},
		Rows: f.table.Len(), Dropped: f.dropped, Seconds: time.Since(start).Seconds(),
	}
}

// frameOfGroups first gives each group of text or graphs that has no kernel the
// shared one, if that is for its kind of data, or else the default for that kind.
func frameOfGroups(t *dataset.Table, o *Options, groups []Group) (*frame, error) {
	var encode, asIs []string
	unused := structured.IsKernel(o.Kernel)
	for i := range groups {
		g := &groups[i]
		if g.Kernel == nil {
			g.Kernel = o.defaultKernel(t, g.Columns)
			if bothCompare[string](g.Kernel, o.Kernel) || bothCompare[kernelmat.Graph](g.Kernel, o.Kernel) {
				g.Kernel, unused = o.Kernel, false
			}
		}
		switch {
		case len(g.Columns) == 0:
			return nil, check.Optionf("each variable needs at least one column")
		case !structured.IsKernel(g.Kernel):
			encode = append(encode, g.Columns...)
		case len(g.Columns) > 1:
			return nil, check.Optionf("the kernel %v compares one column, not %d; name one", g.Kernel, len(g.Columns))
		default:
			asIs = append(asIs, g.Columns[0])
		}
	}
	if unused {
		return nil, check.Optionf("no variable is plainly free text or graphs, which %v compares; give it as %s",
			o.Kernel, check.Worded("a Group's Kernel", "KernelX", "or --kernel-y"))
	}
	slices.Sort(encode)
	return newFrame(t, o, slices.Compact(encode), asIs)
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
	if in := f.input(g.Columns[0]); len(g.Columns) == 1 && in.Kind == dataset.Category {
		return hsic.Categorical(f.values(in)), nil
	}
	shared, _ := f.Kernel.(kernelmat.Vector)
	return hsic.Numeric(f.matrix(g.Columns), shared), nil
}
