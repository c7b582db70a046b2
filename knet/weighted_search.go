package knet

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

// candidate is a possible layer: one step of the spectral iteration, with the
// scores that it gave on held-out rows.
type candidate struct {
	kernel      activation
	ranked      bool
	projections []projection // one per fold
	setting     setting
	steps       int
	stop        Stop

	scores blas64.General
	loss   float64
}

// search runs the spectral iteration on several folds in step.
type search struct {
	be      backend.Backend
	targets *targets
	options *Options
	plan    plan
	fixed   setting

	folds      []*fold
	held       []int // the folds' held-out rows, joined
	candidates []*candidate

	// rival, if set, is what the network so far predicts for those rows. The search
	// gives up if its first path adds nothing to that.
	rival *blend
}

// newSearch deals the rows into folds, each of which trains on a sample of the others' rows.
func (n *trainer) newSearch(rows []int) *search {
	s := &search{be: n.be, targets: n.targets, options: n.options, plan: n.plan, fixed: n.fixed}
	rows = n.targets.byClass(n.targets.shuffled(n.rng, rows, 0))
	count := min(n.plan.folds, len(rows))
	for k := range count {
		f := new(fold)
		for i, row := range rows {
			if i%count == k {
				f.held = append(f.held, row)
			} else {
				f.train = append(f.train, row)
			}
		}
		f.train = n.stratified(f.train, n.plan.foldRows)
		f.held = n.targets.shuffled(n.rng, f.held, 0)[:min(len(f.held), n.plan.foldRows)]
		f.y, f.weights = n.targets.gather(f.train)
		s.folds, s.held = append(s.folds, f), append(s.held, f.held...)
	}
	return s
}

// heldSets returns each fold's held-out rows.
func (s *search) heldSets() (sets [][]int) {
	for _, f := range s.folds {
		sets = append(sets, f.held)
	}
	return sets
}

// run gathers candidates along up to four paths: for the standardised columns
// and for their ranks, it stretches the columns and then rotates the best result.
func (s *search) run(ctx context.Context, gather func(rows []int, ranked bool) blas64.General) error {
	families := []candidate{{kernel: gaussian}, {kernel: matern32, ranked: !s.options.NoScale}}
	for i, family := range families {
		for _, f := range s.folds {
			f.input = gather(slices.Concat(f.train, f.held), family.ranked)
			family.projections = append(family.projections, identity(f.input.Cols))
		}
		best, err := s.path(ctx, family)
		if err != nil {
			return err
		}
		if i == 0 && s.rival != nil && !s.helps(best) {
			s.candidates = nil
			return nil
		}
		s.options.Progress("searching", 2*i+1, 2*len(families))
		if s.folds[0].input.Cols > 1 && i < s.plan.rotations {
			rotated, err := s.narrowed(ctx, *best, true, s.plan.rotatedWidth)
			if err != nil {
				return err
			}
			if _, err := s.path(ctx, rotated); err != nil {
				return err
			}
		}
		s.options.Progress("searching", 2*i+2, 2*len(families))
	}
	return nil
}

// helps reports whether c clearly improves on the rival, alone or beside it.
func (s *search) helps(c *candidate) bool {
	alone := s.rival.alone(c.scores)
	return s.targets.improves(s.rival.loss, min(alone.loss, s.rival.average(alone).loss), stepGain)
}

// path iterates from start until the held-out loss stops falling, adds each step
// to the candidates, and returns the best.
func (s *search) path(ctx context.Context, start candidate) (*candidate, error) {
	best, err := s.tuned(ctx, start, moveLambda)
	if err != nil {
		return nil, err
	}
	visited, stop := []*candidate{best}, AtLimit
	for last, idle := best, 0; len(visited) <= s.plan.steps; visited = append(visited, last) {
		if idle == patience || s.folds[0].input.Cols == 1 {
			stop = NoGain
			break
		}
		next := *last
		next.steps++
		next.projections, err = s.eachFold(ctx, func(_ int, f *fold) (projection, error) {
			return f.step(last.kernel, last.setting)
		})
		if err != nil {
			return nil, err
		}
		if last, err = s.tuned(ctx, next, []move{moveSigma, moveLambda}[len(visited)%2]); err != nil {
			return nil, err
		}
		if idle++; s.targets.improves(best.loss, last.loss, stepGain) {
			idle = 0
		}
		if last.loss < best.loss {
			best = last
		}
	}
	if s.options.Width > 0 { // only the best step, cut to that width, may become a layer
		cut, err := s.narrowed(ctx, *best, false, s.options.Width)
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
	c.projections, err = s.eachFold(ctx, func(k int, f *fold) (projection, error) {
		f.project(c.projections[k])
		return f.projection, nil
	})
	if err != nil {
		return nil, err
	}
	climb := climber{fixed: s.fixed, try: func(trial setting) (float64, func(), error) {
		scores, err := s.try(ctx, c.kernel, trial)
		return s.targets.loss(scores, s.held), func() {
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

func (s *search) try(ctx context.Context, kernel activation, trial setting) (blas64.General, error) {
	scores := dense.New(len(s.held), s.targets.columns())
	return scores, solveError(s.share(ctx, func(k int, f *fold) error {
		var lo int
		for _, earlier := range s.folds[:k] {
			lo += len(earlier.held)
		}
		return f.try(ctx, kernel, trial, dense.Rows(scores, lo, lo+len(f.held)))
	}))
}

// narrowed returns c with each fold's projection cut to at most width directions.
func (s *search) narrowed(ctx context.Context, c candidate, rotate bool, width int) (candidate, error) {
	before, keep := c.projections, func(variances []float64) int { return min(width, len(variances)) }
	var err error
	c.projections, err = s.eachFold(ctx, func(k int, f *fold) (projection, error) {
		p, _, err := before[k].narrowed(f.be, dense.Rows(f.input, 0, len(f.train)), rotate, keep)
		return p, err
	})
	return c, err
}

func (s *search) eachFold(ctx context.Context, next func(k int, f *fold) (projection, error)) ([]projection, error) {
	all := make([]projection, len(s.folds))
	return all, s.share(ctx, func(k int, f *fold) (err error) {
		all[k], err = next(k, f)
		return err
	})
}

// share runs a task on each fold, whose backend then has its share of the threads.
func (s *search) share(ctx context.Context, task func(k int, f *fold) error) error {
	return parallel.Teams(ctx, s.be.Threads(), len(s.folds), len(s.folds), func(k, threads int) error {
		s.folds[k].be = s.be.WithThreads(threads)
		return task(k, s.folds[k])
	})
}
