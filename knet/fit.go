// Package knet trains Kernel Dependence Networks: deep kernel models built one layer
// at a time, with no backpropagation. The default network first learns each column's
// own shape, and then projections of the columns together, each followed by a kernel
// feature map. Bandwidth, width and depth come from the data.
//
// [Fit] classifies and [FitRegression] predicts numbers. Both take time linear
// in the rows. A matrix that is a [mat.RowNonZeroDoer] stays sparse, in the fit and in
// prediction, if it has over 1,000 columns and at most a tenth of its cells are not zero.
package knet

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/stage/bags"
	"github.com/kernelnet/kernelnet/knet/internal/stage/monotone"
	"github.com/kernelnet/kernelnet/knet/internal/stage/recall"
)

// Fit trains a classifier on the rows of x. Labels may be any integers.
func Fit(ctx context.Context, x mat.Matrix, labels []int, opts *Options) (*Model, error) {
	if labels == nil {
		labels = []int{}
	}
	m, _, err := Train(ctx, Task{X: x, Labels: labels}, opts)
	return m, err
}

// FitRegression trains a network that predicts the numbers y from the rows of x.
func FitRegression(ctx context.Context, x mat.Matrix, y []float64, opts *Options) (*Model, error) {
	m, _, err := Train(ctx, Task{X: x, Values: y}, opts)
	return m, err
}

// Task is what [Train] learns from.
type Task struct {
	X mat.Matrix
	// Labels are nil for a numeric target, which has Values.
	Labels []int
	Values []float64
	Roles  Roles
	// Table is set if X is a sample of a larger one. Labels must then run from 0 without gaps.
	Table *passes.Table
}

// Train is [Fit] or [FitRegression] as the package kernelnet needs them. It also returns what the
// network predicted for training rows that it had set aside, so that intervals need no second fit.
func Train(ctx context.Context, t Task, opts *Options) (*Model, heldout.Predictions, error) {
	o, err := opts.withDefaults()
	var r trained
	switch err = cmp.Or(err, o.checkLoss(t)); {
	case err != nil:
	case t.Roles.Exposure != nil:
		r, err = trainRates(ctx, t, *o)
	default:
		r, err = train(ctx, t, o)
	}
	if err == nil && o.Loss == Quantile {
		err = r.addQuantiles(ctx, t, o)
	}
	if err == nil && t.Labels != nil && o.Method != Paper {
		err = r.temper(ctx, t, o)
	}
	if err != nil {
		return nil, heldout.Predictions{}, err
	}
	return newModel(r.net, o), r.held, nil
}

// trained is a network with its predictions for held-out rows.
type trained struct {
	net  *layer.Network
	held heldout.Predictions
}

func train(ctx context.Context, t Task, o *Options) (trained, error) {
	if t.Table != nil {
		return trainInPasses(ctx, t, o)
	}
	return trainInMemory(ctx, t, o)
}

func trainInMemory(ctx context.Context, t Task, o *Options) (r trained, err error) {
	g, err := readGiven(t.X, t.Roles.reserved(), o)
	if err != nil {
		return r, err
	}
	if o.Method == Paper && t.Labels != nil {
		classes, class, err := check.Labels(t.Labels, g.rows.Rows)
		if err == nil {
			r.net, err = fitPaper(ctx, blocks.Held(g.rows), class, len(classes), o)
		}
		if err == nil {
			r.net.Classes = classes
		}
		return r, err
	}
	var e *examples
	if t.Labels != nil {
		e, err = classExamples(g.rows, t.Labels, o)
	} else {
		e, err = numberExamples(g.rows, t.Values, o)
	}
	if err != nil {
		return r, err
	}
	keys, err := o.keys(g.rows.Rows)
	if err != nil {
		return r, err
	}
	p := loop.Problem{X: e.x, Targets: e.targets, Keys: keys.Select(e.rows), Bytes: e.bytes, Settings: o.settings()}
	if p.Inputs, err = g.inputs(o.Categories, g.denseColumns()); err != nil {
		return r, err
	}
	roles := t.Roles.in(g)
	p.Thorough = o.Loss == Quantile
	if p.Inputs = roles.free(p.Inputs); len(p.Inputs)+len(roles.constraints()) == 0 && g.front == nil {
		return r, check.Inputf("there is no column to learn from but the exposure; add one")
	}
	var loss layer.Loss
	if t.Labels == nil {
		if loss, err = o.underLoss(ctx, &p, roles, e.values, e.weights); err != nil {
			return r, err
		}
	}
	if p.Split = p.Keys.Honest(); roles.constraints() != nil {
		if err := monotone.Fit(ctx, &p, roles.constraints(), roles.unkeyed(p.Inputs), o.Loss == Huber); err != nil {
			return r, err
		}
	}
	var sum bags.Stage
	if g.front != nil {
		if sum, err = bags.Fit(ctx, g.front, g.sparse, e.rows, &p); err != nil {
			return r, err
		}
	}
	kinds, err := kindsOf(ctx, p, roles)
	if err != nil {
		return r, err
	}
	if r, err = fitDefault(ctx, kinds, sum, recall.Stage{Copies: e.copies}); err != nil {
		return r, err
	}
	if easiest := kinds[0]; p.Targets.Unit != 0 && easiest.clock == nil {
		if err := balance(ctx, cmp.Or(r.net.Routes.Others[easiest.name], r.net), &r.held, p); err != nil {
			return r, err
		}
	}
	for _, n := range r.net.All() {
		n.Front, n.Classes, n.Loss = g.front, e.classes, loss
	}
	for held := &r.held; held != nil; held = held.Easier {
		held.Rows = dense.Pick(e.rows, held.Rows)
	}
	return r, nil
}
