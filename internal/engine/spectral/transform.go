package spectral

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

// Transform returns (x − mean)·op(W), without a centred copy of the whole of x.
func Transform(ctx context.Context, be backend.Backend, x blas64.General, mean []float64,
	op blas.Transpose, w blas64.General,
) (blas64.General, error) {
	width := w.Cols
	if op != blas.NoTrans {
		width = w.Rows
	}
	out, serial, buffers := dense.New(x.Rows, width), be.WithThreads(1), make([][]float64, be.Threads())
	return out, parallel.Blocks(ctx, len(buffers), x.Rows, blocks.Size, func(worker, lo, hi int) {
		centred := dense.Centre(&buffers[worker], dense.Rows(x, lo, hi), mean)
		serial.Gemm(blas.NoTrans, op, 1, centred, w, 0, dense.Rows(out, lo, hi))
	})
}

// Project returns the coordinates of the rows along the rows of directions.
func Project(be backend.Backend, rows *blocks.Source, directions blas64.General) *blocks.Source {
	serial := be.WithThreads(1)
	return rows.Map(directions.Rows, func(dst, src blas64.General) {
		serial.Gemm(blas.NoTrans, blas.Trans, 1, src, directions, 0, dst)
	})
}
