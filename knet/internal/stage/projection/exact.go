package projection

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
)

// allowanceShare is the part of the work that is left which a lightened layer takes.
const allowanceShare = 0.65

// fitLayer fits a candidate to all the rows, and returns its held-out scores.
func (n *fit) fitLayer(ctx context.Context, c *candidate) (*layer.Landmark, blas64.General, error) {
	l, err := n.newLayer(c)
	if err != nil {
		return nil, blas64.General{}, err
	}
	var scores blas64.General
	if n.X.Rows <= n.ExactRows {
		var s setting
		if s, scores, err = n.fitExact(ctx, l, c.setting, n.pool, n.held); err == nil && work(l) > n.allowance {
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
func (n *fit) lighten(ctx context.Context, l *layer.Landmark, s setting, scores blas64.General) (
	*layer.Landmark, blas64.General, error,
) {
	count := int(allowanceShare * n.allowance / work(l) * float64(l.Landmarks.Rows))
	if count < loop.LeastRows {
		return l, scores, nil
	}
	light := *l
	r, err := n.fitRound(ctx, &light, s, n.pool, min(count, len(n.pool)), true)
	if err != nil || n.Targets.Improves(n.Judge.Reach(r.scores), n.Judge.Reach(scores), slowGain) {
		return l, scores, err
	}
	return &light, r.scores, n.finish(ctx, r)
}

// fitExact fits l with each row of train and held a landmark. The held rows come
// last, so the same factorisation forecasts them. Those scores
// tune the setting, and are returned with it.
func (n *fit) fitExact(ctx context.Context, l *layer.Landmark, start setting, train, held []int) (
	setting, blas64.General, error,
) {
	rows := slices.Concat(train, held)
	y, weights := n.Targets.Gather(rows)
	n.setLandmarks(l, rows)
	k := dense.NewLarge(len(rows), len(rows))
	var best blas64.General
	j := n.NewJudge(held)
	climb := climber{fixed: n.fixed, try: func(s setting) (float64, func(), error) {
		if err := l.Gram(ctx, n.Threads(), k, s.sigma*n.spread); err != nil {
			return 0, nil, err
		}
		exact, err := ridge.SolveExact(ctx, n.Backend, k, y, s.lambda, weights)
		if err != nil {
			return 0, nil, err
		}
		if len(held) == 0 {
			return 0, func() { n.setFit(l, s, exact.Coef) }, nil
		}
		scores := n.forecasts(exact, y, len(train))
		return j.Ridge(scores).Loss, func() { n.setFit(l, s, exact.Coef); best = scores }, nil
	}}
	err := climb.descend(start, min(refitMoves, len(held)), narrowSigma, moveLambda)
	return climb.best, best, err
}

// forecasts returns the scores of the rows after the first so many. A shuffled row may learn
// from the held rows before it, but those of one group or period would give each other away.
func (n *fit) forecasts(exact *ridge.Exact, y blas64.General, train int) blas64.General {
	if n.Split == split.Shuffled {
		return exact.Forecasts(y, train)
	}
	whitened := dense.Clone(dense.Rows(y, 0, train))
	n.Backend.SolveTriangular(blas.Left, blas.NoTrans, dense.Slice(exact.Root, 0, train, 0, train), whitened)
	return algebra.Product(n.Backend, blas.NoTrans, blas.NoTrans, dense.Slice(exact.Root, train, y.Rows, 0, train), whitened)
}

func (n *fit) setLandmarks(l *layer.Landmark, rows []int) {
	l.SetLandmarks(n.Serial, l.Apply(n.Backend, n.gather(rows, l.Input), new([]float64)))
}

func (n *fit) setFit(l *layer.Landmark, s setting, coef blas64.General) {
	l.Coef, l.Record.Sigma, l.Record.Lambda = coef, s.sigma*n.spread, s.lambda
	if n.Sigma > 0 {
		l.Record.Sigma = n.Sigma
	}
}
