package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

// trainFlags are the flags that fit and cv share.
type trainFlags struct {
	read   readFlags
	kernel kernelFlags

	options kernelnet.Options // those that the other fields do not set
	report  string
}

func (f *trainFlags) add(cmd *cobra.Command) {
	addOutput(cmd, "report", &f.report, reportFile, "write a self-contained HTML report to `FILE`")
	f.kernel.add(cmd, "")
	f.read.manyLabels = true
	f.read.addLabel(cmd)
	f.read.addColumns(cmd)
	addOptions(cmd, &f.options)
	f.read.addFile(cmd)
}

// trainingOptions returns the options of a fit to a DATA argument, and readies the flags for reading it.
func (a *app) trainingOptions(source string, f *trainFlags) (*kernelnet.Options, error) {
	o, r := &f.options, &f.read
	o.Label, o.Task, o.NoScale = r.label, r.labelTask(), r.noScale
	o.Ignore, o.Categorical, o.Numeric = r.ignore, r.categorical, r.numeric
	o.Seed, o.MaxMemory, o.Backend, o.Progress = a.seed, a.maxMemory, a.be, a.progress
	o.Kernel, o.Sigma = f.kernel.specification()
	if _, ok := o.ClassWeights[balanced]; ok {
		o.Balanced = true
		delete(o.ClassWeights, balanced)
	}
	if f.read.keepSpelling(o.Text); o.Group != kernelnet.None && !slices.Contains(o.Numeric, o.Group) {
		f.read.keepSpelling(o.Group)
	}
	r.file.Sparse = f.takesSparseRows()
	if table.HoldsGraphs(source) && o.Kernel == "" {
		return nil, check.Optionf("%s holds graphs, which need a graph kernel; add --method svm --kernel 'normalized(wl)'", source)
	}
	return o, r.checkLabels()
}

// takesSparseRows reports whether the method has a sparse path, and no flag needs a
// LIBSVM file's features as columns of their own.
func (f *trainFlags) takesSparseRows() bool {
	o := &f.options
	named := slices.Concat(o.Ignore, o.Categorical, o.Numeric, o.Increasing, o.Decreasing, f.read.file.Categorical, []string{o.Label, o.Weight, o.Exposure})
	named = append(named, slices.DeleteFunc([]string{o.Time, o.Group}, func(name string) bool { return name == kernelnet.None })...)
	return o.Task != dataset.Novelty && (o.Method == kernelnet.KNet || o.Method == kernelnet.SVM) && !strings.Contains(o.Kernel, "columns") &&
		!slices.ContainsFunc(named, func(name string) bool { return name != "" && !cell.SameName(name, "label") })
}

// keepSpelling stops the reader from taking 007 for 7 in the named columns.
func (r *readFlags) keepSpelling(names ...string) {
	r.file.Categorical = append(r.file.Categorical, slices.DeleteFunc(names, func(name string) bool { return name == "" })...)
}
