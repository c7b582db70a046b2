package multiscale

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
)

// Cost is the rough nanoseconds that one arrangement takes in [Permute].
func Cost(fixed []*Basis, moved *Basis) (cost float64) {
	for _, b := range fixed {
		cost += 0.08*float64(b.Rows)*float64(b.Cols*moved.Cols) + 150*float64(len(b.Scales)*len(moved.Scales))
	}
	return cost + float64(moved.Rows)*float64(5+moved.Cols)
}

// Bytes is the least memory that [Permute] takes.
func Bytes(fixed []*Basis, moved *Basis, threads int) float64 {
	widest := slices.MaxFunc(fixed, func(a, b *Basis) int { return a.Cols - b.Cols })
	return memory.Floats(moved.Rows, moved.Cols+widest.Cols+8*threads)
}

// Permute adds to joint the statistics of each fixed basis against the moved one,
// under every pair of their kernels. Together they take the given share of its level.
// It sets the matrices and the Use of products.
func Permute(ctx context.Context, products permute.Products, plan permute.Plan, budget memory.Budget,
	fixed []*Basis, moved *Basis, joint *permute.Joint, share float64,
) (err error) {
	fixed = slices.DeleteFunc(slices.Clone(fixed), func(b *Basis) bool { return b.Cols == 0 })
	if len(fixed) == 0 || moved.Cols == 0 {
		return nil
	}
	n, threads := moved.Rows, products.Backend.Threads()
	// Bases stand side by side, as far as memory allows, so that they share the shuffles.
	room := min(budget.Free()/4, 64<<20) / memory.Floats(n+plan.Count, 1)
	share /= float64(len(fixed))
	if err := sample.Reserve(&budget, n, Bytes(fixed, moved, threads)); err != nil {
		return err
	}
	if products.Moved, err = moved.Collect(ctx, threads); err != nil {
		return err
	}
	for len(fixed) > 0 {
		count, width := 1, fixed[0].Cols
		for ; count < len(fixed) && float64(width+fixed[count].Cols) <= min(room, 2048); count++ {
			width += fixed[count].Cols
		}
		products.Fixed = dense.New(n, width)
		if err := permuteTogether(ctx, products, plan, fixed[:count], moved, joint, share); err != nil {
			return err
		}
		fixed = fixed[count:]
	}
	return nil
}

func permuteTogether(ctx context.Context, products permute.Products, plan permute.Plan,
	fixed []*Basis, moved *Basis, joint *permute.Joint, share float64,
) error {
	type member struct {
		lo, hi     int // its columns of the product
		x, y       Scale
		statistics []float64
	}
	var members []member
	n, at, discounts := moved.Rows, 0, slices.Repeat([]float64{1}, products.Fixed.Cols)
	for _, b := range fixed {
		into := dense.Slice(products.Fixed, 0, n, at, at+b.Cols)
		err := b.Each(ctx, products.Backend.Threads(), blocks.Size, func(_, lo int, block blas64.General) {
			dense.Copy(dense.Rows(into, lo, n), block)
		})
		if err != nil {
			return err
		}
		for _, x := range b.Scales {
			for _, y := range moved.Scales {
				members = append(members, member{at, at + b.Cols, x, y, make([]float64, plan.Count)})
			}
		}
		copy(discounts[at:], b.discounts)
		at += b.Cols
	}
	products.Use = func(arrangement int, product blas64.General) {
		simd.Mul(product.Data, product.Data)
		for i := 0; i < product.Rows && arrangement == 0; i++ {
			simd.Mul(dense.Row(product, i), discounts)
		}
		for _, m := range members {
			m.statistics[arrangement] = Weigh(dense.Slice(product, 0, product.Rows, m.lo, m.hi), m.y, m.x)
		}
	}
	if err := products.Evaluate(ctx, plan); err != nil {
		return err
	}
	for _, m := range members {
		mean := float64(n) * floats.Sum(m.x.Weights) * floats.Sum(m.y.Weights)
		joint.Add(m.statistics, share*m.x.Prior*m.y.Prior, 1e-7*mean)
	}
	return ctx.Err()
}
