package ica

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
)

// rankTolerance is the share of the correlation matrix's largest eigenvalue
// below which a direction counts as rounding, that of a text file included.
const rankTolerance = 1e-10

// whitening is the principal components of the standardised columns, so that
// neither the rank nor the sources depend on the columns' units.
type whitening struct {
	mean, scale []float64      // a constant column has scale 0
	axes        blas64.General // a row per component, as many as the rank
	deviation   []float64      // along each axis
}

func newWhitening(ctx context.Context, be backend.Backend, x blas64.General) (*whitening, error) {
	mean, scale, err := blocks.Scales(ctx, blocks.Held(x))
	if err != nil {
		return nil, err
	}
	for j, deviation := range scale {
		if deviation < 1/check.MaxMagnitude {
			scale[j] = 0
		}
	}
	w := &whitening{mean: mean, scale: scale}
	if floats.Max(w.scale) == 0 {
		return nil, check.Inputf("every column is constant, so there is nothing to unmix; pass columns that vary")
	}
	c, divisor := dense.New(x.Cols, x.Cols), reciprocals(w.scale)
	var buf []float64
	err = parallel.Blocks(ctx, 1, x.Rows, 4*blockRows, func(_, lo, hi int) {
		block := dense.Centre(&buf, dense.Rows(x, lo, hi), w.mean)
		algebra.ScaleColumns(block, divisor)
		be.Gram(blas.Trans, 1/float64(x.Rows), block, 1, c)
	})
	if err != nil {
		return nil, err
	}
	values, err := parallel.EigenSym(ctx, be, c)
	if err != nil {
		return nil, err
	}
	rank := floats.Count(func(v float64) bool { return v > rankTolerance*values[0] }, values)
	w.axes, w.deviation = dense.Rows(c, 0, rank), values[:rank]
	simd.Sqrt(w.deviation)
	return w, nil
}

// matrices returns the maps from centred rows to their first d whitened
// components, and back. Each has a row per component.
func (w *whitening) matrices(d int) (forward, back blas64.General) {
	forward, back = dense.Clone(dense.Rows(w.axes, 0, d)), dense.Clone(dense.Rows(w.axes, 0, d))
	algebra.ScaleRows(forward, reciprocals(w.deviation))
	algebra.ScaleColumns(forward, reciprocals(w.scale))
	algebra.ScaleRows(back, w.deviation)
	algebra.ScaleColumns(back, w.scale)
	return forward, back
}

// reciprocals returns 1/v[i], or 0 where v[i] is 0.
func reciprocals(v []float64) []float64 {
	out := make([]float64, len(v))
	for i, x := range v {
		if x != 0 {
			out[i] = 1 / x
		}
	}
	return out
}
