package gp

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// trial is a kernel and a penalty with their leave-one-out error.
type trial[T any] struct {
	kernel       kernelmat.Kernel[T]
	lambda, rmse float64
	octave       float64 // log₂ of the factor on the bandwidth
}

// tuneRidge halves or doubles the bandwidth for as long as that clearly lowers
// the error, and then tries half a step.
func (p *problem[T]) tuneRidge(ctx context.Context, k kernelmat.Kernel[T], widen widening[T],
	lambda float64) (trial[T], error) {
	const farthest, clearGain = 12, 0.999
	best, err := p.bestPenalty(ctx, k, lambda)
	if widen == nil {
		return best, err
	}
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
		best = next
		best.octave = at
		return true
	}
	// A wide kernel can miss a fine pattern entirely, and so give no slope to follow.
	improves(-4)
	for moved := true; moved; {
		moved = improves(best.octave-1) || improves(best.octave+1)
	}
	if !improves(best.octave - 0.5) {
		improves(best.octave + 0.5)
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
	best := trial[T]{kernel: k, lambda: grid[0], rmse: math.MaxFloat64}
	errs := loo.errors(grid)
	for g, lambda := range grid {
		if rmse := floats.Norm(dense.Row(errs, g), 2) / math.Sqrt(p.totalWeight()); rmse < best.rmse {
			best.lambda, best.rmse = lambda, rmse
		}
	}
	return best, nil
}
