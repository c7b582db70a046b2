package hsic

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// ownShare is the part of a robust test's level that goes to the variables' own kernels.
const ownShare = 0.2

// expand finds what the options Robust and Serial need to know of each variable.
func (r *run) expand(ctx context.Context, all []*prepared) (err error) {
	if r.Serial && !r.Robust {
		if r.Null != "" && r.Null != Permutation {
			return check.Optionf("with %s, this test has only the permutation null", check.Option("Serial"))
		}
		r.Null = Permutation
	}
	for i, v := range all {
		if r.Robust {
			if v.basis, err = r.basisOf(ctx, v.set, i); err != nil {
				return err
			}
		}
		if !r.Serial {
			continue
		}
		if r.Robust {
			v.basis.Persist(0, v.set.Len())
		}
		if v.persistence, err = multiscale.PersistenceOf(ctx, r.Backend, v.set); err != nil {
			return err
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

// plan returns the arrangements of a test, and records them in its result.
func (r *run) plan(res *Result, all []*prepared) permute.Plan {
	plan := permute.Orders(res.Rows, len(all)-1, r.Permutations, r.Seed)
	if r.Serial {
		var persistences []float64
		for _, v := range all {
			persistences = append(persistences, v.persistence)
		}
		slices.Sort(persistences)
		plan = plan.InBlocks(res.chooseBlock(floats.Prod(persistences[len(all)-2:])))
	}
	res.Permutations, res.Exhaustive = plan.Permutations(), plan.Exhaustive
	return plan
}

func (res *Result) chooseBlock(persistence float64) int {
	length, enough := multiscale.BlockLength(persistence, res.Rows)
	if res.Block = length; !enough {
		res.Notes = append(res.Notes, multiscale.TooPersistent)
	}
	return length
}

// joinInLinearTime makes robust a p-value that came without permutations. That one
// is trusted less with rare values, and not at all with serial rows, so it counts only
// if it may have seen what the bases leave out.
func (r *run) joinInLinearTime(ctx context.Context, res *Result, pair []*prepared) error {
	x, y := pair[0].basis, pair[1].basis
	p, err := multiscale.PValue(ctx, r.Backend, x, y)
	if (x.Coarse || y.Coarse) && !r.Serial {
		p = permute.Simes([]float64{res.PValue, p}, []float64{ownShare, 1 - ownShare})
	}
	res.PValue = p
	return err
}
