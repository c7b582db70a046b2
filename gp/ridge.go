package gp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/internal/engine/support"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const (
	ridgeTuningRows = 1500
	eigenCopies     = 4 // the memory of an eigendecomposition, in copies of its matrix
)

// FitRidge fits kernel ridge regression to the rows of x and their targets y.
func FitRidge(ctx context.Context, x mat.Matrix, y []float64, opts *RidgeOptions) (*Model, error) {
	o, optionErr := opts.withDefaults()
	rows, err := check.Matrix("the data", x)
	if err := cmp.Or(err, optionErr); err != nil {
		return nil, err
	}
	d, err := data[[]float64]{dense.Split(rows), rows.Cols, y, o.Weights, split.Keys{Times: o.Times, Groups: o.Groups}}.checked()
	if err != nil {
		return nil, err
	}
	given := kernelmat.WithBandwidth(o.Kernel, 0)
	k, err := kernelmat.ChooseBandwidth(given, matrix(d, rows), o.Seed, o.Backend)
	if err != nil {
		return nil, err
	}
	return asModel(fitRidge(ctx, k, widener(given, k), d, o))
}

// FitRidgeOf fits kernel ridge regression to samples of any type. The model
// refers to the samples, so they must not change.
func FitRidgeOf[T any](ctx context.Context, k kernelmat.Kernel[T], samples []T, y []float64,
	opts *RidgeOptions) (*ModelOf[T], error) {
	o, err := opts.withDefaults()
	if err := cmp.Or(err, support.Check(k, samples, o.Kernel != nil)); err != nil {
		return nil, err
	}
	d, err := data[T]{samples, 0, y, o.Weights, split.Keys{Times: o.Times, Groups: o.Groups}}.checked()
	if err != nil {
		return nil, err
	}
	return fitRidge(ctx, k, nil, d, o)
}

// widening returns a kernel with its free bandwidths multiplied by a factor.
type widening[T any] func(factor float64) kernelmat.Kernel[T]

// widener frees those bandwidths of chosen that were unset in given. It is nil if none was.
func widener(given, chosen kernelmat.Vector) widening[[]float64] {
	var unset []bool // for each kernel in turn
	traits.Edit(given, func(t traits.Traits) { unset = append(unset, t.Unset && t.Parts == nil) })
	if !slices.Contains(unset, true) {
		return nil
	}
	return func(factor float64) kernelmat.Vector {
		rest := unset
		return traits.Edit(chosen, func(t traits.Traits) {
			if rest[0] {
				*t.Settings[0].Value = traits.Clamp(t.Sigma() * factor)
			}
			rest = rest[1:]
		})
	}
}

func fitRidge[T any](ctx context.Context, k kernelmat.Kernel[T], widen widening[T], d data[T],
	o *RidgeOptions) (*ModelOf[T], error) {
	if o.Loss == Logistic {
		if err := requireTwoClasses(d.y); err != nil {
			return nil, err
		}
	}
	p := newProblem(d, o.ZeroMean || o.Loss != Squared, run{o.Backend, o.Seed, o.Progress}, o.MaxMemory)
	if (o.Loss == Huber || o.Loss == Quantile) && o.Trend != nil { // Newton's method starts at the mean
		p.centreOnMedian()
	}
	s := Summary{Ridge: true, Rows: len(p.y), Mean: p.mean, Noise: o.Lambda, Converged: true}
	spread := o.Threshold
	if o.Loss.multiplies() {
		unit, err := d.unit(o.Loss, o.ZeroMean)
		if err != nil {
			return nil, err
		}
		spread, s.Mean, s.Power = unit, math.Log(unit), o.Power
	}
	if o.Landmarks < len(p.y) || o.Table != nil {
		s.Landmarks = min(o.Landmarks, len(p.y))
	}
	if err := p.admit(ctx, k, o.Trend); err != nil {
		return nil, err
	}
	if err := p.checkRidgeMemory(s.Landmarks, needsTrend(k)); err != nil {
		return nil, err
	}
	c, err := decided(ctx, o.Table, func() (ridgeChoice, error) {
		return p.chooseRidge(ctx, k, widen, o, ridgeChoice{Summary: s, Spread: spread})
	})
	if err != nil {
		return nil, err
	}
	if s, o.Power = c.Summary, c.Summary.Power; widen != nil {
		k = widen(math.Exp2(c.Octave))
	}
	objectives := o.objectives(s.Noise, c.Spread)
	if o.Loss != Squared {
		huber, _ := objectives[0].Loss.(likelihood.Huber)
		s.Loss, s.Quantile, s.Threshold = o.Loss, o.Quantile, huber.Threshold
	}
	var fit *system
	var mode *ridge.Mode
	switch {
	case s.Landmarks > 0:
		return p.solveOnLandmarks(ctx, k, s, o.Table, objectives)
	case o.Loss == Squared:
		fit, err = p.solve(ctx, k, &s)
	default:
		fit, mode, err = p.solveLoss(ctx, k, objectives...)
		s.Converged = err == nil && mode.Converged
	}
	if err != nil {
		return nil, err
	}
	return p.model(k, expansion[T]{coef: fit.coef, trendCoef: fit.trendCoef, summary: s}, nil)
}

// ridgeChoice is what the search has settled. Its fields are exported for checkpoints.
type ridgeChoice struct {
	Summary Summary
	Octave  float64 // log₂ of the factor on the bandwidth
	Spread  float64 // of the residuals, or under a log link the unit of the targets
}

// chooseRidge searches for whatever the options leave open.
func (p *problem[T]) chooseRidge(ctx context.Context, k kernelmat.Kernel[T], widen widening[T], o *RidgeOptions,
	c ridgeChoice) (ridgeChoice, error) {
	lossIsOpen := o.Loss == Quantile || o.Loss == Huber && o.Threshold == 0 || o.Loss == Tweedie && o.Power == 0
	if widen == nil && o.Lambda > 0 && !lossIsOpen {
		return c, nil
	}
	rows := lossTuningRows
	if o.Loss == Squared {
		rows = ridgeTuningRows
	}
	distinct := *p
	distinct.data = p.merged() // so that leaving out one row leaves out its copies
	sample, err := distinct.thinned(o.Loss).tuningSubset(o.TuningRows, rows, eigenCopies)
	if err != nil {
		return c, err
	}
	var best trial[T]
	switch {
	case o.Loss == Squared:
		best, err = sample.tuneRidge(ctx, k, widen, o.Lambda)
		if kind := sample.keys.Honest(); kind == split.Shuffled {
			c.Summary.LeaveOneOutRMSE = best.rmse
		} else {
			c.Summary.HeldOutRMSE, c.Summary.Split = best.rmse, string(kind)
		}
	case o.Loss.multiplies():
		best, c.Summary.Power, err = sample.tuneAmounts(ctx, k, widen, o, c.Spread)
	default:
		best, c.Spread, err = sample.tuneLoss(ctx, k, widen, o)
	}
	c.Summary.Repeats, c.Summary.TuningRows = len(p.y)-len(distinct.y), len(sample.y)
	c.Summary.Noise, c.Octave = best.lambda, best.octave
	return c, err
}

func (p *problem[T]) checkRidgeMemory(landmarks int, whiten bool) error {
	n := len(p.y)
	if landmarks == 0 {
		return p.budget.Check(exactBytes(n, p.trend), fmt.Sprintf("exact ridge regression on %d rows", n),
			"set a number of landmarks (the Nyström method), such as 1000, or raise the limit")
	}
	need := ridge.SolverBytes(landmarks+p.trend.size(), 1)
	if whiten {
		need = landmarkBytes(n, landmarks, p.trend)
	}
	what := fmt.Sprintf("ridge regression on %d landmarks", landmarks)
	return p.budget.Check(need, what, "use fewer landmarks or a higher limit")
}

func (p *problem[T]) solveOnLandmarks(ctx context.Context, k kernelmat.Kernel[T], s Summary, table *passes.Table,
	objectives []ridge.Newton) (*ModelOf[T], error) {
	f, err := p.features(ctx, k, p.draw(s.Landmarks), needsTrend(k))
	if err != nil {
		return nil, err
	}
	var fit *ridge.Solution
	if table == nil {
		fit, err = f.minimize(ctx, objectives...)
	} else {
		s.Rows = table.Rows
		fit, err = f.minimizeInPasses(ctx, table, objectives)
	}
	if err != nil {
		return nil, err
	}
	s.Converged = fit.Converged
	return f.model(fit.Coef, blas64.General{}, s)
}
