package gp

import (
	"context"
	"math"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/internal/engine/support"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// fold is rows that judge a fit to others: later rows, or those of other groups.
type fold[T any] struct {
	train *problem[T]
	held  []int
}

// folds returns nil if the rows have neither times nor groups. Leaving out one row at a time is then fair.
func (p *problem[T]) folds() (folds []fold[T]) {
	if p.keys.Honest() == split.Shuffled {
		return nil
	}
	count := 3 // which cost about as much as one fit to all the rows
	if len(p.y) <= manyRows {
		count = 5
	}
	dealt := p.keys.Tuning(count, seed.Stream(p.seed, foldStream))
	for k := range dealt.Count {
		train := *p
		rows, held := dealt.Rows(k)
		train.data = p.pick(rows)
		folds = append(folds, fold[T]{&train, held})
	}
	return folds
}

// predictor returns a function that gives the held rows' scores under the coefficients of a fit to the fold.
func (f fold[T]) predictor(ctx context.Context, p *problem[T], k kernelmat.Kernel[T]) (
	func(coef, trendCoef []float64) []float64, error) {
	held := dense.Pick(p.samples, f.held)
	src, err := kernelmat.NewSourceOf(k, held, f.train.samples, p.be)
	if err != nil {
		return nil, err
	}
	cross, err := src.Dense(ctx, math.MaxInt64)
	return func(coef, trendCoef []float64) []float64 {
		scores := make([]float64, len(held))
		for i, sample := range held {
			scores[i] = simd.Dot(cross.RawRowView(i), coef) + p.trend.at(trendCoef, support.AsRow(sample))
		}
		return scores
	}, err
}
