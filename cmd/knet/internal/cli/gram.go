package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/table"
	"github.com/kernelnet/kernelnet/kernelmat"
)

type gramFlags struct {
	read   readFlags
	kernel kernelFlags
	out    rowFlags
	text   string
	check  bool

	featureMap bool
	features   int
}

// mercerResult is the JSON object of knet gram --check.
type mercerResult struct {
	Kernel   string  `json:"kernel"`
	Rows     int     `json:"rows"`
	Smallest float64 `json:"smallest_eigenvalue"`
	Largest  float64 `json:"largest_eigenvalue"`
	Holds    bool    `json:"positive_semidefinite"`
}

func (a *app) gramCommand() *cobra.Command {
	var f gramFlags
	cmd := &cobra.Command{
		Use:     "gram DATA",
		GroupID: groupAnalysis,
		Short:   "Write the kernel matrix, or check Mercer's condition",
		Long: `Write the kernel's value between every two rows, as CSV with the header k1, k2, …,
or as a NumPy array if the output file ends in .npy. There is no label: every
column counts unless it is ignored.

With --check, print the extreme eigenvalues of that matrix instead. A Mercer
kernel has no negative one.

With --feature-map, write each row's features instead, whose dot products are the
kernel's values: exactly for a polynomial or linear kernel, and by random Fourier
features for one of distances.`,
		Example: `  knet gram builtin:iris --ignore label -o iris.npy
  knet gram builtin:iris --ignore label --kernel sigmoid --check
  knet gram genes.csv --text sequence --kernel 'normalized(spectrum(length=4))'`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.gram(cmd.Context(), args[0], &f) },
	}
	addOutput(cmd, "output", &f.out.path, matrixFile, "write the matrix to `FILE` (.csv or .npy)")
	cmd.Flags().BoolVar(&f.check, "check", false, "test Mercer's condition on these rows")
	cmd.Flags().BoolVar(&f.featureMap, "feature-map", false, "write the features of each row, not the matrix")
	cmd.Flags().Var((*count)(&f.features), "features", "random features for --feature-map (default 300)")
	cmd.MarkFlagsMutuallyExclusive("check", "feature-map")
	f.kernel.add(cmd, "")
	addOption(cmd, "Text", &f.text)
	f.read.addColumns(cmd)
	f.read.addFile(cmd)
	return cmd
}

func (a *app) gram(ctx context.Context, source string, f *gramFlags) error {
	kernel, err := f.kernel.parse()
	if err != nil {
		return err
	}
	if f.features > 0 && !f.featureMap {
		return check.Optionf("--features needs --feature-map")
	}
	f.read.keepSpelling(f.text)
	t, err := a.read(ctx, source, &f.read)
	if err != nil {
		return err
	}
	if f.featureMap {
		return a.writeFeatureMap(ctx, t, kernel, f)
	}
	src, kernel, err := a.kernelSource(t, kernel, f.text, &f.read)
	if err != nil {
		return err
	}
	if !f.check {
		a.notef("the kernel is %v", kernel)
	}
	if !f.check || !isStdout(f.out.path) {
		k, err := src.Dense(ctx, a.maxMemory)
		if err == nil {
			err = a.writeMatrix(ctx, k, "k", &f.out)
		}
		if err != nil || !f.check {
			return err
		}
	}
	a.progress("finding the eigenvalues", 0, 0)
	mercer, err := kernelmat.CheckMercer(ctx, src, a.maxMemory)
	if err != nil {
		return err
	}
	r := mercerResult{fmt.Sprint(kernel), t.Len(), mercer.Smallest, mercer.Largest, mercer.Holds()}
	return a.result(r, func(w io.Writer) {
		verdict := "holds on these rows: no eigenvalue is negative beyond rounding"
		if !r.Holds {
			verdict = "fails: the matrix is not positive semidefinite"
		}
		fmt.Fprintf(w, "kernel\t%s\nrows\t%d\n", r.Kernel, r.Rows)
		fmt.Fprintf(w, "smallest eigenvalue\t%.6g\nlargest eigenvalue\t%.6g\n", r.Smallest, r.Largest)
		fmt.Fprintf(w, "Mercer's condition\t%s\n", verdict)
	})
}

// writeMatrix writes a NumPy array, or CSV whose columns are numbered after a prefix.
func (a *app) writeMatrix(ctx context.Context, k *mat.Dense, prefix string, to *rowFlags) error {
	if ending(unzipped(to.path)) == ".npy" {
		return a.writeTo(ctx, to.path, func(w io.Writer) error { return table.WriteNPY(w, k) })
	}
	n, columns := k.Dims()
	return a.writeEach(ctx, to, cell.Numbered(prefix, columns), n, numbersOf(k))
}
