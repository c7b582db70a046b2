package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// lossSearch chooses λ, the bandwidth and the residuals' spread under a loss other than Squared.
type lossSearch[T any] struct {
	*evidence[T] // for its matrices
	options      *RidgeOptions
	spread       float64
	folds        []fold[T]
	modes        []*ridge.Mode // of each fold, under the last candidate
}

func newLossSearch[T any](p *problem[T], o *RidgeOptions, spread float64) *lossSearch[T] {
	s := &lossSearch[T]{evidence: newEvidence(p, false), options: o, spread: spread}
	s.folds = slices.DeleteFunc(p.folds(), func(f fold[T]) bool { // a fit to one class, or to zeros, has no optimum
		return o.Loss == Logistic && requireTwoClasses(f.train.y) != nil || o.Loss.multiplies() && slices.Max(f.train.y) == 0
	})
	s.modes = make([]*ridge.Mode, len(s.folds))
	return s
}

// lossTrial is a candidate with its held-out loss and scores, which are NaN in rows that were not judged.
type lossTrial[T any] struct {
	trial[T]
	loss   float64
	scores []float64
}

// tuneLoss starts from what suits the squared error of tamed targets. Then it moves λ
// and the bandwidth, one at a time, for as long as the held-out loss falls.
func (p *problem[T]) tuneLoss(ctx context.Context, k kernelmat.Kernel[T], widen widening[T],
	o *RidgeOptions) (best trial[T], spread float64, err error) {
	s := newLossSearch(p, o, likelihood.RobustSpread(p.y))
	residuals := slices.Clone(p.y)
	floats.AddConst(-likelihood.Median(p.y), residuals)
	// The first round only tells which targets are wild, if there are any.
	for range 2 {
		tamed := slices.Clone(p.y)
		for i := 0; i < len(tamed) && o.Loss != Logistic; i++ {
			tamed[i] += tame(residuals[i], 0, s.spread) - residuals[i]
		}
		if best, err = p.with(tamed, p.weights).tuneRidge(ctx, k, widen, 0); err != nil {
			return best, 0, err
		}
		used := max(min(s.spread, best.rmse), 1e-6*s.spread)
		// λ acts in proportion to the loss's typical curvature.
		curvature := map[Loss]float64{Logistic: 0.1, Huber: 1, Quantile: 0.3 / used}[o.Loss]
		best.lambda, s.spread = cmp.Or(o.Lambda, curvature*best.lambda), used
		found, err := s.descend(ctx, best, widen)
		if err != nil {
			return best, 0, err
		}
		misses := floats.SubTo(make([]float64, len(p.y)), p.y, found.scores)
		best, s.spread = found.trial, max(likelihood.RobustSpread(dense.WithoutNaN(misses)), 1e-3*used)
		for i, residual := range misses {
			if !math.IsNaN(residual) {
				residuals[i] = residual
			}
		}
		if o.Loss == Logistic || s.spread > 0.8*used && floats.Norm(residuals, math.Inf(1)) < 2*farthestMiss*s.spread {
			break
		}
	}
	return best, s.spread, nil
}

func (s *lossSearch[T]) descend(ctx context.Context, start trial[T], widen widening[T]) (lossTrial[T], error) {
	const mostTrials = 40
	clearGain := 1e-3 * s.options.typicalLoss(s.spread) * s.totalWeight()
	type move struct{ octaves, penalties float64 }
	var moves []move
	if s.options.Lambda == 0 {
		moves = append(moves, move{0, 1}, move{0, -1})
	}
	if widen != nil {
		moves = append(moves, move{0.5, 0}, move{-0.5, 0})
	}
	best, err := s.try(ctx, start)
	if s.options.Loss.multiplies() { // most of a deviance may be chance, or next to none
		clearGain = 1e-4 * best.loss
	}
	var at move
	tried := map[move]bool{at: true}
	for i := 0; i < len(moves) && err == nil && len(tried) < mostTrials; i++ {
		to := move{at.octaves + moves[i].octaves, at.penalties + moves[i].penalties}
		if tried[to] {
			continue
		}
		tried[to] = true
		s.progress("choosing the penalty", len(tried), 0)
		next := start
		if next.lambda *= math.Pow(4, to.penalties); widen != nil {
			next.octave += to.octaves
			next.kernel = widen(math.Exp2(next.octave))
		}
		// A candidate that cannot be factored is merely no better.
		if found, failure := s.try(ctx, next); failure == nil && found.loss < best.loss-clearGain {
			best, at, i = found, to, -1
		}
		err = ctx.Err()
	}
	return best, err
}

// try finds a candidate's held-out loss and scores.
func (s *lossSearch[T]) try(ctx context.Context, t trial[T]) (lossTrial[T], error) {
	found, goal := lossTrial[T]{trial: t}, s.options.objective(t.lambda, s.spread, searchWidth, searchTolerance)
	heldOut := s.leaveEachOut
	if len(s.folds) > 0 {
		heldOut = s.leaveFoldsOut
	}
	scores, err := heldOut(ctx, t.kernel, goal)
	unused := make([]float64, 1)
	for i, score := range scores {
		if !math.IsNaN(score) {
			found.loss += s.weight(i) * goal.Loss.Expand(unused, unused, scores[i:i+1], s.y[i])
		}
	}
	found.scores = scores
	return found, err
}

// leaveEachOut leaves each row out of the last Newton step, which is a ridge regression. That is
// close to leaving it out of the fit (Rad and Maleki, 2020).
func (s *lossSearch[T]) leaveEachOut(ctx context.Context, k kernelmat.Kernel[T], goal ridge.Newton) ([]float64, error) {
	src, err := s.source(k)
	if err != nil {
		return nil, err
	}
	if s.fit, s.mode, err = s.minimize(ctx, src, s.root, goal, s.mode); err != nil {
		return nil, err
	}
	if err := s.fit.invert(ctx, s.be, s.inverse, s.work); err != nil {
		return nil, err
	}
	scores := slices.Clone(s.mode.Scores)
	for i, d := range dense.Diagonal(s.inverse) {
		if s.fit.null == nil || d*(s.fit.null.size+goal.Lambda) > loneRow*s.mode.Working.Weights[i] {
			scores[i] = s.mode.Working.Y[i] - s.fit.coef[i]/d
		}
	}
	return scores, nil
}

// leaveFoldsOut gives NaN for the earliest rows, which no fold judges.
func (s *lossSearch[T]) leaveFoldsOut(ctx context.Context, k kernelmat.Kernel[T], goal ridge.Newton) ([]float64, error) {
	scores := slices.Repeat([]float64{math.NaN()}, len(s.y))
	for j, f := range s.folds {
		src, err := f.train.source(k)
		if err != nil {
			return nil, err
		}
		n := len(f.train.y)
		if s.fit, s.modes[j], err = f.train.minimize(ctx, src, dense.Of(n, n, s.root.Data[:n*n]), goal, s.modes[j]); err != nil {
			return nil, err
		}
		predict, err := f.predictor(ctx, s.problem, k)
		if err != nil {
			return nil, err
		}
		for i, score := range predict(s.fit.coef, s.fit.trendCoef) {
			scores[f.held[i]] = score
		}
	}
	return scores, nil
}
