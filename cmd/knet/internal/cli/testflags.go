package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/tablestat"
)

const defaultAlpha = 0.05

// testFlags are what the commands hsic, mmd, select and watch share.
type testFlags struct {
	read    readFlags
	kernel  kernelFlags
	plot    string
	options tablestat.Options
}

func (f *testFlags) add(cmd *cobra.Command, plotUsage string, nulls ...string) {
	o := &f.options
	addOutput(cmd, "plot", &f.plot, plotFile, "draw "+plotUsage+" in a .png or .svg `FILE`")
	f.addOrder(cmd)
	section(cmd, sectionMethod, func(flags *pflag.FlagSet) {
		choiceFlag(cmd, flags, &o.Null, "null", "", "source of the p-value (default: by size)", nulls...)
		flags.Var((*count)(&o.Permutations), "permutations", "number of random permutations (default 999)")
		flags.Var((*count)(&o.Rank), "rank", "most features of a kernel under --null linear")
		flags.Float64Var(&o.Alpha, "alpha", defaultAlpha, "level `P` of the verdict")
		choiceFlag(cmd, flags, (*string)(&o.Correction), "correction", "holm", "correction for many p-values", "holm", "bh")
	})
	f.kernel.add(cmd, "")
	f.read.addColumns(cmd)
	f.read.addFile(cmd)
}

// addOrder adds the flags that say what the order of the rows means.
func (f *testFlags) addOrder(cmd *cobra.Command) {
	f.addIndependent(cmd)
	cmd.Flags().BoolVar(&f.options.Serial, "serial", false, "allow for even faint correlation of neighbouring rows")
	cmd.MarkFlagsMutuallyExclusive("serial", "independent")
}

func (f *testFlags) addIndependent(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.options.Independent, "independent", false,
		"the order of the rows means nothing (default: allow for neighbours that are alike)")
}

// testOptions checks the flags before any input is read, and completes the options.
func (a *app) testOptions(f *testFlags) (o *tablestat.Options, err error) {
	o, r := &f.options, &f.read
	o.Ignore, o.Categorical, o.Numeric, o.NoScale = r.ignore, r.categorical, r.numeric, r.noScale
	o.Seed, o.Backend, o.MaxMemory, o.Progress = a.seed, a.be, a.maxMemory, a.progress
	o.Note = func(m fault.Message) { a.notef("%s", m) }
	if o.Alpha == 0 { // which the library would take for its default
		return nil, check.Optionf("--alpha is 0; give a level between 0 and 1")
	}
	o.Kernel, err = f.kernel.parse()
	return o, err
}

func printNull(w io.Writer, n tablestat.Calibration) {
	null := string(n.Null)
	switch {
	case n.Exhaustive:
		null += fmt.Sprintf(", all %d arrangements", n.Permutations)
	case n.Permutations > 0:
		null += fmt.Sprintf(", %d random", n.Permutations)
	case n.Approximate:
		null += "; the statistic is approximate"
	}
	if n.Block > 1 {
		null += fmt.Sprintf("; up to %d neighbouring rows count as one", n.Block)
	}
	if n.Robust {
		fmt.Fprintln(w, "test\trobust: several bandwidths, on ranks, joined in one p-value")
	}
	fmt.Fprintf(w, "null\t%s\nseed\t%d\n", null, n.Seed)
}

// shortKernel rounds the bandwidth in a kernel's expression, for reading.
func shortKernel(kernel string, sigma float64) string {
	return strings.Replace(kernel, fmt.Sprint("sigma=", sigma), fmt.Sprintf("sigma=%.4g", sigma), 1)
}

// star marks a corrected p-value that is significant.
func star(significant bool) string {
	if significant {
		return " *"
	}
	return ""
}

// readForTest reads a table with its ignored columns, unless memory is limited, since the
// rows may be sorted by one of them.
func (a *app) readForTest(ctx context.Context, source string, f *testFlags) (*dataset.Table, error) {
	read := f.read
	if a.memoryLimit == 0 && !f.options.Independent {
		read.ignore = nil
	}
	return a.read(ctx, source, &read)
}
