package hsic

import (
	"context"

	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// ownShare is the part of a robust test's level that goes to the variables' own kernels.
const ownShare = 0.2

// expand gives each variable the basis that a robust test needs.
func (r *run) expand(ctx context.Context, all []*prepared) (err error) {
	for i := 0; i < len(all) && r.Robust; i++ {
		v := all[i]
		if v.basis, err = r.basisOf(ctx, v.set, i); err != nil {
			return err
		}
		if v.order.Persistence > 0 {
			v.basis.Persist()
		}
	}
	return nil
}

// basisOf returns the features of variable i's categories, ranks or own kernel.
func (r *run) basisOf(ctx context.Context, set sample.Set, i int) (*multiscale.Basis, error) {
	from := seed.Derive(r.Seed, landmarkStream, i)
	rows, numeric := set.(sample.Rows)
	if !numeric {
		return multiscale.OfSet(ctx, r.Backend, set, r.Rank, from)
	}
	if err := sample.Reserve(new(r.budget), rows.Len(), rows.Bytes()); err != nil {
		return nil, err
	}
	var categorical []int
	if isCategorical(set) {
		categorical = []int{0}
	}
	columns, err := multiscale.Columns(ctx, r.Backend.Threads(), rows.Data, multiscale.Features, categorical)
	switch {
	case err != nil:
		return nil, err
	case len(columns) == 1:
		return columns[0].Basis(), nil
	}
	return multiscale.Joint(ctx, r.Backend, columns, min(r.Rank, 28+2*len(columns)), from)
}

func isCategorical(set sample.Set) bool {
	rows, ok := set.(sample.Rows)
	_, delta := rows.K.(kernelmat.Delta)
	return ok && delta && rows.Data.Cols == 1
}

// cost is the rough nanoseconds of one arrangement.
func (r *run) cost(all []*prepared) float64 {
	_, cost := r.cheapestRoute(all)
	if r.Robust {
		cost += multiscale.Cost([]*multiscale.Basis{all[0].basis}, all[1].basis)
	}
	return cost
}

// joinInLinearTime makes robust a p-value that came without permutations. That one
// is trusted less with rare values, and not at all with serial rows, so it counts only
// if it may have seen what the bases leave out.
func (r *run) joinInLinearTime(ctx context.Context, res *Result, pair []*prepared) error {
	x, y := pair[0].basis, pair[1].basis
	p, err := multiscale.PValue(ctx, r.Backend, x, y, persistenceOf(pair))
	if (x.Coarse || y.Coarse) && persistenceOf(pair) == 0 {
		p = permute.Simes([]float64{res.PValue, p}, []float64{ownShare, 1 - ownShare})
	}
	res.PValue = p
	return err
}
