package knet

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/stage/spread"
)

// Levels returns the ascending levels of the quantiles that m predicts, or nil.
func (m *Model) Levels() []float64 { return slices.Clone(m.net.Spread.Levels) }

// Quantiles returns a column for each of [Model.Levels]. Along a row they never fall.
// [Model.Predict] gives the one that is nearest to the median.
func (m *Model) Quantiles(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	if m.net.Spread.Levels == nil {
		return nil, check.Optionf("the model has no quantiles; fit it with %s", check.Worded("the loss Quantile", "Loss", "quantile"))
	}
	return m.mapRows(ctx, x, len(m.net.Spread.Levels), func(x blas64.General, s *layer.Signals) blas64.General {
		return m.net.Quantiles(m.serial, x, s)
	})
}

// levels returns those of the options in order, or the median.
func (o *Options) levels() []float64 {
	if len(o.Quantiles) == 0 {
		return []float64{0.5}
	}
	return slices.Compact(slices.Sorted(slices.Values(o.Quantiles)))
}

// addQuantiles gives the network of each kind of row the spread of its own held-out errors.
func (r *trained) addQuantiles(ctx context.Context, t Task, o *Options) (err error) {
	g := given{front: r.net.Front}
	if g.rows, err = r.net.Raw(ctx, o.Backend.Threads(), t.X); err != nil {
		return err
	}
	// The scores of a text are left out, as they have seen these rows' targets.
	inputs, err := g.inputs(o.Categories, g.denseColumns())
	if err != nil {
		return err
	}
	roles := t.Roles.in(g)
	if inputs = roles.free(inputs); roles.constraints() == nil { // with which the answer changes
		inputs = append(inputs, columns.Input{Column: g.rows.Cols, Width: 1})
	}
	for held := &r.held; held != nil && err == nil; held = held.Easier {
		p := loop.Problem{Inputs: inputs, Settings: o.settings().ForColumns()}
		if held.Kind != heldout.Familiar {
			p.Inputs = roles.unkeyed(inputs)
		}
		err = fitSpread(ctx, cmp.Or(r.net.Routes.Others[held.Kind], r.net), p, g.rows, held, t.Values, o)
	}
	return err
}

// fitSpread gives n its spread, and turns its held-out answers for some rows of x into quantiles.
func fitSpread(ctx context.Context, n *layer.Network, p loop.Problem, x blas64.General, held *heldout.Predictions, y []float64, o *Options) error {
	answers, errors, weights := held.Values.Data, dense.Pick(y, held.Rows), dense.Pick(o.Weights, held.Rows)
	if weights == nil {
		weights = slices.Repeat([]float64{1}, len(errors))
	}
	rows, floors := dense.New(len(held.Rows), x.Cols+1), slices.Repeat([]float64{math.Inf(-1)}, len(errors))
	for i, row := range dense.Split(rows) {
		row[copy(row, dense.Row(x, held.Rows[i]))] = answers[i]
		errors[i] = n.Output.Miss(errors[i], answers[i]) / held.Stretch(i)
		if n.Output.NeverNegative {
			floors[i] = min(errors[i], n.Output.Miss(0, answers[i])/held.Stretch(i))
		}
	}
	if p.X, p.Keys.Groups = blocks.Held(rows), held.Clusters; held.Clusters != nil {
		p.Split = split.Grouped
	}
	d, quantiles, err := spread.Fit(ctx, p, errors, floors, weights, o.levels())
	if err != nil {
		return err
	}
	for i, own := range quantiles {
		floats.Scale(held.Stretch(i), own)
		n.Output.Around(own, answers[i])
		answers[i] = own[likelihood.NearestMedian(d.Levels)]
	}
	if n.Spread = d; len(d.Levels) > 1 {
		held.Quantiles = quantiles
	}
	return nil
}
