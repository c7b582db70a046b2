package knet

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

// importances returns each column's share in how far the answers move, squared, when one
// input at a time is taken from another row. For independent inputs these are Sobol's
// total effects. They need no labels, so a layer that memorises gains nothing by them.
func (n *trainer) importances(ctx context.Context, net *network) ([]float64, error) {
	groups := n.leadingGroups()
	if n.bags != nil { // which come last
		groups = slices.DeleteFunc(slices.Clone(groups), func(in columns.Input) bool { return in.Column >= n.bags[0].Column })
		groups = append(groups, n.bags...)
	}
	count := min(len(n.sample), max(leastSwaps, min(allSwaps/len(groups), mostSwaps)))
	raw, err := n.x.Select(n.sample).Collect(ctx, n.be.Threads())
	if err != nil {
		return nil, err
	}
	// Row i of group g is row i of the sample, with input g from a row of its own. The last group is unchanged.
	donor := func(k int) []float64 { return dense.Row(raw, (k%count+1+k/count*count%(raw.Rows-1))%raw.Rows) }
	swapped := blocks.New(count*(len(groups)+1), raw.Cols, func(dst blas64.General, lo int) {
		for k := lo; k < lo+dst.Rows; k++ {
			row := dense.Row(dst, k-lo)
			copy(row, dense.Row(raw, k%count))
			if g := k / count; g < len(groups) {
				in := groups[g]
				copy(row[in.Column:][:in.Width], donor(k)[in.Column:])
			}
		}
	})
	serial := n.be.WithThreads(1)
	answers, err := swapped.Map(n.targets.columns(), func(dst, x blas64.General) {
		s := signalsPool.Get().(*signals)
		defer signalsPool.Put(s)
		if dense.Copy(dst, net.forward(serial, x, len(net.layers), s)); n.targets.class != nil {
			net.output.answer(dst, true)
		}
	}).Collect(ctx, n.be.Threads())
	if err != nil {
		return nil, err
	}

	shares := make([]float64, raw.Cols)
	for g, in := range groups {
		var sum float64
		for i := range count {
			sum += math.Pow(floats.Distance(dense.Row(answers, g*count+i), dense.Row(answers, len(groups)*count+i), 2), 2)
		}
		if in.Category || n.inputs.scaling.factor[in.Column] != 0 {
			sum += 1e-200 // where nothing moves the answers, the inputs that vary are equal
		}
		floats.AddConst(sum/float64(in.Width), shares[in.Column:][:in.Width])
	}
	if total := floats.Sum(shares); total > 0 {
		floats.Scale(1/total, shares)
	}
	return shares, nil
}

// leadingGroups returns the inputs or, of very many, those that the layers stretch most.
// Trying them all would take time quadratic in their number.
func (n *trainer) leadingGroups() []columns.Input {
	if len(n.groups) <= swappedInputs {
		return n.groups
	}
	shares := make([]float64, len(n.groups))
	for _, l := range n.layers {
		gains := l.(interface{ gains() []float64 }).gains()
		total := floats.Sum(gains)
		for g, in := range n.groups {
			shares[g] += floats.Sum(gains[in.Column:][:in.Width]) / total
		}
	}
	return dense.Pick(n.groups, largestFirst(shares)[:swappedInputs])
}
