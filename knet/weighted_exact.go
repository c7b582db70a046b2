package knet

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
)

// fitLayer fits a candidate to all the rows, and returns its held-out scores.
func (n *trainer) fitLayer(ctx context.Context, c *candidate) (*landmarkLayer, blas64.General, error) {
	l, err := n.newLayer(c)
	if err != nil {
		return nil, blas64.General{}, err
	}
	var scores blas64.General
	if n.x.Rows <= n.plan.exactRows {
		var s setting
		if s, scores, err = n.fitExact(ctx, l, c.setting, n.pool, n.held); err == nil && l.work() > n.allowance {
			l, scores, err = n.lighten(ctx, l, s, scores)
		}
	} else {
		scores, err = n.fitLandmarks(ctx, l, c.setting)
	}
	if len(n.held) == 0 {
		scores = c.scores
	}
	return l, scores, err
}

// lighten returns a layer like l with only the landmarks that the allowance affords, and its
// held-out scores, unless the network would be clearly better with l itself.
func (n *trainer) lighten(ctx context.Context, l *landmarkLayer, s setting, scores blas64.General) (
	*landmarkLayer, blas64.General, error,
) {
	count := int(allowanceShare * n.allowance / l.work() * float64(l.landmarks.Rows))
	if count < leastRows {
		return l, scores, nil
	}
	light := *l
	r, err := n.fitRound(ctx, &light, s, n.pool, min(count, len(n.pool)), true)
	if err != nil || n.targets.improves(n.blend.lossWith(r.scores), n.blend.lossWith(scores), slowGain) {
		return l, scores, err
	}
	return &light, r.scores, n.finish(ctx, r)
}

// fitExact fits l with each row of train and held a landmark. The held rows come
// last, so the same factorisation forecasts each from the rows before it. Those
// scores tune the setting, and are returned with it.
func (n *trainer) fitExact(ctx context.Context, l *landmarkLayer, start setting, train, held []int) (
	setting, blas64.General, error,
) {
	rows := slices.Concat(train, held)
	y, weights := n.targets.gather(rows)
	n.setLandmarks(l, rows)
	k := dense.NewLarge(len(rows), len(rows))
	var best blas64.General
	climb := climber{fixed: n.fixed, try: func(s setting) (float64, func(), error) {
		if err := n.landmarkKernel(ctx, k, l, s.sigma*n.spread); err != nil {
			return 0, nil, err
		}
		fit, err := ridge.SolveExact(ctx, n.be, k, y, s.lambda, weights)
		if err != nil {
			return 0, nil, err
		}
		scores := fit.Forecasts(y, len(train))
		return n.targets.loss(scores, held), func() { n.setFit(l, s, fit.Coef); best = scores }, nil
	}}
	if len(held) == 0 {
		_, err := climb.visit(start)
		return climb.best, best, err
	}
	err := climb.descend(start, refitMoves, narrowSigma, moveLambda)
	return climb.best, best, err
}

func (n *trainer) setLandmarks(l *landmarkLayer, rows []int) {
	l.landmarks = l.apply(n.be, n.gather(rows, l.ranked), new([]float64))
	l.record.Features = len(rows)
	l.points = pairwise.NewSet(n.be.WithThreads(1), l.landmarks)
}

func (n *trainer) setFit(l *landmarkLayer, s setting, coef blas64.General) {
	l.coef, l.record.Sigma, l.record.Lambda = coef, s.sigma*n.spread, s.lambda
	if n.options.Sigma > 0 {
		l.record.Sigma = n.options.Sigma
	}
}

// landmarkKernel fills the lower triangle of k with the kernel among l's landmarks.
func (n *trainer) landmarkKernel(ctx context.Context, k blas64.General, l *landmarkLayer, sigma float64) error {
	return parallel.Blocks(ctx, n.be.Threads(), k.Rows, tileRows, func(_, lo, hi int) {
		l.kernel(dense.Slice(k, lo, hi, 0, hi), dense.Rows(l.landmarks, lo, hi), 0, sigma)
	})
}
