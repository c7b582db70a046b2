package mmd

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/crosscov"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// pool is both samples, the first above the second, under one kernel.
type pool struct {
	set   sample.Set
	first *rowSumCache

	source   *kernelmat.Source // once it has been measured without a factor
	constant bool
	// factor is centred and exact, or has no columns. Where there is one, the sums
	// below are of the centred kernel, which has the same MMD.
	factor   blas64.General
	features sample.Features // of the linear null

	diagonal, rowSums []float64
	within            [2]float64 // the sum of each sample's own kernel matrix
	estimates         Estimates
}

// rowSumCache keeps the row sums of the first sample's own kernel matrix, the
// only part of a test that is quadratic in that sample's size.
type rowSumCache = atomic.Pointer[[]float64]

// factorRows is the size from which an exact factor is worth looking for.
const factorRows = 1500

func (c *comparison) open(ctx context.Context, p *pool, factorise bool) (err error) {
	if p.constant, err = sample.IsConstant(p.set, c.Backend); err != nil {
		return err
	}
	if rows := c.m + c.n; factorise && !p.constant && rows >= factorRows {
		room := c.budget.Free() / 4 / memory.Floats(rows, len(c.pools))
		rank := int(min(128, float64(min(c.m, c.n)), room))
		p.factor, err = sample.ExactFactor(ctx, p.set, rank, c.MaxMemory, c.Backend)
	}
	return err
}

// measure fills in the exact sums and estimates.
func (c *comparison) measure(ctx context.Context, p *pool) error {
	var xx, yy, xy float64
	if f := p.factor; f.Cols > 0 {
		p.diagonal, p.rowSums = make([]float64, f.Rows), make([]float64, f.Rows)
		for i := range f.Rows {
			p.diagonal[i] = simd.Dot(dense.Row(f, i), dense.Row(f, i))
		}
		mean := dense.ColumnMeans(dense.Rows(f, 0, c.m))
		xx = simd.Dot(mean, mean) * float64(c.m) * float64(c.m)
		yy, xy = xx, -xx // the two samples' features sum to zero
	} else {
		x, y := p.set.Slice(0, c.m), p.set.Slice(c.m, c.m+c.n)
		if c.Progress != nil {
			c.Progress("measuring", 0, 0)
		}
		if p.first.Load() == nil {
			sums, _, err := kernelSums(ctx, x, nil, c.Backend)
			if err != nil {
				return err
			}
			p.first.Store(&sums)
		}
		ownY, _, err := kernelSums(ctx, y, nil, c.Backend)
		if err != nil {
			return err
		}
		acrossX, acrossY, err := kernelSums(ctx, x, y, c.Backend)
		if err != nil {
			return err
		}
		if p.source, err = p.set.Source(nil, c.Backend); err != nil {
			return err
		}
		ownX := *p.first.Load()
		xx, yy, xy = floats.SumCompensated(ownX), floats.SumCompensated(ownY), floats.SumCompensated(acrossX)
		p.diagonal, p.rowSums = p.source.Diagonal(), slices.Concat(ownX, ownY)
		floats.Add(p.rowSums, slices.Concat(acrossX, acrossY))
	}
	m, n := float64(c.m), float64(c.n)
	p.within = [2]float64{xx, yy}
	p.estimates = Estimates{
		Biased:   max(xx/(m*m)+yy/(n*n)-2*xy/(m*n), 0),
		Unbiased: unbiased(xx-simd.Sum(p.diagonal[:c.m]), yy-simd.Sum(p.diagonal[c.m:]), xy, m, n),
	}
	if !(math.Abs(p.estimates.Unbiased) <= math.MaxFloat64) {
		return crosscov.Overflow()
	}
	return nil
}

// unbiased is MMD² from the sums of the three blocks without their diagonals.
func unbiased(xx, yy, xy, m, n float64) float64 {
	return xx/(m*(m-1)) + yy/(n*(n-1)) - 2*xy/(m*n)
}

// kernelSums returns the row and column sums of the kernel matrix between x and
// y. If y is nil, it returns only the row sums, of x against itself.
func kernelSums(ctx context.Context, x, y sample.Set, be backend.Backend) (rows, columns []float64, err error) {
	source, err := x.Source(y, be)
	if err != nil {
		return nil, nil, err
	}
	m, n := source.Dims()
	columnStart := m
	if y == nil {
		columnStart = 0
	}
	sums := dense.New(be.Threads(), columnStart+n) // a row for each worker
	err = source.Tiles(ctx, func(worker, i, j int, tile blas64.General) {
		own := dense.Row(sums, worker)
		for r := range tile.Rows {
			row := dense.Row(tile, r)
			own[i+r] += simd.Sum(row)
			if y != nil || i != j {
				simd.Axpy(1, row, own[columnStart+j:][:len(row)])
			}
		}
	})
	total := dense.Row(sums, 0)
	for worker := 1; worker < sums.Rows; worker++ {
		floats.Add(total, dense.Row(sums, worker))
	}
	return total[:m], total[m:], err
}
