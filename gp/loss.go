package gp

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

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
)

const (
	lossTuningRows = 1000 // a candidate costs several factorisations
	// huberThreshold, in standard deviations, is 95% efficient on normal noise.
	huberThreshold = 1.345
	// The pinball's corner is rounded over these shares of the residuals' spread: widely
	// in the search, which needs a curvature, and then less and less.
	searchWidth, middleWidth, finalWidth = 0.25, 0.03, 0.003

	searchTolerance, finalTolerance = 1e-5, 1e-11
)

// objective is Σ weight·loss + (lambda/2)·‖f‖², and how closely to minimise it, for each
// unit of weight.
type objective struct {
	loss              likelihood.Likelihood
	lambda, tolerance float64
}

func (o objective) newton(y, weights []float64, near *ridge.Optimum,
	regress func(targets, weights []float64) ([]float64, error)) (*ridge.Optimum, error) {
	var start []float64
	if near != nil {
		start = near.Scores
	}
	tolerance := o.tolerance * cmp.Or(floats.Sum(weights), float64(len(y)))
	return ridge.Newton{Loss: o.loss, Y: y, Weights: weights, Tolerance: tolerance, Regress: regress}.Minimize(start)
}

// minimize solves exactly, from an optimum nearby unless that is nil.
func (p *problem[T]) minimize(ctx context.Context, src *kernelmat.Source, work blas64.General, o objective,
	near *ridge.Optimum) (fit *system, _ *ridge.Optimum, _ error) {
	optimum, err := o.newton(p.y, p.weights, near, func(targets, weights []float64) (_ []float64, err error) {
		if fit, err = p.with(targets, weights).factor(ctx, src, work, o.lambda); err != nil {
			return nil, err
		}
		fitted := slices.Clone(targets)
		for i, a := range fit.coef {
			fitted[i] -= o.lambda * a / weights[i]
		}
		return fitted, nil
	})
	return fit, optimum, err
}

// lossAt returns the loss for residuals of the given spread.
func (o *RidgeOptions) lossAt(spread, width float64) likelihood.Likelihood {
	switch o.Loss {
	case Huber:
		return likelihood.Huber{Threshold: cmp.Or(o.Threshold, huberThreshold*spread)}
	case Quantile:
		return likelihood.Pinball{Quantile: o.Quantile, Width: width * spread}
	}
	return likelihood.Logistic{}
}

// typicalLoss is the size of one row's loss, for residuals of the given spread.
func (o *RidgeOptions) typicalLoss(spread float64) float64 {
	return map[Loss]float64{Logistic: 1, Huber: spread * spread, Quantile: spread}[o.Loss] / 2
}

// objectives returns those to minimise in turn, each from the optimum of the one before.
func (o *RidgeOptions) objectives(lambda, spread float64) []objective {
	typical := o.typicalLoss(spread)
	final := objective{o.lossAt(spread, finalWidth), lambda, finalTolerance * typical}
	if o.Loss != Quantile {
		return []objective{final}
	}
	return []objective{
		{o.lossAt(spread, searchWidth), lambda, searchTolerance * typical},
		{o.lossAt(spread, middleWidth), lambda, searchTolerance * typical},
		final,
	}
}

func median(v []float64) float64 { return slices.Sorted(slices.Values(v))[len(v)/2] }

// robustSpread estimates the standard deviation of values that may include wild ones.
func robustSpread(v []float64) float64 {
	const perDeviation = 0.6745 // the median absolute deviation of a normal variable
	centre, deviations := median(v), make([]float64, len(v))
	for i := range v {
		deviations[i] = math.Abs(v[i] - centre)
	}
	return cmp.Or(median(deviations)/perDeviation, stat.Mean(deviations, nil), 1)
}

// solveLoss fits all rows exactly.
func (p *problem[T]) solveLoss(ctx context.Context, k kernelmat.Kernel[T],
	objectives ...objective) (fit *system, optimum *ridge.Optimum, err error) {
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
