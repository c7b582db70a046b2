package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/internal/report"
	"github.com/kernelnet/kernelnet/ism"
	"github.com/kernelnet/kernelnet/kernelmat"
)

type reduceFlags struct {
	read   readFlags
	kernel kernelFlags
	rows   rowFlags

	method, rule, plot string
	dims               count
	keep               []string
	text               string
	save               string
	first, second      []string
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
kpca finds the principal components in a kernel's feature space, without the label.
The method kcca finds the most correlated functions of two sets of columns, and adds
v1, v2, … for the second. With --save, knet transform can project new rows.`,
		Example: `  knet reduce builtin:wine --dims 2 --plot wine.png
  knet reduce cells.csv --label type --keep type -o reduced.csv
  knet reduce builtin:iris --method kpca --kernel matern32 --plot iris.png
  knet reduce builtin:iris --method kcca --y petal_length,petal_width --ignore label --save iris.knet`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.reduce(cmd.Context(), args[0], &f) },
	}
	flags := cmd.Flags()
	flags.Var(&f.dims, "dims", "number of dimensions (default: from the data; kpca, kcca: 2)")
	addOutput(cmd, "plot", &f.plot, plotFile, "draw the first two dimensions in `FILE` (.png or .svg)")
	flags.StringSliceVar(&f.keep, "keep", nil, "copy these `COLS`, such as the label, to the end of each row")
	addOutput(cmd, "save", &f.save, modelFile, "save the projection to `MODEL`")
	f.rows.add(cmd)
	section(cmd, sectionMethod, func(flags *pflag.FlagSet) {
		choiceFlag(cmd, flags, &f.method, "method", "ism", "the projection", "ism", "kpca", "kcca")
		flags.StringSliceVar(&f.first, "x", nil, "kcca: the first set of `COLS` (default: all the others)")
		flags.StringSliceVar(&f.second, "y", nil, "kcca: the second set of `COLS`")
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

// A reduction is the coordinates of a table's rows.
type reduction struct {
	z      *mat.Dense
	model  *kernelnet.Model // nil if the kernel compares strings or graphs
	target *dataset.Target  // that colours the plot, if any
}

func (a *app) reduce(ctx context.Context, source string, f *reduceFlags) error {
	if (f.method == "kcca") != (f.second != nil) || f.first != nil && f.second == nil {
		return check.Optionf("--method kcca goes with --y, the second set of columns, and perhaps --x, the first")
	}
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
	switch f.method {
	case "kpca":
		project = a.reduceByKPCA
	case "kcca":
		project = a.reduceByKCCA
	}
	r, err := project(ctx, t, f)
	if err != nil {
		return err
	}
	header := cell.Numbered("z", r.z.RawMatrix().Cols)
	if r.model != nil {
		header = r.model.Components()
	}
	if f.save != "" {
		if err := container.Save(ctx, f.save, r.model); err != nil {
			return err
		}
	}
	if f.plot != "" {
		title := f.method + " of " + source
		p, err := report.Reduction(title, r.z, t, r.target)
		if f.method == "kcca" {
			p = report.Scatter(title, "z1", "v1", report.Points{X: mat.Col(nil, 0, r.z), Y: mat.Col(nil, len(header)/2, r.z)})
		}
		if err == nil {
			err = a.savePlot(ctx, f.plot, p)
		}
		if err != nil {
			return err
		}
	}
	return a.writeEach(ctx, &f.rows, append(header, f.keep...), t.Len(), numbersOf(r.z), kept...)
}

func (a *app) reduceOptions(f *reduceFlags, r *readFlags, kernel kernelmat.Vector) *kernelnet.ReduceOptions {
	return &kernelnet.ReduceOptions{
		Components: int(f.dims), Kernel: kernel, Rule: ism.WidthRule(f.rule), NoScale: r.noScale,
		Ignore: r.ignore, Categorical: r.categorical, Numeric: r.numeric,
		Seed: a.seed, MaxMemory: a.maxMemory, Backend: a.be, Progress: a.progress,
	}
}

// project prints the notes of a new projection, and applies it to t a block of rows at a time.
func (a *app) project(ctx context.Context, m *kernelnet.Model, t *dataset.Table) (reduction, error) {
	const blockCells = 1 << 19
	a.messages(m.Summary().Messages)
	z, size := dense.New(t.Len(), len(m.Components())), max(64, blockCells/m.Encoder().Width())
	for lo := 0; lo < t.Len(); lo += size {
		hi := min(lo+size, t.Len())
		block, err := m.Transform(ctx, t.Rows(dense.Span(lo, hi)), nil)
		if err != nil {
			return reduction{}, err
		}
		dense.Copy(dense.Rows(z, lo, hi), block.RawMatrix())
	}
	return reduction{z: dense.Mat(z), model: m}, nil
}

// reduceByISM learns from the labelled rows of t, and projects all of them.
func (a *app) reduceByISM(ctx context.Context, t *dataset.Table, f *reduceFlags) (r reduction, err error) {
	if k := f.kernel.expression; k != "" && k != "gaussian" {
		return r, check.Optionf("the method ism uses the Gaussian kernel; leave out --kernel, and set its width with --sigma")
	}
	if f.noLabel || f.text != "" {
		return r, check.Optionf("--no-label and --text apply to --method kpca; " +
			"the method ism needs a label and columns of numbers")
	}
	labelled, target, err := a.labelled(t, &f.read)
	if err != nil {
		return r, err
	}
	m, err := kernelnet.ISM(ctx, labelled, target, a.reduceOptions(f, &f.read, kernelmat.Gaussian{Sigma: f.kernel.bandwidth()}))
	if err != nil {
		return r, err
	}
	r, err = a.project(ctx, m, t)
	if r.target = target; err != nil || !canMemorise(labelled.Len(), m.Encoder().Width()) {
		return r, err
	}
	a.notef("with so many columns for the rows, each row is placed by a projection that was learned without it")
	x, err := m.Encoder().Encode(labelled, nil)
	if err != nil {
		return r, err
	}
	labels := target.Labels
	if labels == nil {
		labels = folds.QuantileClasses(target.Values)
	}
	o := ism.Options{Seed: a.seed, MaxMemory: a.maxMemory, Backend: a.be, Progress: a.progress}
	heldOut, err := projectHeldOut(ctx, m.Estimator().(*ism.Model), x, labels, o)
	if err != nil {
		return r, err
	}
	label, err := t.Column(target.Name)
	for row, next := 0, 0; err == nil && row < t.Len() && next < labelled.Len(); row++ {
		if labelled.Len() == t.Len() || label.Text(row) != "" {
			r.z.SetRow(row, heldOut.RawRowView(next))
			next++
		}
	}
	return r, err
}

func (a *app) reduceByKCCA(ctx context.Context, t *dataset.Table, f *reduceFlags) (reduction, error) {
	parsed, err := f.kernel.parse()
	if err != nil {
		return reduction{}, err
	}
	kernel, onRows := parsed.(kernelmat.Vector)
	if parsed != nil && !onRows || f.text != "" || f.read.label != "" {
		return reduction{}, check.Optionf("the method kcca compares two sets of columns; it takes no --label, --text or kernel on strings or graphs")
	}
	m, err := kernelnet.KernelCCA(ctx, t, f.first, f.second, a.reduceOptions(f, &f.read, kernel))
	if err != nil {
		return reduction{}, err
	}
	return a.project(ctx, m, t)
}
