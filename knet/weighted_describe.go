package knet

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/knet/internal/algebra"
)

// describe fills in a record's measures of the blend's held-out predictions.
func (b *blend) describe(be backend.Backend, record *Layer) {
	crossNorm := func(a, b blas64.General) float64 { // the Frobenius norm of AᵀB
		return floats.Norm(algebra.Product(be, blas.Trans, blas.NoTrans, a, b).Data, 2)
	}
	t, answers := b.targets, b.answers()
	y, _ := t.gather(b.rows)
	centred := dense.Clone(b.scores)
	if t.class != nil {
		centred = dense.Clone(answers)
	}
	algebra.CentreColumns(centred)
	algebra.CentreColumns(y)
	if norms := crossNorm(centred, centred) * crossNorm(y, y); norms > 0 {
		record.HSIC = math.Pow(crossNorm(centred, y), 2) / norms
	}
	weights := dense.Pick(t.weights, b.rows)
	if t.class == nil {
		if variance := stat.PopVariance(y.Data, weights); variance > 0 {
			record.Score = 1 - b.loss/variance
		}
		return
	}
	sums, all := dense.New(y.Cols, y.Cols), make([]float64, y.Cols)
	var right float64
	for i, row := range b.rows {
		p := dense.Row(answers, i)
		floats.Add(dense.Row(sums, t.class[row]), p)
		floats.Add(all, p)
		if floats.MaxIdx(p) == t.class[row] {
			right++
		}
	}
	record.Score = right / float64(len(b.rows))
	if within := simd.Dot(sums.Data, sums.Data); within > 0 {
		record.CosineRatio = simd.Dot(all, all)/within - 1
	}
}

// importances returns each column's share in how far the answers move, squared, when one
// input at a time is taken from another row. For independent inputs these are Sobol's
// total effects. They need no labels, so a layer that memorises gains nothing by them.
func (n *trainer) importances(ctx context.Context, net *network) ([]float64, error) {
	count := min(len(n.sample), max(leastSwaps, min(allSwaps/len(n.groups), mostSwaps)))
	raw, err := n.x.Select(n.sample).Collect(ctx, n.be.Threads())
	if err != nil {
		return nil, err
	}
	// Row i of group g is row i of the sample, with input g from a row of its own. The last group is unchanged.
	donor := func(k int) []float64 { return dense.Row(raw, (k%count+1+k/count*count%(raw.Rows-1))%raw.Rows) }
	swapped := blocks.New(count*(len(n.groups)+1), raw.Cols, func(dst blas64.General, lo int) {
		for k := lo; k < lo+dst.Rows; k++ {
			row := dense.Row(dst, k-lo)
			copy(row, dense.Row(raw, k%count))
			if g := k / count; g < len(n.groups) {
				in := n.groups[g]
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
	for g, in := range n.groups {
		var sum float64
		for i := range count {
			sum += math.Pow(floats.Distance(dense.Row(answers, g*count+i), dense.Row(answers, len(n.groups)*count+i), 2), 2)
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
