package mmd

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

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

// ranks is the pooled rows as a robust test sees them.
type ranks struct {
	columns []*multiscale.Basis
	joint   []*multiscale.Basis // one, or none for a single column
	label   *multiscale.Basis
}

func (c *comparison) rank(ctx context.Context, rows sample.Rows) (*ranks, error) {
	if err := sample.Reserve(&c.budget, rows.Len(), rows.Bytes()); err != nil {
		return nil, err
	}
	levels, err := multiscale.Columns(ctx, c.Backend.Threads(), rows.Data, multiscale.ColumnFeatures, nil)
	if err != nil {
		return nil, err
	}
	r := &ranks{columns: multiscale.Bases(levels), label: multiscale.Split(c.m, c.n)}
	if len(levels) > 1 {
		from := seed.Derive(c.Seed, landmarkStream)
		joint, err := multiscale.Joint(ctx, c.Backend, levels, min(c.Rank, 16*len(levels)), from)
		r.joint = append(r.joint, joint)
		return r, err
	}
	return r, nil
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
	pValues, err := multiscale.Differences(ctx, c.Backend, slices.Concat(c.ranks.columns, c.ranks.joint), c.m, c.Serial)
	if err != nil || d == 1 {
		return pValues[0], err
	}
	weights := append(slices.Repeat([]float64{columnsShare / float64(d)}, d), jointShare)
	if !c.Serial {
		pValues, weights = append(pValues, own), append(weights, ownShare)
	}
	floats.Scale(1/floats.Sum(weights), weights)
	return permute.Simes(pValues, weights), nil
}

// blockLength measures persistence within each sample, so that a difference between
// the two is not taken for it.
func (c *comparison) blockLength(ctx context.Context, res *Result) (int, error) {
	var persistence float64
	set := c.pools[0].set
	for _, part := range []sample.Set{set.Slice(0, c.m), set.Slice(c.m, c.m+c.n)} {
		if 4*part.Len() < set.Len() {
			continue // too short to say more than the other
		}
		each, err := multiscale.PersistenceOf(ctx, c.Backend, part)
		if err != nil {
			return 0, err
		}
		persistence = max(persistence, each)
	}
	length, enough := multiscale.BlockLength(persistence, c.m+c.n)
	if res.Block = length; !enough {
		res.Notes = append(res.Notes, multiscale.TooPersistent)
	}
	return length, nil
}
