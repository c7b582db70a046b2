package knet

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
)

const (
	// pilotRows is the size of the exact fit that tunes the bandwidth.
	pilotRows = 2400
	// firstRound bounds the landmarks of the first round.
	firstRound = 1000
	// rowsPerLandmark bounds the rows of a fit that only tests whether to grow.
	rowsPerLandmark = 40
)

// fitLandmarks fits l to all the rows in linear time, and returns its held-out
// scores. An exact fit to a sample comes first. Each later round draws landmarks
// where the one before found the rows hard, and takes more while that pays.
func (n *trainer) fitLandmarks(ctx context.Context, l *layer, start setting) (blas64.General, error) {
	size := min(n.plan.exactRows, pilotRows)
	held := n.held[:min(len(n.held), size/3)]
	s, _, err := n.fitExact(ctx, l, start, n.covering(n.pool, size-len(held)), held)
	if err != nil {
		return blas64.General{}, err
	}
	if n.difficulty == nil {
		n.difficulty = newDifficulty(n.x.Rows)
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
		grow, err := r.wantsMore(ctx)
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
	return r.scores, r.finish(ctx)
}

// landmarkCounts returns the sizes of the rounds that a layer may go through.
func (n *trainer) landmarkCounts() []int {
	most := min(n.plan.landmarks, len(n.pool))
	if n.options.Features > 0 {
		return []int{most}
	}
	if len(n.model.layers) > 0 { // later layers refine the first, at a fraction of its cost
		return []int{min(most, max(n.model.layers[0].record.Features/2, leastRows))}
	}
	counts := []int{most}
	for counts[0] > firstRound {
		counts = slices.Insert(counts, 0, counts[0]/2)
	}
	return counts
}

// round is one Nyström fit of a layer.
type round struct {
	*trainer
	layer   *layer
	system  *ridge.Nystrom
	setting setting
	scores  blas64.General
	loss    float64
}

// fitRound fits l to the rows on count new landmarks, and tunes its penalty if asked.
func (n *trainer) fitRound(ctx context.Context, l *layer, s setting, rows []int, count int, tune bool) (*round, error) {
	if err := n.assess(ctx, l, rows); err != nil {
		return nil, err
	}
	n.setLandmarks(l, n.drawLandmarks(rows, count))
	k := dense.New(count, count)
	if err := n.landmarkKernel(ctx, k, l, l.record.Sigma); err != nil {
		return nil, err
	}
	r := &round{trainer: n, layer: l, system: ridge.NewNystrom(n.be, k, n.targets.columns())}
	if err := r.add(ctx, rows); err != nil {
		return nil, err
	}
	climb := climber{fixed: setting{s.sigma, n.fixed.lambda}, try: func(s setting) (float64, func(), error) {
		coef, scores, err := r.solve(ctx, s.lambda, count)
		if err != nil {
			return 0, nil, err
		}
		return n.targets.loss(scores, n.held), func() { n.setFit(l, s, coef); r.scores = scores }, nil
	}}
	tries := 0
	if tune {
		tries = 3
	}
	err := climb.climb(s, tries, moveLambda)
	r.setting, r.loss = climb.best, climb.loss
	return r, err
}

func (r *round) add(ctx context.Context, rows []int) error {
	rows, weights := r.thin(rows)
	l := r.layer
	z := blocks.New(len(rows), l.landmarks.Rows, func(dst blas64.General, lo int) {
		s := scratchPool.Get().(*scratch)
		defer scratchPool.Put(s)
		l.kernel(dst, l.project(r.model.serial, r.inputs(rows[lo:lo+dst.Rows], l.ranked), s), 0, l.record.Sigma)
	})
	y := blocks.New(len(rows), r.targets.columns(), func(dst blas64.General, lo int) {
		for i := range dst.Rows {
			r.targets.fill(dense.Row(dst, i), rows[lo+i])
		}
	})
	return r.system.Add(ctx, z, y, weights)
}

// solve returns the coefficients of the first count landmarks, and their held-out scores.
func (r *round) solve(ctx context.Context, lambda float64, count int) (coef, scores blas64.General, err error) {
	trial := *r.layer
	if trial.coef, err = r.system.Solve(ctx, lambda, count); err != nil {
		return coef, scores, err
	}
	scores = dense.New(len(r.held), r.targets.columns())
	err = r.eachBlock(ctx, &trial, r.held, func(lo int, block blas64.General) {
		dense.Copy(dense.Rows(scores, lo, lo+block.Rows), block)
	})
	return trial.coef, scores, err
}

// wantsMore reports whether the fit is clearly worse on half of its landmarks.
func (r *round) wantsMore(ctx context.Context) (bool, error) {
	_, scores, err := r.solve(ctx, r.setting.lambda, (r.layer.landmarks.Rows+1)/2)
	return err == nil && r.targets.improves(r.targets.loss(scores, r.held), r.loss, growthGain), err
}

// finish refits the layer with the held-out rows too.
func (r *round) finish(ctx context.Context) (err error) {
	if err := r.assess(ctx, r.layer, r.held); err != nil {
		return err
	}
	if err := r.add(ctx, r.held); err != nil {
		return err
	}
	r.layer.coef, err = r.system.Solve(ctx, r.setting.lambda, r.layer.landmarks.Rows)
	return err
}

// eachBlock calls use, concurrently, with l's own scores for rows[lo:], a block at a time.
func (n *trainer) eachBlock(ctx context.Context, l *layer, rows []int, use func(lo int, scores blas64.General)) error {
	buffers := make([]scratch, n.be.Threads())
	return parallel.Blocks(ctx, n.be.Threads(), len(rows), blockRows, func(worker, lo, hi int) {
		s := &buffers[worker]
		scores := dense.Resize(&s.scores, hi-lo, l.coef.Cols)
		l.addScores(n.model.serial, scores, 0, n.inputs(rows[lo:hi], l.ranked), s)
		use(lo, scores)
	})
}
