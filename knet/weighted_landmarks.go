package knet

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
)

// fitLandmarks fits l to all the rows in linear time, and returns its held-out
// scores. An exact fit to a sample comes first. Each later round draws landmarks
// where the one before found the rows hard, and takes more while that pays.
func (n *trainer) fitLandmarks(ctx context.Context, l *landmarkLayer, start setting) (blas64.General, error) {
	size := min(n.plan.exactRows, pilotRows)
	held := n.held[:min(len(n.held), size/3)]
	s, _, err := n.fitExact(ctx, l, start, n.stratified(n.pool, size-len(held)), held)
	if err != nil {
		return blas64.General{}, err
	}
	var r *round
	counts := n.landmarkCounts()
	for i, count := range counts {
		rows := n.pool
		if i < len(counts)-1 {
			rows = rows[:min(len(rows), rowsPerLandmark*count)]
		}
		// A large round is dear to solve, and the ones before it have settled the penalty.
		if r, err = n.fitRound(ctx, l, s, rows, count, i == 0 || count <= pilotRows); err != nil {
			return blas64.General{}, err
		}
		if s = r.setting; i == len(counts)-1 {
			break
		}
		grow, err := n.wantsMore(ctx, r)
		if err == nil && !grow && len(rows) < len(n.pool) {
			r, err = n.fitRound(ctx, l, s, n.pool, count, true)
		}
		if err != nil {
			return blas64.General{}, err
		}
		if !grow {
			break
		}
	}
	return r.scores, n.finish(ctx, r)
}

// landmarkCounts returns the sizes of the rounds that a layer may go through.
func (n *trainer) landmarkCounts() []int {
	most := min(n.plan.landmarks, len(n.pool))
	if n.options.Features > 0 {
		return []int{most}
	}
	if n.firstLandmarks > 0 { // later layers refine the first, at a fraction of its cost
		return []int{min(most, max(n.firstLandmarks/2, leastRows))}
	}
	counts := []int{most}
	for counts[0] > firstRound {
		counts = slices.Insert(counts, 0, counts[0]/2)
	}
	return counts
}

// round is one Nyström fit of a layer.
type round struct {
	layer   *landmarkLayer
	system  *ridge.Nystrom
	setting setting
	scores  blas64.General // of the held-out rows
	loss    float64
}

// fitRound fits l to the rows on count new landmarks, and tunes its penalty if asked.
func (n *trainer) fitRound(ctx context.Context, l *landmarkLayer, s setting, rows []int, count int,
	tune bool,
) (*round, error) {
	if n.difficulty == nil {
		n.difficulty = newDifficulty(n.targets)
	}
	rows = inOrder(rows, n.x.Rows) // passes read the source from first to last
	if err := n.difficulty.update(ctx, n.be.Threads(), n.scores(l, rows), rows); err != nil {
		return nil, err
	}
	n.setLandmarks(l, n.difficulty.drawLandmarks(rows, count, n.rng.Uint64()))
	k := dense.NewLarge(count, count)
	if err := n.landmarkKernel(ctx, k, l, l.record.Sigma); err != nil {
		return nil, err
	}
	r := &round{layer: l, system: ridge.NewNystrom(n.be, k, n.targets.columns())}
	if err := n.addRows(ctx, r, rows); err != nil {
		return nil, err
	}
	climb := climber{fixed: setting{s.sigma, n.fixed.lambda}, try: func(s setting) (float64, func(), error) {
		coef, scores, err := n.solve(ctx, r, s.lambda, count)
		if err != nil {
			return 0, nil, err
		}
		return n.targets.loss(scores, n.held), func() { n.setFit(l, s, coef); r.scores = scores }, nil
	}}
	moves := 0
	if tune {
		moves = refitMoves
	}
	err := climb.climb(s, moves, moveLambda)
	r.setting, r.loss = climb.best, climb.loss
	return r, err
}

// addRows thins the rows and adds the rest to the round's normal equations.
func (n *trainer) addRows(ctx context.Context, r *round, rows []int) error {
	rows, weights := n.difficulty.thin(rows, n.rng.Uint64())
	l, serial := r.layer, n.be.WithThreads(1)
	projected := n.source(rows, l.ranked).Map(l.width(), func(dst, x blas64.General) { l.applyTo(serial, dst, x) })
	z := projected.Map(l.landmarks.Rows, func(dst, p blas64.General) { l.kernel(dst, p, 0, l.record.Sigma) })
	return r.system.Add(ctx, z, n.targets.of(rows), weights)
}

// solve returns the coefficients of the round's first count landmarks, and their held-out scores.
func (n *trainer) solve(ctx context.Context, r *round, lambda float64, count int) (
	coef, scores blas64.General, err error,
) {
	trial := *r.layer
	if trial.coef, err = r.system.Solve(ctx, lambda, count); err != nil {
		return coef, scores, err
	}
	scores, err = n.scores(&trial, n.held).Collect(ctx, n.be.Threads())
	return trial.coef, scores, err
}

// wantsMore reports whether the network would be clearly worse with half of the round's landmarks.
func (n *trainer) wantsMore(ctx context.Context, r *round) (bool, error) {
	_, scores, err := n.solve(ctx, r, r.setting.lambda, (r.layer.landmarks.Rows+1)/2)
	if err != nil {
		return false, err
	}
	return n.targets.improves(n.blend.lossWith(scores), n.blend.lossWith(r.scores), growthGain), nil
}

// finish refits the round's layer with the held-out rows too.
func (n *trainer) finish(ctx context.Context, r *round) (err error) {
	if err := n.difficulty.update(ctx, n.be.Threads(), blocks.Held(r.scores), n.held); err != nil {
		return err
	}
	if err := n.addRows(ctx, r, n.held); err != nil {
		return err
	}
	r.layer.coef, err = r.system.Solve(ctx, r.setting.lambda, r.layer.landmarks.Rows)
	return err
}

// scores returns l's own scores for the rows.
func (n *trainer) scores(l *landmarkLayer, rows []int) *blocks.Source {
	serial := n.be.WithThreads(1)
	return n.source(rows, l.ranked).Map(l.outputs(), func(dst, r blas64.General) {
		s := signalsPool.Get().(*signals)
		defer signalsPool.Put(s)
		l.addScores(serial, dst, 0, r, s)
	})
}
