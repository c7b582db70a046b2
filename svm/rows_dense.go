package svm

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/repeats"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/support"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// cheapColumns is the most at which a plain kernel is better computed again than kept.
const cheapColumns = 32

// denseRows is [numbers] with every cell stored.
type denseRows blas64.General

func (x denseRows) raw() blas64.General { return blas64.General(x) }

func (x denseRows) matrix() mat.Matrix { return dense.Mat(x.raw()) }

func (x denseRows) bytes() float64 { return memory.Floats(x.Rows, x.Cols) }

func (x denseRows) pick(rows []int) numbers { return denseRows(dense.Gather(x.raw(), rows)) }

func (x denseRows) copies(outcomes []float64) []int { return repeats.InMatrix(x.raw(), outcomes) }

func (x denseRows) support(k kernelmat.Vector, rows []int, be backend.Backend) (support.Set[[]float64], error) {
	return support.New(k, dense.Pick(dense.Split(x.raw()), rows), x.Cols, be)
}

// gather returns the given rows, held in *buf.
func (x denseRows) gather(buf *[]float64, rows []int) blas64.General {
	out := dense.Resize(buf, len(rows), x.Cols)
	for i, row := range rows {
		copy(dense.Row(out, i), dense.Row(x.raw(), row))
	}
	return out
}

// gram has a basis for each tile, so that all threads can prepare them.
func (x denseRows) gram(ctx context.Context, k kernelmat.Vector, rows []int, be backend.Backend,
	budget memory.Budget) (*gram, error) {
	// A basis packs its rows. That of a plain kernel keeps nothing else of them.
	plain, held := support.IsPlain(k), 2*x.Cols
	if plain {
		held = x.Cols
	}
	g := &gram{diagonal: make([]float64, len(rows)), bytes: memory.Floats(len(rows), held+8), tileCols: fastTileCols}
	if err := budget.Check(g.bytes, "the SVM's copy of the rows", remedyForMemory); err != nil {
		return nil, err
	}
	bases := make([]*kernelmat.Basis, (len(rows)+fastTileCols-1)/fastTileCols)
	buffers := make([][]float64, parallel.Workers(be.Threads(), len(bases)))
	err := parallel.Try(ctx, len(buffers), len(bases), func(w, i int) (err error) {
		if !plain {
			buffers[w] = nil
		}
		lo := i * fastTileCols
		y := x.gather(&buffers[w], rows[lo:min(lo+fastTileCols, len(rows))])
		if bases[i], err = kernelmat.NewBasis(k, dense.Mat(y), be); err != nil {
			return err
		}
		for r := range y.Rows {
			g.diagonal[lo+r] = k.Eval(dense.Row(y, r), dense.Row(y, r))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	against := func(batch blas64.General) tiler {
		return func(dst blas64.General, top, left int) {
			bases[left/fastTileCols].Block(dst, dense.Rows(batch, top, top+dst.Rows), left%fastTileCols)
		}
	}
	g.rows = func(positions []int, buf *[]float64) tiler {
		return against(x.gather(buf, dense.Pick(rows, positions)))
	}
	if isLinear(k) {
		g.sum = func(positions []int, weights []float64) tiler {
			sum := dense.New(1, x.Cols)
			for i, position := range positions {
				simd.Axpy(weights[i], dense.Row(x.raw(), rows[position]), sum.Data)
			}
			return against(sum)
		}
	}
	g.cheap = plain && x.Cols <= cheapColumns
	g.subset = func(positions []int) (*gram, error) {
		return x.gram(ctx, k, dense.Pick(rows, positions), be.WithThreads(1), budget)
	}
	return g, g.checkDiagonal(rows)
}
