package gp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/internal/engine/support"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const (
	ridgeTuningRows = 1500
	eigenCopies     = 4 // the memory of an eigendecomposition, in copies of its matrix
)

var errOverflow = check.Numericalf("the solution on landmarks overflows; scale the data and the targets")

// FitRidge fits kernel ridge regression to the rows of x and their targets y.
func FitRidge(ctx context.Context, x mat.Matrix, y []float64, opts *RidgeOptions) (*Model, error) {
	o, optionErr := opts.withDefaults()
	if s, ok := x.(*passes.Sample); ok && optionErr == nil {
		return fitRidgeInPasses(ctx, s, y, o)
	}
	rows, err := check.Matrix("the data", x)
	if err := cmp.Or(err, optionErr); err != nil {
		return nil, err
	}
	d, err := data[[]float64]{dense.Split(rows), rows.Cols, y, o.Weights}.checked()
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
	d, err := data[T]{samples, 0, y, o.Weights}.checked()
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
		p.mean = median(p.y)
		floats.AddConst(-p.mean, p.y)
	}
	s := Summary{Ridge: true, Rows: len(p.y), Mean: p.mean, Noise: o.Lambda, Converged: true}
	if o.Landmarks < len(p.y) {
		s.Landmarks = o.Landmarks
	}
	if err := p.admit(ctx, k, o.Trend); err != nil {
		return nil, err
	}
	if err := p.checkRidgeMemory(s.Landmarks); err != nil {
		return nil, err
	}
	if o.Loss != Squared {
		return p.fitLoss(ctx, k, widen, o, s)
	}
	if widen != nil || o.Lambda == 0 {
		sample, err := p.ridgeSample(o.TuningRows, ridgeTuningRows, &s)
		if err != nil {
			return nil, err
		}
		best, err := sample.tuneRidge(ctx, k, widen, o.Lambda)
		if err != nil {
			return nil, err
		}
		k, s.Noise, s.LeaveOneOutRMSE = best.kernel, best.lambda, best.rmse
	}
	switch {
	case s.Landmarks > 0 && p.trend == nil:
		return p.solveNystrom(ctx, k, s)
	case s.Landmarks > 0:
		return p.solveOnLandmarks(ctx, k, s, objective{likelihood.Gaussian{}, s.Noise, math.Inf(1)})
	}
	fit, err := p.solve(ctx, k, &s)
	if err != nil {
		return nil, err
	}
	return p.model(k, expansion[T]{coef: fit.coef, trendCoef: fit.trendCoef, summary: s}, nil)
}

func (p *problem[T]) checkRidgeMemory(landmarks int) error {
	n := len(p.y)
	if landmarks == 0 {
		return p.budget.Check(exactBytes(n, p.trend), fmt.Sprintf("exact ridge regression on %d rows", n),
			"set a number of landmarks (the Nyström method), such as 1000, or raise the limit")
	}
	need := ridge.NystromBytes(landmarks, 1)
	if p.trend != nil {
		need = landmarkBytes(n, landmarks, p.trend)
	}
	what := fmt.Sprintf("ridge regression on %d landmarks", landmarks)
	return p.budget.Check(need, what, "use fewer landmarks or a higher limit")
}

// ridgeSample returns the rows for a search, and counts them in s. Copies are merged, so
// that leaving out one row leaves them all out.
func (p *problem[T]) ridgeSample(asked, usual int, s *Summary) (*problem[T], error) {
	distinct := *p
	distinct.data = p.merged()
	sample, err := distinct.tuningSubset(asked, usual, eigenCopies)
	if err == nil {
		s.Repeats, s.TuningRows = len(p.y)-len(distinct.y), len(sample.y)
	}
	return sample, err
}

// fitLoss is ridge regression under a loss other than Squared.
func (p *problem[T]) fitLoss(ctx context.Context, k kernelmat.Kernel[T], widen widening[T], o *RidgeOptions,
	s Summary) (*ModelOf[T], error) {
	spread := o.Threshold
	if widen != nil || o.Lambda == 0 || o.Loss != Logistic && o.Threshold == 0 {
		sample, err := p.ridgeSample(o.TuningRows, lossTuningRows, &s)
		if err != nil {
			return nil, err
		}
		var best trial[T]
		if best, spread, err = sample.tuneLoss(ctx, k, widen, o); err != nil {
			return nil, err
		}
		k, s.Noise = best.kernel, best.lambda
	}
	objectives := o.objectives(s.Noise, spread)
	huber, _ := objectives[0].loss.(likelihood.Huber)
	if s.Loss, s.Quantile, s.Threshold = o.Loss, o.Quantile, huber.Threshold; s.Landmarks > 0 {
		return p.solveOnLandmarks(ctx, k, s, objectives...)
	}
	fit, optimum, err := p.solveLoss(ctx, k, objectives...)
	if err != nil {
		return nil, err
	}
	s.Converged = optimum.Converged
	return p.model(k, expansion[T]{coef: fit.coef, trendCoef: fit.trendCoef, summary: s}, nil)
}

func (p *problem[T]) solveOnLandmarks(ctx context.Context, k kernelmat.Kernel[T], s Summary,
	objectives ...objective) (*ModelOf[T], error) {
	f, err := p.features(ctx, k, p.subset(s.Landmarks, landmarkStream))
	if err != nil {
		return nil, err
	}
	fit, optimum, err := f.minimize(ctx, objectives...)
	if err != nil {
		return nil, err
	}
	s.Converged = optimum.Converged
	return f.model(k, fit, 0, s)
}

// solveNystrom is the plain case, which needs no [features] and takes half their time.
func (p *problem[T]) solveNystrom(ctx context.Context, k kernelmat.Kernel[T], summary Summary) (*ModelOf[T], error) {
	const step = 1 << 14 // rows between reports of progress
	landmarks := p.subset(summary.Landmarks, landmarkStream)
	inner, err := landmarks.dense(ctx, k)
	if err != nil {
		return nil, err
	}
	cross, err := kernelmat.NewSourceOf(k, p.samples, landmarks.samples, p.be)
	if err != nil {
		return nil, err
	}
	solver, n := ridge.NewNystrom(p.be, inner, 1), len(p.y)
	for start := 0; start < n; start += step {
		p.progress("solving", start, n)
		part := p.pick(dense.Span(start, min(n, start+step)))
		y := part.y
		z := blocks.New(len(y), inner.Rows, func(dst blas64.General, lo int) { cross.Block(dst, start+lo, 0) })
		if err := solver.Add(ctx, z, blocks.Held(dense.Of(len(y), 1, y)), part.weights); err != nil {
			return nil, err
		}
	}
	coef, err := solver.Solve(ctx, summary.Noise, summary.Landmarks)
	if err != nil {
		return nil, err
	}
	if check.Vector("the solution", coef.Data) != nil {
		return nil, errOverflow
	}
	p.progress("solving", n, n)
	return landmarks.model(k, expansion[T]{coef: coef.Data, summary: summary}, nil)
}
