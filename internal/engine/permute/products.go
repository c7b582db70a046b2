package permute

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Products evaluates (P·Moved)ᵀ·Fixed for the permutation P of each arrangement. The
// reordered copies of Moved for a batch of arrangements stand side by side, so that
// one matrix product serves them all.
type Products struct {
	Fixed, Moved blas64.General
	// Pair, unless it is nil, writes the row of Moved that each row of Fixed meets. It
	// may overwrite the order of the plan, which otherwise says so itself.
	Pair func(rows, order []int32)
	// Use takes an arrangement's product, which is compact and may be overwritten. It
	// is called concurrently.
	Use func(arrangement int, product blas64.General)

	Backend  backend.Backend
	Progress func(stage string, done, total int)
}

// Evaluate calls Use for each arrangement of the plan.
func (p Products) Evaluate(ctx context.Context, plan Plan) error {
	const chunkRows, batchColumns = 128, 192
	n, width, q := p.Fixed.Rows, p.Fixed.Cols, p.Moved.Cols
	batch := max(1, min(batchColumns/q, max(16, width/8)))
	be := p.Backend.WithThreads(1)
	type scratch struct {
		orders             []int32
		shuffled, products []float64
	}
	workers := make([]scratch, p.Backend.Threads())
	return plan.Run(ctx, len(workers), batch, p.Progress, func(worker, lo, hi int) error {
		w := &workers[worker]
		if w.orders == nil {
			w.orders = make([]int32, (batch+1)*n)
		}
		for b := range hi - lo {
			if rows, spare := w.orders[b*n:(b+1)*n], w.orders[batch*n:]; p.Pair == nil {
				plan.Fill(rows, lo+b, 0)
			} else {
				plan.Fill(spare, lo+b, 0)
				p.Pair(rows, spare)
			}
		}
		products := dense.Resize(&w.products, (hi-lo)*q, width)
		clear(products.Data)
		for from := 0; from < n && ctx.Err() == nil; from += chunkRows {
			to := min(n, from+chunkRows)
			shuffled := dense.Resize(&w.shuffled, to-from, products.Rows)
			for b := range hi - lo {
				for i, row := range w.orders[b*n+from : b*n+to] {
					copy(shuffled.Data[i*shuffled.Stride+b*q:], dense.Row(p.Moved, int(row)))
				}
			}
			be.Gemm(blas.Trans, blas.NoTrans, 1, shuffled, dense.Rows(p.Fixed, from, to), 1, products)
		}
		for b := range hi - lo {
			p.Use(lo+b, dense.Rows(products, b*q, (b+1)*q))
		}
		return nil
	})
}
