package gp

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// farthestMiss is how many spreads a tamed target may lie from what was expected.
const farthestMiss = 3

// tame returns the target y, brought within reach of what was expected.
func tame(y, expected, spread float64) float64 {
	return min(max(y, expected-farthestMiss*spread), expected+farthestMiss*spread)
}

// centreOnMedian takes that from targets which have no mean taken from them yet.
func (p *problem[T]) centreOnMedian() {
	p.mean = likelihood.Median(p.y)
	floats.AddConst(-p.mean, p.y)
}

// tamed returns the problem with each wild target brought near to a ridge regression under
// Huber's loss. The likelihood can then choose a kernel and a noise for the other targets.
func (p *problem[T]) tamed(ctx context.Context, k kernelmat.Kernel[T], o *Options) (*problem[T], error) {
	quick, err := (&RidgeOptions{
		Loss: Huber, Trend: o.Trend, Landmarks: pilotRows, TuningRows: pilotRows, Backend: p.be, Seed: p.seed, MaxMemory: o.MaxMemory,
	}).withDefaults()
	if err != nil {
		return nil, err
	}
	pilot, err := fitRidge(ctx, k, func(factor float64) kernelmat.Kernel[T] { return widened(k, factor) }, p.data, quick)
	if err != nil {
		return nil, err
	}
	rows := pilot.support.Query(p.samples)
	if p.columns > 0 {
		rows = pilot.support.Matrix(dense.Mat(dense.Stack(any(p.samples).([][]float64))))
	}
	fitted, err := pilot.predict(ctx, rows)
	if err != nil {
		return nil, err
	}
	y := slices.Clone(p.y)
	for i := range y {
		y[i] = tame(y[i], fitted[i], pilot.summary.Threshold/likelihood.HuberThreshold)
	}
	return p.with(y, p.weights), nil
}
