package gp

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Loss is what ridge regression pays for a miss. It minimises Σ loss + (λ/2)·‖f‖².
type Loss string

const (
	// Squared is half the squared error. It is the default.
	Squared Loss = "squared"
	// Logistic is the log loss of targets of 0 and 1. Predictions are probabilities of 1.
	Logistic Loss = "logistic"
	// Huber is Squared up to a threshold and straight beyond it, so that wild targets pull little.
	Huber Loss = "huber"
	// Quantile is the pinball loss. Predictions are that quantile of the target.
	Quantile Loss = "quantile"
	// Poisson is for counts, Gamma for amounts above 0, and Tweedie for amounts that are often 0.
	// Each is half the deviance, f is the logarithm of the mean, and predictions are that mean.
	Poisson Loss = "poisson"
	Gamma   Loss = "gamma"
	Tweedie Loss = "tweedie"
)

const (
	lossTuningRows = 1000 // a candidate costs several factorisations
	// The pinball's corner is rounded over these shares of the residuals' spread: widely
	// in the search, which needs a curvature, and then less and less.
	searchWidth, middleWidth, finalWidth = 0.25, 0.03, 0.003

	searchTolerance, finalTolerance = 1e-5, 1e-11
)

// minimize solves exactly, from an optimum nearby unless that is nil.
func (p *problem[T]) minimize(ctx context.Context, src *kernelmat.Source, work blas64.General, n ridge.Newton,
	near *ridge.Mode) (fit *system, _ *ridge.Mode, _ error) {
	var start []float64
	if near != nil {
		start = near.Scores
	}
	mode, err := n.Exact(ridge.Targets{Y: p.y, Weights: p.weights}, start, func(t ridge.Targets) (_ []float64, err error) {
		if fit, err = p.with(t.Y, t.Weights).factor(ctx, src, work, n.Lambda); err != nil {
			return nil, err
		}
		fitted := slices.Clone(t.Y)
		for i, a := range fit.coef {
			fitted[i] -= n.Lambda * a / t.Weights[i]
		}
		return fitted, nil
	})
	return fit, mode, err
}

// lossAt returns the loss for residuals of the given spread.
func (o *RidgeOptions) lossAt(spread, width float64) likelihood.Likelihood {
	switch o.Loss {
	case Huber:
		return likelihood.Huber{Threshold: cmp.Or(o.Threshold, likelihood.HuberThreshold*spread)}
	case Quantile:
		return likelihood.Pinball{Quantile: o.Quantile, Width: width * spread}
	}
	return likelihood.Logistic{}
}

// typicalLoss is the size of one row's loss, for residuals of the given spread.
func (o *RidgeOptions) typicalLoss(spread float64) float64 {
	return map[Loss]float64{Logistic: 1, Huber: spread * spread, Quantile: spread}[o.Loss] / 2
}

// objective is that of residuals of the given spread, with a tolerance as a share of their typical loss.
// Under a log link, the spread is the unit of the targets.
func (o *RidgeOptions) objective(lambda, spread, width, tolerance float64) ridge.Newton {
	if o.Loss.multiplies() {
		return newAmounts(o.Power, spread).objective(lambda, tolerance)
	}
	return ridge.Newton{Loss: o.lossAt(spread, width), Lambda: lambda, Tolerance: tolerance * o.typicalLoss(spread)}
}

// objectives returns those to minimise in turn, each from the optimum of the one before.
func (o *RidgeOptions) objectives(lambda, spread float64) []ridge.Newton {
	final := o.objective(lambda, spread, finalWidth, finalTolerance)
	switch o.Loss {
	case Squared: // the first step ends at the optimum
		return []ridge.Newton{{Loss: likelihood.Gaussian{}, Lambda: lambda, Tolerance: math.Inf(1)}}
	case Quantile:
		return []ridge.Newton{
			o.objective(lambda, spread, searchWidth, searchTolerance), o.objective(lambda, spread, middleWidth, searchTolerance), final,
		}
	}
	return []ridge.Newton{final}
}

// solveLoss fits all rows exactly.
func (p *problem[T]) solveLoss(ctx context.Context, k kernelmat.Kernel[T],
	objectives ...ridge.Newton) (fit *system, optimum *ridge.Mode, err error) {
	src, err := p.source(k)
	work := dense.NewLarge(len(p.y), len(p.y))
	for i := 0; i < len(objectives) && err == nil; i++ {
		p.progress("solving", i, len(objectives))
		fit, optimum, err = p.minimize(ctx, src, work, objectives[i], optimum)
	}
	if errors.Is(err, fault.ErrNumerical) {
		err = check.Numericalf("the kernel matrix is singular under this loss (%v); give a larger %s",
			err, check.Option("Lambda"))
	}
	p.progress("solving", len(objectives), len(objectives))
	return fit, optimum, err
}
