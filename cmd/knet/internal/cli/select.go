package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet/internal/report"
	"github.com/kernelnet/kernelnet/tablestat"
)

type selectFlags struct {
	testFlags
	k      count
	screen bool
}

func (a *app) selectCommand() *cobra.Command {
	var f selectFlags
	cmd := &cobra.Command{
		Use:     "select DATA [-k K | --screen]",
		GroupID: groupAnalysis,
		Short:   "Find the columns on which the label depends",
		Long: `Rank the columns on which the label depends, in any shape. Each step takes the
column, or the interacting pair, that tells most beyond those already taken.

With --screen, test every column alone instead, and list all that tell something,
however much they repeat each other.`,
		Example: `  knet select builtin:rings -k 4
  knet select builtin:wdbc -k 5 --json
  knet select builtin:wdbc --screen`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.runSelect(cmd.Context(), args[0], &f) },
	}
	cmd.Flags().VarP(&f.k, "count", "k", "number of columns to select (default 10)")
	addOutput(cmd, "plot", &f.plot, plotFile, "draw the ranking in a .png or .svg `FILE`")
	cmd.Flags().BoolVar(&f.screen, "screen", false, "test every column, with control of the false discovery rate")
	cmd.Flags().Float64Var(&f.options.Alpha, "alpha", defaultAlpha, "level `P`, or under --screen the false discovery rate")
	cmd.MarkFlagsMutuallyExclusive("screen", "count")
	cmd.MarkFlagsMutuallyExclusive("screen", "plot")
	f.addIndependent(cmd)
	f.read.addLabel(cmd)
	f.read.addColumns(cmd)
	f.read.addFile(cmd)
	return cmd
}

func (a *app) runSelect(ctx context.Context, source string, f *selectFlags) error {
	o, err := a.testOptions(&f.testFlags)
	if err != nil {
		return err
	}
	t, err := a.read(ctx, source, &f.read)
	if err != nil {
		return err
	}
	t, target, err := a.labelled(t, &f.read)
	if err != nil {
		return err
	}
	if f.screen {
		s, err := tablestat.Screen(ctx, t, target, o)
		if err != nil {
			return err
		}
		return a.result(s, func(w io.Writer) { printScreening(w, s) })
	}
	s, err := tablestat.Select(ctx, t, target, int(f.k), o)
	if err != nil {
		return err
	}
	if f.plot != "" {
		if err := a.savePlot(ctx, f.plot, report.Selection(s)); err != nil {
			return err
		}
	}
	return a.result(s, func(w io.Writer) { printSelection(w, s) })
}

func printSelection(w io.Writer, r *tablestat.Selection) {
	fmt.Fprintln(w, "rank\tcolumn\texplained\tHSIC alone\tp-value\tadds")
	for i, c := range r.Ranking {
		adds := "yes"
		switch {
		case c.CopyOf != "":
			adds = "no: a copy of " + printable(c.CopyOf)
		case !c.Significant:
			adds = "no more than chance"
		case c.Partner != "":
			adds = "yes, with " + printable(c.Partner)
		}
		fmt.Fprintf(w, "%d\t%s\t%.3f\t%.3f\t%.3g\t%s\n", i+1, printable(c.Column), c.Explained, c.Alone, c.Adjusted, adds)
	}
	printSelectionSummary(w, "greedy HSIC on residuals", r.SelectionSummary)
}

// printScreening lists the columns that were found, and the next one.
func printScreening(w io.Writer, s *tablestat.Screening) {
	fmt.Fprintln(w, "rank\tcolumn\tHSIC\tp-value\tcorrected")
	for i, c := range s.Ranking[:min(len(s.Features)+1, len(s.Ranking))] {
		fmt.Fprintf(w, "%d\t%s\t%.3f\t%.3g\t%.3g%s\n",
			i+1, printable(c.Column), c.Alone, c.PValue, c.Adjusted, star(c.Significant))
	}
	printSelectionSummary(w, "HSIC of each column alone, at several bandwidths", s.SelectionSummary)
}

func printSelectionSummary(w io.Writer, method string, r tablestat.SelectionSummary) {
	fmt.Fprintf(w, "\nmethod\t%s\n", method)
	fmt.Fprintf(w, "kernel\t%s on %s; gaussian on the ranks of numbers\n",
		shortKernel(r.Kernel, r.Bandwidth), printable(r.Label))
	fmt.Fprintf(w, "seed\t%d\nrows\t%d\n\n%s\n", r.Seed, r.Rows, printable(r.Verdict))
}
