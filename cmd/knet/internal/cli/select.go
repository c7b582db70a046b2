package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet/cmd/knet/internal/report"
	"github.com/kernelnet/kernelnet/tablestat"
)

type selectFlags struct {
	testFlags
	k count
}

func (a *app) selectCommand() *cobra.Command {
	var f selectFlags
	f.options.Alpha = defaultAlpha
	cmd := &cobra.Command{
		Use:     "select DATA [-k K]",
		GroupID: groupAnalysis,
		Short:   "Find the columns on which the label depends",
		Long: `Rank the columns on which the label depends, in any shape. Each step takes the
column, or the interacting pair, that tells most beyond those already taken.`,
		Example: `  knet select builtin:rings -k 4
  knet select builtin:wdbc -k 5 --json`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.runSelect(cmd.Context(), args[0], &f) },
	}
	cmd.Flags().VarP(&f.k, "count", "k", "number of columns to select (default 10)")
	cmd.Flags().StringVar(&f.plot, "plot", "", "draw the ranking in a .png or .svg `FILE`")
	f.read.addLabel(cmd)
	f.read.addColumns(cmd)
	f.read.addFile(cmd)
	return cmd
}

func (a *app) runSelect(ctx context.Context, source string, f *selectFlags) error {
	o, err := a.testOptions(&f.testFlags, source)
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
	fmt.Fprintln(w, "rank\tcolumn\texplained\tHSIC alone\tadds")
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
		fmt.Fprintf(w, "%d\t%s\t%.3f\t%.3f\t%s\n", i+1, printable(c.Column), c.Explained, c.Alone, adds)
	}
	fmt.Fprintln(w, "\nmethod\tgreedy HSIC on residuals")
	fmt.Fprintf(w, "kernel\t%s on %s; gaussian on the ranks of numbers\n", r.Kernel, printable(r.Label))
	fmt.Fprintf(w, "seed\t%d\nrows\t%d\n\n%s\n", r.Seed, r.Rows, printable(r.Verdict))
}
