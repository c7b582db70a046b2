package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/cmd/knet/internal/report"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/ism"
)

type reduceFlags struct {
	read   readFlags
	kernel kernelFlags
	rows   rowFlags

	method, rule, plot string
	dims               count
	keep               []string
	text               string
	noLabel            bool
}

func (a *app) reduceCommand() *cobra.Command {
	var f reduceFlags
	cmd := &cobra.Command{
		Use:     "reduce DATA",
		GroupID: groupAnalysis,
		Short:   "Project a table onto a few dimensions",
		Long: `Write CSV with the coordinates z1, z2, … of each row. The method ism finds the
linear projection that depends most on the label, as measured by HSIC. The method
kpca finds the principal components in a kernel's feature space, without the label.`,
		Example: `  knet reduce builtin:wine --dims 2 --plot wine.png
  knet reduce cells.csv --label type --keep type -o reduced.csv
  knet reduce builtin:iris --method kpca --kernel matern32 --plot iris.png`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.reduce(cmd.Context(), args[0], &f) },
	}
	flags := cmd.Flags()
	flags.Var(&f.dims, "dims", "number of dimensions (default: from the data; kpca: 2)")
	addOutput(cmd, "plot", &f.plot, plotFile, "draw the first two dimensions in `FILE` (.png or .svg)")
	flags.StringSliceVar(&f.keep, "keep", nil, "copy these `COLS`, such as the label, to the end of each row")
	f.rows.add(cmd)
	section(cmd, sectionMethod, func(flags *pflag.FlagSet) {
		choiceFlag(cmd, flags, &f.method, "method", "ism", "the projection", "ism", "kpca")
		choiceFlag(cmd, flags, &f.rule, "width-rule", "spectrum", "ism: how to choose --dims", "spectrum", "variance")
		flags.BoolVar(&f.noLabel, "no-label", false, "kpca: no column is a label, so use them all")
	})
	f.kernel.add(cmd, "")
	addOption(cmd, "Text", &f.text)
	f.read.addLabel(cmd)
	cmd.MarkFlagsMutuallyExclusive("no-label", "label")
	cmd.MarkFlagsMutuallyExclusive("no-label", "labels")
	f.read.addColumns(cmd)
	f.read.addFile(cmd)
	return cmd
}

func (a *app) reduce(ctx context.Context, source string, f *reduceFlags) error {
	f.read.keepSpelling(append([]string{f.text}, f.keep...)...)
	t, err := a.read(ctx, source, &f.read)
	if err != nil {
		return err
	}
	kept, err := structured.Cells(t, f.keep)
	if err != nil {
		return err
	}
	project := a.reduceByISM
	if f.method == "kpca" {
		project = a.reduceByKPCA
	}
	z, target, err := project(ctx, t, f)
	if err != nil {
		return err
	}
	if f.plot != "" {
		p, err := report.Reduction(f.method+" of "+source, z, t, target)
		if err == nil {
			err = a.savePlot(ctx, f.plot, p)
		}
		if err != nil {
			return err
		}
	}
	return a.writeEach(ctx, &f.rows, append(numbered("z", z.RawMatrix().Cols), f.keep...), t.Len(), numbersOf(z), kept...)
}

// reduceByISM learns from the labelled rows of t, and projects all of them.
func (a *app) reduceByISM(ctx context.Context, t *dataset.Table, f *reduceFlags) (*mat.Dense, *dataset.Target, error) {
	if k := f.kernel.expression; k != "" && k != "gaussian" {
		return nil, nil, check.Optionf("the method ism uses the Gaussian kernel; leave out --kernel, and set its width with --sigma")
	}
	if f.noLabel || f.text != "" {
		return nil, nil, check.Optionf("--no-label and --text apply to --method kpca; " +
			"the method ism needs a label and columns of numbers")
	}
	labelled, target, err := a.labelled(t, &f.read)
	if err != nil {
		return nil, nil, err
	}
	columns := a.encoderOptions(&f.read)
	columns.Label = target.Name
	x, encoder, err := a.encode(labelled, columns)
	if err != nil {
		return nil, nil, err
	}
	if width := encoder.Width(); int(f.dims) > width {
		return nil, nil, check.Optionf("--dims is %d, but there are only %d input columns", f.dims, width)
	}
	labels := target.Labels
	if labels == nil {
		labels = folds.QuantileClasses(target.Values)
		a.notef("the method ism needs classes, so the label is cut at its quantiles into %d", slices.Max(labels)+1)
	}
	o := ism.Options{
		Width: int(f.dims), Rule: ism.WidthRule(f.rule), Sigma: f.kernel.bandwidth(),
		Seed: a.seed, MaxMemory: a.maxMemory, Backend: a.be, Progress: a.progress,
	}
	m, err := ism.Fit(ctx, x, labels, &o)
	if err != nil {
		return nil, nil, err
	}
	s := m.Summary()
	a.notef("ism: width %d, σ = %.3g, HSIC = %.3g, %d iterations (stopped by: %s)", s.Width, s.Sigma, s.HSIC, s.Iterations, s.Stop)
	all := x
	if labelled.Len() < t.Len() {
		if all, err = encoder.Encode(t, nil); err != nil {
			return nil, nil, err
		}
	}
	z, err := m.Transform(ctx, all)
	if err != nil || !canMemorise(x) {
		return z, target, err
	}
	a.notef("with so many columns for the rows, each row is placed by a projection that was learned without it")
	heldOut, err := projectHeldOut(ctx, m, x, labels, o)
	if err != nil {
		return nil, nil, err
	}
	label, err := t.Column(target.Name)
	for row, next := 0, 0; err == nil && row < t.Len() && next < labelled.Len(); row++ {
		if all == x || label.Text(row) != "" {
			z.SetRow(row, heldOut.RawRowView(next))
			next++
		}
	}
	return z, target, err
}
