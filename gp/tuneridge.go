package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// trial is a kernel and a penalty with their held-out error.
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
	var grid, norms []float64
	var weight float64
	folds := p.folds()
	if folds == nil {
		folds = []fold[T]{{train: p}}
	}
	for _, f := range slices.Backward(folds) { // the last has the most rows
		loo, err := f.train.leaveOneOut(ctx, k)
		if err != nil {
			return trial[T]{}, err
		}
		if grid == nil {
			grid = penalties(lambda, stat.Mean(loo.values, nil))
			norms = make([]float64, len(grid))
		}
		if f.held == nil {
			for g, errs := range dense.Split(loo.errors(grid)) {
				norms[g], weight = floats.Norm(errs, 2), p.totalWeight()
			}
			break
		}
		predict, err := f.predictor(ctx, p, k)
		if err != nil {
			return trial[T]{}, err
		}
		for g, lambda := range grid {
			for i, score := range predict(loo.fit(lambda)) {
				row := f.held[i]
				norms[g] = math.Hypot(norms[g], math.Sqrt(p.weight(row))*(p.y[row]-score))
			}
		}
		weight += p.pick(f.held).totalWeight()
	}
	best := trial[T]{kernel: k, lambda: grid[0], rmse: math.MaxFloat64}
	for g, lambda := range grid {
		if rmse := norms[g] / math.Sqrt(weight); rmse < best.rmse {
			best.lambda, best.rmse = lambda, rmse
		}
	}
	return best, nil
}

// penalties returns those to try on a kernel matrix with the given mean diagonal, the largest first.
func penalties(given, size float64) (grid []float64) {
	const perDecade, highest, lowest = 4, 4, -9 // powers of ten
	if given != 0 {
		return []float64{given}
	}
	for step := highest * perDecade; step >= lowest*perDecade; step-- {
		grid = append(grid, cmp.Or(size, 1)*math.Pow(10, float64(step)/perDecade))
	}
	return grid
}
