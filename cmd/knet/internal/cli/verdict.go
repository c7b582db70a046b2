package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// testFlags are what the commands hsic and mmd share.
type testFlags struct {
	read               readFlags
	kernel             kernelFlags
	null, plot         string
	permutations, rank count
	alpha              float64
}

func (f *testFlags) add(cmd *cobra.Command, plotUsage string, nulls ...string) {
	cmd.Flags().StringVar(&f.plot, "plot", "", "draw "+plotUsage+" in a .png or .svg `FILE`")
	section(cmd, sectionMethod, func(flags *pflag.FlagSet) {
		choiceFlag(cmd, flags, &f.null, "null", "", "source of the p-value (default: by size)", nulls...)
		flags.Var(&f.permutations, "permutations", "number of random permutations (default 999)")
		flags.Var(&f.rank, "rank", "most features of a kernel under --null linear")
		flags.Float64Var(&f.alpha, "alpha", 0.05, "level `P` of the verdict")
	})
	f.kernel.add(cmd, "")
	f.read.addColumns(cmd)
	f.read.addFile(cmd)
}

func (f *testFlags) check(inputs []string) error {
	if !(f.alpha > 0 && f.alpha < 1) {
		return check.Optionf("--alpha is %v; give a level between 0 and 1", f.alpha)
	}
	if err := checkPlotName(f.plot); err != nil {
		return err
	}
	return checkOutputs(inputs, f.plot)
}

// nullResult says where a p-value came from.
type nullResult struct {
	Null         string `json:"null"`
	Permutations int    `json:"permutations"`
	Exhaustive   bool   `json:"exhaustive"`
	Approximate  bool   `json:"approximate"`
	Seed         uint64 `json:"seed"`
}

func (n nullResult) print(w io.Writer) {
	switch {
	case n.Exhaustive:
		fmt.Fprintf(w, "null\tpermutation, all %d arrangements\n", n.Permutations)
	case n.Permutations > 0:
		fmt.Fprintf(w, "null\tpermutation, %d random\n", n.Permutations)
	case n.Approximate:
		fmt.Fprintf(w, "null\t%s; the statistic is a low-rank approximation\n", n.Null)
	default:
		fmt.Fprintf(w, "null\t%s\n", n.Null)
	}
	fmt.Fprintf(w, "seed\t%d\n", n.Seed)
}

// arrangements counts the observed one too.
func (n nullResult) arrangements() int {
	if n.Exhaustive {
		return n.Permutations
	}
	return n.Permutations + 1
}

// noteFloor warns when no data could give a significant p-value, since it is at
// least the multiple over the number of arrangements.
func (a *app) noteFloor(n nullResult, multiple int, alpha float64) {
	arrangements, remedy := n.arrangements(), "raise --permutations"
	if n.Exhaustive {
		remedy = "more rows are needed"
	}
	if floor := float64(multiple) / float64(arrangements); n.Permutations > 0 && floor > alpha {
		a.notef("%d arrangements cannot give a p-value below %.3g here; %s", arrangements, min(floor, 1), remedy)
	}
}

// verdict is the plain sentence that ends a test.
func verdict(p, alpha float64, claim string) string {
	if p > alpha {
		claim = "There is no evidence that " + claim
	}
	return fmt.Sprintf("%s (p = %.3g, at level %v).", claim, p, alpha)
}

// groupName names a list of columns in a sentence.
func groupName(names []string) string {
	switch {
	case len(names) == 1:
		return printable(names[0])
	case len(names) > 4:
		return fmt.Sprintf("(%s and %d more)", printable(names[0]), len(names)-1)
	}
	return "(" + printable(strings.Join(names, ", ")) + ")"
}

// inProse lists names as in "a, b and c".
func inProse(names []string) string {
	const most = 6
	switch last := len(names) - 1; {
	case last == 0:
		return printable(names[0])
	case last < most:
		return printable(strings.Join(names[:last], ", ") + " and " + names[last])
	}
	return printable(fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1))
}

// shortKernel rounds a kernel's σ for reading.
func shortKernel(kernel string, sigma float64) string {
	if sigma == 0 {
		return kernel
	}
	return strings.Replace(kernel, fmt.Sprint("sigma=", sigma), fmt.Sprintf("sigma=%.4g", sigma), 1)
}
