package mmd

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
)

// An arrangement chooses the rows of the smaller sample. Given the row sums of the
// pooled kernel matrix, MMD² follows from the sum over pairs of chosen rows.

func (c *comparison) testByPermutation(ctx context.Context, res *Result) (*pool, error) {
	plan := permute.Subsets(c.m+c.n, min(c.m, c.n), c.Permutations, c.Seed)
	res.Permutations, res.Exhaustive = plan.Permutations(), plan.Exhaustive
	var joint permute.Joint
	best, strongest := c.pools[0], math.Inf(-1)
	for _, p := range c.pools {
		if err := c.measure(ctx, p); err != nil {
			return nil, err
		} else if c.serial() {
			break
		}
		route, _ := c.cheapestRoute(p)
		statistics, err := route(ctx, plan, p)
		if err != nil {
			return nil, err
		}
		joint.Add(statistics, ownShare/float64(len(c.pools)), 1e-12*simd.Sum(p.diagonal)/float64(c.m+c.n))
		if mean, sd := stat.MeanStdDev(statistics, nil); (statistics[0]-mean)/sd > strongest {
			best, strongest = p, (statistics[0]-mean)/sd
		}
	}
	var err error
	if c.ranks != nil {
		err = c.joinByPermutation(ctx, plan, &joint)
	}
	if res.PValue = joint.PValue(); res.Robust && !plan.Exhaustive {
		res.PValue = joint.MidPValue()
	}
	return best, err
}

// A route returns the unbiased MMD² of each arrangement. Routes differ only in cost.
type route func(ctx context.Context, plan permute.Plan, p *pool) ([]float64, error)

// cheapestRoute also returns the rough nanoseconds that one arrangement takes.
func (c *comparison) cheapestRoute(p *pool) (route, float64) {
	rows, chosen := float64(c.m+c.n), float64(min(c.m, c.n))
	if p.factor.Cols > 0 {
		return c.byFactor, rows + chosen*float64(10+p.factor.Cols)
	}
	forms := rows * rows * (0.03 + p.set.Cost()/2/float64(cmp.Or(c.Permutations, permute.Default)))
	if subsets := rows + chosen*(chosen+20)*p.set.Cost() + 2e4; subsets < forms {
		return c.bySubsets, subsets
	}
	return c.byForms, forms
}

// chosen returns the pooled rows that an order chooses. When the second sample is
// the smaller, they count from the end, so that arrangement 0 is that sample.
func (c *comparison) chosen(order []int32) []int32 {
	rows := order[:min(c.m, c.n)]
	if c.n < c.m {
		for i := range rows {
			rows[i] = int32(len(order)-1) - rows[i]
		}
	}
	return rows
}

// eachChoice returns MMD² for each arrangement, given a function for the sum of
// the kernel over all pairs of its chosen rows.
func (c *comparison) eachChoice(ctx context.Context, plan permute.Plan, p *pool, progress func(string, int, int),
	within func(arrangement int, rows []int32) (float64, error),
) ([]float64, error) {
	total := floats.SumCompensated(p.rowSums) - floats.SumCompensated(p.diagonal)
	orders := make([][]int32, c.Backend.Threads())
	statistics := make([]float64, plan.Count)
	return statistics, plan.Run(ctx, len(orders), 8, progress, func(worker, lo, hi int) error {
		if orders[worker] == nil {
			orders[worker] = make([]int32, c.m+c.n)
		}
		for a := lo; a < hi; a++ {
			plan.Fill(orders[worker], a, 0)
			rows := c.chosen(orders[worker])
			inside, err := within(a, rows)
			if err != nil {
				return err
			}
			var touching, trace float64
			for _, row := range rows {
				touching += p.rowSums[row]
				trace += p.diagonal[row]
			}
			across, size := touching-inside, float64(len(rows))
			inside -= trace
			statistics[a] = unbiased(inside, total-inside-2*across, across, size, float64(c.m+c.n)-size)
		}
		return nil
	})
}

// byForms takes the sums as wᵀKw for indicator vectors w, in matrix products.
func (c *comparison) byForms(ctx context.Context, plan permute.Plan, p *pool) ([]float64, error) {
	sums, err := permute.Forms{
		Block:   p.source.Block,
		Vectors: 1,
		Fill: func(w blas64.General, order []int32) {
			clear(w.Data)
			for _, row := range c.chosen(order) {
				w.Data[row] = 1
			}
		},
		Backend: c.Backend, Budget: c.budget, Progress: c.Progress,
	}.Evaluate(ctx, plan)
	if err != nil {
		return nil, err
	}
	return c.eachChoice(ctx, plan, p, nil, func(a int, _ []int32) (float64, error) { return sums[a], nil })
}

// byFactor takes each sum as the squared length of the chosen features' sum.
func (c *comparison) byFactor(ctx context.Context, plan permute.Plan, p *pool) ([]float64, error) {
	return c.eachChoice(ctx, plan, p, c.Progress, func(_ int, rows []int32) (float64, error) {
		sum := make([]float64, p.factor.Cols)
		for _, row := range rows {
			simd.Axpy(1, dense.Row(p.factor, int(row)), sum)
		}
		return simd.Dot(sum, sum), nil
	})
}

// bySubsets evaluates the kernel among the chosen rows alone, so that a small
// batch is tested against a large reference at a cost set by the batch.
func (c *comparison) bySubsets(ctx context.Context, plan permute.Plan, p *pool) ([]float64, error) {
	serial := c.Backend.WithThreads(1)
	return c.eachChoice(ctx, plan, p, c.Progress, func(_ int, rows []int32) (float64, error) {
		picks := make([]int, len(rows))
		for i, row := range rows {
			picks[i] = int(row)
		}
		sums, _, err := kernelSums(ctx, p.set.Pick(picks), nil, serial)
		return simd.Sum(sums), err
	})
}
