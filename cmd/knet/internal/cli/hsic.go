package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/internal/front/table"
	"github.com/kernelnet/kernelnet/internal/report"
	"github.com/kernelnet/kernelnet/tablestat"
)

type hsicFlags struct {
	testFlags
	x, y, joint      []string
	kernelX, kernelY kernelFlags
}

func (a *app) hsicCommand() *cobra.Command {
	var f hsicFlags
	cmd := &cobra.Command{
		Use:     "hsic DATA [--x COLS --y COLS [--given COLS] | --joint COLS]",
		GroupID: groupAnalysis,
		Short:   "Test whether columns are independent",
		Long: `Test whether two groups of columns are independent, with the Hilbert-Schmidt
Independence Criterion. With no columns named, test every pair of columns.

Numbers get a Gaussian kernel at the median distance, categories the delta kernel,
free text a spectrum kernel, and graphs the Weisfeiler-Lehman kernel. Unless a kernel
or a bandwidth is given, the p-value also joins tests on ranks at several bandwidths.`,
		Example: `  knet hsic builtin:diabetes --x bmi --y target
  knet hsic builtin:diabetes --x s1 --y target --given bmi,s5
  knet hsic builtin:diabetes --joint age,sex,bp
  knet hsic builtin:iris --plot pairs.png`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.runHSIC(cmd.Context(), args[0], &f) },
	}
	cmd.Flags().StringSliceVar(&f.x, "x", nil, "`COLS` of the first variable")
	cmd.Flags().StringSliceVar(&f.y, "y", nil, "`COLS` of the second variable")
	cmd.Flags().StringSliceVar(&f.joint, "joint", nil, "test these `COLS` for joint independence")
	cmd.Flags().StringSliceVar(&f.options.Given, "given", nil, "test for dependence beyond what these `COLS` explain")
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

func (a *app) runHSIC(ctx context.Context, source string, f *hsicFlags) error {
	o, err := a.testOptions(&f.testFlags)
	if err != nil {
		return err
	}
	groups, err := f.groups(source)
	if err != nil {
		return err
	}
	t, err := a.readForTest(ctx, source, &f.testFlags)
	if err != nil {
		return err
	}
	if groups == nil {
		return a.testPairs(ctx, t, f)
	}
	d, err := tablestat.Independence(ctx, t, groups, o)
	if err != nil {
		return err
	}
	return a.result(d, func(w io.Writer) {
		switch {
		case d.Given != nil:
			fmt.Fprintf(w, "statistic\t%.6g  (HSIC of the residuals)\n", d.Statistic)
		case d.Unbiased == nil:
			fmt.Fprintf(w, "statistic\t%.6g  (dHSIC, biased)\n", d.Statistic)
		default:
			fmt.Fprintf(w, "statistic\t%.6g  (HSIC, biased)\nunbiased\t%.6g\nnormalised\t%.4f\n",
				d.Statistic, *d.Unbiased, *d.Normalized)
		}
		fmt.Fprintf(w, "p-value\t%.4g\n", d.PValue)
		printSummary(w, d.DependenceSummary)
	})
}

// groups returns the variables that the flags name, or nil for all pairs.
func (f *hsicFlags) groups(source string) (groups []tablestat.Group, err error) {
	switch {
	case f.options.Given != nil && (len(f.options.Given) == 0 || f.x == nil):
		return nil, check.Optionf("--given needs at least one column, and --x and --y")
	case len(f.x) > 0 && len(f.y) > 0:
		x, errX := f.kernelX.over(f.kernel)
		y, errY := f.kernelY.over(f.kernel)
		return []tablestat.Group{{Columns: f.x, Kernel: x}, {Columns: f.y, Kernel: y}}, cmp.Or(errX, errY)
	case f.x != nil || f.y != nil:
		return nil, check.Optionf("--x and --y each need at least one column")
	case f.kernelX != kernelFlags{} || f.kernelY != kernelFlags{}:
		return nil, check.Optionf("a kernel for one variable needs --x and --y")
	case f.joint != nil && len(f.joint) < 2:
		return nil, check.Optionf("--joint needs at least two columns")
	case f.joint == nil && table.HoldsGraphs(source) && f.plot == "":
		f.joint = []string{structured.GraphColumn, "label"}
	}
	for _, name := range f.joint {
		groups = append(groups, tablestat.Group{Columns: []string{name}})
	}
	return groups, nil
}

func (a *app) testPairs(ctx context.Context, t *dataset.Table, f *hsicFlags) error {
	all, err := tablestat.Pairs(ctx, t, &f.options)
	if err == nil && f.plot != "" {
		err = a.savePlot(ctx, f.plot, report.PairMatrix(all, f.options.Alpha))
	}
	if err != nil {
		return err
	}
	return a.result(all, func(w io.Writer) {
		fmt.Fprintln(w, "x\ty\trows\tHSIC\tnormalised\tp-value\tcorrected")
		for _, p := range all.Pairs {
			fmt.Fprintf(w, "%s\t%s\t%d\t%.4g\t%.3f\t%.3g\t%.3g%s\n",
				printable(p.X), printable(p.Y), p.Rows, p.Statistic, p.Normalized, p.PValue, p.Adjusted, star(p.Dependent))
		}
		fmt.Fprintln(w, "\nestimator\tHSIC, biased")
		printSummary(w, all.DependenceSummary)
	})
}

func printSummary(w io.Writer, s tablestat.DependenceSummary) {
	printNull(w, s.Calibration)
	for _, v := range s.Variables {
		fmt.Fprintf(w, "kernel\t%s on %s\n", printable(shortKernel(v.Kernel, v.Bandwidth)), printable(cell.Group(v.Columns)))
	}
	fmt.Fprintf(w, "rows\t%d\n\n%s\n", s.Rows, printable(s.Verdict))
}
