package knet

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// blend is the network's forecast for held-out rows as layers are added.
type blend struct {
	targets *targets
	rows    []int
	forecast
	loss float64
	// The best of many candidates on few rows is partly lucky, so averaging helps more
	// than those rows show. What it gains over the mean of the losses counts this much extra.
	bonus float64
}

// mix is what a blend would become with a layer, whose scores turn the network's s into
// carry·s + share·(its own).
type mix struct {
	carry, share float64
	forecast
	loss, merit float64 // merit is the loss less any bonus
}

func newBlend(t *targets, rows []int) *blend {
	b := &blend{targets: t, rows: rows, loss: math.Inf(1)}
	b.forecast = forecast{dense.New(len(rows), t.columns()), make([]float64, t.columns())}
	if len(rows) <= smallRows {
		b.bonus = min(maxBonus, bonusScale/math.Sqrt(float64(len(rows))))
	}
	return b
}

func (b *blend) empty() bool { return math.IsInf(b.loss, 1) }

// mixed returns the calibrated mix of b's forecast with another. Calibration starts from the given gain.
func (b *blend) mixed(carry, share float64, own forecast, gain float64) mix {
	f := forecast{dense.Clone(own.scores), slices.Clone(own.tilt)}
	floats.Scale(share, f.scores.Data)
	floats.AddScaled(f.scores.Data, carry, b.scores.Data)
	floats.Scale(share, f.tilt)
	floats.AddScaled(f.tilt, carry, b.tilt)
	c := b.targets.calibrate(f, b.rows, gain)
	return mix{c.gain * carry, c.gain * share, b.targets.calibrated(f, c), c.loss, c.loss}
}

// alone returns the mix in which a ridge fit's scores replace the network's.
func (b *blend) alone(scores blas64.General) mix {
	return b.mixed(0, 1, forecast{scores, b.targets.mean}, ridgeGain)
}

// average returns the best mean of the network's scores and those of a layer alone.
func (b *blend) average(alone mix) mix {
	if b.empty() {
		return alone
	}
	best := mix{merit: math.Inf(1)}
	for _, share := range layerShares {
		m := b.mixed(1-share, share, alone.forecast, 1)
		m.share *= alone.share
		// Two forecasts that differ only because one is worse earn no bonus.
		gain := (1-share)*b.loss + share*alone.loss - m.loss - share*(1-share)*math.Abs(b.loss-alone.loss)
		if m.merit -= b.bonus * max(0, gain); m.merit > best.merit {
			break // the loss is convex in the share
		}
		best = m
	}
	return best
}

// lossWith returns the loss that the network could reach with a ridge fit's scores.
func (b *blend) lossWith(scores blas64.General) float64 {
	alone := b.alone(scores)
	return min(alone.loss, b.average(alone).loss)
}

// betterAlone reports whether a layer should replace the network rather than join it in the
// given mean. A far weaker network can sharpen the probabilities and yet spoil the labels.
func (b *blend) betterAlone(alone, mean mix) bool {
	if alone.merit < mean.merit {
		return true
	}
	return b.targets.class != nil && alone.loss < farBetter*b.loss && b.hits(alone.forecast) > b.hits(mean.forecast)
}

// hits returns the total weight of the rows whose class f gets right.
func (b *blend) hits(f forecast) (sum float64) {
	t, logits := b.targets, make([]float64, len(f.tilt))
	for i, row := range b.rows {
		floats.Add(floats.AddTo(logits, dense.Row(f.scores, i), f.tilt), t.logMean)
		if floats.MaxIdx(logits) == t.class[row] {
			sum += t.weights[row]
		}
	}
	return sum
}

// step returns the best mix that adds some of a correction to the network's scores.
func (b *blend) step(correction blas64.General) mix {
	best := mix{merit: math.Inf(1)}
	for _, length := range stepLengths {
		m := b.mixed(1, length, forecast{correction, make([]float64, correction.Cols)}, 1)
		if m.merit > best.merit {
			break
		}
		best = m
	}
	return best
}

func (b *blend) gains(m mix) bool {
	return b.empty() || b.targets.improves(b.loss, m.merit, layerGain)
}

func (b *blend) accept(m mix) { b.forecast, b.loss = m.forecast, m.loss }

// output returns what turns the network's scores into logits, or into the target's units.
func (b *blend) output() output {
	if b.targets.class == nil {
		return b.targets.units
	}
	return output{1, floats.AddTo(make([]float64, len(b.tilt)), b.tilt, b.targets.logMean)}
}

// answers returns the probabilities, or the target, of the held-out rows.
func (b *blend) answers() blas64.General {
	answers := dense.Clone(b.scores)
	b.output().answer(answers, b.targets.class != nil)
	return answers
}

// shortlist orders candidates greedily: each is the one that most helps those before it.
func (s *search) shortlist(ctx context.Context) ([]*candidate, error) {
	b := newBlend(s.targets, s.held)
	alone := make([]mix, len(s.candidates))
	for i, c := range s.candidates {
		alone[i] = b.alone(c.scores)
	}
	var list []*candidate
	for len(list) < s.plan.layers && len(s.candidates) > 0 {
		var next *candidate
		var best mix
		for i, c := range s.candidates {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if len(list) < len(s.candidates) && slices.Contains(list, c) {
				continue
			}
			if m := b.average(alone[i]); next == nil || m.merit < best.merit {
				next, best = c, m
			}
		}
		if !b.gains(best) && s.options.Depth == 0 {
			break
		}
		b.accept(best)
		list = append(list, next)
	}
	return list, nil
}
