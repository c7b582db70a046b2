package projection

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

const tileRows = 64

// fold learns a projection on some rows and scores it on others. Its projection
// never sees the held-out rows, so their loss is an honest guide to when to stop.
type fold struct {
	be          backend.Backend
	train, held []int
	y           blas64.General
	weights     []float64

	input      blas64.General // the training rows, then the held-out ones
	projection layer.Projection
	projected  blas64.General
	distances  blas64.General // squared, to the training rows; among those, the lower triangle

	// A trial setting is solved in its own buffer, and swapped in if it is better.
	fit, trial               *ridge.Exact
	fitBuffer, trialBuffer   []float64
	projectedBuffer, inverse []float64
	distanceBuffer           []float64
}

// project moves the fold to a new projection.
func (f *fold) project(p layer.Projection) {
	n := len(f.train)
	f.projection = p.Normalised(f.be, f.input, n)
	f.projected = f.projection.Apply(f.be, f.input, &f.projectedBuffer)
	f.distances = dense.Resize(&f.distanceBuffer, f.input.Rows, n)
	points := pairwise.NewSet(f.be, dense.Rows(f.projected, 0, n))
	f.eachTile(f.input.Rows, func(_, lo, hi int) {
		points.SquaredDistances(dense.Slice(f.distances, lo, hi, 0, min(hi, n)), dense.Rows(f.projected, lo, hi), 0)
	})
}

// eachTile shares so many rows among the fold's threads. It is too brief to be worth cancelling.
func (f *fold) eachTile(rows int, task func(worker, lo, hi int)) {
	const threadValues = 1 << 16
	threads := min(f.be.Threads(), rows*len(f.train)/threadValues)
	_ = parallel.Blocks(context.Background(), threads, rows, tileRows, task)
}

// try fits the training rows and stores the scores of the held-out ones.
func (f *fold) try(ctx context.Context, kernel layer.Activation, s setting, scores blas64.General) (err error) {
	n, scale := len(f.train), 1/(s.sigma*s.sigma)
	k := dense.Resize(&f.trialBuffer, n, n)
	f.eachTile(n, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			kernel.Apply(dense.Row(k, i)[:i+1], dense.Row(f.distances, i)[:i+1], scale)
		}
	})
	if f.trial, err = ridge.SolveExact(ctx, f.be, k, f.y, s.lambda, f.weights); err != nil {
		return err
	}
	serial := f.be.WithThreads(1)
	f.eachTile(scores.Rows, func(_, lo, hi int) {
		tile := dense.Borrow(hi-lo, n)
		defer tile.Release()
		for i := range tile.Rows {
			kernel.Apply(dense.Row(tile.General, i), dense.Row(f.distances, n+lo+i), scale)
		}
		serial.Gemm(blas.NoTrans, blas.NoTrans, 1, tile.General, f.trial.Coef, 0, dense.Rows(scores, lo, hi))
	})
	return nil
}

// accept keeps the last trial.
func (f *fold) accept() {
	f.fit, f.fitBuffer, f.trialBuffer = f.trial, f.trialBuffer, f.fitBuffer
}
