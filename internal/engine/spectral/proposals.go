package spectral

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
)

const (
	singlePivots  = 64  // that are drawn one by one, as early ones would often be refused
	proposedRows  = 32  // in each later batch
	proposalBlock = 240 // columns of a batch that are one task
)

// proposals draws the pivots of a Gaussian kernel's factor in batches, whose rows come from one
// product. It accepts each with the share of its residual that is left when its turn comes, so the
// pivots have the same distribution as if they were drawn one by one.
type proposals struct {
	be     backend.Backend
	p      blas64.General
	points *pairwise.Set
	f      *factor

	picks []int
	bars  []float64      // that the residual of each pick must still pass
	rows  blas64.General // of K − ZᵀZ when they were drawn
	turn  int
}

// add extends the factor by one pivot.
func (b *proposals) add(ctx context.Context, rng *rand.Rand) {
	for b.turn < len(b.picks) && b.f.residual[b.picks[b.turn]] <= b.bars[b.turn] {
		b.turn++
	}
	if b.turn == len(b.picks) {
		b.draw(ctx, rng)
	}
	b.f.add(b.picks[b.turn]) // which leaves it no residual
}

// draw starts a batch, which from then on gives the factor its rows.
func (b *proposals) draw(ctx context.Context, rng *rand.Rand) {
	f, z := b.f, b.f.matrix()
	b.picks, b.bars, b.turn = b.picks[:0], b.bars[:0], 0
	known := borrow(proposedRows, z.Rows)
	defer release(known)
	for k := range proposedRows {
		i := f.draw(rng)
		b.picks, b.bars = append(b.picks, i), append(b.bars, max(rng.Float64()*f.residual[i], leastResidual))
		for j := range z.Rows {
			dense.Row(known, k)[j] = z.Data[j*z.Stride+i]
		}
	}
	picked := dense.Gather(b.p, b.picks)
	b.rows = dense.Resize(&b.rows.Data, proposedRows, b.p.Rows)
	// The caller looks for a cancellation, and then drops the factor.
	_ = parallel.Blocks(ctx, b.be.Threads(), b.p.Rows, proposalBlock, func(_, lo, hi int) {
		part := dense.Slice(b.rows, 0, proposedRows, lo, hi)
		b.points.Gaussian(part, picked, lo, 0.5)
		f.serial.Gemm(blas.NoTrans, blas.NoTrans, -1, known, dense.Slice(z, 0, z.Rows, lo, hi), 1, part)
	})
	f.folded, f.row = z.Rows, func(dst []float64, _ int) { copy(dst, dense.Row(b.rows, b.turn)) }
}
