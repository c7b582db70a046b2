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
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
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
	rows, err := check.Matrix("the data", x)
	o, optionErr := check.Options(opts)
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
	o, err := check.Options(opts)
	if err := cmp.Or(err, support.Check(k, samples, o.Kernel != nil)); err != nil {
		return nil, err
	}
	d, err := data[T]{samples, 0, y, o.Weights}.checked()
	if err != nil {
		return nil, err
	}
	return fitRidge(ctx, k, nil, d, o)
}

// widener returns a function that multiplies those bandwidths of chosen that
// were unset in given, or nil if none was.
func widener(given, chosen kernelmat.Vector) func(factor float64) kernelmat.Vector {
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

func fitRidge[T any](ctx context.Context, k kernelmat.Kernel[T], widen func(float64) kernelmat.Kernel[T], d data[T],
	o *RidgeOptions) (*ModelOf[T], error) {
	p := newProblem(d, o.ZeroMean, run{o.Backend, o.Seed, o.Progress}, o.MaxMemory)
	var err error
	n := len(p.y)
	summary := Summary{Ridge: true, Rows: n, Mean: p.mean, Noise: o.Lambda, Converged: true}
	if m := o.Landmarks; m > 0 && m < n {
		summary.Landmarks = m
		err = p.budget.Check(ridge.NystromBytes(m, 1), fmt.Sprintf("ridge regression on %d landmarks", m),
			"use fewer landmarks or a higher limit")
	} else {
		err = p.budget.Check(exactBytes(n), fmt.Sprintf("exact ridge regression on %d rows", n),
			"set a number of landmarks (the Nyström method), such as 1000, or raise the limit")
	}
	if err != nil {
		return nil, err
	}
	if err := p.requireMercer(ctx, k); err != nil {
		return nil, err
	}
	if widen != nil || o.Lambda == 0 {
		distinct := *p // leaving out a merged row leaves out all its copies
		distinct.data = p.merged()
		summary.Repeats = n - len(distinct.y)
		subset, err := distinct.tuningSubset(o.TuningRows, ridgeTuningRows, eigenCopies)
		if err != nil {
			return nil, err
		}
		best, err := subset.tuneRidge(ctx, k, widen, o.Lambda)
		if err != nil {
			return nil, err
		}
		k, summary.Noise = best.kernel, best.lambda
		summary.LeaveOneOutRMSE, summary.TuningRows = best.rmse, len(subset.y)
	}
	if summary.Landmarks > 0 {
		return p.solveNystrom(ctx, k, summary)
	}
	fit, err := p.solve(ctx, k, &summary)
	if err != nil {
		return nil, err
	}
	return p.model(k, fit.Coef.Data, summary, blas64.General{})
}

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
		return nil, check.Numericalf("the solution on landmarks overflows; scale the data and the targets")
	}
	p.progress("solving", n, n)
	return landmarks.model(k, coef.Data, summary, blas64.General{})
}

// dense returns the kernel matrix, whose memory the caller has checked.
func (p *problem[T]) dense(ctx context.Context, k kernelmat.Kernel[T]) (blas64.General, error) {
	src, err := p.source(k)
	if err != nil {
		return blas64.General{}, err
	}
	gram, err := src.Dense(ctx, math.MaxInt64)
	if err != nil {
		return blas64.General{}, err
	}
	return gram.RawMatrix(), nil
}

// trial is a kernel and a penalty with their leave-one-out error.
type trial[T any] struct {
	kernel       kernelmat.Kernel[T]
	lambda, rmse float64
}

// tuneRidge halves or doubles the bandwidth for as long as that clearly lowers
// the error, and then tries half a step.
func (p *problem[T]) tuneRidge(ctx context.Context, k kernelmat.Kernel[T], widen func(float64) kernelmat.Kernel[T],
	lambda float64) (trial[T], error) {
	const farthest, clearGain = 12, 0.999
	best, err := p.bestPenalty(ctx, k, lambda)
	if widen == nil {
		return best, err
	}
	var octave float64
	tried := map[float64]bool{0: true}
	improves := func(at float64) bool {
		if err != nil || tried[at] || math.Abs(at) > farthest {
			return false
		}
		p.progress("choosing the bandwidth", len(tried), 0)
		tried[at] = true
		var next trial[T]
		if next, err = p.bestPenalty(ctx, widen(math.Exp2(at)), lambda); err != nil || !(next.rmse < clearGain*best.rmse) {
			return false
		}
		best, octave = next, at
		return true
	}
	// A wide kernel can miss a fine pattern entirely, and so give no slope to follow.
	improves(-4)
	for moved := true; moved; {
		moved = improves(octave-1) || improves(octave+1)
	}
	if !improves(octave - 0.5) {
		improves(octave + 0.5)
	}
	return best, err
}

// bestPenalty tries the given lambda, or a wide grid if it is zero.
func (p *problem[T]) bestPenalty(ctx context.Context, k kernelmat.Kernel[T], lambda float64) (trial[T], error) {
	const perDecade, highest, lowest = 4, 4, -9 // powers of ten, of the mean diagonal
	loo, err := p.leaveOneOut(ctx, k)
	if err != nil {
		return trial[T]{}, err
	}
	grid, n := []float64{lambda}, float64(len(p.y))
	if lambda == 0 {
		grid = nil
		for step := highest * perDecade; step >= lowest*perDecade; step-- {
			grid = append(grid, cmp.Or(simd.Sum(loo.values)/n, 1)*math.Pow(10, float64(step)/perDecade))
		}
	}
	best := trial[T]{k, grid[0], math.MaxFloat64}
	errs := loo.errors(grid)
	for g, lambda := range grid {
		if rmse := floats.Norm(dense.Row(errs, g), 2) / math.Sqrt(p.totalWeight()); rmse < best.rmse {
			best.lambda, best.rmse = lambda, rmse
		}
	}
	return best, nil
}
