package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/base/atomicfile"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

func (a *app) exportCommand() *cobra.Command {
	var f libsvmFlags
	cmd := &cobra.Command{
		Use:     "export MODEL -o FILE",
		GroupID: groupModels,
		Short:   "Convert a model for ONNX Runtime, or an SVM for LIBSVM",
		Long: `If FILE ends in .onnx, write an ONNX graph with an input for each raw column: doubles
with NaN for a blank, strings with "" for a blank, or times in Unix seconds. Its
outputs are "prediction" and, for classes, "probabilities".

Under any other name, convert a model of --method svm into a file for svm-predict. A
LIBSVM model does not scale its input, so unless it was fitted with --no-scale, rows
must first pass through svm-scale -r with the file that --scaling names.`,
		Example: `  knet export churn.knet -o churn.onnx
  knet export iris.knet -o iris.model --scaling iris.range`,
		Args: operands("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if ending(f.output) == ".onnx" {
				return a.exportONNX(cmd.Context(), args[0], &f)
			}
			return a.exportLIBSVM(cmd.Context(), args[0], &f)
		},
	}
	addOutput(cmd, "output", &f.output, exportFile, "write the ONNX graph or the LIBSVM model to `FILE`")
	addOutput(cmd, "scaling", &f.scaling, scalingFile, "LIBSVM: write the scaling of the columns to `FILE`, for svm-scale -r")
	return cmd
}

func (a *app) exportONNX(ctx context.Context, source string, f *libsvmFlags) error {
	if f.scaling != "" {
		return check.Optionf("an ONNX graph scales its columns itself; leave out --scaling")
	}
	m, err := a.loadModel(source)
	if err != nil {
		return err
	}
	file, err := m.ONNX(ctx)
	if err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(ctx, f.output, file.Data); err != nil {
		return err
	}
	return a.result(file, func(w io.Writer) { printONNX(w, file, f.output) })
}

func printONNX(w io.Writer, file *kernelnet.ONNXFile, path string) {
	byKind := map[string][]string{}
	for _, in := range file.Inputs {
		byKind[in.Kind] = append(byKind[in.Kind], in.Name)
	}
	for _, line := range [][2]string{{"number", "doubles"}, {"category", "strings"}, {"time", "Unix seconds"}} {
		if names := byKind[line[0]]; names != nil {
			fmt.Fprintf(w, "inputs as %s\t%s\n", line[1], printable(strings.Join(names, ", ")))
		}
	}
	fmt.Fprintf(w, "outputs\t%s\nsaved to\t%s\n", printable(strings.Join(file.Outputs, ", ")), printable(path))
}
