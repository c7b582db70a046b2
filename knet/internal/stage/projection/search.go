package projection

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/stage/column"
)

// patience counts the steps in a row that may fail to bring stepGain before a path ends.
const patience = 2

var stepGain = judge.Gain{OfLoss: 0.01, OfVariance: 5e-4}

// candidate is a possible layer: one step of the spectral iteration, with the
// scores that it gave on held-out rows.
type candidate struct {
	kernel      layer.Activation
	input       layer.Input
	projections []layer.Projection // one per fold
	setting     setting
	steps       int
	stop        layer.Stop

	scores blas64.General
	loss   float64
}

// search runs the spectral iteration on several folds in step.
type search struct {
	*fit
	folds      []*fold
	judge      *judge.Judge // of their held-out rows in turn, without any layer
	candidates []*candidate
}

// newSearch makes folds that each train on a sample. Those of a small table are the loop's own.
func (n *fit) newSearch() *search {
	s, dealt := &search{fit: n}, n.Trials
	if count := n.size(); len(n.held) > 0 {
		dealt = n.Deal(n.Split, n.pool, count, n.Rand)
		for k, f := range dealt {
			dealt[k].Held = n.Targets.Shuffled(n.Rand, f.Held, 0)[:min(len(f.Held), n.foldRows)]
		}
	}
	var held []int
	for _, rows := range dealt {
		f := &fold{train: n.stratified(rows.Train, n.foldRows), held: rows.Held}
		f.y, f.weights = n.Targets.Gather(f.train)
		s.folds, held = append(s.folds, f), append(held, f.held...)
	}
	s.judge = n.NewJudge(held)
	return s
}

// run gathers candidates along up to four paths, and returns the best. For the standardised
// columns and for their ranks, it stretches the columns and then rotates the best result.
// On a nearly additive table it gives up if the first path adds nothing to the column layer.
func (s *search) run(ctx context.Context, first *column.Stage) ([]*candidate, error) {
	families := []candidate{{kernel: layer.Gaussian, input: layer.Scaled}, {kernel: layer.Matern32, input: layer.Ranks}}
	if s.NoScale {
		families[1].input = layer.Scaled
	}
	for i, family := range families {
		for _, f := range s.folds {
			f.input = s.gather(slices.Concat(f.train, f.held), family.input)
			family.projections = append(family.projections, layer.Identity(s.X.Cols))
		}
		best, err := s.path(ctx, family)
		if err != nil {
			return nil, err
		}
		if rival := *s.judge; i == 0 && s.nearlyAdditive(first) {
			rival.Accept(rival.Alone(first.Scores(rival.Rows)))
			if !s.Targets.Improves(rival.Loss, rival.Reach(best.scores), stepGain) {
				return nil, nil
			}
		}
		s.Progress("searching", 2*i+1, 2*len(families))
		if s.X.Cols > 1 && i < s.rotations {
			rotated, err := s.narrowed(ctx, *best, true, s.rotatedWidth)
			if err == nil {
				_, err = s.path(ctx, rotated)
			}
			if err != nil {
				return nil, err
			}
		}
		s.Progress("searching", 2*i+2, 2*len(families))
	}
	return s.shortlist(ctx)
}

// shortlist orders candidates greedily: each is the one that most helps those before it.
func (s *search) shortlist(ctx context.Context) ([]*candidate, error) {
	b := *s.judge
	alone := make([]judge.Mix, len(s.candidates))
	for i, c := range s.candidates {
		alone[i] = b.Ridge(c.scores)
	}
	var list []*candidate
	for len(list) < s.Layers {
		var next *candidate
		var best judge.Mix
		for i, c := range s.candidates {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if len(list) < len(s.candidates) && slices.Contains(list, c) {
				continue
			}
			if m := b.Average(alone[i]); next == nil || m.Merit < best.Merit {
				next, best = c, m
			}
		}
		if !b.Gains(best) && s.Depth == 0 {
			break
		}
		b.Accept(best)
		list = append(list, next)
	}
	return list, nil
}

// path iterates from start until the held-out loss stops falling, adds each step
// to the candidates, and returns the best.
func (s *search) path(ctx context.Context, start candidate) (*candidate, error) {
	best, err := s.tuned(ctx, start, moveLambda)
	if err != nil {
		return nil, err
	}
	visited, stop := []*candidate{best}, layer.AtLimit
	for last, idle := best, 0; len(visited) <= s.steps; visited = append(visited, last) {
		if idle == patience || s.folds[0].input.Cols == 1 {
			stop = layer.NoGain
			break
		}
		next := *last
		next.steps++
		next.projections, err = s.eachFold(ctx, func(_ int, f *fold) (layer.Projection, error) {
			return f.step(last.kernel, last.setting)
		})
		if err != nil {
			return nil, err
		}
		if last, err = s.tuned(ctx, next, []move{moveSigma, moveLambda}[len(visited)%2]); err != nil {
			return nil, err
		}
		if idle++; s.Targets.Improves(best.loss, last.loss, stepGain) {
			idle = 0
		}
		if last.loss < best.loss {
			best = last
		}
	}
	if s.Width > 0 { // only the best step, cut to that width, may become a layer
		cut, err := s.narrowed(ctx, *best, false, s.Width)
		if err != nil {
			return nil, err
		}
		if visited[0], err = s.tuned(ctx, cut, moveSigma, moveLambda); err != nil {
			return nil, err
		}
		visited = visited[:1]
	}
	for _, c := range visited {
		c.stop = stop
	}
	s.candidates = append(s.candidates, visited...)
	return best, nil
}

// tuned moves the folds to c's projections and returns c with the best setting
// found near its own, or over a wide range if it has none.
func (s *search) tuned(ctx context.Context, c candidate, moves ...move) (*candidate, error) {
	var err error
	c.projections, err = s.eachFold(ctx, func(k int, f *fold) (layer.Projection, error) {
		f.project(c.projections[k])
		return f.projection, nil
	})
	if err != nil {
		return nil, err
	}
	climb := climber{fixed: s.fixed, try: func(trial setting) (float64, func(), error) {
		scores, err := s.try(ctx, c.kernel, trial)
		return s.judge.Ridge(scores).Loss, func() {
			c.scores = scores
			for _, f := range s.folds {
				f.accept()
			}
		}, err
	}}
	if c.setting == (setting{}) {
		if _, err = climb.visit(wideStart); err == nil {
			err = climb.climb(narrowStart, firstMoves, moveLambda, moveSigma, moveLambda)
		}
	} else {
		err = climb.climb(c.setting, stepMoves, moves...)
	}
	c.setting, c.loss = climb.best, climb.loss
	return &c, err
}

func (s *search) try(ctx context.Context, kernel layer.Activation, trial setting) (blas64.General, error) {
	scores := dense.New(len(s.judge.Rows), s.Targets.Outputs())
	return scores, s.share(ctx, func(k int, f *fold) error {
		var lo int
		for _, earlier := range s.folds[:k] {
			lo += len(earlier.held)
		}
		return f.try(ctx, kernel, trial, dense.Rows(scores, lo, lo+len(f.held)))
	})
}

// narrowed returns c with each fold's projection cut to at most width directions.
func (s *search) narrowed(ctx context.Context, c candidate, rotate bool, width int) (candidate, error) {
	before, keep := c.projections, func(variances []float64) int { return min(width, len(variances)) }
	var err error
	c.projections, err = s.eachFold(ctx, func(k int, f *fold) (layer.Projection, error) {
		p, _, err := before[k].Narrowed(f.be, dense.Rows(f.input, 0, len(f.train)), rotate, keep)
		return p, err
	})
	return c, err
}

func (s *search) eachFold(ctx context.Context, next func(k int, f *fold) (layer.Projection, error)) ([]layer.Projection, error) {
	all := make([]layer.Projection, len(s.folds))
	return all, s.share(ctx, func(k int, f *fold) (err error) {
		all[k], err = next(k, f)
		return err
	})
}

// share runs a task on each fold, whose backend then has its share of the threads.
func (s *search) share(ctx context.Context, task func(k int, f *fold) error) error {
	return parallel.Teams(ctx, s.Threads(), len(s.folds), len(s.folds), func(k, threads int) error {
		s.folds[k].be = s.Backend.WithThreads(threads)
		return task(k, s.folds[k])
	})
}
