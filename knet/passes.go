package knet

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/order"
	"github.com/kernelnet/kernelnet/knet/internal/stage/refine"
)

// trainInPasses fits the sample's rows that are not held, and then refines that network on the whole table.
func trainInPasses(ctx context.Context, t Task, o *Options) (r trained, err error) {
	saved, err := passes.Step(ctx, t.Table.Whole, nil, func() ([]byte, error) {
		n, err := fitSample(ctx, t, *o)
		if err != nil {
			return nil, err
		}
		return n.Marshal()
	})
	p := loop.Problem{Settings: o.settings()}
	if err == nil {
		p.From, err = layer.Unmarshal(saved, o.Backend.WithThreads(1))
	}
	g := given{}
	if err == nil {
		g.front = p.From.Front
		g.rows, err = p.From.Raw(ctx, o.Backend.Threads(), t.X)
	}
	if err == nil {
		p.Inputs, err = g.inputs(o.Categories, g.rows.Cols)
	}
	if err != nil {
		return r, err
	}
	table := *t.Table
	table.Codes = map[int]int{}
	for column, count := range t.Table.Codes {
		table.Codes[g.place(column)] = count
	}
	stage := refine.Stage{Table: &table}
	if p.Targets, stage.Weigh, err = sampleTargets(t, p.From.Output, o); err != nil {
		return r, err
	}
	p.X, p.Held = blocks.Held(g.rows), dense.Span(g.rows.Rows-table.Held, g.rows.Rows)
	p.Bytes = p.X.Bytes()
	s, err := loop.Run(ctx, p, stage)
	if err != nil {
		return r, err
	}
	picks := order.Evenly(len(p.Held), loop.MaxHeldRows) // as many as a fit in memory gives
	return trained{s.Network, heldout.Predictions{
		Rows: dense.Pick(p.Held, picks), Values: dense.Gather(s.Judge.Answers(), picks), Split: table.Split,
	}}, nil
}

// fitSample fits the first rows of the sample. A rare class, weighted down to its true share,
// would be lost in the penalties. So its rows count in full, and the odds are put right afterwards.
func fitSample(ctx context.Context, t Task, o Options) (*layer.Network, error) {
	count, _ := t.X.Dims()
	rows, rarity := dense.Span(0, count-t.Table.Held), t.Table.Rarity
	t = Task{X: t.Table.Unheld(t.X), Labels: dense.Pick(t.Labels, rows), Values: dense.Pick(t.Values, rows)}
	o.Weights, o.Times, o.Groups = dense.Pick(o.Weights, rows), dense.Pick(o.Times, rows), dense.Pick(o.Groups, rows)
	due, inFull := o.Weights, t.Labels != nil && rarity != nil && !o.Balanced
	if inFull {
		o.Weights = floats.DivTo(make([]float64, len(rows)), due, rarity[:len(rows)])
	}
	r, err := trainInMemory(ctx, t, &o)
	if err != nil || !inFull {
		return r.net, err
	}
	dueTotals, totals := make([]float64, len(r.net.Classes)), make([]float64, len(r.net.Classes))
	for i, class := range t.Labels {
		dueTotals[class], totals[class] = dueTotals[class]+due[i], totals[class]+o.Weights[i]
	}
	for class, total := range totals {
		r.net.Output.Offset[class] += math.Log(dueTotals[class] / total)
	}
	return r.net, nil
}

// sampleTargets returns the sample's targets in the units of a network's scores, and the
// factor by which they have multiplied the weight of a row with a given target.
func sampleTargets(t Task, out layer.Output, o *Options) (*judge.Targets, func(y float64) float64, error) {
	own := o.Weights
	if own == nil {
		own = slices.Repeat([]float64{1}, len(t.Labels)+len(t.Values))
	}
	weights := slices.Clone(own)
	if t.Labels == nil {
		factor := float64(len(own)) / floats.Sum(own)
		return judge.Standardised(t.Values, weights, out.Offset[0], out.Gain), func(float64) float64 { return factor }, nil
	}
	classes, targets, err := o.classTargets(t.Labels, weights)
	factors := make([]float64, len(classes))
	for i := 0; i < len(own) && err == nil; i++ {
		if own[i] > 0 {
			factors[t.Labels[i]] = weights[i] / own[i]
		}
	}
	return targets, func(y float64) float64 { return factors[int(y)] }, err
}
