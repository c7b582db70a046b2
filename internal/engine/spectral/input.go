package spectral

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Input is a user's labelled rows, checked and made ready for the solver.
type Input struct {
	// Rows holds the user's rows, sorted by class, less Mean and divided by Unit.
	Rows    *blocks.Source
	Classes *Classes
	Mean    []float64
	// Unit is a power of two near the largest standard deviation of a column.
	Unit float64
	// Constant means that all rows are equal.
	Constant bool
}

// NewInput prepares x and labels, and goes on reading x.
func NewInput(ctx context.Context, x mat.Matrix, labels []int) (*Input, error) {
	a, err := check.Matrix("x", x)
	if err != nil {
		return nil, err
	}
	names, class, err := check.Labels(labels, a.Rows)
	if err != nil {
		return nil, err
	}
	mean, deviations, err := blocks.Scales(ctx, blocks.Held(a))
	if err != nil {
		return nil, err
	}
	widest := floats.Max(deviations)
	in := &Input{Mean: mean, Unit: math.Ldexp(1, math.Ilogb(cmp.Or(widest, 1))), Constant: widest == 0}
	order, classes := SortClasses(class, len(names))
	in.Classes = classes
	in.Rows = blocks.New(a.Rows, a.Cols, func(dst blas64.General, lo int) {
		for i := range dst.Rows {
			out := dense.Row(dst, i)
			for j, v := range dense.Row(a, order[lo+i]) {
				out[j] = (v - in.Mean[j]) / in.Unit
			}
		}
	})
	return in, nil
}
