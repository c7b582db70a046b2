package mmd

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
)

// A robust test divides its level between the kernels of the options, those on the
// ranks of all columns together, and those on each column's ranks.
const (
	ownShare, jointShare, columnsShare = 0.3, 0.25, 0.45
)

// ranks is the pooled rows as a robust test sees them. For serial rows under a given
// kernel, joint holds that kernel's features.
type ranks struct {
	columns []*multiscale.Basis
	joint   []*multiscale.Basis // one, or none for a single column
	label   *multiscale.Basis
	// serial tells that the bases are discounted for serial correlation. The statistics
	// of the pools cannot be, and then have no say in the p-value.
	serial bool
}

func (c *comparison) serial() bool { return c.ranks != nil && c.ranks.serial }

// rank sets c.ranks, if the test needs them.
func (c *comparison) rank(ctx context.Context, res *Result) error {
	rows, numeric := c.pools[0].set.(sample.Rows)
	if res.Robust = c.Robust && numeric; !res.Robust {
		return c.discountKernels(ctx, res)
	}
	if err := sample.Reserve(&c.budget, rows.Len(), rows.Bytes()); err != nil {
		return err
	}
	levels, err := multiscale.Columns(ctx, c.Backend.Threads(), rows.Data, multiscale.ColumnFeatures, nil)
	if err != nil {
		return err
	}
	r := &ranks{columns: multiscale.Bases(levels), label: multiscale.Split(c.m, c.n)}
	if c.ranks = r; len(levels) > 1 {
		from := seed.Derive(c.Seed, landmarkStream)
		joint, err := multiscale.Joint(ctx, c.Backend, levels, min(c.Rank, 16*len(levels)), from)
		if err != nil {
			return err
		}
		r.joint = append(r.joint, joint)
	}
	if serial := c.serialColumns(rows.Data, levels, c.m); serial != nil {
		r.serial = slices.Contains(serial, true)
		serial = append(serial, slices.Repeat([]bool{r.serial}, len(r.joint))...)
		res.Block, err = multiscale.DiscountEach(ctx, c.Backend.Threads(), slices.Concat(r.columns, r.joint), serial, c.m)
	}
	return err
}

func (c *comparison) serialColumns(x blas64.General, levels []*multiscale.Levels, m int) []bool {
	if c.Independent {
		return nil
	}
	return multiscale.Serial(x, levels, m, multiscale.Suspicion(c.Serial))
}

// discountKernels gives serial rows a basis for each kernel that is to be tried.
func (c *comparison) discountKernels(ctx context.Context, res *Result) error {
	const mostColumns = 32
	if c.Independent {
		return nil
	}
	first, second := multiscale.Spread(c.m), multiscale.Spread(c.n)
	for i := range second {
		second[i] += c.m
	}
	x, err := multiscale.SeriesOf(ctx, c.Backend, c.pools[0].set.Pick(append(first, second...)))
	if err != nil {
		return err
	}
	x = dense.Slice(x, 0, x.Rows, 0, min(x.Cols, mostColumns))
	levels, err := multiscale.Columns(ctx, c.Backend.Threads(), x, 2, nil)
	if err != nil {
		return err
	}
	if c.Serial {
		res.Block = 1
	}
	if !slices.Contains(c.serialColumns(x, levels, len(first)), true) {
		return nil
	}
	c.ranks = &ranks{label: multiscale.Split(c.m, c.n), serial: true}
	for _, p := range c.pools {
		basis, err := multiscale.OfSet(ctx, c.Backend, p.set, c.Rank, seed.Derive(c.Seed, landmarkStream))
		if err != nil {
			return err
		}
		c.ranks.joint = append(c.ranks.joint, basis.Plain())
	}
	res.Block, err = multiscale.DiscountEach(ctx, c.Backend.Threads(), c.ranks.joint, slices.Repeat([]bool{true}, len(c.pools)), c.m)
	return err
}

// ranksFit reports whether there is the memory to permute the ranks.
func (c *comparison) ranksFit() bool {
	return c.ranks == nil ||
		multiscale.Bytes(slices.Concat(c.ranks.columns, c.ranks.joint), c.ranks.label, c.Backend.Threads()) <= c.budget.Free()
}

// cost is the rough nanoseconds of one arrangement.
func (r *ranks) cost() float64 { return multiscale.Cost(slices.Concat(r.columns, r.joint), r.label) }

// joinByPermutation adds the statistics of the ranks to those of the pools.
func (c *comparison) joinByPermutation(ctx context.Context, plan permute.Plan, joint *permute.Joint) error {
	// Row 0 of the label is of the first sample, and its last row of the second.
	chosen, other := int32(0), int32(c.m+c.n-1)
	if c.n < c.m {
		chosen, other = other, chosen
	}
	products := permute.Products{Backend: c.Backend, Progress: c.Progress, Pair: func(rows, order []int32) {
		for i := range rows {
			rows[i] = other
		}
		for _, row := range c.chosen(order) {
			rows[row] = chosen
		}
	}}
	r := c.ranks
	return cmp.Or(
		multiscale.Permute(ctx, products, plan, c.budget, r.joint, r.label, joint, jointShare),
		multiscale.Permute(ctx, products, plan, c.budget, r.columns, r.label, joint, columnsShare))
}

// joinInLinearTime makes robust the p-value of the linear null. That one cannot allow
// for serial rows, and on a single column it adds only its errors with rare values.
func (c *comparison) joinInLinearTime(ctx context.Context, own float64) (float64, error) {
	d := len(c.ranks.columns)
	pValues, err := multiscale.Differences(ctx, c.Backend, slices.Concat(c.ranks.columns, c.ranks.joint), c.m)
	if err != nil || d < 2 {
		return permute.Cauchy(pValues, nil), err
	}
	weights := append(slices.Repeat([]float64{columnsShare / float64(d)}, d), jointShare)
	if !c.serial() {
		pValues, weights = append(pValues, own), append(weights, ownShare)
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return permute.Simes(pValues, weights), nil
}
