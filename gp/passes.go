package gp

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
)

// passSteps is the most Newton steps over a large table. They start from the sample's optimum.
const passSteps = 12

// decided returns what choose does. Of the processes that share a table, only the first calls it.
func decided[S any](ctx context.Context, table *passes.Table, choose func() (S, error)) (S, error) {
	if table == nil {
		return choose()
	}
	return passes.Step(ctx, table.Whole, nil, choose)
}

// minimizeInPasses is [features.minimize] on every row of the table that the problem is a sample of.
func (f *features[T]) minimizeInPasses(ctx context.Context, table *passes.Table,
	objectives []ridge.Newton) (_ *ridge.Solution, err error) {
	var start []float64
	final := &objectives[len(objectives)-1]
	final.Tolerance *= searchTolerance / finalTolerance
	if !math.IsInf(final.Tolerance, 1) { // or else one step from anywhere will do
		start, err = decided(ctx, table, func() ([]float64, error) {
			fit, err := f.minimize(ctx, objectives...)
			return fit.Coef, err
		})
	}
	if err != nil {
		return nil, err
	}
	whole, pass := table.Whole.WithHeld(), 0
	d := ridge.Design{Backend: f.be, Penalty: f.penalty, Group: whole}
	d.Each = func(use func(*blocks.Source, ridge.Targets) error) error {
		pass++
		return whole.Each(ctx, fmt.Sprint("pass ", pass), func(b passes.Batch) error {
			rows, err := check.Matrix("the data", b.X)
			if err != nil {
				return err
			}
			z, err := f.of(any(dense.Split(rows)).([]T), nil)
			if err != nil {
				return err
			}
			floats.AddConst(-f.mean, b.Y)
			return use(z, ridge.Targets{Y: b.Y, Weights: b.Weights})
		})
	}
	final.MaxSteps = passSteps
	return final.OnLandmarks(ctx, d, start)
}
