// Package novelty scores how far a point lies from some training points, and turns scores into p-values.
package novelty

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
)

const (
	// crowd is the fewest points in a cell, so that its mean points to none of them.
	crowd = 3
	// reach is how many of the nearest points count in a score.
	reach     = 128
	blockRows = 32
)

// Cells sum up points in small groups of neighbours. They are immutable.
type Cells struct {
	// Stretch multiplies the coordinates of a point. The other fields are of stretched points.
	Stretch []float64
	Means   blas64.General
	// Sizes counts the points of each cell, and Variances holds their mean squared distance from its mean.
	Sizes, Variances []float64

	offsets []float64      // the part of a squared distance that depends on the cell alone
	across  blas64.General // the means, transposed
}

// New returns the cells with the given fields.
func New(stretch []float64, means blas64.General, sizes, variances []float64) *Cells {
	c := &Cells{stretch, means, sizes, variances, make([]float64, means.Rows), dense.Transpose(means)}
	for k, mean := range dense.Split(means) {
		c.offsets[k] = simd.Dot(mean, mean) + variances[k]/2
	}
	return c
}

// Gather groups points, which come in random order, into at most so many cells. It takes
// three steps of k-means, and after each gives up the cells that are too small.
func Gather(ctx context.Context, points blas64.General, most int, be backend.Backend) (*Cells, error) {
	means, owners := dense.Rows(points, 0, max(1, min(most, points.Rows/2))), make([]int, points.Rows)
	var c *Cells
	var stretch []float64
	for _, least := range [...]float64{2, crowd, crowd} {
		seeds := New(nil, means, nil, make([]float64, means.Rows))
		if err := seeds.each(ctx, points, be, func(i int, rough []float64) { owners[i] = firstLeast(rough) }); err != nil {
			return nil, err
		}
		if stretch == nil {
			stretch = evenOut(points, means, owners)
			points = algebra.ScaleColumns(dense.Clone(points), stretch)
		}
		if c = summarise(points, owners, means.Rows, least); c.Means.Rows == 0 {
			c = summarise(points, make([]int, points.Rows), 1, 1)
		}
		means = c.Means
	}
	c.Stretch = stretch
	return c, nil
}

// evenOut returns a factor for each coordinate, which is larger where points differ little
// from their nearest seeds. A difference there says more than one in a column of noise.
func evenOut(points, seeds blas64.General, owners []int) []float64 {
	const floor = 0.5 // of the mean spread, lest one coordinate outweigh all
	const most = 4    // that one point adds, lest an outlier mute its column
	spreads := make([]float64, points.Cols)
	for i, k := range owners {
		seed := dense.Row(seeds, k)
		for j, v := range dense.Row(points, i) {
			spreads[j] += min((v-seed[j])*(v-seed[j]), most)
		}
	}
	mean := max(floats.Sum(spreads)/float64(len(spreads)), 1e-12)
	for j, spread := range spreads {
		spreads[j] = 1 / math.Sqrt(floor+spread/mean)
	}
	return spreads
}

// firstLeast lets no rounding settle a tie, of which categories and whole numbers make many.
func firstLeast(values []float64) (at int) {
	least := math.Inf(1)
	for k, v := range values {
		if v < least {
			at, least = k, v-1e-9
		}
	}
	return at
}

// summarise returns those of the cells that own at least so many points.
func summarise(points blas64.General, owners []int, cells int, least float64) *Cells {
	means, sizes, variances := dense.New(cells, points.Cols), make([]float64, cells), make([]float64, cells)
	for i, k := range owners {
		sizes[k]++
		floats.Add(dense.Row(means, k), dense.Row(points, i))
	}
	var kept []int
	for k, size := range sizes {
		if floats.Scale(1/max(size, 1), dense.Row(means, k)); size >= least {
			kept = append(kept, k)
		}
	}
	for i, k := range owners {
		variances[k] += pairwise.Squared(dense.Row(points, i), dense.Row(means, k)) / sizes[k]
	}
	return New(nil, dense.Gather(means, kept), dense.Pick(sizes, kept), dense.Pick(variances, kept))
}

// each visits the squared distances of each point from the cells, less a constant. They
// come from a matrix product, which rounds too much for the shortest of them.
func (c *Cells) each(ctx context.Context, points blas64.General, be backend.Backend, visit func(i int, rough []float64)) error {
	single := be.WithThreads(1)
	return parallel.Blocks(ctx, be.Threads(), points.Rows, blockRows, func(_, lo, hi int) {
		products := dense.Borrow(hi-lo, c.Means.Rows)
		defer products.Release()
		single.Gemm(blas.NoTrans, blas.NoTrans, -2, dense.Rows(points, lo, hi), c.across, 0, products.General)
		for i := lo; i < hi; i++ {
			rough := dense.Row(products.General, i-lo)
			simd.Axpy(1, c.offsets, rough)
			visit(i, rough)
		}
	})
}

// Scores returns the [Cells.Score] of each point.
func (c *Cells) Scores(ctx context.Context, points blas64.General, be backend.Backend) ([]float64, error) {
	scores, points := make([]float64, points.Rows), algebra.ScaleColumns(dense.Clone(points), c.Stretch)
	return scores, c.each(ctx, points, be, func(i int, rough []float64) { scores[i] = c.score(dense.Row(points, i), rough) })
}

// Score is a weighted mean of the distances from the nearest training points. Each is taken to
// lie at √(‖point − mean‖² + variance/2), so a cell that an outlier has stretched is near to nothing.
//
// The nearest m points have the weight 1 − (1 + m/2)^−½ together. The first few tell a gap
// between clusters, and the long tail keeps a few outliers from vouching for each other.
func (c *Cells) Score(point []float64) float64 {
	rough, point := slices.Clone(c.offsets), floats.MulTo(make([]float64, len(point)), point, c.Stretch)
	for k := range rough {
		rough[k] -= 2 * simd.Dot(point, dense.Row(c.Means, k))
	}
	return c.score(point, rough)
}

type neighbour struct {
	cell    int
	squared float64
}

func (c *Cells) score(point, rough []float64) float64 {
	var room [reach/crowd + 2]neighbour
	const trusted = 0x1p-10 // of the point's squared norm: a distance that has kept 12 digits
	near, norm := c.nearest(room[:0], rough), simd.Dot(point, point)
	for i, n := range near {
		if near[i].squared += norm; near[i].squared <= trusted*norm {
			near[i].squared = pairwise.Squared(point, dense.Row(c.Means, n.cell)) + c.Variances[n.cell]/2
		}
	}
	sum, points, left := 0.0, 0.0, 1.0
	for _, n := range near {
		points = min(points+c.Sizes[n.cell], reach)
		after := 1 / math.Sqrt(1+points/2)
		sum, left = sum+(left-after)*math.Sqrt(n.squared), after
	}
	return sum / (1 - left)
}

// beyondReach returns a little more than the rough distance within which the points reach, so that few
// other cells are ever sorted. It counts them in bins whose edges are numbers with short mantissas.
func (c *Cells) beyondReach(rough []float64) float64 {
	const bins, shift = 128, 48 // 16 bins to a doubling
	least := math.Inf(1)
	for _, v := range rough {
		if v < least {
			least = v
		}
	}
	var points [bins]float64
	first := int(math.Float64bits(max(0, simd.Sum(rough)/float64(len(rough))-least))>>shift) - bins*7/8
	for k, v := range rough {
		points[max(0, min(int(math.Float64bits(v-least)>>shift)-first, bins-1))] += c.Sizes[k]
	}
	for bin, sum := 0, 0.0; bin < bins-1 && first > 0; bin++ {
		if sum += points[bin]; sum >= reach {
			return least + math.Float64frombits(uint64(first+bin+1)<<shift)
		}
	}
	return math.Inf(1)
}

// nearest appends the fewest of the nearest cells that hold the points within reach.
func (c *Cells) nearest(near []neighbour, rough []float64) []neighbour {
	points, worst := 0.0, c.beyondReach(rough)
	for k, v := range rough {
		if v > worst {
			continue
		}
		at := len(near)
		for near = append(near, neighbour{}); at > 0 && near[at-1].squared > v; at-- {
			near[at] = near[at-1]
		}
		near[at], points = neighbour{k, v}, points+c.Sizes[k]
		for last := len(near) - 1; points-c.Sizes[near[last].cell] >= reach; last-- {
			near, points = near[:last], points-c.Sizes[near[last].cell]
		}
		if points >= reach {
			worst = near[len(near)-1].squared
		}
	}
	return near
}
