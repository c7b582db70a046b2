package clustering

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
)

// eachDistances calls use with each point's squared distances to the count members of a set.
func eachDistances(set *pairwise.Set, count int, points blas64.General, use func(i int, distances []float64)) {
	tile := dense.Borrow(min(blocks.Size, points.Rows), count)
	defer tile.Release()
	for lo := 0; lo < points.Rows; lo += blocks.Size {
		hi := min(lo+blocks.Size, points.Rows)
		set.SquaredDistances(dense.Rows(tile.General, 0, hi-lo), dense.Rows(points, lo, hi), 0)
		for i := lo; i < hi; i++ {
			use(i, dense.Row(tile.General, i-lo))
		}
	}
}

// spread draws k different points, or all if there are fewer, as k-means++ does.
func spread(be backend.Backend, points blas64.General, k int, rng *rand.Rand) blas64.General {
	set, latest := pairwise.NewSet(be, points), dense.New(1, points.Rows)
	nearest, sums := slices.Repeat([]float64{math.Inf(1)}, points.Rows), make([]float64, points.Rows)
	chosen := []int{rng.IntN(points.Rows)}
	for len(chosen) < k {
		last := chosen[len(chosen)-1]
		set.SquaredDistances(latest, dense.Rows(points, last, last+1), 0)
		for i, d := range latest.Data {
			if d < nearest[i] {
				nearest[i] = d
			}
		}
		total := floats.CumSum(sums, nearest)[len(sums)-1]
		if total == 0 {
			break
		}
		next, _ := slices.BinarySearch(sums, (1-rng.Float64())*total)
		chosen = append(chosen, next)
	}
	return dense.Gather(points, chosen)
}

// lloyd moves the centres by steps of k-means, and returns the sum of squared distances to them.
func lloyd(be backend.Backend, points, centres blas64.General, steps int) (cost float64) {
	const settled = 1e-4
	for range steps {
		sums, counts, before := dense.New(centres.Rows, centres.Cols), make([]float64, centres.Rows), cost
		cost = 0
		eachDistances(pairwise.NewSet(be, centres), centres.Rows, points, func(i int, distances []float64) {
			c := floats.MinIdx(distances)
			simd.Axpy(1, dense.Row(points, i), dense.Row(sums, c))
			counts[c]++
			cost += distances[c]
		})
		for c, count := range counts {
			if count > 0 {
				floats.ScaleTo(dense.Row(centres, c), 1/count, dense.Row(sums, c))
			}
		}
		if math.Abs(before-cost) <= settled*cost {
			break
		}
	}
	return cost
}

// kMeans returns the best centres of several starts.
func kMeans(be backend.Backend, points blas64.General, k int, rng *rand.Rand) (best blas64.General) {
	const starts, steps = 10, 30
	least := math.Inf(1)
	for range starts {
		centres := spread(be, points, k, rng)
		if cost := lloyd(be, points, centres, steps); cost < least {
			best, least = centres, cost
		}
	}
	return best
}
