package knet

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// blend is the network's scores on held-out rows as layers are added. A layer
// with the share α turns the scores s into (1−α)·s + α·(its own).
type blend struct {
	targets *targets
	rows    []int
	scores  blas64.General
	loss    float64
	// The best of many candidates on few rows is partly lucky, so averaging helps
	// more than those rows show. Its gain, α(1−α)·disagreement, counts this much extra.
	bonus float64
}

// newBlend starts a blend on the search's own held-out rows.
func (s *search) newBlend() *blend {
	b := &blend{targets: s.targets, rows: s.held}
	if s.plan.heldRows == 0 {
		b.bonus = min(maxBonus, bonusScale/math.Sqrt(float64(len(s.held))))
	}
	return b
}

// bestShare returns the share at which scores lower the loss most, and that loss.
func (b *blend) bestShare(scores blas64.General) (share, loss float64) {
	if b.scores.Rows == 0 {
		return 1, b.targets.loss(scores, b.rows)
	}
	loss = math.Inf(1)
	disagreement := math.Pow(floats.Distance(scores.Data, b.scores.Data, 2), 2) / float64(scores.Rows)
	// The loss is convex in the share.
	for _, s := range layerShares {
		trial := b.targets.loss(b.mixed(scores, s), b.rows) - b.bonus*s*(1-s)*disagreement
		if trial > loss {
			break
		}
		share, loss = s, trial
	}
	return share, loss
}

func (b *blend) gains(loss float64) bool {
	return b.scores.Rows == 0 || b.targets.improves(b.loss, loss, layerGain)
}

func (b *blend) mixed(scores blas64.General, share float64) blas64.General {
	mixed := dense.Clone(scores)
	if share < 1 {
		floats.Scale(share, mixed.Data)
		floats.AddScaled(mixed.Data, 1-share, b.scores.Data)
	}
	return mixed
}

func (b *blend) add(scores blas64.General, share float64) {
	b.scores = b.mixed(scores, share)
	b.loss = b.targets.loss(b.scores, b.rows)
}

// shortlist orders candidates greedily: each is the one that most helps those before it.
func (s *search) shortlist(ctx context.Context) ([]*candidate, error) {
	b := s.newBlend()
	var list []*candidate
	for len(list) < s.plan.layers {
		var next *candidate
		var share, loss float64
		for _, c := range s.candidates {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if len(list) < len(s.candidates) && slices.Contains(list, c) {
				continue
			}
			if cShare, cLoss := b.bestShare(c.scores); next == nil || cLoss < loss {
				next, share, loss = c, cShare, cLoss
			}
		}
		if !b.gains(loss) && s.options.Depth == 0 {
			break
		}
		b.add(next.scores, share)
		list = append(list, next)
	}
	return list, nil
}
