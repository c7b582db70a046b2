package sample

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Draw returns at most count of the rows, with chances in proportion to their weights, or even
// ones if weight is nil. Any prefix is such a draw too. A row's luck depends on its number alone.
func Draw(rows []int, weight func(row int) float64, count int, from uint64) []int {
	type arrival struct {
		row  int
		time float64 // exponential, at the rate of the row's weight
	}
	var first []arrival
	latest := math.Inf(1)
	prune := func() {
		slices.SortStableFunc(first, func(a, b arrival) int { return cmp.Compare(a.time, b.time) })
		if len(first) > count {
			first, latest = first[:count], first[count].time
		}
	}
	for _, row := range rows {
		time := -math.Log(seed.Uniform(from, row))
		if weight != nil {
			time /= weight(row)
		}
		if time <= latest {
			if first = append(first, arrival{row, time}); len(first) > 2*count {
				prune()
			}
		}
	}
	prune()
	drawn := make([]int, len(first))
	for i, a := range first {
		drawn[i] = a.row
	}
	return drawn
}

// Pivots chooses at most count landmarks from a pool of rows, whose kernel matrix is source. Each goes
// where the earlier ones leave the most variance, until they leave next to none. It also returns the
// Cholesky factor of their own kernel matrix. A kernel that is zero has no pivots.
func Pivots(ctx context.Context, pool []int, source *kernelmat.Source, count int) ([]int, blas64.General, error) {
	const negligible = 1e-8 // of the variance
	low, err := kernelmat.PivotedCholesky(ctx, source, negligible, count)
	if err != nil {
		return nil, blas64.General{}, err
	}
	return dense.Pick(pool, low.Pivots), dense.Gather(low.Factor.RawMatrix(), low.Pivots), nil
}
