package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// pilotPower stands for Tweedie's until a fit has shown a better one.
const pilotPower = 1.5

// multiplies reports whether a loss has a log link.
func (l Loss) multiplies() bool { return l == Poisson || l == Gamma || l == Tweedie }

// power returns that of the mean with which the variance goes. It is 0 if it is to be estimated.
func (l Loss) power(given float64) (float64, error) {
	switch {
	case given != 0 && l != Tweedie:
		return 0, check.Optionf("%s needs %s", check.Option("Power"), check.Worded("the loss Tweedie", "Loss", "tweedie"))
	case given != 0 && !(given > 1 && given < 2):
		return 0, check.Optionf("%s is %v; give a number between 1 and 2, or choose the loss poisson or gamma", check.Option("Power"), given)
	}
	return map[Loss]float64{Poisson: 1, Gamma: 2, Tweedie: given}[l], nil
}

// amounts is half the deviance of a target whose mean is unit·exp(score). With the
// targets' mean for the unit, Newton's method starts at the best constant.
type amounts struct {
	likelihood.Likelihood
	power, unit float64
	curvature   float64 // that is expected at a score of 0
}

func newAmounts(power, unit float64) amounts {
	return amounts{likelihood.OfPower(power), power, unit, math.Pow(unit, 2-power)}
}

func (a amounts) Expand(slope, curvature, scores []float64, y float64) float64 {
	loss := a.Likelihood.Expand(slope, curvature, scores, y/a.unit)
	slope[0], curvature[0] = a.curvature*slope[0], a.curvature*curvature[0]
	return a.curvature * loss
}

// objective is the penalised loss, with a tolerance as a share of a usual row's.
func (a amounts) objective(lambda, tolerance float64) ridge.Newton {
	return ridge.Newton{Loss: a, Lambda: lambda, Tolerance: tolerance * a.curvature}
}

// unit checks the targets of a loss with a log link, and returns their mean, or 1 for a zero mean of the scores.
func (d data[T]) unit(l Loss, zeroMean bool) (float64, error) {
	if i := slices.IndexFunc(d.y, func(y float64) bool { return y < 0 || y == 0 && l == Gamma }); i >= 0 {
		return 0, check.Inputf("%s has the target %v, which the loss %s cannot take; correct it, or choose another loss",
			fault.Place{Row: i + 1}, d.y[i], l)
	}
	switch mean := stat.Mean(d.y, d.weights); {
	case !(mean >= 1/check.MaxMagnitude):
		return 0, check.Inputf("every label is 0, and this loss predicts a mean above 0; add rows with a label above 0")
	case zeroMean:
		return 1, nil
	default:
		return mean, nil
	}
}

// linearised returns the regression that stands for the loss near some scores, which is a step of
// Fisher's scoring. Its weights have a mean of 1, for which they were divided by scale.
func (p *problem[T]) linearised(a amounts, scores []float64) (_ *problem[T], scale float64) {
	const reach = 10 // of a score, beyond which a row of no weight would have a target of any size
	y, weights := make([]float64, len(p.y)), make([]float64, len(p.y))
	for i, score := range scores {
		score = max(score, -reach)
		y[i] = score + p.y[i]/a.unit*math.Exp(-score) - 1
		weights[i] = p.weight(i) * a.curvature * math.Exp((2-a.power)*score)
	}
	scale = stat.Mean(weights, nil)
	floats.Scale(1/scale, weights)
	return p.with(y, weights), scale
}

// likeliest returns a with the power under which the targets are likeliest, given those scores that are not NaN.
func (p *problem[T]) likeliest(a amounts, scores []float64) amounts {
	rows := slices.DeleteFunc(dense.Span(0, len(scores)), func(i int) bool { return math.IsNaN(scores[i]) })
	y, weights := dense.Pick(p.y, rows), make([]float64, len(rows))
	for i, row := range rows {
		y[i], weights[i] = y[i]/a.unit, p.weight(row)
	}
	if floats.Sum(y) == 0 {
		return a
	}
	return newAmounts(likelihood.TweediePower(y, weights, dense.Pick(scores, rows)), a.unit)
}

// tuneAmounts is [problem.tuneLoss] under a log link. It returns the power too.
func (p *problem[T]) tuneAmounts(ctx context.Context, k kernelmat.Kernel[T], widen widening[T], o RidgeOptions,
	unit float64) (_ trial[T], power float64, err error) {
	a := newAmounts(cmp.Or(o.Power, pilotPower), unit)
	first, scale := p.linearised(a, make([]float64, len(p.y)))
	start, err := first.tuneRidge(ctx, k, widen, o.Lambda/scale)
	if err != nil {
		return start, 0, err
	}
	s, known := newLossSearch(p, &o, unit), o.Power != 0
	start.lambda, o.Power = cmp.Or(o.Lambda, start.lambda*scale), a.power
	found, err := s.descend(ctx, start, widen)
	if err == nil && !known {
		next := p.likeliest(a, found.scores)
		found.lambda, o.Power = cmp.Or(o.Lambda, found.lambda*next.curvature/a.curvature), next.power
		found, err = s.descend(ctx, found.trial, widen)
	}
	return found.trial, o.Power, err
}

// tuneLinearised fits a process's kernel and noise under a log link by penalised quasi-likelihood. It tunes
// them for the regression that stands for the loss: about a constant, and then about the mode that this gave.
func (p *problem[T]) tuneLinearised(ctx context.Context, k kernelmat.Kernel[T], tune tuner[T], o *Options,
	a amounts) (best tuned[T], _ amounts, err error) {
	scores := make([]float64, len(p.y))
	for round := 0; ; round++ {
		near, scale := p.linearised(a, scores)
		own := *o
		own.Noise /= scale
		best, err = tune.checkedOnGroups(ctx, near, near, k, &own)
		if best.noise *= scale; err != nil || round == 1 {
			return best, a, err
		}
		_, mode, err := p.solveLoss(ctx, best.kernel, a.objective(best.noise, searchTolerance))
		if err != nil {
			return best, a, err
		}
		if scores = mode.Scores; o.Power == 0 {
			a = p.likeliest(a, scores)
		}
	}
}

// toAmounts restates the posterior of a logarithm as that of the mean, to the first order.
func (p *Posterior) toAmounts(s Summary) {
	for i, score := range p.Mean {
		p.Mean[i] = math.Exp(score)
		p.SD[i] *= p.Mean[i]
		p.NoisySD[i] = math.Hypot(p.SD[i], math.Sqrt(s.Noise)*math.Pow(p.Mean[i], s.Power/2))
	}
}
