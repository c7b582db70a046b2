package kernelmat

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Tile sides are multiples of the vector kernels' panel widths.
const (
	narrowTile = 192 // stays in the second-level cache
	wideTile   = 384 // spreads the cost of packing rows of wideRow columns or more
	wideRow    = 64
	sampleTile = 64 // gives every thread work on a few hundred strings or graphs
)

// Tiles computes the matrix tile by tile on the backend's threads, and passes
// each tile, with its top left corner (i, j), to visit while it is in cache.
//
// Calls with different workers run concurrently. A worker is numbered below the
// backend's thread count and meets the same tiles in the same order in every
// run, so sums kept per worker are reproducible. A symmetric source yields only
// tiles with j ≤ i; those with j == i are whole, square and symmetric. Visit may
// overwrite the tile but not keep it. A value that is not finite is an error.
func (s *Source) Tiles(ctx context.Context, visit func(worker, i, j int, tile blas64.General)) error {
	side := s.tileSide
	down, across := (s.rows+side-1)/side, (s.cols+side-1)/side
	count := down * across
	if s.symmetric {
		count = down * (down + 1) / 2
	}
	work, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if parallel.Striped(work, s.be.Threads(), count, func(worker, t int) {
		i, j := t/across, t%across
		if s.symmetric {
			i, j = triangleIndex(t)
		}
		i, j = i*side, j*side
		buf := dense.Borrow(min(side, s.rows-i), min(side, s.cols-j))
		defer buf.Release()
		tile := buf.General
		if err := s.fillTile(work, tile, i, j); err != nil {
			stop(err)
			return
		}
		visit(worker, i, j, tile)
	}) == nil {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return context.Cause(work)
}

// triangleIndex returns the place of element t of a lower triangle stored by rows.
func triangleIndex(t int) (i, j int) {
	i = int((math.Sqrt(8*float64(t)+1) - 1) / 2)
	return i, t - i*(i+1)/2
}

func (s *Source) fillTile(ctx context.Context, tile blas64.General, i, j int) error {
	onDiagonal := s.symmetric && i == j
	if !s.slow {
		s.block(tile, i, j)
	}
	for r := 0; s.slow && r < tile.Rows; r++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		width := tile.Cols
		if onDiagonal {
			width = r + 1
		}
		s.block(dense.Slice(tile, r, r+1, 0, width), i+r, j)
	}
	for r := 0; onDiagonal && r < tile.Rows; r++ {
		for c, v := range dense.Row(tile, r)[:r] {
			tile.Data[c*tile.Stride+r] = v
		}
	}
	return s.checkValues(tile, func(r int) int { return i + r }, j)
}

// checkValues names the first unusable value in a block whose row r is rowOf(r).
func (s *Source) checkValues(block blas64.General, rowOf func(r int) int, j int) error {
	for r := 0; !s.bounded && r < block.Rows; r++ {
		row := dense.Row(block, r)
		if simd.Dot(row, row) <= maxParameter*maxParameter {
			continue
		}
		for c, v := range row {
			if !usable(v) {
				return badValue(v, fmt.Sprintf("rows %d and %d", rowOf(r)+1, j+c+1))
			}
		}
	}
	return nil
}

// Dense returns the whole matrix, if it fits in maxMemory bytes. Zero means the
// default limit. The matrix of a symmetric source is exactly symmetric.
func (s *Source) Dense(ctx context.Context, maxMemory int64) (*mat.Dense, error) {
	what := fmt.Sprintf("a %d×%d kernel matrix", s.rows, s.cols)
	need := s.input + memory.Floats(s.rows, s.cols)
	if err := memory.Check(need, maxMemory, what, "use fewer rows or a low-rank factor, or raise the limit"); err != nil {
		return nil, err
	}
	k := dense.NewLarge(s.rows, s.cols)
	err := s.Tiles(ctx, func(_, i, j int, tile blas64.General) {
		dense.Copy(dense.Slice(k, i, i+tile.Rows, j, j+tile.Cols), tile)
		if s.symmetric && i != j {
			transposeInto(dense.Slice(k, j, j+tile.Cols, i, i+tile.Rows), tile)
		}
	})
	if err != nil {
		return nil, err
	}
	return dense.Mat(k), nil
}

func transposeInto(dst, src blas64.General) {
	simd.Transpose(dst.Data, dst.Stride, src.Data, src.Stride, src.Rows, src.Cols)
}

// Center replaces K with H·K·H, where H = I − 11ᵀ/n, without forming H: it
// removes the mean of each row and column. This centres the samples in the
// kernel's feature space.
func Center(k *mat.Dense) {
	a := k.RawMatrix()
	columnMeans := make([]float64, a.Cols)
	for i := range a.Rows {
		simd.Axpy(1/float64(a.Rows), dense.Row(a, i), columnMeans)
	}
	for i := range a.Rows {
		simd.Axpy(-1, columnMeans, dense.Row(a, i))
		removeMean(dense.Row(a, i))
	}
}

// SquaredNorm returns aᵀKa for a symmetric source: the squared norm of the function
// Σ aᵢ·k(xᵢ, ·) in the kernel's Hilbert space, which ridge regression and the SVM penalise.
func SquaredNorm(ctx context.Context, src *Source, a []float64) (float64, error) {
	if err := cmp.Or(src.requireSymmetric("a norm"), check.Vector("the list of coefficients", a)); err != nil {
		return 0, err
	}
	if len(a) != src.rows {
		return 0, check.Inputf("there are %d coefficients for %d samples; pass one for each", len(a), src.rows)
	}
	values, err := src.multiply(ctx, dense.Of(1, len(a), a))
	if err != nil {
		return 0, err
	}
	return simd.Dot(a, values.Data), nil
}
