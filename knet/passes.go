package knet

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/stage/bags"
	"github.com/kernelnet/kernelnet/knet/internal/stage/refine"
)

// sampleFit is the fit of a sample, as the processes share it and a checkpoint keeps it.
type sampleFit struct {
	Model []byte
	Held  heldout.Predictions
}

// trainInPasses fits the sample's rows that are not held, and then refines the network of the
// easiest rows on the whole table. That is where more rows tell most: on rare levels and fine detail.
func trainInPasses(ctx context.Context, t Task, o *Options) (r trained, err error) {
	saved, err := passes.Step(ctx, t.Table.Whole, nil, func() (saved sampleFit, err error) {
		r, err := fitSample(ctx, t, *o)
		if saved.Held = r.held; err == nil {
			saved.Model, err = r.net.Marshal()
		}
		return saved, err
	})
	if r.held = saved.Held; err == nil {
		r.net, err = layer.Unmarshal(saved.Model, o.Backend.WithThreads(1))
	}
	if err != nil {
		return r, err
	}
	easiest, held := r.net, &r.held
	for held.Easier != nil {
		held = held.Easier
		easiest = r.net.Routes.Others[held.Kind]
	}
	easiest.Front = r.net.Front
	if easiest.Output.Unit != 0 && easiest.Loss.Threshold != 0 {
		if t, err = tamedBy(ctx, easiest, t, o); err != nil {
			return r, err
		}
	}
	s, err := refineOn(ctx, t, easiest, o)
	if err != nil {
		return r, err
	}
	*easiest, r.net.ColumnWeights = *s.Network, s.Network.ColumnWeights
	for _, n := range r.net.All() {
		n.Output.NeverNegative = s.Network.Output.NeverNegative
	}
	if held.Stretches == nil { // otherwise the rehearsals say more than the sample's held rows
		picks := dense.Evenly(len(s.Held), loop.MaxHeldRows) // as many as a fit in memory gives
		held.Rows, held.Values, held.Split = dense.Pick(s.Held, picks), dense.Gather(s.Judge.Answers(), picks), t.Table.Split
		if held.Clusters = nil; easiest.Loss.Power != 0 {
			err = balanceInPass(ctx, easiest, held, t.Table.Whole.WithHeld(), o)
		}
	}
	return r, err
}

// balanceInPass is [balance] over a whole table. The passes take only the steps that a few held rows bear out.
func balanceInPass(ctx context.Context, n *layer.Network, held *heldout.Predictions, whole passes.Whole, o *Options) error {
	totals := make([]float64, 2) // of the targets, and of the answers
	factor, err := passes.Step(ctx, whole, func() error {
		err := whole.Each(ctx, "adding up", func(b passes.Batch) error {
			answers, err := ownAnswers(ctx, n, b.X, o)
			for i, answer := range answers {
				weight := 1.0
				if b.Weights != nil {
					weight = b.Weights[i]
				}
				totals[0], totals[1] = totals[0]+weight*b.Y[i], totals[1]+weight*answer
			}
			return err
		})
		if err != nil {
			return err
		}
		return whole.Sum(ctx, totals)
	}, func() (float64, error) { return totals[0] / totals[1], nil })
	n.Output.Unit *= factor
	floats.Scale(factor, held.Values.Data)
	return err
}

// ownAnswers returns the numbers that n's own layers predict, whatever the kind of row.
func ownAnswers(ctx context.Context, n *layer.Network, x mat.Matrix, o *Options) ([]float64, error) {
	rows, err := n.Raw(ctx, o.Backend.Threads(), x)
	if err != nil {
		return nil, err
	}
	answers, err := n.Scores(o.Backend.WithThreads(1), blocks.Held(rows)).Collect(ctx, o.Backend.Threads())
	if err != nil {
		return nil, err
	}
	n.Output.Answer(answers)
	return answers.Data, nil
}

// refineOn improves a network in passes over the task's table.
func refineOn(ctx context.Context, t Task, n *layer.Network, o *Options) (_ *loop.State, err error) {
	p := loop.Problem{From: n, Settings: o.settings()}
	g := given{front: n.Front}
	g.rows, err = n.Raw(ctx, o.Backend.Threads(), t.X)
	if err == nil {
		p.Inputs, err = g.inputs(o.Categories, g.rows.Cols)
	}
	if err != nil {
		return nil, err
	}
	p.Inputs = t.Roles.in(g).free(p.Inputs)
	table := *t.Table
	table.Codes = map[int]int{}
	for column, count := range t.Table.Codes {
		table.Codes[g.place(column)] = count
	}
	stage := refine.Stage{Table: &table}
	if p.Targets, stage.Weigh, err = sampleTargets(t, n, o); err != nil {
		return nil, err
	}
	p.X, p.Held = blocks.Held(g.rows), dense.Span(g.rows.Rows-table.Held, g.rows.Rows)
	p.Bytes = p.X.Bytes()
	return loop.Run(ctx, p, stage)
}

// tamedBy returns a task whose targets are all near to what n answers now. A robust
// network under a log link was fitted to such targets, as Poisson's loss is not robust.
func tamedBy(ctx context.Context, n *layer.Network, t Task, o *Options) (Task, error) {
	saved, err := n.Marshal()
	if err == nil {
		n, err = layer.Unmarshal(saved, o.Backend.WithThreads(1)) // a copy, which the passes will not move
	}
	if err != nil {
		return t, err
	}
	tame := func(b passes.Batch) (passes.Batch, error) {
		answers, err := ownAnswers(ctx, n, b.X, o)
		if err != nil {
			return b, err
		}
		for i, answer := range answers {
			answers[i] += clamp(b.Y[i]-answer, tamedMiss*n.Loss.Threshold*max(1, answer/n.Output.Unit))
		}
		b.Y = answers
		return b, nil
	}
	sample, err := tame(passes.Batch{X: t.X, Y: t.Values})
	t.Values, t.Table = sample.Y, t.Table.Edited(func(b passes.Batch) passes.Batch {
		b, _ = tame(b) // the pass reads the same rows next, and fails as this did
		return b
	})
	return t, err
}

// fitSample fits the sample's rows that are not held.
func fitSample(ctx context.Context, t Task, o Options) (trained, error) {
	count, _ := t.X.Dims()
	rows := dense.Span(0, count-t.Table.Held)
	t.X, t.Labels, t.Values = t.Table.Unheld(t.X), dense.Pick(t.Labels, rows), dense.Pick(t.Values, rows)
	o.Weights, o.Times, o.Groups = dense.Pick(o.Weights, rows), dense.Pick(o.Times, rows), dense.Pick(o.Groups, rows)
	r, err := trainInMemory(ctx, t, &o)
	if err == nil && t.Table.Scant != nil && r.net.Front != nil {
		err = checkTexts(ctx, t, r.net, &o)
	}
	return r, err
}

// checkTexts fails if a network's texts would have learned much from more rows than the task's.
func checkTexts(ctx context.Context, t Task, n *layer.Network, o *Options) error {
	x, err := sparse.From("x", t.X)
	if err != nil {
		return err
	}
	targets, _, err := sampleTargets(t, n, o)
	if err != nil {
		return err
	}
	if sated, err := bags.Sated(ctx, n.Front, x, targets, o.settings()); sated || err != nil {
		return err
	}
	return t.Table.Scant
}

// sampleTargets returns the sample's targets in the units of a network's scores, and the
// factor by which they have multiplied the weight of a row with a given target.
func sampleTargets(t Task, n *layer.Network, o *Options) (*judge.Targets, func(y float64) float64, error) {
	own := o.Weights
	if own == nil {
		own = slices.Repeat([]float64{1}, len(t.Labels)+len(t.Values))
	}
	weights := slices.Clone(own)
	if t.Labels == nil {
		factor := float64(len(own)) / floats.Sum(own)
		return targetsOf(n, t.Values, weights), func(float64) float64 { return factor }, nil
	}
	classes, class, err := o.weighClasses(t.Labels, weights)
	if err != nil {
		return nil, nil, err
	}
	targets, factors := judge.Classes(class, len(classes), weights), make([]float64, len(classes))
	for i, c := range class {
		factors[c] = weights[i] / own[i]
	}
	return targets, func(y float64) float64 { return factors[int(y)] }, nil
}
