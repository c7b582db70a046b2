package sample

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const (
	// PoolRows is the number of samples among which landmarks are chosen.
	PoolRows = 2048
	maxRank  = 1024
	// exactResidual is the share of a matrix's trace that counts as rounding.
	exactResidual = 1e-12
)

// CheckRank validates a requested number of features, where 0 means automatic.
func CheckRank(rank int) error {
	if rank < 0 || rank > maxRank {
		return check.Optionf("the rank is %d; give 1 to %d, or leave it unset", rank, maxRank)
	}
	return nil
}

// Features are rows whose dot products are the kernel's values, or are near them.
type Features struct {
	blocks.Source
	Exact bool
}

// Held returns the rows of an exact factor as Features.
func Held(factor blas64.General) Features { return Features{*blocks.Held(factor), true} }

// ExactFactor returns the centred F for which F·Fᵀ is the centred kernel matrix,
// to rounding. It returns an empty matrix if that takes more than the given rank.
func ExactFactor(ctx context.Context, s Set, rank int, maxMemory int64, be backend.Backend) (blas64.General, error) {
	if rank < 1 {
		return blas64.General{}, nil
	}
	var low *kernelmat.LowRank
	for _, rows := range trialFirst(s) {
		source, err := rows.Source(nil, be)
		if err == nil {
			low, err = kernelmat.PivotedCholesky(ctx, source.WithMaxMemory(maxMemory), exactResidual, rank)
		}
		if err != nil || low.Residual > exactResidual {
			return blas64.General{}, err
		}
	}
	factor := low.Factor.RawMatrix()
	means := algebra.CentreColumns(factor)
	spread := simd.Dot(factor.Data, factor.Data)
	// Centring leaves little of a very wide kernel, and the residual is then not small.
	if low.Residual*simd.Dot(means, means)*float64(factor.Rows) > 100*exactResidual*spread {
		return blas64.General{}, nil
	}
	return factor, nil
}

// Nystrom returns at most rank features that are computed as they are read. The
// landmarks are the pivots of a Cholesky factor of a random pool of the samples.
func Nystrom(ctx context.Context, s Set, rank int, from uint64, be backend.Backend) (Features, error) {
	pool := seed.Sample(seed.Stream(from), s.Len(), max(PoolRows, 4*rank))
	source, err := s.Pick(pool).Source(nil, be)
	if err != nil {
		return Features{}, err
	}
	landmarks, root, err := Pivots(ctx, pool, source, rank)
	if err != nil {
		return Features{}, err
	}
	if rank = len(landmarks); rank == 0 {
		return Features{Source: *blocks.Held(dense.New(s.Len(), 1))}, nil
	}
	toLandmarks, err := s.Source(s.Pick(landmarks), be)
	if err != nil {
		return Features{}, err
	}
	// φ(x) = L⁻¹·k(landmarks, x). Multiplying by the inverse is faster than solving.
	inverse := dense.Identity(rank)
	be.SolveTriangular(blas.Left, blas.NoTrans, root, inverse)
	kernel := blocks.New(s.Len(), rank, func(dst blas64.General, lo int) { toLandmarks.Block(dst, lo, 0) })
	serial := be.WithThreads(1)
	return Features{Source: *kernel.Map(rank, func(dst, k blas64.General) {
		serial.Gemm(blas.NoTrans, blas.Trans, 1, k, inverse, 0, dst)
	})}, nil
}
