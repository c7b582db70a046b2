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

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/dense"
	"github.com/kernelnet/kernelnet/internal/pairwise"
	"github.com/kernelnet/kernelnet/internal/parallel"
	"github.com/kernelnet/kernelnet/internal/simd"
)

// A tile of Ψ stays in the second-level cache between being made and being used.
const tileRows, tileCols = 96, 384

// weigher multiplies a tile of K, whose corner is element (i, j), by the same
// tile of Γ. It may use *buf as scratch.
type weigher func(tile blas64.General, i, j int, buf *[]float64)

// Weighted returns Q and Ψ1 for Γ = A·Aᵀ and the Gaussian kernel, with σ = 1, of
// the rows of p. It takes time quadratic in the rows and holds no n×n matrix.
func Weighted(ctx context.Context, be backend.Backend, r, p, a blas64.General) (q blas64.General, degree []float64, err error) {
	serial := be.WithThreads(1)
	return exact(ctx, be, r, p, func(tile blas64.General, i, j int, buf *[]float64) {
		gamma := dense.Resize(buf, tile.Rows, tile.Cols)
		serial.Gemm(blas.NoTrans, blas.Trans, 1, dense.Rows(a, i, i+tile.Rows), dense.Rows(a, j, j+tile.Cols), 0, gamma)
		simd.Mul(tile.Data, gamma.Data)
	})
}

// exact sums over the strictly lower triangle Λ of Ψ. The diagonal cancels in Q,
// and leaving it out keeps Q accurate when K is close to the identity:
// with E = Diag((Λ + Λᵀ)1), Q is the symmetric part of Rᵀ(2ΛR − ER).
func exact(ctx context.Context, be backend.Backend, r, p blas64.General, weigh weigher) (blas64.General, []float64, error) {
	n, strips := r.Rows, (r.Rows+tileRows-1)/tileRows
	serial := be.WithThreads(1)
	points := pairwise.NewSet(serial, p)
	product, diagonal := borrow(n, r.Cols), make([]float64, n)
	defer release(product)
	degrees := dense.New(parallel.Workers(be.Threads(), strips), n)
	err := parallel.Striped(ctx, degrees.Rows, strips, func(worker, strip int) {
		s := scratchPool.Get().(*scratch)
		defer scratchPool.Put(s)
		lo, hi := strip*tileRows, min(n, (strip+1)*tileRows)
		degree := dense.Row(degrees, worker)
		for from := 0; from < hi && ctx.Err() == nil; from += tileCols {
			to := min(hi, from+tileCols)
			psi := dense.Resize(&s.kernel, hi-lo, to-from)
			points.Gaussian(psi, dense.Rows(p, lo, hi), from, 0.5)
			weigh(psi, lo, from, &s.other)
			for i := lo; i < hi; i++ {
				row := dense.Row(psi, i-lo)
				if i < to {
					diagonal[i] = row[i-from]
					clear(row[i-from:])
				}
				degree[i] += simd.Sum(row)
				simd.Axpy(1, row, degree[from:to])
			}
			serial.Gemm(blas.NoTrans, blas.NoTrans, 2, psi, dense.Rows(r, from, to), 1, dense.Rows(product, lo, hi))
		}
	})
	if err != nil {
		return blas64.General{}, nil, err
	}
	degree := dense.Row(degrees, 0)
	for worker := 1; worker < degrees.Rows; worker++ {
		floats.Add(degree, dense.Row(degrees, worker))
	}
	for i, d := range degree {
		simd.Axpy(-d, dense.Row(r, i), dense.Row(product, i))
	}
	floats.Add(degree, diagonal)
	q := dense.New(r.Cols, r.Cols)
	be.Gemm(blas.Trans, blas.NoTrans, 1, r, product, 0, q)
	symmetrise(q)
	return q, degree, nil
}

func symmetrise(a blas64.General) {
	for i := range a.Rows {
		for j := range i {
			mean := (a.Data[i*a.Stride+j] + a.Data[j*a.Stride+i]) / 2
			a.Data[i*a.Stride+j], a.Data[j*a.Stride+i] = mean, mean
		}
	}
}
