package knet

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/linear"
)

// fit trains a ridge-weighted network on the examples of g's rows. Sparse rows first get their
// front, whose scores for an example come from fits that never saw it.
func (g given) fit(ctx context.Context, e *examples, t *targets, classes []int, o *Options) (*Model, error) {
	if g.front != nil {
		var err error
		o = g.front.renumbered(o)
		if e, err = g.fitFront(ctx, e, t, o); err != nil {
			return nil, err
		}
		if len(g.front.kept) == 0 { // the layers have only to calibrate and combine a few scores
			o.Effort = max(1, o.Effort-2)
		}
	}
	n, err := fitWeighted(ctx, e, t, o)
	if err != nil {
		return nil, err
	}
	m := newModel(n, classes, o)
	m.front = g.front
	return m, nil
}

// renumbered returns the options with the categories located among the kept columns.
func (f *sparseFront) renumbered(o *Options) *Options {
	own := *o
	own.Categories = slices.Clone(o.Categories)
	for k, c := range o.Categories {
		own.Categories[k].Column, _ = slices.BinarySearch(f.kept, int32(c.Column))
	}
	return &own
}

// fitFront gives each bag a model of what the kept columns and the bags before it leave
// unexplained, if that helps on held-out rows. It returns the examples as the layers read them.
func (g given) fitFront(ctx context.Context, e *examples, t *targets, o *Options) (*examples, error) {
	f, all := g.front, dense.Span(0, len(e.rows))
	held := e.bytes + float64(g.sparse.Bytes())
	kept := e.x.Map(len(f.kept), func(dst, x blas64.General) { dense.Copy(dst, dense.Slice(x, 0, x.Rows, 0, dst.Cols)) })
	task := (&trainer{targets: t}).columnProblem(form{}, all)
	p := &linear.Problem{
		Likelihood: task.Likelihood, Y: task.Y, Weights: task.Weights, Folds: make([]uint8, len(all)),
		Offsets: dense.Of(len(all), len(task.Start), slices.Repeat(task.Start, len(all))),
		Seed:    o.Seed, Threads: o.Backend.Threads(),
	}
	for i, row := range t.byClass(t.shuffled(seed.Stream(o.Seed, len(all)), all, 0)) {
		p.Folds[row] = uint8(i % efforts[o.Effort].columnFolds)
	}
	if len(f.kept) > 0 {
		if err := addColumnSums(ctx, p.Offsets, &examples{x: kept, bytes: held}, t, o); err != nil {
			return nil, err
		}
	}

	// Each bag's numbers, for every example.
	learned, record := make([]blas64.General, len(f.bags)), Layer{Kind: SparseLayer, Kernel: "linear", Stop: Converged}
	for k := range f.bags {
		o.Progress("fitting sparse columns", k, len(f.bags))
		x := g.bag(k, e.rows)
		p.Budget = memory.NewBudget(o.MaxMemory, held+float64(x.Bytes())+memory.Floats(len(all), (k+1)*(len(task.Start)+1)))
		fitted, err := linear.Fit(ctx, x, p)
		if err != nil {
			return nil, err
		}
		if fitted != nil && t.improves(fitted.Before, fitted.After, layerGain) {
			f.bags[k].model = fitted.Model
			floats.Add(p.Offsets.Data, fitted.Scores.Data)
			record.Features, record.Lambda = record.Features+fitted.Features(), max(record.Lambda, fitted.Lambda)
		}
		learned[k] = dense.New(len(all), f.bags[k].outputs())
		for i, row := range dense.Split(learned[k]) {
			if row[0] = bagSize(x.Row(i)); len(row) > 1 {
				copy(row[1:], dense.Row(fitted.Scores, i))
			}
		}
	}

	x := dense.New(len(all), f.width())
	out := &examples{x: blocks.Held(x), rows: e.rows, weights: e.weights, bytes: held + memory.Floats(x.Rows, x.Cols)}
	at := len(f.kept)
	if at > 0 {
		kept.Read(dense.Slice(x, 0, x.Rows, 0, at), 0)
	}
	for _, own := range learned {
		dense.Copy(dense.Slice(x, 0, x.Rows, at, at+own.Cols), own)
		out.bags, at = append(out.bags, columns.Input{Column: at, Width: own.Cols}), at+own.Cols
	}
	if record.Features > 0 {
		out.sum = newSumLayer(record, out.bags, x.Cols, t.columns())
	}
	return out, nil
}

// bag returns the entries of bag k in the given rows.
func (g given) bag(k int, rows []int) *sparse.Matrix {
	kept, parts, rest := make([]float64, len(g.front.kept)), make([]sparse.Row, len(g.front.bags)), new(sparse.Row)
	entries := 0
	for _, row := range rows {
		g.front.split(kept, parts, rest, g.sparse.Row(row))
		entries += len(parts[k].Index)
	}
	x := sparse.New(g.front.columns)
	x.Grow(len(rows), entries)
	for _, row := range rows {
		g.front.split(kept, parts, rest, g.sparse.Row(row))
		x.Append(parts[k])
	}
	return x
}

// addColumnSums adds what a quick column layer predicts for each example, when it has not seen it.
// Left in the target, the effects of the dense columns would be noise that hides those of the words.
func addColumnSums(ctx context.Context, scores blas64.General, e *examples, t *targets, o *Options) error {
	n, err := newTrainer(ctx, e, t, o)
	if err != nil || n.plan.columnRows == 0 {
		return err
	}
	n.plan.columnFolds = min(n.plan.columnFolds, quickFolds)
	first, err := n.fitColumns(ctx)
	if err != nil || first == nil {
		return solveError(err)
	}
	for k, sum := range first.sums.Data {
		score, _ := first.layer.link.apply(sum)
		scores.Data[k] += score
	}
	return nil
}

// addSumLayer adds the bags' own scores to the network's, or puts them in their place, if that helps.
// With many classes and few rows, the other layers can lose much of what those scores say.
func (n *trainer) addSumLayer(ctx context.Context, l *sumLayer) error {
	if l == nil || n.options.Depth > 0 || n.options.projectsOnly() {
		return nil
	}
	serial := n.be.WithThreads(1)
	scores, err := n.x.Select(n.blend.rows).Map(l.width(), func(dst, x blas64.General) { l.applyTo(serial, dst, x) }).
		Collect(ctx, n.be.Threads())
	if err != nil {
		return err
	}
	alone := n.blend.mixed(0, 1, forecast{scores, make([]float64, scores.Cols)}, 1)
	m := n.blend.average(alone)
	if n.blend.betterAlone(alone, m) {
		m = alone
	}
	if !n.blend.gains(m) {
		return nil
	}
	if l.carry = m.carry; m.carry == 0 {
		n.layers = nil
	}
	floats.Scale(m.share, l.w.Data)
	n.add(l, &l.record, m)
	return nil
}
