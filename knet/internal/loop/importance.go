package loop

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/order"
)

// The importances take about allSwaps predictions, shared within these bounds among at most swappedInputs.
const allSwaps, leastSwaps, mostSwaps, swappedInputs = 4000, 8, 256, 800

// Importances returns each column's share in how far the answers move, squared, when one
// input at a time is taken from another row. For independent inputs these are Sobol's
// total effects. They need no labels, so a layer that memorises gains nothing by them.
func (s *State) Importances(ctx context.Context, net *layer.Network) ([]float64, error) {
	inputs := s.leadingInputs(net)
	if s.Bags != nil { // which come last
		inputs = slices.DeleteFunc(slices.Clone(inputs), func(in columns.Input) bool { return in.Column >= s.Bags[0].Column })
		inputs = append(inputs, s.Bags...)
	}
	for _, l := range net.Layers {
		if monotone, ok := l.(*layer.Monotone); ok {
			for _, r := range monotone.Ramps {
				inputs = append(slices.Clip(inputs), columns.Input{Column: r.Column, Width: 1})
			}
		}
	}
	count := min(len(s.Sample), max(leastSwaps, min(allSwaps/len(inputs), mostSwaps)))
	raw, err := s.X.Select(s.Sample).Collect(ctx, s.Threads())
	if err != nil {
		return nil, err
	}
	// Row i of group g is row i of the sample, with input g from a row of its own. The last group is unchanged.
	donor := func(k int) []float64 { return dense.Row(raw, (k%count+1+k/count*count%(raw.Rows-1))%raw.Rows) }
	swapped := blocks.New(count*(len(inputs)+1), raw.Cols, func(dst blas64.General, lo int) {
		for k := lo; k < lo+dst.Rows; k++ {
			row := dense.Row(dst, k-lo)
			copy(row, dense.Row(raw, k%count))
			if g := k / count; g < len(inputs) {
				in := inputs[g]
				copy(row[in.Column:][:in.Width], donor(k)[in.Column:])
			}
		}
	})
	answers, err := swapped.Map(s.Targets.Width, func(dst, x blas64.General) {
		signals := layer.Borrow()
		defer signals.Release()
		dense.Copy(dst, net.Answers(s.Serial, x, signals))
	}).Collect(ctx, s.Threads())
	if err != nil {
		return nil, err
	}

	shares := make([]float64, raw.Cols)
	for g, in := range inputs {
		var sum float64
		for i := range count {
			sum += math.Pow(floats.Distance(dense.Row(answers, g*count+i), dense.Row(answers, len(inputs)*count+i), 2)/cmp.Or(s.Targets.Scale, 1), 2)
		}
		if in.Category || net.Varies(in.Column) {
			sum += 1e-200 // where nothing moves the answers, the inputs that vary are equal
		}
		floats.AddConst(sum/float64(in.Width), shares[in.Column:][:in.Width])
	}
	if total := floats.Sum(shares); total > 0 {
		floats.Scale(1/total, shares)
	}
	return shares, nil
}

// leadingInputs returns the inputs or, of very many, those that the layers stretch most.
// Trying them all would take time quadratic in their number.
func (s *State) leadingInputs(net *layer.Network) []columns.Input {
	if len(s.Inputs) <= swappedInputs {
		return s.Inputs
	}
	shares := make([]float64, len(s.Inputs))
	for _, l := range net.Layers {
		gains := l.About().Gains()
		total := floats.Sum(gains)
		for g, in := range s.Inputs {
			shares[g] += floats.Sum(gains[in.Column:][:in.Width]) / total
		}
	}
	return dense.Pick(s.Inputs, order.LargestFirst(shares)[:swappedInputs])
}
