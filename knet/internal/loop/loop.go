// Package loop trains a network: stages propose layers, and one judge accepts those that
// help on held-out rows. docs/knet.md derives the method.
package loop

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

// A Stage trains one kind of layer, and offers each to [State.Offer].
type Stage interface {
	Propose(ctx context.Context, s *State) error
}

// Run takes a problem through the stages. It may be called many times in one fit.
func Run(ctx context.Context, p Problem, stages ...Stage) (*State, error) {
	s, err := start(ctx, p)
	for i := 0; err == nil && i < len(stages); i++ {
		if len(p.Inputs) > 0 { // every column may be the monotone layer's
			err = stages[i].Propose(ctx, s)
		}
		s.losses = append(s.losses, s.Judge.Loss)
	}
	if err == nil && p.Monotone != nil {
		s.endWith(p.Monotone.After(p.X.Cols, p.Targets.Width))
	}
	if errors.Is(err, fault.ErrNumerical) {
		err = check.Numericalf("%w; raise %s or leave it unset, and use less extreme class weights",
			err, check.Worded("lambda", "Lambda", ""))
	}
	return s, cmp.Or(err, ctx.Err())
}

// endWith adds the layer whose scores the judge has had as offsets all along.
func (s *State) endWith(l layer.Layer) {
	if s.Judge.Empty() {
		s.Judge.Loss = s.Judge.Baseline()
	}
	s.Judge.Reported().Describe(s.Backend, &l.About().Record)
	s.Network.Layers = append(s.Network.Layers, l)
}

// Worthwhile returns the stages, of which those whose counterparts in this run did not bring
// the gain run only while the network has no layer.
func (s *State) Worthwhile(stages []Stage, gain judge.Gain) (kept []Stage) {
	for i, stage := range stages {
		if i > 0 && !math.IsInf(s.losses[i-1], 1) && s.Depth == 0 && !s.Targets.Improves(s.losses[i-1], s.losses[i], gain) {
			stage = lastResort{stage}
		}
		kept = append(kept, stage)
	}
	return kept
}

type lastResort struct{ Stage }

func (l lastResort) Propose(ctx context.Context, s *State) error {
	if len(s.Network.Layers) > 0 {
		return nil
	}
	return l.Stage.Propose(ctx, s)
}

// Proposal is a layer, with the mix of its held-out scores that the judge found best.
type Proposal struct {
	Layer layer.Scorer
	judge.Mix
	// Insist keeps the layer even if it gains nothing, as when the depth is fixed.
	Insist bool
}

// Offer adds a layer to the network if the judge finds that it helps, and reports whether
// it did. A layer that carries nothing on replaces those before it.
func (s *State) Offer(p Proposal) bool {
	if !s.Judge.Gains(p.Mix) {
		if !p.Insist {
			return false
		} else if s.Judge.First > 0 { // any share would be taken from a forecast's trend
			p.Mix = s.Judge.Mix
			p.Carry, p.Share = 1, 0
		}
	}
	n := s.Network
	if p.Carry == 0 && (p.Share != 0 || s.Full()) {
		n.Layers = nil
	}
	p.Layer.Join(p.Carry, p.Share, s.Targets.Width)
	s.Judge.Accept(p.Mix)
	s.Judge.Reported().Describe(s.Backend, &p.Layer.About().Record)
	n.Layers, n.Output = append(n.Layers, p.Layer), s.Judge.Output()
	return true
}

// Full reports whether the network has all the layers that the settings allow.
func (s *State) Full() bool { return s.Depth > 0 && len(s.Network.Layers) == s.Depth }
