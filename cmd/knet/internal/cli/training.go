package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

// trainFlags are the flags that fit and cv share.
type trainFlags struct {
	read   readFlags
	kernel kernelFlags

	options      kernelnet.Options // those that the other fields do not set
	classWeights []string
	report       string
}

func (f *trainFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.report, "report", "", "write a self-contained HTML report to `FILE`")
	o := &f.options
	section(cmd, sectionMethod, func(flags *pflag.FlagSet) {
		choiceFlag(cmd, flags, (*string)(&o.Method), "method", "knet", "the model", "knet", "knet-paper", "svm", "ridge", "gp")
		flags.Var((*count)(&o.Effort), "effort", "knet: trade time for accuracy, from 1 to 5 (default 3)")
		flags.Var((*count)(&o.Depth), "depth", "networks: number of layers (default: from the data)")
		flags.Var((*count)(&o.Width), "width", "networks: directions that a layer keeps (default: from the data)")
		flags.Var((*count)(&o.Features), "features", "knet, ridge, gp: landmarks; knet-paper: random features")
		flags.Var((*positive)(&o.Lambda), "lambda", "knet, ridge: penalty; gp: noise variance (default: from the data)")
		flags.Var((*positive)(&o.C), "C", "svm: cost of a margin violation (default: from the data)")
		flags.Var((*positive)(&o.Epsilon), "epsilon", "svm: error that regression ignores (default: a tenth of the target's sd)")
		flags.BoolVar(&o.Probability, "probability", false, "svm: calibrate probabilities")
		flags.BoolVar(&o.FixKernel, "fix-kernel", false, "gp: keep the kernel as given, instead of tuning it from there")
		flags.BoolVar(&o.Noiseless, "noiseless", false, "gp: interpolate the targets")
		flags.StringSliceVar(&o.Trend, "trend", nil,
			"gp, ridge: a trend without penalty: constant, linear, or the `COLS` with a slope")
		choiceFlag(cmd, flags, (*string)(&o.Loss), "loss", "", "ridge: the cost of a miss (default: squared)",
			"squared", "logistic", "huber", "quantile")
		flags.Var((*positive)(&o.Quantile), "quantile", "ridge: the quantile that --loss quantile predicts (default 0.5)")
		flags.StringSliceVar(&f.classWeights, "class-weights", nil, "knet, svm: `WEIGHTS` such as fraud=10,ok=1, or balanced")
		flags.BoolVar(&o.Balanced, "balanced", false, "knet, svm: give every class the same total weight")
	})
	f.kernel.add(cmd, "")
	addTextFlag(cmd, &o.Text)
	f.read.addLabel(cmd)
	addWeightFlag(cmd, &o.Weight)
	f.read.addColumns(cmd)
	f.read.addFile(cmd)
}

// trainingOptions returns the options of a fit to a DATA argument, and readies the flags for reading it.
func (a *app) trainingOptions(source string, f *trainFlags) (*kernelnet.Options, error) {
	o, r := &f.options, &f.read
	o.Label, o.Task, o.NoScale = r.label, r.labelTask(), r.noScale
	o.Ignore, o.Categorical, o.Numeric = r.ignore, r.categorical, r.numeric
	o.Seed, o.MaxMemory, o.Backend, o.Progress = a.seed, a.maxMemory, a.be, a.progress
	o.Kernel, o.Sigma = f.kernel.specification()
	if err := setClassWeights(o, f.classWeights); err != nil {
		return nil, err
	}
	f.read.keepSpelling(o.Text)
	r.file.Sparse = f.takesSparseRows()
	if table.HoldsGraphs(source) && o.Kernel == "" {
		return nil, check.Optionf("%s holds graphs, which need a graph kernel; add --method svm --kernel 'normalized(wl)'", source)
	}
	return o, nil
}

// takesSparseRows reports whether the method has a sparse path, and no flag needs a
// LIBSVM file's features as columns of their own.
func (f *trainFlags) takesSparseRows() bool {
	o := &f.options
	named := slices.Concat(o.Ignore, o.Categorical, o.Numeric, f.read.file.Categorical, []string{o.Label, o.Weight})
	return (o.Method == kernelnet.KNet || o.Method == kernelnet.SVM) && !strings.Contains(o.Kernel, "columns") &&
		!slices.ContainsFunc(named, func(name string) bool { return name != "" && !cell.SameName(name, "label") })
}

// keepSpelling stops the reader from taking 007 for 7 in the named columns.
func (r *readFlags) keepSpelling(names ...string) {
	r.file.Categorical = append(r.file.Categorical, slices.DeleteFunc(names, func(name string) bool { return name == "" })...)
}

func setClassWeights(o *kernelnet.Options, entries []string) error {
	o.ClassWeights = map[string]float64{}
	for _, entry := range entries {
		if entry == "balanced" {
			o.Balanced = true
			continue
		}
		class, weight, ok := cutClass(entry)
		if !ok {
			return check.Optionf("--class-weights has %q; write CLASS=WEIGHT, as in fraud=10,ok=1", entry)
		}
		o.ClassWeights[class] = weight
	}
	return nil
}
