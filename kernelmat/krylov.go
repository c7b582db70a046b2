package kernelmat

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// eigenpairs are the leading eigenvalues of H·K·H, with their eigenvectors in rows.
type eigenpairs struct {
	values    []float64
	vectors   blas64.General
	smallest  float64 // the lowest eigenvalue met
	converged bool
}

const (
	eigenNoise      = 1e-14 // rounding in an eigenvalue, relative to the trace of K
	krylovTolerance = 1e-10 // on a residual, relative to the largest eigenvalue
	krylovPasses    = 200
)

func krylovBlock(count int) int { return count + 14 }
func krylovSize(count int) int  { return max(4*krylovBlock(count), 256) }

func krylovMemory(n, count, threads int) float64 {
	size := krylovSize(count)
	return memory.Floats(2*size+(threads+3)*krylovBlock(count), n) + eigenCopies*memory.Floats(size, size)
}

func leadingByDense(ctx context.Context, src *Source, count int, _ uint64) (eigenpairs, error) {
	k, err := src.Dense(ctx, math.MaxInt64)
	if err != nil {
		return eigenpairs{}, err
	}
	Center(k)
	values, err := parallel.EigenTop(ctx, src.be, k.RawMatrix(), count)
	if err != nil {
		return eigenpairs{}, err
	}
	return eigenpairs{values[:count], dense.Clone(dense.Rows(k.RawMatrix(), 0, count)), floats.Min(values), true}, nil
}

// leadingByKrylov is a restarted block Lanczos method. Each pass over the tiles
// extends an orthonormal basis by the residuals of the best vectors so far.
func leadingByKrylov(ctx context.Context, src *Source, count int, from uint64) (eigenpairs, error) {
	n, be, block := src.rows, src.be, krylovBlock(count)
	basis, images := dense.New(krylovSize(count), n), dense.New(krylovSize(count), n)
	best, bestImages, next := dense.New(block, n), dense.New(block, n), dense.New(block, n)
	rng := seed.Stream(from)
	for i := range next.Data {
		next.Data[i] = rng.NormFloat64()
	}
	noise := eigenNoise * floats.Norm(src.diagonal, 1)
	result := eigenpairs{vectors: dense.Rows(best, 0, count)}
	for pass, size := 0, 0; pass < krylovPasses && !result.converged; pass++ {
		if size+block > basis.Rows {
			dense.Copy(basis, best)
			dense.Copy(images, bestImages)
			size = block
		}
		added := orthonormalize(be, basis, size, next)
		if added == 0 {
			break
		}
		product, err := src.multiply(ctx, dense.Rows(basis, size, size+added))
		if err != nil {
			return eigenpairs{}, err
		}
		for r := range added {
			removeMean(dense.Row(product, r))
		}
		dense.Copy(dense.Rows(images, size, size+added), product)
		size += added

		projected := dense.New(size, size)
		be.Gemm(blas.NoTrans, blas.Trans, 1, dense.Rows(basis, 0, size), dense.Rows(images, 0, size), 0, projected)
		values, err := parallel.EigenTop(ctx, be, projected, min(block, size))
		if err != nil {
			return eigenpairs{}, err
		}
		be.Gemm(blas.NoTrans, blas.NoTrans, 1, dense.Rows(projected, 0, block), dense.Rows(basis, 0, size), 0, best)
		be.Gemm(blas.NoTrans, blas.NoTrans, 1, dense.Rows(projected, 0, block), dense.Rows(images, 0, size), 0, bestImages)
		result.values, result.smallest, result.converged = values[:count], min(result.smallest, values[size-1]), true
		for r := range block {
			residual := dense.Row(next, r)
			floats.AddScaledTo(residual, dense.Row(bestImages, r), -values[r], dense.Row(best, r))
			if r < count && floats.Norm(residual, 2) > krylovTolerance*math.Abs(values[0])+noise {
				result.converged = false
			}
		}
	}
	return result, nil
}

// orthonormalize appends to the first size rows of basis the directions of
// candidates that are new to them and sum to zero. It returns their number.
func orthonormalize(be backend.Backend, basis blas64.General, size int, candidates blas64.General) int {
	const newShare = 1e-8 // of a direction's length; less is mostly rounding
	old, fresh := dense.Rows(basis, 0, size), dense.Rows(basis, size, size+candidates.Rows)
	dense.Copy(fresh, candidates)
	for range 2 { // the second round removes the rounding of the first
		for r := range fresh.Rows {
			v := dense.Row(fresh, r)
			floats.Scale(inverseNorm(simd.Dot(v, v)), v)
			removeMean(v)
		}
		if size > 0 && fresh.Rows > 0 {
			overlap := dense.New(fresh.Rows, size)
			be.Gemm(blas.NoTrans, blas.Trans, 1, fresh, old, 0, overlap)
			be.Gemm(blas.NoTrans, blas.NoTrans, -1, overlap, old, 1, fresh)
		}
		kept := 0
		for r := range fresh.Rows {
			v := dense.Row(fresh, r)
			for earlier := range kept {
				simd.Axpy(-simd.Dot(v, dense.Row(fresh, earlier)), dense.Row(fresh, earlier), v)
			}
			if length := math.Sqrt(simd.Dot(v, v)); length > newShare {
				floats.ScaleTo(dense.Row(fresh, kept), 1/length, v)
				kept++
			}
		}
		fresh = dense.Rows(fresh, 0, kept)
	}
	return fresh.Rows
}

func removeMean(v []float64) { floats.AddConst(-simd.Sum(v)/float64(len(v)), v) }
