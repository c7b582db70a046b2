// Package recall is the stage for a table whose rows recur. Copies are held out together, so the
// other stages are judged on new rows alone; but a row that was seen is best told by its own targets.
package recall

import (
	"context"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
)

const (
	leastRecurring = 0.1 // of the rows must have a copy, which is about the chance that the next row was seen
	leastJudged    = 30  // rows with a copy
	mostRows       = 200_000
	mostMembers    = 30 // of a row's copies, inform its effect
	newtonSteps    = 15
)

var (
	// variances are those tried for the prior of an effect, in rising order.
	variances = []float64{0.1, 0.3, 1, 3, 10, 30}
	// worthwhile is what the layer must be expected to gain on all rows, seen or not.
	worthwhile = judge.Gain{OfLoss: 0.02}
)

// Stage proposes a layer with an effect for each distinct row. It must come last.
type Stage struct {
	// Copies holds how many rows each of the problem's stands for. It is nil if each is one.
	Copies []float64
}

// fit is the state of a [Stage].
type fit struct {
	*loop.State
	copies []float64
	e      *likelihood.Expansion
}

// Propose implements [loop.Stage].
func (stage Stage) Propose(ctx context.Context, s *loop.State) error {
	if s.ProjectsOnly() || s.Depth > 0 || s.Monotone != nil || s.Split != split.Shuffled || s.Judge.Empty() || s.X.Rows > mostRows {
		return nil
	}
	f := fit{s, stage.Copies, s.Targets.Expansion()}
	if f.copies == nil {
		f.copies = slices.Repeat([]float64{1}, s.X.Rows)
	}
	l := new(layer.Recall)
	l.Diagonal = make([]float64, s.X.Cols)
	for _, in := range s.Inputs {
		if !slices.Contains(s.Muted, in.Column) {
			floats.AddConst(1, l.Diagonal[in.Column:][:in.Width])
		}
	}
	keys, err := s.X.Map(1, func(dst, x blas64.General) {
		for i := range x.Rows {
			dense.Row(dst, i)[0] = l.Key(dense.Row(x, i))
		}
	}).Collect(ctx, s.Threads())
	if err != nil || l.Width() == 0 {
		return err
	}
	equals := map[float64][]int{}
	for row, key := range keys.Data {
		equals[key] = append(equals[key], row)
	}
	variance := f.choose(ctx, func(row int) []int { return equals[keys.Data[row]] })
	if variance == 0 {
		return nil
	}

	l.Keys = slices.Sorted(maps.Keys(equals))
	firsts := make([]int, len(l.Keys))
	for k, key := range l.Keys {
		firsts[k] = equals[key][0]
	}
	if l.Effects, err = s.Network.Scores(s.Serial, s.X.Select(firsts)).Collect(ctx, s.Threads()); err != nil {
		return err
	}
	for k, scores := range dense.Split(l.Effects) {
		if floats.Add(scores, s.Judge.Bias); s.Monotone != nil { // whose scores the targets have as offsets
			floats.Sub(scores, dense.Row(s.Targets.Offsets, firsts[k]))
		}
		floats.SubTo(scores, f.moved(scores, equals[l.Keys[k]], -1, variance), scores)
		if k%blocks.Size == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	l.Record = layer.Record{
		Kind: layer.RecallKind, Kernel: "equality", Sigma: 1, Lambda: 1 / variance, Width: l.Width(), Features: len(l.Keys), Stop: layer.Converged,
	}
	m := s.Judge.Mix // of new rows, which the layer leaves alone
	m.Carry, m.Share = 1, 1
	s.Offer(loop.Proposal{Layer: l, Mix: m, Insist: true})
	return nil
}

// choose returns the variance with which each of the judge's rows is best predicted from
// its held-out scores and its other copies, or 0 if that gains too little.
func (f fit) choose(ctx context.Context, equals func(row int) []int) (variance float64) {
	var recurring []int
	var all, copied, single float64 // weights; the last is that of the rows that do not recur, times their losses
	for i, row := range f.Judge.Rows {
		w := f.Targets.Weights[row]
		if all += w; floats.Sum(dense.Pick(f.copies, equals(row)[:min(len(equals(row)), mostMembers)])) >= 2 {
			recurring, copied = append(recurring, i), copied+w
		} else {
			single += w * f.e.At(row, dense.Row(f.Judge.Scores, i))
		}
	}
	if len(recurring) < leastJudged || copied < leastRecurring*all {
		return 0
	}
	best := f.Judge.Loss
	for _, v := range variances {
		loss := single / all
		for _, i := range recurring {
			row := f.Judge.Rows[i]
			loss += f.Targets.Weights[row] / all * f.e.At(row, f.moved(dense.Row(f.Judge.Scores, i), equals(row), row, v))
		}
		if !(loss < best) || ctx.Err() != nil {
			break
		}
		best, variance = loss, v
	}
	if !f.Targets.Improves(f.Judge.Loss, best, worthwhile) {
		return 0
	}
	return variance
}

// moved returns the likeliest scores of some equal rows, less one copy of the row left, under a prior about the given ones.
func (f fit) moved(from []float64, rows []int, left int, variance float64) []float64 {
	scores, slope, curvature := slices.Clone(from), make([]float64, len(from)), make([]float64, len(from))
	for range newtonSteps {
		for c := range scores {
			slope[c], curvature[c] = (from[c]-scores[c])/variance, 1/variance
		}
		for _, row := range rows[:min(len(rows), mostMembers)] {
			w := f.Targets.Weights[row]
			if row == left {
				w *= max(0, 1-1/f.copies[row])
			}
			f.e.At(row, scores)
			floats.AddScaled(slope, w, f.e.Slope)
			floats.AddScaled(curvature, w*min(2, float64(len(scores))), f.e.Curvature) // twice the diagonal bounds a softmax's
		}
		floats.Div(slope, curvature)
		length := floats.Norm(slope, math.Inf(1))
		if floats.AddScaled(scores, 1/max(1, length), slope); length < 1e-3 {
			break
		}
	}
	return scores
}
