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
// each row's quantiles of the error, by fits that never saw it. The floors are the least error that
// each row could have had, to which its quantiles will be raised. They are −Inf if there is none.
func Fit(ctx context.Context, p loop.Problem, errors, floors, weights, levels []float64) (d layer.Spread, heldOut [][]float64, err error) {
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
	scaled, floors := floats.DivTo(sizes, errors, scales), floats.DivTo(make([]float64, len(floors)), floors, scales)
	for k, level := range levels {
		loss := likelihood.Pinball{Quantile: level, Width: cornerWidth}
		p.Targets = judge.Under(loss, scaled, slices.Clone(weights))
		side, offsets, err := column.FitSide(ctx, p)
		if err != nil {
			return d, nil, err
		}
		// This undoes the rounding of the corner, and leaves just that share of the rows below.
		shift := bestShift(level, offsets, scaled, floors, weights)
		side.Shift += shift
		d.Offsets = append(d.Offsets, side)
		for i, offset := range offsets {
			heldOut[i][k] = scales[i] * (offset + shift)
		}
	}
	return d, heldOut, nil
}

// bestShift returns the s at which max(offset + s, floor) has the least pinball loss. Without floors, that is a
// quantile of y − offset. Labels that lie on their floor, as zeros do, would pull that quantile to just above it.
func bestShift(level float64, offsets, y, floors, weights []float64) (best float64) {
	type corner struct{ at, turn float64 } // of the loss, whose slope changes there
	var corners []corner
	var slope, loss, least float64
	for i, w := range weights {
		if corners = append(corners, corner{y[i] - offsets[i], w}); math.IsInf(floors[i], -1) {
			slope -= level * w
		} else {
			corners = append(corners, corner{floors[i] - offsets[i], -level * w})
		}
	}
	slices.SortFunc(corners, func(a, b corner) int { return cmp.Compare(a.at, b.at) })
	rounding, best := 1e-9*floats.Sum(weights), corners[0].at
	for k, c := range corners[1:] {
		slope += corners[k].turn
		if loss += slope * (c.at - corners[k].at); loss < least-rounding {
			best, least = c.at, loss
		}
	}
	return best
}
