package check

import (
	"cmp"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// Row checks the arguments of a TransformRow whose model maps the given number of
// columns to the given number of outputs.
func Row(dst, row []float64, columns, outputs int) error {
	if err := cmp.Or(Columns(len(row), columns), Vector("the row", row)); err != nil || len(dst) == outputs {
		return err
	}
	return Inputf("dst has length %d; make it as long as the model's %d outputs", len(dst), outputs)
}

// Rows is [Matrix] for the input of a model of the given width.
func Rows(name string, x mat.Matrix, columns int) (blas64.General, error) {
	rows, err := Matrix(name, x)
	return rows, cmp.Or(err, Columns(rows.Cols, columns))
}
