package joint

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/knet/internal/order"
)

const (
	neighbourhoods, neighbourhoodRows = 6, 192 // of one step of the search
	startSpread, startLambda          = 3, 2   // the rows' first root mean squared distance, and the penalty
	leastLambda                       = 1e-4
	firstRate                         = 0.6 // the first step in a log stretch; later ones fall in a line
	stretchPrior                      = 1   // the precision of a log stretch about the mean of them all
	quietShare                        = 0.3 // of the mean squared gradient, which is added to each direction's
)

// metric is what the search for a joint layer finds.
type metric struct {
	stretches []float64 // of each direction of the first W
	lambda    float64
	length    float64 // of the Newton step; held-out rows choose it again
}

// meanMetric returns the geometric mean of the metrics.
func meanMetric(all []metric) metric {
	share := 1 / float64(len(all))
	mean := metric{slices.Repeat([]float64{1}, len(all[0].stretches)), 1, 1}
	for _, m := range all {
		for k, v := range m.stretches {
			mean.stretches[k] *= math.Pow(v, share)
		}
		mean.lambda *= math.Pow(m.lambda, share)
	}
	return mean
}

// gather returns the given rows of z, stretched.
func (m metric) gather(z blas64.General, rows []int) blas64.General {
	return algebra.ScaleColumns(dense.Gather(z, rows), m.stretches)
}

// measure fills a row of dst for each centre with its squared distances to the stretched rows of z.
func (m metric) measure(ctx context.Context, threads int, dst blas64.General, centres *pairwise.Set, z blas64.General) error {
	return parallel.Blocks(ctx, min(threads, z.Rows/(8*blocks.Size)), z.Rows, blocks.Size, func(_, lo, hi int) {
		p, tile := dense.Borrow(hi-lo, z.Cols), dense.Borrow(hi-lo, dst.Rows)
		defer p.Release()
		defer tile.Release()
		dense.Copy(p.General, dense.Rows(z, lo, hi))
		centres.SquaredDistances(tile.General, algebra.ScaleColumns(p.General, m.stretches), 0)
		simd.Transpose(dst.Data[lo:], dst.Stride, tile.Data, tile.Stride, tile.Rows, tile.Cols)
	})
}

// A gradient is in the logarithm of each stretch, and then in those of these.
const (
	inLambda = iota
	inLength
	inScale // of all the stretches together
	sharedParameters
)

// search lowers the leave-one-out loss within neighbourhoods of the rows. A neighbourhood
// is as dense as the table, so it shows structure that a sample of its size would miss.
// Each step draws new ones, so that in all they cover many rows.
func (j *fit) search(ctx context.Context, threads int, rows []int, from uint64) (metric, error) {
	rows = rows[:min(len(rows), j.sample)]
	z, err := j.projected(j.start, rows).Collect(ctx, threads)
	if err != nil {
		return metric{}, err
	}
	algebra.CentreColumns(z)
	spread := max(math.Sqrt(2*floats.Sum(algebra.ColumnVariances(z))), 1e-6)
	m := metric{slices.Repeat([]float64{startSpread / spread}, z.Cols), startLambda, 1}

	size := min(len(rows), neighbourhoodRows)
	hoods := make([]neighbourhood, min(neighbourhoods, (len(rows)+size-1)/size))
	serial, rng := j.Serial, seed.Stream(from)
	distances := dense.New(len(hoods), z.Rows)
	walk := newDescent(z.Cols)
	for step := range j.steps {
		centres := pairwise.NewSet(serial, m.gather(z, seed.Sample(rng, z.Rows, len(hoods))))
		if err := m.measure(ctx, threads, distances, centres, z); err != nil {
			return m, err
		}
		err := parallel.Try(ctx, threads, len(hoods), func(_, k int) error {
			near := nearest(dense.Row(distances, k), size)
			return hoods[k].differentiate(ctx, serial, j, m, m.gather(z, near), dense.Pick(rows, near))
		})
		if err != nil {
			return m, err
		}
		gradient, loss := make([]float64, z.Cols+sharedParameters), 0.0
		for _, h := range hoods {
			floats.Add(gradient, h.gradient)
			loss += h.loss
		}
		// As that of the log likelihood of all the rows, it can be set against a prior.
		scale := float64(len(rows)) / float64(size*len(hoods))
		if j.Targets.Dispersed() {
			scale = float64(len(rows)) / max(2*loss, 1e-100)
			gradient[z.Cols+inLength] = 0 // the step to the least squares is exact
		}
		floats.Scale(scale, gradient)
		walk.move(&m, gradient, firstRate*(1-float64(step)/float64(j.steps)))
	}
	return m, nil
}

// nearest returns the positions of the count least distances.
func nearest(distances []float64, count int) []int {
	return order.Least(len(distances), count, func(i int) float32 { return float32(distances[i]) })
}

// descent follows noisy gradients as Adam does: each parameter moves by the running
// mean of its gradient over the running root mean square.
type descent struct {
	means, squares []float64
	weight, mass   float64   // the totals of the weights in those two means
	moved          []float64 // each log stretch, from their mean; a prior pulls it back
}

func newDescent(width int) *descent {
	n := width + sharedParameters
	return &descent{means: make([]float64, n), squares: make([]float64, n), moved: make([]float64, width)}
}

func (d *descent) move(m *metric, gradient []float64, rate float64) {
	const meanMemory, squareMemory = 0.6, 0.9
	width := len(d.moved)
	floats.AddScaled(gradient[:width], stretchPrior, d.moved)
	d.weight, d.mass = meanMemory*d.weight+1-meanMemory, squareMemory*d.mass+1-squareMemory
	for k, g := range gradient {
		d.means[k] = meanMemory*d.means[k] + (1-meanMemory)*g
		d.squares[k] = squareMemory*d.squares[k] + (1-squareMemory)*g*g
	}
	step := func(k int, floor float64) float64 {
		return -rate * d.means[k] / d.weight / math.Sqrt((d.squares[k]+floor)/d.mass+1e-6)
	}
	// A direction whose gradient is small beside the others' moves little.
	floor, common := quietShare*stat.Mean(d.squares[:width], nil), step(width+inScale, 0)/2
	for k := range width {
		own := step(k, floor)
		d.moved[k] += own
		m.stretches[k] *= math.Exp(own + common)
	}
	floats.AddConst(-stat.Mean(d.moved, nil), d.moved)
	m.lambda = max(leastLambda, m.lambda*math.Exp(2*step(width+inLambda, 0)))
	m.length *= math.Exp(step(width+inLength, 0) / 2)
}
