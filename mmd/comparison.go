package mmd

import (
	"context"
	"slices"

	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
)

const (
	// maxExactRows is the most rows for which the default statistic may be exact.
	maxExactRows = 150_000
	// From largeRows in all, with largeSample in each sample, permutations are no nearer the level
	// than the linear null is, and the default takes no time that is quadratic in the rows.
	largeRows, largeSample = 30_000, 2500
	// These are apart from the streams of the permutations, which count from 0.
	landmarkStream, groupStream = -1, -2
)

// comparison is a first sample of m rows and a second of n, under each kernel to be tried.
type comparison struct {
	*Options
	m, n   int
	pools  []*pool
	ranks  *ranks // nil unless the test is robust, or the rows are serial
	budget memory.Budget
}

// newComparison counts the samples and their pooled copy.
func newComparison(o *Options, x, y sample.Set) (*comparison, error) {
	c := &comparison{Options: o, m: x.Len(), n: y.Len(), budget: memory.NewBudget(o.MaxMemory, 0)}
	return c, sample.Reserve(&c.budget, c.m+c.n, 2*(x.Bytes()+y.Bytes()))
}

func (c *comparison) test(ctx context.Context) (*Result, error) {
	res := &Result{PValue: 1, Calibration: hsic.Calibration{Null: c.Null, Seed: c.Seed}, RowsX: c.m, RowsY: c.n}
	var cost float64
	err := c.rank(ctx, res)
	if err != nil {
		return nil, err
	} else if c.ranks != nil {
		cost = c.ranks.cost() * permute.Default
	}
	exact := res.Null == Permutation || res.Null == "" && c.m+c.n <= maxExactRows
	large := c.m+c.n > largeRows && min(c.m, c.n) >= largeSample
	for _, p := range c.pools {
		if err := c.open(ctx, p, exact); err != nil {
			return nil, err
		}
		if _, each := c.cheapestRoute(p); !c.serial() {
			cost += each * permute.Default
		}
		if c.Adaptive {
			_, sigma := sample.Describe(p.set)
			res.Bandwidths = append(res.Bandwidths, sigma)
		}
	}
	slices.Sort(res.Bandwidths)
	if res.Null == "" {
		res.Null = Linear
		if exact && !large && cost <= permute.Affordable && c.ranksFit() {
			res.Null = Permutation
		}
	}

	best := c.pools[0]
	switch {
	case !slices.ContainsFunc(c.pools, func(p *pool) bool { return !p.constant }):
		res.Notes = append(res.Notes, "every row of both samples is the same to this kernel")
	case res.Null == Permutation:
		best, err = c.testByPermutation(ctx, res)
	default:
		switch best, err = c.testInLinearTime(ctx, res); {
		case err != nil || c.Null == Linear:
		case exact && (!large || best.factor.Cols > 0):
			res.Approximate, err = false, c.measure(ctx, best)
		default:
			err = c.restore(ctx, best)
		}
		if err == nil && c.ranks != nil {
			res.PValue, err = c.joinInLinearTime(ctx, res.PValue)
		}
	}
	if err != nil {
		return nil, err
	}
	res.Statistic, res.Estimates = best.estimates.Unbiased, best.estimates
	res.Kernel, res.Bandwidth = sample.Describe(best.set)
	return res, nil
}

// testInLinearTime tests whether the rows are independent of which sample they
// are in. HSIC with that label, over the label's HSIC with itself, is MMD².
func (c *comparison) testInLinearTime(ctx context.Context, res *Result) (best *pool, err error) {
	label := dense.New(c.m+c.n, 1)
	for i := range c.m {
		label.Data[i] = 1
	}
	var pValues []float64
	for _, p := range c.pools {
		features := sample.Held(p.factor)
		if features.Cols == 0 {
			features, err = sample.Nystrom(ctx, p.set, c.Rank, seed.Derive(c.Seed, landmarkStream), c.Backend)
			if err != nil {
				return nil, err
			}
		}
		s, pValue, err := multiscale.Linear(ctx, c.Backend, features, sample.Held(label))
		if err != nil {
			return nil, err
		}
		p.features = features
		// A kernel so narrow that it is mostly diagonal has a null that a few close
		// pairs decide, far from the χ² mixture. The median's is always kept.
		if best != nil && s.UCentred(0, 0) < s.Inner[0][0]/2 {
			continue
		}
		p.estimates = Estimates{Biased: s.Inner[0][1] / s.Inner[1][1], Unbiased: s.UCentred(0, 1) / s.UCentred(1, 1)}
		if best == nil || pValue < slices.Min(pValues) {
			best, res.Approximate = p, !features.Exact
		}
		pValues = append(pValues, pValue)
	}
	res.PValue = permute.Cauchy(pValues, nil)
	return best, nil
}
