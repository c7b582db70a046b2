package gp

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
)

const (
	// Under a loss other than Squared, each pass is a Newton step. They end when one
	// lowers the objective by less than passTolerance of itself.
	mostPasses, passTolerance = 12, 1e-5
	leastPassCurvature        = 1e-8
)

// passState is a fit after some passes. Its coefficients are those of the landmarks, and then of the trend.
type passState struct {
	Coef, Best      []float64 // the next to try, and those with the least objective
	Objective       float64
	Rows            int
	Done, Converged bool
}

// passFit solves ridge regression on landmarks over a whole table.
type passFit struct {
	*Model  // of the sample
	sample  *passes.Sample
	loss    likelihood.Likelihood
	penalty blas64.General
}

// fitRidgeInPasses takes the kernel, the penalty and the landmarks from a fit to the
// sample, and then solves for the coefficients on every row.
func fitRidgeInPasses(ctx context.Context, s *passes.Sample, y []float64, o *RidgeOptions) (*Model, error) {
	if needsTrend(o.Kernel) {
		return nil, check.Optionf("a spline cannot be fitted in passes; choose another kernel, or raise %s",
			check.Option("MaxMemory"))
	}
	saved, err := passes.Step(ctx, s.Whole, nil, func() ([]byte, error) {
		m, err := FitRidge(ctx, s.Matrix, y, o)
		if err != nil {
			return nil, err
		}
		return m.MarshalBinary()
	})
	if err != nil {
		return nil, err
	}
	f, err := newPassFit(ctx, saved, s, y, o)
	state := passState{Objective: math.Inf(1)}
	if err == nil {
		state.Coef = slices.Concat(f.coef, f.trendCoef)
	}
	for pass := 1; err == nil && !state.Done && pass <= mostPasses; pass++ {
		state, err = f.pass(ctx, state, fmt.Sprint("pass ", pass))
	}
	if err != nil {
		return nil, err
	}
	m, landmarks := f.Model, len(f.coef)
	m.coef, m.trendCoef = state.Best[:landmarks], state.Best[landmarks:]
	m.summary.Rows, m.summary.Landmarks, m.summary.Converged = state.Rows, landmarks, state.Converged
	return m, nil
}

func newPassFit(ctx context.Context, saved []byte, s *passes.Sample, y []float64, o *RidgeOptions) (*passFit, error) {
	m := new(Model)
	if err := m.UnmarshalBinary(saved); err != nil {
		return nil, err
	}
	f := &passFit{Model: m.WithBackend(o.Backend), sample: s}
	switch o.Loss {
	case Squared:
		f.loss = likelihood.Gaussian{}
	case Huber:
		f.loss = likelihood.Huber{Threshold: m.summary.Threshold}
	default:
		misses, err := f.Predict(ctx, s.Matrix)
		if err != nil {
			return nil, err
		}
		floats.Sub(misses, y)
		f.loss = o.lossAt(robustSpread(misses), finalWidth)
	}
	landmarks, size := len(f.coef), len(f.coef)+f.trend.size()
	f.penalty = dense.New(size, size)
	own := f.support.Matrix(dense.Mat(dense.Stack(f.support.Samples)))
	own.Block(dense.Slice(f.penalty, 0, landmarks, 0, landmarks), 0, 0)
	return f, nil
}

// pass finds the objective at the state's coefficients, and the Newton step from them.
func (f *passFit) pass(ctx context.Context, at passState, stage string) (passState, error) {
	whole, system := f.sample.Whole, ridge.NewNystrom(f.support.Backend, f.penalty, 1)
	totals := make([]float64, 2) // the loss and the rows
	return passes.Step(ctx, whole, func() error {
		err := whole.Each(ctx, stage, func(b passes.Batch) error {
			loss, err := f.add(ctx, system, b, at.Coef)
			totals[0], totals[1] = totals[0]+loss, totals[1]+float64(len(b.Y))
			return err
		})
		zz, zy := system.Sums()
		for _, sums := range [][]float64{zz.Data, zy.Data, totals} {
			if err == nil {
				err = whole.Sum(ctx, sums)
			}
		}
		return err
	}, func() (passState, error) { return f.next(ctx, at, system, totals[0], int(totals[1])) })
}

// add adds a batch to the Newton step from coef, and returns its loss there.
func (f *passFit) add(ctx context.Context, system *ridge.Nystrom, b passes.Batch, coef []float64) (float64, error) {
	q, landmarks := f.support.Matrix(b.X), len(f.coef)
	if q.Err != nil {
		return 0, q.Err
	}
	z := blocks.New(q.Rows, len(coef), func(dst blas64.General, lo int) {
		q.Block(dense.Slice(dst, 0, dst.Rows, 0, landmarks), lo, 0)
		if f.trend != nil {
			dense.Copy(dense.Slice(dst, 0, dst.Rows, landmarks, dst.Cols), f.trend.basis(q.Row, lo, dst.Rows))
		}
	})
	scores := make([]float64, q.Rows)
	if !f.oneStep() {
		err := z.Each(ctx, q.Backend.Threads(), meanRows, func(_, lo int, block blas64.General) {
			for i := range block.Rows {
				scores[lo+i] = simd.Dot(dense.Row(block, i), coef)
			}
		})
		if err != nil {
			return 0, err
		}
	}
	var loss float64
	var slope, curvature [1]float64
	for i, y := range b.Y {
		if f.sample.Recode != nil {
			y = f.sample.Recode(y)
		}
		loss += b.Weights[i] * f.loss.Expand(slope[:], curvature[:], scores[i:i+1], y-f.summary.Mean)
		curvature[0] = max(curvature[0], leastPassCurvature*math.Abs(slope[0]), 1e-200)
		scores[i], b.Weights[i] = scores[i]+slope[0]/curvature[0], b.Weights[i]*curvature[0]
	}
	return loss, system.Add(ctx, z, blocks.Held(dense.Of(q.Rows, 1, scores)), b.Weights)
}

// oneStep reports whether a step from anywhere ends at the optimum.
func (f *passFit) oneStep() bool { return f.loss == likelihood.Gaussian{} }

// next takes the Newton step or, if the last one overshot, half of that one instead.
func (f *passFit) next(ctx context.Context, at passState, system *ridge.Nystrom, loss float64, rows int) (passState, error) {
	objective := loss
	for i, c := range at.Coef {
		objective += f.summary.Noise / 2 * c * simd.Dot(dense.Row(f.penalty, i), at.Coef)
	}
	at.Rows = rows
	if at.Converged = math.Abs(at.Objective-objective) <= passTolerance*math.Abs(objective); objective > at.Objective {
		floats.Add(at.Coef, at.Best)
		floats.Scale(0.5, at.Coef)
		at.Done = at.Converged
		return at, nil
	}
	step, err := system.Solve(ctx, f.summary.Noise, len(at.Coef))
	if err != nil {
		return at, err
	}
	if check.Vector("the solution", step.Data) != nil {
		return at, errOverflow
	}
	if at.Best, at.Coef, at.Objective = at.Coef, step.Data, objective; f.oneStep() {
		at.Best, at.Converged = at.Coef, true
	}
	at.Done = at.Converged
	return at, nil
}
