package layer

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

// Inputs prepares raw rows for the layers.
type Inputs struct {
	scaling scaling
	ranks   ranks // of the scaled columns; empty for the method Paper
}

// Standardise returns inputs that only scale the columns of x or, with keepUnits, centre them.
func Standardise(ctx context.Context, x *blocks.Source, keepUnits bool) (Inputs, error) {
	s, err := newScaling(ctx, x, keepUnits)
	return Inputs{scaling: s}, err
}

// LearnInputs bounds the columns of x, standardises what is left of them, and ranks them
// among a sample of its rows. A column that is muted, or in none of the inputs, becomes
// constant. It sets the bounds of each input that is a number.
func LearnInputs(ctx context.Context, threads int, x *blocks.Source, rows []int, inputs []columns.Input,
	muted []int, keepUnits bool,
) (in Inputs, err error) {
	sample, err := x.Select(rows).Collect(ctx, threads)
	if err != nil {
		return in, err
	}
	b, err := newBounds(ctx, threads, x, sample)
	if err != nil {
		return in, err
	}
	read := make([]float64, x.Cols)
	for g, input := range inputs {
		if !input.Category {
			inputs[g].Low, inputs[g].High = b.low[input.Column], b.high[input.Column]
		}
		if !input.Coded() && !slices.Contains(muted, input.Column) { // the order of codes means nothing
			floats.AddConst(1, read[input.Column:][:input.Width])
		}
	}
	if keepUnits {
		b = bounds{}
	}
	in, err = Standardise(ctx, x.Map(x.Cols, func(dst, x blas64.General) {
		dense.Copy(dst, x)
		for i := range dst.Rows {
			b.clip(dense.Row(dst, i))
		}
	}), keepUnits)
	if err != nil {
		return in, err
	}
	floats.Mul(in.scaling.factor, read)
	in.scaling.bounds = b
	in.scaling.apply(sample, sample)
	in.ranks, err = newRanks(ctx, threads, sample)
	return in, err
}

// Varies reports whether a scaled column is not constant.
func (in Inputs) Varies(column int) bool { return in.scaling.factor[column] != 0 }

// Of returns the rows of x, [Scaled] or as [Ranks].
func (in Inputs) Of(x *blocks.Source, as Input) *blocks.Source {
	return blocks.New(x.Rows, x.Cols, func(dst blas64.General, lo int) {
		x.Read(dst, lo)
		if in.scaling.apply(dst, dst); as == Ranks {
			in.ranks.apply(dst, dst)
		}
	})
}
