package crosscov

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
)

const blockRows = 512

// Covariance is a Summary of explicit features, which also knows their spectra.
type Covariance struct {
	Summary
	own [2]blas64.General // FᵀF for the centred features F of each variable
}

// OfFeatures summarises two variables in one pass over their features.
func OfFeatures(ctx context.Context, be backend.Backend, x, y sample.Features) (*Covariance, error) {
	// Each row is extended to (φ, ‖φ‖², ψ, ‖ψ‖², 1). Centred features and centred
	// diagonals are linear in that row, so its Gram matrix holds every sum.
	features := [2]sample.Features{x, y}
	start := [2]int{0, x.Cols + 1}
	one := x.Cols + y.Cols + 2
	gram, err := extendedGram(ctx, be, features, start, one+1)
	if err != nil {
		return nil, err
	}
	n := float64(x.Rows)
	sums := dense.Row(gram, one)

	var diagonal [2][]float64 // ‖φ − m‖² = ‖φ‖² − 2m·φ + ‖m‖²
	for a, f := range features {
		diagonal[a] = make([]float64, one+1)
		for j := start[a]; j < start[a]+f.Cols; j++ {
			mean := sums[j] / n
			diagonal[a][j] = -2 * mean
			diagonal[a][one] += mean * mean
		}
		diagonal[a][start[a]+f.Cols] = 1
	}
	c := &Covariance{Summary: Summary{Rows: n}}
	for a := range 2 {
		c.Trace[a] = simd.Dot(diagonal[a], sums)
		for b := range 2 {
			block := dense.Clone(dense.Slice(gram, start[a], start[a]+features[a].Cols, start[b], start[b]+features[b].Cols))
			for i := range block.Rows {
				simd.Axpy(-sums[start[a]+i]/n, sums[start[b]:start[b]+block.Cols], dense.Row(block, i))
			}
			c.Inner[a][b] = simd.Dot(block.Data, block.Data)
			for i, weight := range diagonal[a] {
				c.Diagonals[a][b] += weight * simd.Dot(dense.Row(gram, i), diagonal[b])
			}
			if a == b {
				c.own[a] = block
			}
		}
	}
	if sum := c.Inner[0][0] + c.Inner[1][1] + floats.Dot(c.Trace[:], c.Trace[:]); !(sum <= math.MaxFloat64) {
		return nil, Overflow()
	}
	return c, nil
}

// Overflow is the error for sums of kernel values that are not finite.
func Overflow() error {
	return check.Inputf("sums of the kernel's values are not finite; scale the data, or choose a bounded kernel such as the Gaussian")
}

func extendedGram(ctx context.Context, be backend.Backend, features [2]sample.Features, start [2]int,
	width int) (blas64.General, error) {
	n := features[0].Rows
	// Features are taken about a rough mean, or centring them later would cancel.
	var origin [2][]float64
	for a, f := range features {
		head := dense.New(min(n, 32), f.Cols)
		f.Read(head, 0)
		origin[a] = dense.ColumnMeans(head)
	}
	workers := parallel.Workers(be.Threads(), (n+blockRows-1)/blockRows)
	grams, buffers := make([]blas64.General, workers), make([][]float64, workers)
	for w := range grams {
		grams[w] = dense.New(width, width)
	}
	serial := be.WithThreads(1)
	err := parallel.Blocks(ctx, workers, n, blockRows, func(worker, lo, hi int) {
		rows := dense.Resize(&buffers[worker], hi-lo, width)
		for a, f := range features {
			f.Read(dense.Slice(rows, 0, rows.Rows, start[a], start[a]+f.Cols), lo)
			for i := range rows.Rows {
				row := dense.Row(rows, i)
				phi := row[start[a] : start[a]+f.Cols]
				simd.Axpy(-1, origin[a], phi)
				row[start[a]+f.Cols], row[width-1] = simd.Dot(phi, phi), 1
			}
		}
		serial.Gram(blas.Trans, 1, rows, 1, grams[worker])
	})
	for _, g := range grams[1:] {
		simd.Axpy(1, g.Data, grams[0].Data)
	}
	return grams[0], err
}
