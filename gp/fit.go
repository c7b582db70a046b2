package gp

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/internal/engine/support"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const processTuningRows = 2000

// Fit fits a Gaussian process to the rows of x and their targets y.
func Fit(ctx context.Context, x mat.Matrix, y []float64, opts *Options) (*Model, error) {
	rows, err := check.Matrix("the data", x)
	o, optionErr := opts.withDefaults()
	if err := cmp.Or(err, optionErr); err != nil {
		return nil, err
	}
	d, err := observations(data[[]float64]{samples: dense.Split(rows), columns: rows.Cols, y: y}, o)
	if err != nil {
		return nil, err
	}
	tune := maximizeLikelihood[[]float64]
	if o.Kernel == nil && !o.FixKernel && !o.Classify {
		if err := checkUnits(o.Units, rows.Cols); err != nil {
			return nil, err
		}
		tune = chooseKernel
	}
	if o.Kernel == nil && rows.Cols > 1 && rows.Cols <= mostOwnScales && !o.Classify {
		o.Kernel = kernelmat.ARD{Kernel: kernelmat.Gaussian{}}
	}
	k, err := kernelmat.ChooseBandwidth(o.Kernel, matrix(d, rows), o.Seed, o.Backend)
	if err != nil {
		return nil, err
	}
	return asModel(fitProcess(ctx, k, d, len(y), tune, o))
}

// FitOf fits a Gaussian process to samples of any type. It fits the variances of
// the kernel's terms and the noise, and holds settings such as a string length.
// The model refers to the samples, so they must not change.
func FitOf[T any](ctx context.Context, k kernelmat.Kernel[T], samples []T, y []float64,
	opts *Options) (*ModelOf[T], error) {
	o, err := opts.withDefaults()
	if err := cmp.Or(err, support.Check(k, samples, o.Kernel != nil)); err != nil {
		return nil, err
	}
	d, err := observations(data[T]{samples: samples, y: y}, o)
	if err != nil {
		return nil, err
	}
	return fitProcess(ctx, k, d, len(y), maximizeLikelihood, o)
}

// observations checks d and, if there is anything to fit, leaves out the copies of
// rows. They would pass for a second measurement without noise.
func observations[T any](d data[T], o *Options) (data[T], error) {
	d.keys, d.weights = split.Keys{Times: o.Times, Groups: o.Groups}, o.Weights
	d, err := d.checked()
	if err == nil && o.Classify {
		err = requireTwoClasses(d.y)
	}
	if err == nil && o.searches() {
		if d = d.merged(); !o.Loss.multiplies() { // under which zeros recur by chance, and must count
			d.weights = nil
		}
	}
	return d, err
}

func asModel(m *ModelOf[[]float64], err error) (*Model, error) {
	if err != nil {
		return nil, err
	}
	return &Model{m.expansion}, nil
}

// tuner fits a kernel, from k, to a sample of the problem's rows.
type tuner[T any] func(ctx context.Context, p, sample *problem[T], k kernelmat.Kernel[T], o *Options) (tuned[T], error)

func fitProcess[T any](ctx context.Context, k kernelmat.Kernel[T], d data[T], rows int, tune tuner[T],
	o *Options) (_ *ModelOf[T], err error) {
	p := newProblem(d, o.ZeroMean || o.Classify || o.Loss.multiplies() || o.Loss == Huber, run{o.Backend, o.Seed, o.Progress}, o.MaxMemory)
	if o.Loss == Huber && !o.ZeroMean {
		p.centreOnMedian()
	}
	if err := p.admit(ctx, k, o.Trend); err != nil {
		return nil, err
	}
	s := Summary{Rows: rows, Repeats: rows - len(p.y), Mean: p.mean, Noise: o.Noise, Converged: true}
	if s.Landmarks, err = p.landmarkCount(o); err != nil {
		return nil, err
	}
	tuningRows := processTuningRows
	if o.Classify {
		s.Loss, tuningRows = Logistic, lossTuningRows
	}
	var a amounts
	if o.Loss.multiplies() {
		unit, err := d.unit(o.Loss, o.ZeroMean)
		if err != nil {
			return nil, err
		}
		a, s.Loss, s.Mean, s.Repeats = newAmounts(cmp.Or(o.Power, pilotPower), unit), o.Loss, math.Log(unit), 0
		tuningRows = lossTuningRows
	}
	if seen := p; o.searches() {
		if o.Loss == Huber {
			if seen, err = p.tamed(ctx, k, o); err != nil {
				return nil, err
			}
		}
		sample, err := seen.thinned(o.Loss).tuningSubset(o.TuningRows, tuningRows, likelihoodCopies+tableCount(k))
		if err != nil {
			return nil, err
		}
		var best tuned[T]
		if o.Loss.multiplies() {
			best, a, err = sample.tuneProcessOfAmounts(ctx, k, tune, *o, a)
		} else {
			best, err = tune(ctx, seen, sample, k, o)
		}
		if err == nil && o.fitsNoise() && !o.FixKernel && s.Loss == "" && p.keys.Honest() == split.Grouped {
			best, err = seen.judgeOnGroups(ctx, best)
		}
		if err != nil {
			return nil, err
		}
		k, s.TuningRows, s.Iterations, s.Converged = best.kernel, len(sample.y), best.iterations, !best.limited
		s.Period, s.SeasonColumn = best.season.period, best.season.column
		if o.fitsNoise() {
			s.Noise = best.noise
		}
	}
	goal := laplace
	if s.Power = a.power; o.Loss.multiplies() {
		goal = a.objective(s.Noise, finalTolerance)
	} else if o.Loss == Huber {
		goal = (&RidgeOptions{Loss: Huber}).objective(s.Noise, math.Sqrt(s.Noise), 0, finalTolerance)
		s.Loss, s.Threshold = Huber, goal.Loss.(likelihood.Huber).Threshold
	}
	switch {
	case s.Landmarks > 0:
		return p.solveSparse(ctx, k, o, s, goal)
	case s.Loss != "":
		fit, mode, err := p.solveLoss(ctx, k, goal)
		if err != nil {
			return nil, err
		}
		if o.Classify {
			s.LogLikelihood = laplaceEvidence(fit, mode)
		}
		return p.model(k, expansion[T]{coef: fit.coef, trendCoef: fit.trendCoef, summary: s, curvatures: mode.Working.Weights}, fit)
	}
	fit, err := p.solve(ctx, k, &s)
	if err != nil {
		return nil, err
	}
	if s.LogLikelihood = fit.logLikelihood(p.y); !check.IsFinite(s.LogLikelihood) {
		return nil, check.Numericalf("the likelihood overflows; give the kernel a variance near that of the targets")
	}
	return p.model(k, expansion[T]{coef: fit.coef, trendCoef: fit.trendCoef, summary: s}, fit)
}

// landmarkCount returns 0 for an exact process. Otherwise it is what was asked for or,
// if the exact one would not fit, what the budget allows.
func (p *problem[T]) landmarkCount(o *Options) (int, error) {
	n := len(p.y)
	if m := o.Landmarks; m > 0 && m < n {
		what := fmt.Sprintf("a Gaussian process on %d landmarks", m)
		return m, p.budget.Check(landmarkBytes(n, m, p.trend), what, "use fewer landmarks or a higher limit")
	}
	what := fmt.Sprintf("an exact Gaussian process on %d rows", n)
	err := p.budget.Check(exactBytes(n, p.trend), what, "use fewer rows or a higher limit")
	for m := min(usualLandmarks, n); err != nil && !o.Noiseless && m >= fewestLandmarks; m = m * 9 / 10 {
		if landmarkBytes(n, m, p.trend) <= p.budget.Free() {
			return m, nil
		}
	}
	return 0, err
}
