package kernelmat

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// multiply returns K·v for each row v of vectors, in rows.
func (s *Source) multiply(ctx context.Context, vectors blas64.General) (blas64.General, error) {
	m, serial := vectors.Rows, s.be.WithThreads(1)
	sums := make([]blas64.General, s.be.Threads())
	err := s.Tiles(ctx, func(worker, i, j int, tile blas64.General) {
		if sums[worker].Data == nil {
			sums[worker] = dense.New(m, s.rows)
		}
		iEnd, jEnd := i+tile.Rows, j+tile.Cols
		serial.Gemm(blas.NoTrans, blas.Trans, 1, dense.Slice(vectors, 0, m, j, jEnd), tile, 1,
			dense.Slice(sums[worker], 0, m, i, iEnd))
		if s.symmetric && i != j {
			serial.Gemm(blas.NoTrans, blas.NoTrans, 1, dense.Slice(vectors, 0, m, i, iEnd), tile, 1,
				dense.Slice(sums[worker], 0, m, j, jEnd))
		}
	})
	if err != nil {
		return blas64.General{}, err
	}
	for _, sum := range sums[1:] {
		if sum.Data != nil {
			add(sums[0].Data, sum.Data)
		}
	}
	return sums[0], nil
}
