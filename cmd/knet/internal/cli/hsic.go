package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/structured"
	"github.com/kernelnet/kernelnet/internal/table"
	"github.com/kernelnet/kernelnet/kernelmat"
)

type hsicFlags struct {
	testFlags
	x, y, joint      []string
	kernelX, kernelY kernelFlags
	correction       string
}

func (a *app) hsicCommand() *cobra.Command {
	var f hsicFlags
	cmd := &cobra.Command{
		Use:     "hsic DATA [--x COLS --y COLS | --joint COLS]",
		GroupID: groupAnalysis,
		Short:   "Test whether columns are independent",
		Long: `Test whether two groups of columns are independent, with the Hilbert-Schmidt
Independence Criterion. With no columns named, test every pair of columns.

Numbers get a Gaussian kernel at the median distance, categories the delta kernel,
free text a spectrum kernel, and graphs the Weisfeiler-Lehman kernel.`,
		Example: `  knet hsic builtin:diabetes --x bmi --y target
  knet hsic builtin:diabetes --joint age,sex,bp
  knet hsic builtin:iris --plot pairs.png`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.runHSIC(cmd.Context(), args[0], &f) },
	}
	cmd.Flags().StringSliceVar(&f.x, "x", nil, "`COLS` of the first variable")
	cmd.Flags().StringSliceVar(&f.y, "y", nil, "`COLS` of the second variable")
	cmd.Flags().StringSliceVar(&f.joint, "joint", nil, "test these `COLS` for joint independence")
	choiceFlag(cmd, cmd.Flags(), &f.correction, "correction", "holm", "correction for testing all pairs", "holm", "bh")
	f.add(cmd, "the matrix of all pairs", "permutation", "gamma", "linear")
	f.kernelX.add(cmd, "-x")
	f.kernelY.add(cmd, "-y")
	cmd.MarkFlagsRequiredTogether("x", "y")
	for _, flag := range []string{"joint", "plot", "correction"} {
		cmd.MarkFlagsMutuallyExclusive("x", flag)
	}
	cmd.MarkFlagsMutuallyExclusive("joint", "plot")
	cmd.MarkFlagsMutuallyExclusive("joint", "correction")
	return cmd
}

// group is the columns of one variable, with the kernel flags given for it alone.
type group struct {
	names []string
	own   kernelFlags
}

func (a *app) runHSIC(ctx context.Context, source string, f *hsicFlags) error {
	if err := f.check([]string{source}); err != nil {
		return err
	}
	var groups []group
	switch {
	case len(f.x) > 0 && len(f.y) > 0:
		groups = []group{{f.x, f.kernelX}, {f.y, f.kernelY}}
	case f.x != nil || f.y != nil:
		return check.Optionf("--x and --y each need at least one column")
	case f.kernelX != kernelFlags{} || f.kernelY != kernelFlags{}:
		return check.Optionf("a kernel for one variable needs --x and --y")
	case f.joint != nil && len(f.joint) < 2:
		return check.Optionf("--joint needs at least two columns")
	case f.joint == nil && table.HoldsGraphs(source) && f.plot == "":
		groups = []group{{names: []string{structured.GraphColumn}}, {names: []string{"label"}}}
	}
	for _, name := range f.joint {
		groups = append(groups, group{names: []string{name}})
	}
	t, err := a.read(ctx, source, &f.read)
	if err != nil {
		return err
	}
	if groups == nil {
		return a.testPairs(ctx, t, f)
	}
	o, variables, err := a.variables(t, groups, f)
	if err != nil {
		return err
	}
	options, err := a.hsicOptions(f, o)
	if err != nil {
		return err
	}
	start := time.Now()
	res, err := hsic.TestJoint(ctx, variables, options)
	if err != nil {
		return err
	}
	out := newHSICResult(res, groups, f.alpha)
	out.Seconds, out.Dropped = time.Since(start).Seconds(), o.dropped
	a.notes(res.Notes)
	a.noteFloor(out.nullResult, 1, f.alpha)
	return a.result(out, out.print)
}

func (a *app) hsicOptions(f *hsicFlags, o *observations) (*hsic.Options, error) {
	limit, err := a.memoryBeside(o.bytes(), o.table.Len())
	return &hsic.Options{
		Null: hsic.Null(f.null), Permutations: int(f.permutations), Rank: int(f.rank), Correction: hsic.Correction(f.correction),
		Seed: a.seed, Backend: a.be, MaxMemory: limit, Progress: a.progress,
	}, err
}

// variables gives each group its own kernel, or else the shared one if that is for
// its kind of data, or else the default for that kind.
func (a *app) variables(t *dataset.Table, groups []group, f *hsicFlags) (*observations, []hsic.Variable, error) {
	shared, err := f.kernel.parse()
	if err != nil {
		return nil, nil, err
	}
	kernels := make([]any, len(groups))
	var encode, verbatim []string
	unused := isVerbatim(shared)
	for i, g := range groups {
		if kernels[i], err = g.ownKernel(f.kernel); err != nil {
			return nil, nil, err
		}
		if kernels[i] == nil {
			if kernels[i] = verbatimKernel(t, g.names, &f.read); sameSamples(kernels[i], shared) {
				kernels[i], unused = shared, false
			}
		}
		switch {
		case !isVerbatim(kernels[i]):
			encode = append(encode, g.names...)
		case len(g.names) > 1:
			return nil, nil, check.Optionf("the kernel %v compares one column, not %d; name one", kernels[i], len(g.names))
		default:
			verbatim = append(verbatim, g.names[0])
		}
	}
	if unused {
		return nil, nil, check.Optionf("no variable is plainly free text or graphs, which %v compares; give it as --kernel-x or --kernel-y", shared)
	}
	o, err := a.observe(t, &f.read, slices.Compact(slices.Sorted(slices.Values(encode))), verbatim)
	if err != nil {
		return nil, nil, err
	}
	variables := make([]hsic.Variable, len(groups))
	for i, g := range groups {
		if variables[i], err = o.variable(g.names, kernels[i], shared); err != nil {
			return nil, nil, err
		}
	}
	return o, variables, nil
}

// ownKernel is nil unless a flag was given for this variable alone. A lone
// --sigma-x keeps the shared kernel, and a lone --kernel-x the shared bandwidth.
func (g group) ownKernel(shared kernelFlags) (any, error) {
	if g.own == (kernelFlags{}) {
		return nil, nil
	}
	g.own.expression = cmp.Or(g.own.expression, shared.expression)
	kernel, err := g.own.parse()
	if vector, ok := kernel.(kernelmat.Vector); ok && shared.bandwidth() > 0 {
		return kernelmat.WithBandwidth(vector, shared.bandwidth()), nil
	}
	return kernel, err
}

func sameSamples(a, b any) bool {
	return implements[kernelmat.Kernel[string]](a, b) || implements[kernelmat.Kernel[kernelmat.Graph]](a, b)
}

func implements[T any](a, b any) bool {
	_, first := a.(T)
	_, second := b.(T)
	return first && second
}

// variable returns the named columns under the kernel. If that is nil, categories
// take the delta kernel and numbers the shared one.
func (o *observations) variable(names []string, kernel, shared any) (hsic.Variable, error) {
	switch k := kernel.(type) {
	case kernelmat.Kernel[string]:
		texts, err := o.texts(names[0])
		return hsic.Samples(texts, k), err
	case kernelmat.Kernel[kernelmat.Graph]:
		parsed, err := o.graphs(names[0])
		return hsic.Samples(parsed, k), err
	case kernelmat.Vector:
		return hsic.Numeric(o.matrix(names...), k), nil
	}
	if o.categorical(names) {
		return hsic.Categorical(hotColumns(o.x, o.spans[names[0]])), nil
	}
	k, _ := shared.(kernelmat.Vector)
	return hsic.Numeric(o.matrix(names...), k), nil
}

type variableResult struct {
	Columns   []string `json:"columns"`
	Kernel    string   `json:"kernel"`
	Bandwidth float64  `json:"sigma,omitempty"`
}

type hsicResult struct {
	Statistic  float64  `json:"statistic"`
	Estimator  string   `json:"estimator"`
	Unbiased   *float64 `json:"unbiased,omitempty"`
	Normalized *float64 `json:"normalized,omitempty"`
	// NormalizedUnbiased is what hyppo calls the statistic.
	NormalizedUnbiased *float64 `json:"normalized_unbiased,omitempty"`
	PValue             float64  `json:"p_value"`
	nullResult
	Variables []variableResult `json:"variables"`
	Rows      int              `json:"rows"`
	Dropped   int              `json:"rows_dropped"`
	Seconds   float64          `json:"seconds"`
	Dependent bool             `json:"dependent"`
	Verdict   string           `json:"verdict"`
}

func hsicNull(res *hsic.Result) nullResult {
	return nullResult{string(res.Null), res.Permutations, res.Exhaustive, res.Approximate, res.Seed}
}

func newHSICResult(res *hsic.Result, groups []group, alpha float64) *hsicResult {
	out := &hsicResult{Statistic: res.Statistic, Estimator: "dhsic", PValue: res.PValue, nullResult: hsicNull(res), Rows: res.Rows, Dependent: res.PValue <= alpha}
	var names []string
	for i, g := range groups {
		out.Variables = append(out.Variables, variableResult{g.names, res.Kernels[i].Name, res.Kernels[i].Bandwidth})
		names = append(names, groupName(g.names))
	}
	claim := inProse(names) + " are not jointly independent"
	if len(groups) == 2 {
		e := &res.Estimates
		out.Estimator, out.Unbiased, out.Normalized, out.NormalizedUnbiased = "biased", &e.Unbiased, &e.Normalized, &e.NormalizedUnbiased
		claim = inProse(names) + " are dependent"
	}
	out.Verdict = verdict(res.PValue, alpha, claim)
	return out
}

func (r *hsicResult) print(w io.Writer) {
	if r.Unbiased == nil {
		fmt.Fprintf(w, "statistic\t%.6g  (dHSIC, biased)\n", r.Statistic)
	} else {
		fmt.Fprintf(w, "statistic\t%.6g  (HSIC, biased)\nunbiased\t%.6g\nnormalised\t%.4f\n", r.Statistic, *r.Unbiased, *r.Normalized)
	}
	fmt.Fprintf(w, "p-value\t%.4g\n", r.PValue)
	r.nullResult.print(w)
	for _, v := range r.Variables {
		fmt.Fprintf(w, "kernel\t%s on %s\n", shortKernel(v.Kernel, v.Bandwidth), groupName(v.Columns))
	}
	fmt.Fprintf(w, "rows\t%d\n\n%s\n", r.Rows, r.Verdict)
}
