package knet

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/stage/column"
)

// Loss is what a network of numbers pays for a miss.
type Loss string

const (
	// Squared is the squared error. It is the default.
	Squared Loss = "squared"
	// Poisson is for counts, Gamma for amounts above 0, and Tweedie for amounts that are often 0.
	// Under each, effects multiply and the prediction is a mean above 0.
	Poisson Loss = "poisson"
	Gamma   Loss = "gamma"
	Tweedie Loss = "tweedie"
	// Huber is Squared up to a threshold and straight beyond it, so that wild targets pull little.
	Huber Loss = "huber"
	// Quantile is the pinball loss, at each of [Options.Quantiles].
	Quantile Loss = "quantile"
)

const (
	pilotPower, pilotEffort = 1.5, 2
	// These are in robust deviations of the target. With a lower threshold, a fit to exact targets would crawl.
	leastThreshold, farthestMiss = 0.01, 20
	// A least-squares fit sees no miss of over so many thresholds.
	tamedMiss = 2
)

// Takes reports whether a loss has a value for the target y.
func (l Loss) Takes(y float64) bool { return y > 0 || y == 0 && l != Gamma || !l.multiplies() }

func (l Loss) multiplies() bool { return l == Poisson || l == Gamma || l == Tweedie }

// Loss returns the loss that m minimised, which is empty for classes and for the squared error.
// The power is that of Poisson, Gamma or Tweedie. The threshold is Huber's, in the target's units.
func (m *Model) Loss() (l Loss, power, threshold float64) {
	return Loss(m.net.Loss.Name), m.net.Loss.Power, m.net.Loss.Threshold
}

func (o *Options) checkLoss(t Task) error {
	switch {
	case !slices.Contains([]Loss{"", Squared, Poisson, Gamma, Tweedie, Huber, Quantile}, o.Loss):
		return check.Optionf("there is no loss %q; set %s to squared, poisson, gamma, tweedie, huber or quantile", o.Loss, check.Option("Loss"))
	case t.Labels != nil && (o.Loss != "" || t.Roles.Exposure != nil):
		return check.Optionf("%s needs a number to predict; for classes leave it out", check.Option("Loss"))
	case len(o.Quantiles) > 0 && o.Loss != Quantile:
		return check.Optionf("%s needs %s", check.Option("Quantiles"), check.Worded("the loss Quantile", "Loss", "quantile"))
	case slices.ContainsFunc(o.Quantiles, func(q float64) bool { return !(q > 0 && q < 1) }):
		return check.Optionf("%s is %v; give numbers between 0 and 1, such as 0.9", check.Option("Quantiles"), o.Quantiles)
	case t.Roles.constraints() != nil && slices.ContainsFunc(t.Labels, func(class int) bool { return class > 1 }):
		return check.Optionf("%s and %s need a number or two classes, since of more no one chance need follow a score; leave them out",
			check.Option("Increasing"), check.Option("Decreasing"))
	case o.Power != 0 && o.Loss != Tweedie:
		return check.Optionf("%s needs %s", check.Option("Power"), check.Worded("the loss Tweedie", "Loss", "tweedie"))
	case o.Power != 0 && !(o.Power > 1 && o.Power < 2):
		return check.Optionf("%s is %v; give a number between 1 and 2, or choose the loss poisson or gamma", check.Option("Power"), o.Power)
	}
	if row := slices.IndexFunc(t.Values, func(y float64) bool { return !o.Loss.Takes(y) }); row >= 0 {
		return check.Inputf("row %d has the target %v, which the loss %s cannot take; correct it, or choose another loss",
			row+1, t.Values[row], o.Loss)
	}
	return nil
}

// underLoss sets the targets of a problem to the numbers y under the options' loss. Any setting of
// the loss that was not given comes from the errors of a quick fit.
func (o *Options) underLoss(ctx context.Context, of *loop.Problem, roles Roles, y, weights []float64) (loss layer.Loss, err error) {
	p := new(*of)
	for _, c := range roles.constraints() { // which that fit may read freely
		p.Inputs = append(slices.Clip(p.Inputs), columns.Input{Column: c.Column, Width: 1})
	}
	switch loss.Name = string(o.Loss); {
	case o.Loss == Huber || o.Loss == Quantile: // whose quantiles stand about a robust fit
		loss.Threshold, err = underHuber(ctx, p, y, weights)
	case o.Loss.multiplies():
		loss.Power, err = underPower(ctx, p, y, weights, map[Loss]float64{Poisson: 1, Gamma: 2, Tweedie: o.Power}[o.Loss])
	default:
		loss.Name = ""
		p.Targets, err = judge.Numbers(ctx, y, weights)
	}
	of.Targets = p.Targets
	return loss, err
}

// pilotScores returns what a quick fit adds to the start of each row that it has not seen.
func pilotScores(ctx context.Context, p loop.Problem) ([]float64, error) {
	p.Settings = p.ForColumns()
	p.Split, p.Effort = split.Shuffled, min(p.Effort, pilotEffort)
	scores, err := new(column.Stage).Pilot(ctx, p)
	return scores.Data, err
}

func underPower(ctx context.Context, p *loop.Problem, y, weights []float64, power float64) (float64, error) {
	mean := stat.Mean(y, weights)
	if !(mean >= 1/check.MaxMagnitude) {
		return 0, check.Inputf("every label is 0, and this loss predicts a mean above 0; add rows with a label above 0")
	}
	if power == 0 {
		p.Targets = judge.Amounts(y, weights, mean, pilotPower)
		logMeans, err := pilotScores(ctx, *p)
		if err != nil {
			return 0, err
		}
		power = likelihood.TweediePower(p.Targets.Y, weights, logMeans)
	}
	p.Targets = judge.Amounts(y, weights, mean, power)
	return power, nil
}

func underHuber(ctx context.Context, p *loop.Problem, y, weights []float64) (threshold float64, err error) {
	centre, scale := likelihood.Huber{}.Start(y, weights)[0], likelihood.RobustSpread(y)
	p.Targets = judge.Robust(y, weights, centre, scale, likelihood.HuberThreshold*scale)
	fitted, err := pilotScores(ctx, *p)
	if err != nil {
		return 0, err
	}
	misses := floats.SubTo(make([]float64, len(y)), p.Targets.Y, fitted)
	threshold = max(likelihood.HuberThreshold*likelihood.RobustSpread(misses), leastThreshold)
	// A far miss pulls no more than a near one, but its loss would hide every gain from the judge.
	near, tamed := slices.Clone(y), make([]float64, len(y))
	for i, miss := range misses {
		if within := clamp(miss, farthestMiss); within != miss {
			near[i] = centre + scale*(fitted[i]+within)
		}
		tamed[i] = fitted[i] + clamp(miss, tamedMiss*threshold)
	}
	p.Targets = judge.Robust(near, weights, centre, scale, threshold*scale)
	p.Targets.Tamed, p.Targets.Positive = tamed, floats.Min(y) >= 0
	return threshold * scale, nil
}

func clamp(v, reach float64) float64 { return max(-reach, min(v, reach)) }

// targetsOf returns numbers under the loss of a network, in the units of its scores.
func targetsOf(n *layer.Network, y, weights []float64) *judge.Targets {
	switch out := n.Output; {
	case out.Unit != 0:
		t := judge.Amounts(y, weights, out.Unit, cmp.Or(n.Loss.Power, 1))
		t.Most = out.Most
		return t
	case n.Loss.Threshold != 0:
		return judge.Robust(y, weights, out.Offset[0], out.Gain, n.Loss.Threshold)
	default:
		return judge.Standardised(y, weights, out.Offset[0], out.Gain)
	}
}

// balance scales a network under a log link, so that its answers for the rows of p add up to
// their targets. A penalty, a blend of logarithms and any loss but Poisson's all move that total.
// It scales the easiest held-out predictions alike, as they stand for the network's.
func balance(ctx context.Context, n *layer.Network, held *heldout.Predictions, p loop.Problem) error {
	answers, err := n.Scores(p.Backend.WithThreads(1), p.X).Collect(ctx, p.Backend.Threads())
	if err != nil {
		return err
	}
	n.Output.Answer(answers)
	t := p.Targets
	factor := t.Unit * floats.Dot(t.Weights, t.Y) / floats.Dot(t.Weights, answers.Data)
	n.Output.Unit *= factor
	for held.Easier != nil {
		held = held.Easier
	}
	floats.Scale(factor, held.Values.Data)
	return nil
}
