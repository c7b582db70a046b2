package mmd

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// groupRows is about how many pooled rows meet under the whole kernel in [comparison.restore].
const groupRows = 4096

// restore adds to the estimates of a low-rank kernel what its features leave out, in linear
// time. The rows are dealt at random into groups, and within each the whole kernel's MMD² less
// that of the features is an unbiased estimate of that rest.
func (c *comparison) restore(ctx context.Context, p *pool) error {
	groups := c.deal()
	var rest, excess float64
	for _, rows := range groups {
		group := &comparison{Options: c.Options, m: len(rows[0]), n: len(rows[1])}
		both := slices.Concat(rows[0], rows[1])
		whole := &pool{set: p.set.Pick(both), first: &rowSumCache{}}
		if err := group.measure(ctx, whole); err != nil {
			return err
		}
		rest += whole.estimates.Unbiased
		// What the diagonals add to the biased estimate shrinks as the samples grow.
		for side, from := range []int{0, group.m} {
			size, all := float64(len(rows[side])), float64([]int{c.m, c.n}[side])
			trace := simd.Sum(whole.diagonal[from:][:len(rows[side])])
			excess += (trace/size - (whole.within[side]-trace)/(size*(size-1))) / all
		}
	}
	lowRank, err := c.lowRankWithin(ctx, p, groups)
	count := float64(len(groups))
	p.estimates.Unbiased += (rest - lowRank) / count
	p.estimates.Biased = max(p.estimates.Unbiased+excess/count, 0)
	return err
}

// deal returns groups that each have at least two rows of either sample. If one sample is
// too small to go round, some rows of the other are in none.
func (c *comparison) deal() [][2][]int {
	wanted := (c.m + c.n + groupRows - 1) / groupRows
	groups := make([][2][]int, min(wanted, c.m/2, c.n/2))
	for side, size := range []int{c.m, c.n} {
		hands := min(wanted, size/2)
		for i, row := range seed.Stream(c.Seed, groupStream, side).Perm(size) {
			if g := i % hands; g < len(groups) {
				groups[g][side] = append(groups[g][side], side*c.m+row)
			}
		}
	}
	return groups
}

// lowRankWithin returns the sum over the groups of the unbiased MMD² of their features.
func (c *comparison) lowRankWithin(ctx context.Context, p *pool, groups [][2][]int) (total float64, err error) {
	// The features and their squared lengths are summed in a row for each side of each group.
	places, width := slices.Repeat([]int{2 * len(groups)}, c.m+c.n), p.features.Cols
	for g, rows := range groups {
		for side := range rows {
			for _, row := range rows[side] {
				places[row] = 2*g + side
			}
		}
	}
	sums, err := blocks.Total(ctx, &p.features.Source, c.Backend.Threads(), blocks.Size, 2*len(groups)+1, width+1, func(sums blas64.General, lo int, block blas64.General) {
		for i := range block.Rows {
			features, sum := dense.Row(block, i), dense.Row(sums, places[lo+i])
			simd.Axpy(1, features, sum)
			sum[width] += simd.Dot(features, features)
		}
	})
	for g, rows := range groups {
		x, y := dense.Row(sums, 2*g), dense.Row(sums, 2*g+1)
		xx, yy := simd.Dot(x[:width], x)-x[width], simd.Dot(y[:width], y)-y[width]
		total += unbiased(xx, yy, simd.Dot(x[:width], y), float64(len(rows[0])), float64(len(rows[1])))
	}
	return total, err
}
