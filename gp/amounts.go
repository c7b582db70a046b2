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
	"github.com/kernelnet/kernelnet/internal/base/seed"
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

// thinned returns the problem with only so many of its zeros as it has other targets, or as make up the rows of a search.
// They weigh for the rest, so a sample of it shows far more rare events.
func (p *problem[T]) thinned(l Loss) *problem[T] {
	zeros := float64(floats.Count(func(y float64) bool { return y == 0 }, p.y))
	others := float64(len(p.y)) - zeros
	chance := max(others, lossTuningRows-others) / zeros
	if !l.multiplies() || chance >= 1 {
		return p
	}
	rng, own := seed.Stream(p.seed, thinningStream), *p
	own.weights = make([]float64, len(p.y))
	var rows []int
	for i, y := range p.y {
		if own.weights[i] = p.weight(i); y == 0 {
			own.weights[i] /= chance
		}
		if y > 0 || rng.Float64() < chance {
			rows = append(rows, i)
		}
	}
	own.data, own.lostZeros, own.lostRows = own.pick(rows), 1-chance, 1-float64(len(rows))/float64(len(p.y))
	return &own
}

// linearised returns a regression that is like the loss about a score of 0, and the curvature that a weight of 1
// in it stands for. Its targets have passed through the power that evens out their variance. Thinned zeros have
// their own weights again, as they would otherwise look so exact that no event could move the fit.
func (p *problem[T]) linearised(a amounts) (_ *problem[T], scale float64) {
	y, weights, exponent := make([]float64, len(p.y)), make([]float64, len(p.y)), max(1-a.power/2, 0.05)
	for i, v := range p.y {
		if y[i], weights[i] = (math.Pow(v/a.unit, exponent)-1)/exponent, p.weight(i); v == 0 {
			weights[i] *= 1 - p.lostZeros
		}
	}
	floats.Scale(1/stat.Mean(weights, nil), weights)
	return p.with(y, weights), a.curvature * p.totalWeight() / float64(len(y))
}

// judged returns, of the rows whose scores are not NaN, the targets in a unit, the weights and those scores.
func (p *problem[T]) judged(scores []float64, unit float64) (y, weights, kept []float64) {
	for i, score := range scores {
		if !math.IsNaN(score) {
			y, weights, kept = append(y, p.y[i]/unit), append(weights, p.weight(i)), append(kept, score)
		}
	}
	return y, weights, kept
}

// descendAmounts is [lossSearch.descend] under a, and then under the likeliest power if the options have none.
func (p *problem[T]) descendAmounts(ctx context.Context, start trial[T], widen widening[T], o RidgeOptions,
	a amounts) (lossTrial[T], amounts, error) {
	s, known := newLossSearch(p, &o, a.unit), o.Power != 0
	start.lambda, o.Power = cmp.Or(o.Lambda, start.lambda), a.power
	found, err := s.descend(ctx, start, widen)
	y, weights, scores := p.judged(found.scores, a.unit)
	if err != nil || known || floats.Sum(y) == 0 {
		return found, a, err
	}
	next := newAmounts(likelihood.TweediePower(y, weights, scores), a.unit)
	found.lambda, o.Power = cmp.Or(o.Lambda, found.lambda*next.curvature/a.curvature), next.power
	found, err = s.descend(ctx, found.trial, widen)
	return found, next, err
}

// tuneAmounts is [problem.tuneLoss] under a log link. It returns the power too.
func (p *problem[T]) tuneAmounts(ctx context.Context, k kernelmat.Kernel[T], widen widening[T], o *RidgeOptions,
	unit float64) (_ trial[T], power float64, _ error) {
	a := newAmounts(cmp.Or(o.Power, pilotPower), unit)
	first, scale := p.linearised(a)
	start, err := first.tuneRidge(ctx, k, widen, o.Lambda/scale)
	if start.lambda *= scale; err != nil {
		return start, 0, err
	}
	found, a, err := p.descendAmounts(ctx, start, widen, *o, a)
	return found.trial, a.power, err
}

// tuneProcessOfAmounts takes the kernel's shape from the evidence of the linearised problem, its width and
// strength from the held-out deviance, and the noise from the held-out errors. The evidence of the loss
// itself would explain overdispersion by a narrow kernel, and so predict too little for new rows.
func (p *problem[T]) tuneProcessOfAmounts(ctx context.Context, k kernelmat.Kernel[T], tune tuner[T], o Options,
	a amounts) (tuned[T], amounts, error) {
	first, scale := p.linearised(a)
	// Left free, the noise would fall to nothing, as equal rows often have equal targets of 0.
	rough, err := first.bestPenalty(ctx, k, 0)
	if err != nil {
		return tuned[T]{}, a, err
	}
	given, loss := o.Noise, RidgeOptions{Loss: o.Loss, Power: o.Power}
	o.Noise = cmp.Or(given/scale, rough.rmse*rough.rmse)
	best, err := tune(ctx, first, first, k, &o)
	if err != nil {
		return best, a, err
	}
	start := trial[T]{kernel: best.kernel, lambda: best.noise * scale}
	widen := func(factor float64) kernelmat.Kernel[T] { return widened(start.kernel, factor) }
	if o.FixKernel {
		widen, loss.Lambda = nil, start.lambda
	}
	found, a, err := p.descendAmounts(ctx, start, widen, loss, a)
	if err != nil {
		return best, a, err
	}
	y, weights, scores := p.judged(found.scores, a.unit)
	for i, score := range scores { // Pearson's terms
		y[i] = weights[i] * math.Pow(y[i]-math.Exp(score), 2) * math.Exp(-a.power*score)
	}
	if best.noise = cmp.Or(given, a.curvature*max((1-p.lostRows)*stat.Mean(y, nil), leastNoise)); !o.FixKernel {
		best.kernel = foldBandwidths(amplified(found.kernel, best.noise/found.lambda))
	}
	return best, a, nil
}

// toAmounts restates the posterior of a logarithm as that of the mean, to the first order.
func (p *Posterior) toAmounts(s Summary) {
	for i, score := range p.Mean {
		p.Mean[i] = math.Exp(score)
		p.SD[i] *= p.Mean[i]
		p.NoisySD[i] = math.Hypot(p.SD[i], math.Sqrt(s.Noise)*math.Pow(p.Mean[i], s.Power/2))
	}
}
