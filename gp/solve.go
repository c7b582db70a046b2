package gp

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// jitters are tried in turn, as shares of the kernel's mean diagonal.
var jitters = []float64{0, 1e-10, 1e-8, 1e-6}

// leastPivot is the share of its diagonal element below which a squared Cholesky
// pivot is rounding error, though the factorisation went through.
const leastPivot = 1e-13

func exactBytes(n int) float64 { return memory.Floats(n, n+8) }

// solve conditions on all samples with the summary's noise, and records the jitter.
func (p *problem[T]) solve(ctx context.Context, k kernelmat.Kernel[T], summary *Summary) (*ridge.Exact, error) {
	src, err := p.source(k)
	if err != nil {
		return nil, err
	}
	p.progress("solving", 0, 1)
	work, scale := dense.NewLarge(len(p.y), len(p.y)), meanDiagonal(src)
	for _, share := range jitters {
		summary.Jitter = share * scale
		fit, err := p.factor(ctx, src, work, summary.Noise+summary.Jitter)
		if err == nil {
			p.progress("solving", 1, 1)
		}
		if !errors.Is(err, fault.ErrNumerical) {
			return fit, err
		}
	}
	return nil, check.Numericalf("the kernel matrix is not positive definite with a noise of %.3g and a jitter of %.3g; use a Mercer kernel or more noise", summary.Noise, summary.Jitter)
}

// meanDiagonal returns the typical size of the kernel, and 1 if it is zero.
func meanDiagonal(src *kernelmat.Source) float64 {
	return cmp.Or(max(stat.Mean(src.Diagonal(), nil), 0), 1)
}

// factor solves (K + noise/weights)·a = y. The Cholesky factor takes the place of work.
func (p *problem[T]) factor(ctx context.Context, src *kernelmat.Source, work blas64.General,
	noise float64) (*ridge.Exact, error) {
	err := src.Tiles(ctx, func(_, i, j int, tile blas64.General) {
		dense.Copy(dense.Slice(work, i, i+tile.Rows, j, j+tile.Cols), tile)
	})
	if err != nil {
		return nil, err
	}
	fit, err := ridge.SolveExact(ctx, p.be, work, dense.Of(len(p.y), 1, p.y), noise, p.weights)
	if err != nil {
		return nil, err
	}
	for i, self := range src.Diagonal() {
		if pivot := work.Data[i*work.Stride+i]; pivot*pivot < leastPivot*self {
			return nil, check.Numericalf("the kernel matrix is singular at row %d", i+1)
		}
	}
	if check.Vector("the solution", fit.Coef.Data) != nil {
		return nil, check.Numericalf("the solution overflows")
	}
	return fit, nil
}

// logLikelihood is −½·yᵀA⁻¹y − ½·log det A − (n/2)·log 2π, where A = K + noise·I.
func logLikelihood(fit *ridge.Exact, y []float64) float64 {
	sum := -(simd.Dot(y, fit.Coef.Data) + float64(len(y))*math.Log(2*math.Pi)) / 2
	for i := range y {
		sum -= math.Log(fit.Root.Data[i*fit.Root.Stride+i])
	}
	return sum
}
