package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/atomicfile"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/report"
	"github.com/kernelnet/kernelnet/svm"
)

type libsvmFlags struct {
	output, scaling string
	columns         int
	sparse          bool
}

func (a *app) importCommand() *cobra.Command {
	var f libsvmFlags
	cmd := &cobra.Command{
		Use:     "import LIBSVM-MODEL -o MODEL",
		GroupID: groupModels,
		Short:   "Convert a model that LIBSVM trained",
		Long: `Convert a file that svm-train wrote into a model for predict, eval and inspect.
Its columns are named x1, x2, … after their indices, as in a LIBSVM data file.`,
		Example: `  knet import heart.model -o heart.knet
  knet import heart.model --scaling heart.range -o heart.knet`,
		Args: operands("LIBSVM-MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.importLIBSVM(cmd.Context(), args[0], &f) },
	}
	addOutput(cmd, "output", &f.output, modelFile, "save the model to `MODEL`")
	cmd.Flags().StringVar(&f.scaling, "scaling", "", "the `FILE` that svm-scale -s wrote, so that the model takes raw rows")
	cmd.Flags().IntVar(&f.columns, "column-count", 0, "rows have `N` columns (default: up to the last that the model uses)")
	cmd.Flags().BoolVar(&f.sparse, "sparse", false, "take each row as one sparse input, which suits thousands of columns")
	return cmd
}

func (a *app) importLIBSVM(ctx context.Context, source string, f *libsvmFlags) error {
	if err := check.NonNegative("--column-count", f.columns); err != nil {
		return err
	}
	model, err := os.Open(source)
	if err != nil {
		return err
	}
	defer model.Close()
	var scaling io.Reader
	if f.scaling != "" {
		file, err := os.Open(f.scaling)
		if err != nil {
			return err
		}
		defer file.Close()
		scaling = file
	}
	m, err := kernelnet.ReadLIBSVM(model, scaling, &svm.LIBSVMOptions{Columns: f.columns, Sparse: f.sparse, MaxMemory: a.maxMemory})
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	if err := container.Save(ctx, f.output, m); err != nil {
		return err
	}
	return a.result(m.Summary(), func(w io.Writer) {
		printFacts(w, report.Facts(m.Summary()))
		fmt.Fprintf(w, "saved to\t%s\n", printable(f.output))
	})
}

type exportResult struct {
	Output     string   `json:"-"`
	Scaling    string   `json:"scaling,omitempty"`
	FirstIndex int      `json:"first_index"`
	Columns    []string `json:"columns"`
	Classes    []string `json:"classes,omitempty"`
	Labels     []int    `json:"labels,omitempty"`
}

func (a *app) exportLIBSVM(ctx context.Context, source string, f *libsvmFlags) error {
	m, err := a.loadModel(source)
	if err != nil {
		return err
	}
	if len(m.Parts()) > 1 {
		return check.Inputf("%s has several labels, and a LIBSVM model has one; fit that label alone, or end the output's name in .onnx", source)
	}
	files, err := m.LIBSVM()
	if err != nil {
		return err
	}
	switch {
	case files.Scaling != nil && f.scaling == "":
		return check.Optionf("the model standardises its columns, which a LIBSVM model cannot; " +
			"add --scaling FILE for svm-scale -r, or refit with --no-scale")
	case files.Scaling == nil && f.scaling != "":
		return check.Optionf("the model takes its columns as they are; leave out --scaling")
	}
	if files.Scaling != nil {
		if err := atomicfile.WriteBytes(ctx, f.scaling, files.Scaling); err != nil {
			return err
		}
	}
	if err := atomicfile.WriteBytes(ctx, f.output, files.Model); err != nil {
		return err
	}
	layout, label := m.Encoder().Layout()
	layout = slices.DeleteFunc(layout, func(name string) bool { return name == label })
	if !m.Encoder().IsSparse() && !slices.Equal(files.Columns, layout) {
		a.notef("the indices do not follow the training table, since columns were left out or split into categories; " +
			"--json lists them all")
	}
	result := exportResult{f.output, f.scaling, files.FirstIndex, files.Columns, m.Classes(), files.Labels}
	return a.result(result, result.print)
}

func (r exportResult) print(w io.Writer) {
	fmt.Fprintf(w, "model\t%s\n", printable(r.Output))
	if r.Scaling != "" {
		fmt.Fprintf(w, "scaling\t%s\n", printable(r.Scaling))
	}
	fmt.Fprintf(w, "indices\t%s\n", listNumbered(r.Columns, func(i int) int { return r.FirstIndex + i }))
	if r.Classes != nil {
		fmt.Fprintf(w, "labels\t%s\n", listNumbered(r.Classes, func(i int) int { return r.Labels[i] }))
	}
}

// listNumbered lists the first few names, each after its number.
func listNumbered(names []string, number func(i int) int) string {
	const shown = 12
	var items []string
	for i, name := range names[:min(len(names), shown)] {
		items = append(items, strconv.Itoa(number(i))+"="+printable(name))
	}
	if len(names) > shown {
		items = append(items, fmt.Sprintf("and %d more", len(names)-shown))
	}
	return strings.Join(items, ", ")
}
