package hsic

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
)

// findOrders learns what the order of the rows does to each variable. Any variable
// without gaps may be the one that they were sorted by.
func (r *run) findOrders(ctx context.Context, all []*prepared) error {
	if r.Independent {
		return nil
	}
	n := 0
	for _, v := range all {
		n = max(n, v.set.Len(), 1+slices.Max(append([]int{0}, v.rows...)))
	}
	var keys [][]float64
	for _, v := range all {
		if rows, numeric := v.set.(sample.Rows); numeric && rows.Len() == n && len(keys) < 4 {
			keys = append(keys, multiscale.Keys(rows.Data)...)
		}
	}
	for _, v := range all {
		rows := multiscale.Spread(v.set.Len())
		series, err := multiscale.SeriesOf(ctx, r.Backend, v.set.Pick(rows))
		if err != nil {
			return err
		}
		if v.rows != nil {
			rows = dense.Pick(v.rows, rows)
		}
		v.order = multiscale.OrderOf(series, pickEach(keys, rows), multiscale.Suspicion(r.Serial))
	}
	return nil
}

// findPersistences learns that of each column's product with the target.
func (s *selector) findPersistences(ctx context.Context, data blas64.General) error {
	target, err := multiscale.SeriesOf(ctx, s.Backend, s.target.Pick(multiscale.Spread(data.Rows)))
	if err != nil || s.Independent || multiscale.OrderOf(target, nil, multiscale.Suspicion(false)).Persistence == 0 {
		return err
	}
	data = dense.Gather(data, multiscale.Spread(data.Rows))
	keys := append(multiscale.Keys(target), multiscale.Keys(data)...)
	own := multiscale.OrderOf(target, keys, multiscale.Suspicion(false))
	// Of many columns, some look serial by chance, and most often those that follow a sorted target.
	suspicion := max(multiscale.Suspicion(false)/float64(data.Cols), 1e-3)
	return parallel.For(ctx, s.Backend.Threads(), data.Cols, func(_, c int) {
		s.columns[c].persistence = own.With(multiscale.OrderOf(dense.Slice(data, 0, data.Rows, c, c+1), keys, suspicion))
	})
}

func pickEach(columns [][]float64, rows []int) (picked [][]float64) {
	for _, column := range columns {
		picked = append(picked, dense.Pick(column, rows))
	}
	return picked
}

// persistenceOf is the largest of the product of any two of the variables.
func persistenceOf(all []*prepared) (most float64) {
	for i, v := range all {
		for _, other := range all[:i] {
			most = max(most, v.order.With(other.order))
		}
	}
	return most
}

// standIn returns the rows that must give the p-value of serial variables if the null
// cannot allow for them as they are, and otherwise nil.
func (r *run) standIn(res *Result, all []*prepared) func(sample.Set) sample.Set {
	persistence := persistenceOf(all)
	if persistence == 0 {
		return nil
	}
	var enough bool
	if res.Block, enough = multiscale.BlockLength(persistence, res.Rows); !enough && !r.changed && res.Rows > 10 {
		res.Notes = append(res.Notes, multiscale.ByChanges)
		return r.changesOf
	}
	if r.Null == Permutation || r.Robust {
		return nil
	}
	// The formulas for one kernel need independent rows, and rows so far apart all but are.
	const faint, fewestRows = 0.03, 20
	res.Block = max(1, min(int(math.Ceil(math.Log(faint)/math.Log(persistence))), res.Rows/fewestRows))
	if step := res.Block; step > 1 {
		return func(set sample.Set) sample.Set {
			rows := make([]int, set.Len()/step)
			for i := range rows {
				rows[i] = i * step
			}
			return set.Pick(rows)
		}
	}
	return nil
}

// changesOf leaves samples that are no rows as they are, but for as many first ones.
func (r *run) changesOf(set sample.Set) sample.Set {
	rows, numeric := set.(sample.Rows)
	if !numeric {
		return set.Slice(set.Len()-multiscale.Changes(dense.New(set.Len(), 1)).Rows, set.Len())
	}
	if rows.Data = multiscale.Changes(rows.Data); r.Robust && !isCategorical(set) {
		rows.K = nil // for a bandwidth of their own
	}
	return rows
}

// testStandIn gives res the statistic of the variables, and the p-value of their stand-ins.
func (r run) testStandIn(ctx context.Context, res *Result, all []*prepared, standIn func(sample.Set) sample.Set) error {
	quick := r
	if quick.Null == Permutation {
		quick.Null = Gamma
	}
	if err := quick.measure(ctx, res, all); err != nil {
		return err
	}
	others := make([]*prepared, len(all))
	for i, v := range all {
		others[i] = &prepared{name: v.name, set: standIn(v.set)}
	}
	if r.changed = slices.Contains(res.Notes, multiscale.ByChanges); r.changed {
		if err := r.findOrders(ctx, others); err != nil {
			return err
		}
	}
	other, err := r.testAnew(ctx, others)
	if err == nil {
		res.PValue, res.Permutations, res.Exhaustive = other.PValue, other.Permutations, other.Exhaustive
		if r.changed {
			res.Block = max(other.Block, 1)
		}
	}
	return err
}

// residualPersistence is that of the product of two variables' leading residual features.
func (r *run) residualPersistence(sides [2]*unexplained) float64 {
	persistence := 1.0
	for _, u := range sides {
		leading := dense.Slice(u.features, 0, u.features.Rows, 0, min(u.features.Cols, modulatedFeatures))
		series := dense.Gather(leading, multiscale.Spread(leading.Rows))
		persistence *= multiscale.OrderOf(series, nil, multiscale.Suspicion(r.Serial)).Persistence
	}
	return persistence
}

// testChangesGiven tests the changes of two variables, given z at both ends of a change.
func (r run) testChangesGiven(ctx context.Context, pair []*prepared, z blas64.General) (*Result, error) {
	r.changed = true
	for _, v := range pair {
		v.set = r.changesOf(v.set)
	}
	n := pair[0].set.Len()
	ends := dense.New(n, 2*z.Cols)
	dense.Copy(ends, dense.Rows(z, 0, n))
	dense.Copy(dense.Slice(ends, 0, n, z.Cols, 2*z.Cols), dense.Rows(z, z.Rows-n, z.Rows))
	res, err := r.testGiven(ctx, pair, ends)
	if err == nil {
		res.Notes = append(res.Notes, multiscale.ByChanges)
	}
	return res, err
}
