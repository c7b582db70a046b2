// Package spread learns quantiles from the errors that a finished network made on held-out
// rows: first their scale, and then each quantile in units of that. docs/losses.md has the method.
package spread

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/stage/column"
)

const (
	// The scale is learned from errors held within these multiples of the usual one.
	leastError, mostError = 0.01, 50
	// cornerWidth rounds the pinball's corner, in units of the scale.
	cornerWidth = 0.15
)

// Fit returns the spread of the errors of the rows of p, whose targets it sets. It also returns
// each row's quantiles of the error, by fits that never saw it.
func Fit(ctx context.Context, p loop.Problem, errors, weights, levels []float64) (d layer.Spread, heldOut [][]float64, err error) {
	sizes := make([]float64, len(errors))
	for i, miss := range errors {
		sizes[i], heldOut = math.Abs(miss), append(heldOut, make([]float64, len(levels)))
	}
	usual := cmp.Or(likelihood.Median(sizes), stat.Mean(sizes, nil), 1)
	for i, size := range sizes {
		sizes[i] = max(leastError, min(size/usual, mostError))
	}
	p.Targets = judge.Amounts(sizes, slices.Clone(weights), 1, 2)
	var scales []float64
	if d.LogScale, scales, err = column.FitSide(ctx, p); err != nil {
		return d, nil, err
	}
	d.Levels, d.LogScale.Shift = levels, d.LogScale.Shift+math.Log(usual)
	for i, logScale := range scales {
		scales[i] = usual * math.Exp(logScale)
	}
	scaled := floats.DivTo(sizes, errors, scales)
	for k, level := range levels {
		loss := likelihood.Pinball{Quantile: level, Width: cornerWidth}
		p.Targets = judge.Under(loss, scaled, slices.Clone(weights))
		side, offsets, err := column.FitSide(ctx, p)
		if err != nil {
			return d, nil, err
		}
		// This undoes the rounding of the corner, and leaves just that share of the rows below.
		shift := loss.Start(floats.SubTo(make([]float64, len(scaled)), scaled, offsets), weights)[0]
		side.Shift += shift
		d.Offsets = append(d.Offsets, side)
		for i, offset := range offsets {
			heldOut[i][k] = scales[i] * (offset + shift)
		}
	}
	return d, heldOut, nil
}
