package projection

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/order"
)

const (
	pilotRows       = 2400 // of the exact fit that tunes the bandwidth
	firstRound      = 1000 // bounds the landmarks of the first round
	rowsPerLandmark = 40   // bounds the rows of a fit that only tests whether to grow

	// Thinning leaves so many rows for each landmark. With about one, a fit would pass through every
	// row, and swing so far between them that the held rows' verdict would not outlast adding them.
	keptPerLandmark = 3
)

// growthGain is what twice the landmarks must bring.
var growthGain = judge.Gain{OfLoss: 0.02, OfVariance: 8e-3}

// fitLandmarks fits l to all the rows in linear time, and returns its held-out
// scores. An exact fit to a sample comes first. Each later round draws landmarks
// where the one before found the rows hard, and takes more while that pays.
func (n *fit) fitLandmarks(ctx context.Context, l *layer.Landmark, start setting) (blas64.General, error) {
	size := min(n.ExactRows, pilotRows)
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
func (n *fit) landmarkCounts() []int {
	most := min(n.Landmarks, len(n.pool))
	if n.Features > 0 {
		return []int{most}
	}
	if n.firstLandmarks > 0 { // later layers refine the first, at a fraction of its cost
		return []int{min(most, max(n.firstLandmarks/2, loop.LeastRows))}
	}
	counts := []int{most}
	for counts[0] > firstRound {
		counts = slices.Insert(counts, 0, counts[0]/2)
	}
	return counts
}

// round is one Nyström fit of a layer.
type round struct {
	layer   *layer.Landmark
	system  *ridge.Solver
	setting setting
	scores  blas64.General // of the held-out rows
	kept    float64        // the least share of rows that thinning leaves
}

// fitRound fits l to the rows on count new landmarks, and tunes its penalty if asked.
func (n *fit) fitRound(ctx context.Context, l *layer.Landmark, s setting, rows []int, count int,
	tune bool,
) (*round, error) {
	if n.difficulty == nil {
		n.difficulty = newDifficulty(n.Targets)
	}
	rows = order.Sorted(rows, n.X.Rows) // passes read the source from first to last
	if err := n.difficulty.update(ctx, n.Threads(), ridge.Scores(n.Serial, n.features(l, rows), l.Coef), rows); err != nil {
		return nil, err
	}
	n.setLandmarks(l, n.difficulty.drawLandmarks(rows, count, n.Rand.Uint64()))
	system, err := l.System(ctx, n.Backend, n.Targets.Outputs())
	if err != nil {
		return nil, err
	}
	r := &round{layer: l, system: system, kept: keptPerLandmark * float64(count) / float64(len(rows))}
	if err := n.addRows(ctx, r, rows); err != nil {
		return nil, err
	}
	climb := climber{fixed: setting{s.sigma, n.fixed.lambda}, try: func(s setting) (float64, func(), error) {
		coef, scores, err := n.solve(ctx, r, s.lambda, count)
		if err != nil {
			return 0, nil, err
		}
		keep := func() { n.setFit(l, s, coef); r.scores = scores }
		if len(n.held) == 0 {
			return 0, keep, nil
		}
		return n.Judge.Ridge(scores).Loss, keep, nil
	}}
	moves := 0
	if tune && len(n.held) > 0 {
		moves = refitMoves
	}
	err = climb.climb(s, moves, moveLambda)
	r.setting = climb.best
	return r, err
}

// addRows thins the rows and adds the rest to the round's normal equations.
func (n *fit) addRows(ctx context.Context, r *round, rows []int) error {
	rows, weights := n.difficulty.thin(rows, r.kept, n.Rand.Uint64())
	return r.system.Add(ctx, n.features(r.layer, rows), n.Targets.Residuals(rows), weights)
}

// solve returns the coefficients of the round's first count landmarks, and their held-out scores.
func (n *fit) solve(ctx context.Context, r *round, lambda float64, count int) (
	coef, scores blas64.General, err error,
) {
	if coef, err = r.system.Solve(ctx, lambda, count); err != nil {
		return coef, scores, err
	}
	leading := *r.layer
	leading.Landmarks = dense.Rows(leading.Landmarks, 0, count)
	scores, err = ridge.Scores(n.Serial, n.features(&leading, n.held), coef).Collect(ctx, n.Threads())
	return coef, scores, err
}

// wantsMore reports whether the network would be clearly worse with half of the round's landmarks.
func (n *fit) wantsMore(ctx context.Context, r *round) (bool, error) {
	_, scores, err := n.solve(ctx, r, r.setting.lambda, (r.layer.Landmarks.Rows+1)/2)
	if err != nil {
		return false, err
	}
	return n.Targets.Improves(n.Judge.Reach(scores), n.Judge.Reach(r.scores), growthGain), nil
}

// finish refits the round's layer with the held-out rows too.
func (n *fit) finish(ctx context.Context, r *round) (err error) {
	if err := n.difficulty.update(ctx, n.Threads(), blocks.Held(r.scores), n.held); err != nil {
		return err
	}
	if err := n.addRows(ctx, r, n.held); err != nil {
		return err
	}
	r.layer.Coef, err = r.system.Solve(ctx, r.setting.lambda, r.layer.Landmarks.Rows)
	return err
}

// features returns the kernel between the rows and l's landmarks.
func (n *fit) features(l *layer.Landmark, rows []int) *blocks.Source {
	return l.Features(n.Source(rows, l.Input).Map(l.Width(), func(dst, x blas64.General) { l.ApplyTo(n.Serial, dst, x) }))
}
