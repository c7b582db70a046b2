package knet

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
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
	projection projection
	projected  blas64.General
	distances  blas64.General // squared, to the training rows; among those, the lower triangle

	// A trial setting is solved in its own buffer, and swapped in if it is better.
	fit, trial               *ridge.Exact
	fitBuffer, trialBuffer   []float64
	projectedBuffer, inverse []float64
	distanceBuffer           []float64
}

// project moves the fold to a new projection.
func (f *fold) project(p projection) {
	n := len(f.train)
	f.projection = p.normalised(f.be, f.input, n)
	f.projected = f.projection.apply(f.be, f.input, &f.projectedBuffer)
	f.distances = dense.Resize(&f.distanceBuffer, f.input.Rows, n)
	points := pairwise.NewSet(f.be, dense.Rows(f.projected, 0, n))
	for lo := 0; lo < f.input.Rows; lo += tileRows {
		hi := min(f.input.Rows, lo+tileRows)
		points.SquaredDistances(dense.Slice(f.distances, lo, hi, 0, min(hi, n)), dense.Rows(f.projected, lo, hi), 0)
	}
}

// try fits the training rows and stores the scores of the held-out ones.
func (f *fold) try(ctx context.Context, kernel activation, s setting, scores blas64.General) (err error) {
	n, scale := len(f.train), 1/(s.sigma*s.sigma)
	k := dense.Resize(&f.trialBuffer, f.input.Rows, n)
	for i := range k.Rows {
		end := min(i+1, n)
		kernel.apply(dense.Row(k, i)[:end], dense.Row(f.distances, i)[:end], scale)
	}
	if f.trial, err = ridge.SolveExact(ctx, f.be, dense.Rows(k, 0, n), f.y, s.lambda, f.weights); err != nil {
		return err
	}
	f.be.Gemm(blas.NoTrans, blas.NoTrans, 1, dense.Rows(k, n, k.Rows), f.trial.Coef, 0, scores)
	return nil
}

// accept keeps the last trial.
func (f *fold) accept() {
	f.fit, f.fitBuffer, f.trialBuffer = f.trial, f.trialBuffer, f.fitBuffer
}
