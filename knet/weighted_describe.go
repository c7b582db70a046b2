package knet

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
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
	for i, row := range b.rows {
		p := dense.Row(answers, i)
		floats.Add(dense.Row(sums, t.class[row]), p)
		floats.Add(all, p)
	}
	record.Score = b.hits(b.forecast) / floats.Sum(weights)
	if within := simd.Dot(sums.Data, sums.Data); within > 0 {
		record.CosineRatio = simd.Dot(all, all)/within - 1
	}
}
