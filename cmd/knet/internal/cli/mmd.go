package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/internal/front/survey"
	"github.com/kernelnet/kernelnet/internal/front/table"
	"github.com/kernelnet/kernelnet/internal/report"
	"github.com/kernelnet/kernelnet/tablestat"
)

// errDrift is the failure that --fail-below asks for. It has its own exit status.
var errDrift = errors.New("the samples differ")

type mmdFlags struct {
	testFlags
	by, at string
}

func (a *app) mmdCommand() *cobra.Command {
	var f mmdFlags
	cmd := &cobra.Command{
		Use:     "mmd A B... | mmd DATA --by COL",
		GroupID: groupAnalysis,
		Short:   "Test whether two samples differ, and show where",
		Long: `Test whether the rows of A and B come from one distribution, with the maximum
mean discrepancy, and list the columns and rows in which they differ most. Unless a
kernel or a bandwidth is given, the p-value also joins each column's own test, on
ranks at several bandwidths, and a missing cell counts as a value.

Given further files, or a --by column with more than two values, the first sample
is the reference and each of the others is tested against it.`,
		Example: `  knet mmd builtin:diabetes --by sex --plot witness.png
  knet mmd reference.csv today.csv --fail-below 0.01`,
		Args: func(cmd *cobra.Command, args []string) error {
			if f.by != "" {
				return operands("DATA")(cmd, args)
			}
			return operands("A", "B")(cmd, args[:min(len(args), 2)])
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.runMMD(cmd.Context(), args, &f) },
	}
	cmd.Flags().StringVar(&f.by, "by", "", "split one table into samples by the values of `COL`")
	cmd.Flags().StringVar(&f.options.Reference, "reference", "",
		"the `VALUE` of --by that the others are tested against (default: the first, sorted)")
	cmd.Flags().StringSliceVar(&f.options.Columns, "columns", nil, "compare only these `COLS`")
	cmd.Flags().BoolVar(&f.options.Adaptive, "adaptive", false,
		"report the best of five bandwidths, and allow for the search")
	cmd.Flags().Var((*positive)(&f.options.FailBelow), "fail-below", "exit with status 3 if a p-value is below this")
	cmd.Flags().StringVar(&f.at, "at", "", "write the witness function at each row of `FILE`, as CSV")
	f.add(cmd, "the witness function", "permutation", "linear")
	return cmd
}

func (a *app) runMMD(ctx context.Context, sources []string, f *mmdFlags) error {
	inputs := append(slices.Clip(sources), f.at)
	o, err := a.testOptions(&f.testFlags)
	switch first := slices.Index(inputs, "-"); {
	case err != nil:
		return err
	case o.FailBelow > 1:
		return check.Optionf("--fail-below is %v; give a p-value between 0 and 1", o.FailBelow)
	case first >= 0 && slices.Contains(inputs[first+1:], "-"):
		return check.Optionf("standard input can be only one of the samples")
	case o.Columns == nil && table.HoldsGraphs(sources[0]):
		o.Columns = []string{structured.GraphColumn}
	}
	if f.at != "" {
		if o.At, err = a.read(ctx, f.at, &f.read); err != nil {
			return err
		}
	}
	all, err := a.compare(ctx, sources, f)
	if errors.Is(err, fault.ErrMemory) {
		return cmp.Or(a.comparisonNeeds(ctx, sources, f), err)
	} else if err != nil {
		return err
	}
	if len(all.Batches) == 1 {
		err = a.showComparison(ctx, all.Batches[0], f.plot)
	} else if f.plot == "" {
		err = a.result(all, func(w io.Writer) { printBatches(w, all) })
	} else {
		err = check.Optionf("--plot draws two samples, but there are %d; test one batch at a time", len(all.Batches)+1)
	}
	if err != nil && !isClosedPipe(err) {
		return err
	}
	drifted, err := all.FirstFailure()
	if drifted != nil {
		return fmt.Errorf("%w: p = %.3g for %s, below %v", errDrift, drifted.PValue, drifted.Samples[1], o.FailBelow)
	}
	return err
}

func (a *app) compare(ctx context.Context, sources []string, f *mmdFlags) (*tablestat.Comparisons, error) {
	var samples []tablestat.Sample
	budget := memory.NewBudget(a.maxMemory, 0)
	for _, source := range sources {
		f.read.file.MaxMemory = budget.MaxMemory() // what the earlier samples leave
		t, err := a.readForTest(ctx, source, &f.testFlags)
		if err == nil {
			err = sample.Reserve(&budget, t.Len(), memory.Floats(t.Len(), len(t.Names())+1))
		}
		if err != nil {
			return nil, err
		}
		samples = append(samples, tablestat.Sample{Name: source, Table: t})
	}
	if f.by == "" {
		return tablestat.Compare(ctx, samples, &f.options)
	}
	t, by, err := a.labelled(samples[0].Table, &readFlags{label: f.by, task: "classify"})
	if err != nil {
		return nil, err
	}
	return tablestat.CompareBy(ctx, t, by, &f.options)
}

// comparisonNeeds reads the samples a block at a time, and returns the refusal that names a
// limit that is enough. It returns nil if it cannot.
func (a *app) comparisonNeeds(ctx context.Context, sources []string, f *mmdFlags) error {
	o := &f.options
	all := survey.Samples{Skip: func(name string) bool {
		return cell.HasName(o.Ignore, name) || o.Columns != nil && !cell.HasName(o.Columns, name)
	}}
	f.read.file.MaxMemory = programBytes
	for _, source := range sources {
		if info, err := os.Stat(source); err == nil && !info.Mode().IsRegular() && !info.IsDir() || source == "-" {
			return nil // a pipe cannot be read again
		}
		if table.Stream(ctx, source, a.tableOptions(&f.read), func(b table.Batch) error { all.Add(b.Table); return nil }) != nil {
			return nil
		}
	}
	const mebibyte = 1 << 20
	need := math.Ceil(all.Bytes(o.Permutations > 0 || o.Null == "permutation" || o.FailBelow > 0, a.be.Threads()) / mebibyte)
	if need*mebibyte <= float64(memory.Limit(a.maxMemory)) {
		return nil
	} else if need*mebibyte > programBytes {
		need += programBytes / mebibyte
	}
	return check.Memoryf("comparing the samples needs %v MiB, over the memory limit; "+
		"give --max-memory %vMiB, or use fewer rows or columns", int64(need), int64(need))
}

func (a *app) showComparison(ctx context.Context, c *tablestat.Comparison, plot string) error {
	const listedColumns = 5
	if plot != "" {
		if err := a.savePlot(ctx, plot, report.Witness(c)); err != nil {
			return err
		}
	}
	if c.WitnessAt != nil && !a.json {
		a.notef("the witness is positive where %s is denser. %s", c.Samples[0], c.Verdict)
		return a.writeEach(ctx, new(rowFlags), []string{"witness"}, len(c.WitnessAt), func(w rowWriter, row int) {
			w.Numbers(c.WitnessAt[row])
		})
	}
	return a.result(c, func(w io.Writer) {
		fmt.Fprintf(w, "statistic\t%.6g  (MMD², unbiased, so it can be negative)\nbiased\t%.6g\np-value\t%.4g\n",
			c.Statistic, c.Biased, c.PValue)
		printNull(w, c.Calibration)
		fmt.Fprintf(w, "kernel\t%s", shortKernel(c.Kernel, c.Bandwidth))
		if len(c.Bandwidths) > 0 {
			fmt.Fprintf(w, ", the best of %d from %.4g to %.4g",
				len(c.Bandwidths), c.Bandwidths[0], slices.Max(c.Bandwidths))
		}
		fmt.Fprintf(w, "\nrows\t%d and %d\n", c.Rows[0], c.Rows[1])
		if len(c.Columns) > 1 {
			fmt.Fprintln(w, "\ncolumn that differs most\tMMD²\tp-value\tcorrected")
			for _, column := range c.Columns[:min(len(c.Columns), listedColumns)] {
				fmt.Fprintf(w, "%s\t%.4g\t%.3g\t%.3g",
					printable(column.Column), column.Statistic, column.PValue, column.Adjusted)
				if column.Missing != nil {
					fmt.Fprintf(w, "\tmissing in %.1f%% and %.1f%%", 100*column.Missing[0], 100*column.Missing[1])
				}
				fmt.Fprintln(w)
			}
		}
		fmt.Fprintln(w, "\nrow least like the other sample\tsample\twitness")
		for _, row := range c.Witness {
			fmt.Fprintf(w, "%s\t%s\t%+.4g\n", printable(row.Place), printable(row.Sample), row.Value)
		}
		fmt.Fprintf(w, "\n%s\n", printable(c.Verdict))
	})
}

func printBatches(w io.Writer, all *tablestat.Comparisons) {
	fmt.Fprintln(w, "batch\trows\tunbiased MMD²\tp-value\tcorrected\tnull\tkernel\tdiffers most in")
	for _, b := range all.Batches {
		column := "-"
		if b.Different && len(b.Columns) > 0 {
			column = printable(b.Columns[0].Column)
		}
		fmt.Fprintf(w, "%s\t%d\t%.4g\t%.3g\t%.3g\t%s\t%s\t%s\n",
			printable(b.Samples[1]), b.Rows[1], b.Statistic, b.PValue, b.Adjusted, b.Null,
			shortKernel(b.Kernel, b.Bandwidth), column)
	}
	fmt.Fprintf(w, "\nseed\t%d\n\n%s\n", all.Batches[0].Seed, printable(all.Verdict))
}
