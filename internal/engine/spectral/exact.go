// Package spectral is the iterative spectral method (ISM), which maximises
// tr(ΓK) over orthonormal projections W, K being the Gaussian kernel of the rows
// of R·W. Each step forms
//
//	Ψ = Γ⊙K    Q = Rᵀ(Ψ − Diag(Ψ1))R
//
// and takes the top eigenvectors of Q as the next W.
package spectral

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
)

// A tile of Ψ stays in the second-level cache between being made and being used.
const tileRows, tileCols = 96, 384

// weigher multiplies a tile of K, whose corner is element (i, j), by the same
// tile of Γ. It may use *buf as scratch.
type weigher func(tile blas64.General, i, j int, buf *[]float64)

// exact returns Q and Ψ1 for the Gaussian kernel, with σ = 1, of the rows of p.
// It takes time quadratic in the rows and holds no n×n matrix.
func exact(ctx context.Context, be backend.Backend, r, p blas64.General, weigh weigher) (
	q blas64.General, degree []float64, err error,
) {
	n, strips := r.Rows, (r.Rows+tileRows-1)/tileRows
	serial := be.WithThreads(1)
	points := pairwise.NewSet(serial, p)
	workers := parallel.Workers(be.Threads(), strips)
	form, diagonal := NewForm(r, workers), make([]float64, n)
	err = parallel.Striped(ctx, workers, strips, func(worker, strip int) {
		s := scratchPool.Get().(*scratch)
		defer scratchPool.Put(s)
		// Strips lengthen, so every other round is dealt from the last worker back.
		if first := strip - worker; first/workers%2 == 1 {
			strip = min(strips, first+workers) - 1 - worker
		}
		lo, hi := strip*tileRows, min(n, (strip+1)*tileRows)
		for from := 0; from < hi && ctx.Err() == nil; from += tileCols {
			to := min(hi, from+tileCols)
			psi := dense.Resize(&s.kernel, hi-lo, to-from)
			points.Gaussian(psi, dense.Rows(p, lo, hi), from, 0.5)
			weigh(psi, lo, from, &s.other)
			for i := max(lo, from); i < to; i++ {
				diagonal[i] = dense.Row(psi, i-lo)[i-from]
			}
			form.Add(serial, worker, psi, lo, from)
		}
	})
	if err != nil {
		return q, nil, err
	}
	floats.Add(diagonal, form.degree())
	return form.Matrix(be), diagonal, nil
}
