package hsic

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
)

// A route returns n² times the V-statistic of each arrangement, give or take a
// constant. In an arrangement, row i of the first variable meets row order[i] of
// each other one. All routes give the same p-value, and differ only in cost.
type route func(ctx context.Context, plan permute.Plan, all []*prepared) ([]float64, error)

// cheapestRoute also returns the rough nanoseconds that one arrangement takes.
func (r *run) cheapestRoute(all []*prepared) (best route, cost float64) {
	rows := all[0].set.Len()
	n, d := float64(rows), float64(len(all))
	best, cost = r.byStreaming, 1.5*d*n*n+1e4
	consider := func(other route, otherCost float64) {
		if otherCost < cost {
			best, cost = other, otherCost
		}
	}
	room := 0.8 * r.budget.Free() / memory.Floats(rows, rows) // in matrices
	if room >= d {
		consider(r.byGathering, 0.8*(d-1)*n*n)
	}
	if len(all) > 2 {
		return best, cost
	}
	if room >= 3 {
		consider(r.byScreening, min(0.12+n/16e3, 0.5)*n*n+20*n) // slower once out of cache
	}
	p, q := float64(all[0].factor.Cols), float64(all[1].factor.Cols)
	for _, rank := range []float64{p, q} {
		if rank > 0 {
			consider(r.byForms, 0.03*rank*n*n+2*rank*n)
		}
	}
	if p > 0 && q > 0 {
		consider(r.byFactors, n*(0.08*p*q+min(p, q)+5))
	}
	return best, cost
}

// narrower returns the variable with the narrower factor, and the other one.
func narrower(pair []*prepared) (narrow, other *prepared) {
	x, y := pair[0], pair[1]
	if y.factored() && (!x.factored() || y.factor.Cols <= x.factor.Cols) {
		return y, x
	}
	return x, y
}

// invert writes the inverse of a permutation. Reordering the first variable by it
// pairs the same rows as reordering the second by the permutation.
func invert(inverse, order []int32) {
	for i, row := range order {
		inverse[row] = int32(i)
	}
}

// byFactors computes ‖Fᵀ·P·G‖².
func (r *run) byFactors(ctx context.Context, plan permute.Plan, pair []*prepared) ([]float64, error) {
	moved, fixed := narrower(pair)
	statistics := make([]float64, plan.Count)
	products := permute.Products{
		Fixed: fixed.factor, Moved: moved.factor, Backend: r.Backend, Progress: r.Progress,
		Use: func(a int, product blas64.General) { statistics[a] = simd.Dot(product.Data, product.Data) },
	}
	if moved != pair[1] {
		products.Pair = invert
	}
	return statistics, products.Evaluate(ctx, plan)
}

// byForms computes Σ gᵀKg over the reordered columns g of one variable's factor.
// As they are centred, K need not be.
func (r *run) byForms(ctx context.Context, plan permute.Plan, pair []*prepared) ([]float64, error) {
	moved, fixed := narrower(pair)
	columns := dense.Transpose(moved.factor)
	return permute.Forms{
		Block:   fixed.source.Block,
		Vectors: columns.Rows,
		Fill: func(w blas64.General, order []int32) {
			for c := range w.Rows {
				dst, src := dense.Row(w, c), dense.Row(columns, c)
				for i, row := range order {
					if moved == pair[1] {
						dst[i] = src[row]
					} else {
						dst[row] = src[i]
					}
				}
			}
		},
		Backend: r.Backend, Budget: r.budget, Progress: r.Progress,
	}.Evaluate(ctx, plan)
}

// byStreaming computes the kernels anew for each arrangement, in little memory.
func (r *run) byStreaming(ctx context.Context, plan permute.Plan, all []*prepared) ([]float64, error) {
	n := all[0].set.Len()
	quiet := *r
	quiet.Progress = permute.Quiet
	order, rows := make([]int32, n), make([]int, n)
	matrices := sources(all)
	statistics := make([]float64, plan.Count)
	return statistics, plan.Run(ctx, 1, 1, r.Progress, func(_, arrangement, _ int) (err error) {
		for m, v := range all[1:] {
			plan.Fill(order, arrangement, m)
			for i, row := range order {
				rows[i] = int(row)
			}
			if matrices[m+1], err = v.set.Pick(rows).Source(nil, r.Backend); err != nil {
				return err
			}
		}
		sums, err := quiet.stream(ctx, matrices)
		if err == nil {
			statistics[arrangement] = float64(n) * float64(n) * sums.moments().statistic
		}
		return err
	})
}
