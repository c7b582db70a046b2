// Package bags fits the front of a network on sparse rows: a linear model for each text, and
// one for the other sparse columns. Its stage then proposes the plain sum of their scores.
package bags

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/linear"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/stage/column"
)

// Stage adds the bags' own scores to the network's, or puts them in their place. With many
// classes and few rows, the other layers can lose much of what those scores say.
type Stage struct{ sum *layer.Sum } // nil if no bag has a model

// Propose implements [loop.Stage].
func (b Stage) Propose(ctx context.Context, s *loop.State) error {
	if b.sum == nil || s.Depth > 0 || s.ProjectsOnly() {
		return nil
	}
	l := *b.sum
	scores, err := ridge.Scores(s.Serial, s.X.Select(s.Judge.Rows), l.W).Collect(ctx, s.Threads())
	if err == nil {
		s.Offer(loop.Proposal{Layer: &l, Mix: s.Judge.Best(s.Judge.Alone(scores))})
	}
	return err
}

// Fit gives each bag of f a model of what the kept columns and the bags before it leave
// unexplained, if that helps on held-out rows. The problem's rows are the given ones of x,
// and its inputs the kept columns. Fit changes it into the problem that the layers face, in
// which a row's scores come from fits that never saw it.
func Fit(ctx context.Context, f *layer.Front, x *sparse.Matrix, rows []int, p *loop.Problem) (Stage, error) {
	t, all := p.Targets, dense.Span(0, len(rows))
	p.Bytes += float64(x.Bytes())
	p.X = p.X.Map(len(f.Kept), func(dst, x blas64.General) { dense.Copy(dst, dense.Slice(x, 0, x.Rows, 0, dst.Cols)) })
	task := &linear.Problem{Rows: t.Rows, Seed: p.Seed, Threads: p.Backend.Threads()}
	task.Folds, _ = p.CrossFit(all, column.Folds(p.Effort), seed.Stream(p.Seed, len(all)))
	var err error
	if task.Offsets, err = denseScores(ctx, *p); err != nil {
		return Stage{}, err
	}

	// Each bag's numbers, for every row.
	learned := make([]blas64.General, len(f.Bags))
	record := layer.Record{Kind: layer.SparseKind, Kernel: "linear", Width: t.Outputs(), Stop: layer.Converged}
	for k := range f.Bags {
		p.Progress("fitting sparse columns", k, len(f.Bags))
		bag, copied := entries(f, k, x, rows)
		task.Budget = memory.NewBudget(p.MaxMemory, p.Bytes+copied+memory.Floats(len(all), (k+1)*(t.Outputs()+1)))
		fitted, err := linear.Fit(ctx, bag, task)
		if err != nil {
			return Stage{}, err
		}
		if fitted != nil && t.Improves(fitted.Before, fitted.After, judge.LayerGain) {
			f.Bags[k].Model = fitted.Model
			floats.Add(task.Offsets.Data, fitted.Scores.Data)
			record.Features, record.Lambda = record.Features+fitted.Features(), max(record.Lambda, fitted.Lambda)
		}
		learned[k] = dense.New(len(all), f.Bags[k].Outputs())
		for i, row := range dense.Split(learned[k]) {
			if row[0] = layer.BagSize(bag.Row(i)); len(row) > 1 {
				copy(row[1:], dense.Row(fitted.Scores, i))
			}
		}
	}

	fronted, w, at := dense.New(len(all), f.Width()), dense.New(f.Width(), t.Outputs()), len(f.Kept)
	if at > 0 {
		p.X.Read(dense.Slice(fronted, 0, len(all), 0, at), 0)
	}
	for _, own := range learned {
		dense.Copy(dense.Slice(fronted, 0, len(all), at, at+own.Cols), own)
		p.Bags = append(p.Bags, columns.Input{Column: at, Width: own.Cols})
		for c := range own.Cols {
			if p.Inputs = append(p.Inputs, columns.Input{Column: at + c, Width: 1}); c > 0 {
				dense.Row(w, at+c)[c-1] = 1
			}
		}
		at += own.Cols
	}
	p.X, p.Bytes = blocks.Held(fronted), p.Bytes+memory.Floats(fronted.Rows, fronted.Cols)
	if len(f.Kept) == 0 { // the layers have only to calibrate and combine a few scores
		p.Effort = max(1, p.Effort-2)
	}
	if record.Features == 0 {
		return Stage{}, nil
	}
	return Stage{&layer.Sum{Head: layer.Head{Record: record, Projection: layer.Projection{W: w}}}}, nil
}

// denseScores returns the rows' offsets, plus what a quick column layer predicts when it has not seen them.
// Left in the target, the effects of the dense columns would be noise that hides those of the words.
func denseScores(ctx context.Context, p loop.Problem) (blas64.General, error) {
	scores, err := new(column.Stage).Pilot(ctx, p)
	if p.Targets.Offsets.Rows > 0 {
		floats.Add(scores.Data, p.Targets.Offsets.Data)
	}
	return scores, err
}

// entries returns those of bag k in the given rows of x, and the bytes that it had to copy.
func entries(f *layer.Front, k int, x *sparse.Matrix, rows []int) (_ linear.Matrix, copied float64) {
	if span := f.Bags[k].Span; span.Width > 0 {
		return text{x, rows, span}, 0
	}
	kept, parts, rest := make([]float64, len(f.Kept)), make([]sparse.Row, len(f.Bags)), new(sparse.Row)
	count := 0
	for _, row := range rows {
		f.Split(kept, parts, rest, x.Row(row))
		count += len(parts[k].Index)
	}
	bag := sparse.New(f.Columns)
	bag.Grow(len(rows), count)
	for _, row := range rows {
		f.Split(kept, parts, rest, x.Row(row))
		bag.Append(parts[k])
	}
	return bag, float64(bag.Bytes())
}
