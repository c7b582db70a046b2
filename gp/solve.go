package gp

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// jitters are tried in turn, as shares of the kernel's mean diagonal.
var jitters = []float64{0, 1e-10, 1e-8, 1e-6}

// leastPivot is the share of its diagonal element below which a squared Cholesky
// pivot is rounding error, though the factorisation went through.
const leastPivot = 1e-13

func exactBytes(n int, t *trend) float64 { return memory.Floats(n, n+8+4*t.size()) }

// frame is the coordinates in which a problem is solved: each row is scaled by the
// root of its weight, and the trend is projected out.
type frame struct {
	roots []float64  // nil without weights
	null  *nullSpace // nil without a trend
}

// enter restates the kernel matrix, in place, and the targets in the problem's frame.
// It also returns the targets' coordinates in the null space.
func (p *problem[T]) enter(k blas64.General) (f frame, y []float64, coordinates blas64.General) {
	y, f.roots = slices.Clone(p.y), slices.Clone(p.weights)
	simd.Sqrt(f.roots)
	f.weigh(asRow(y))
	f.weighBoth(k)
	if p.trend != nil {
		h := dense.Transpose(basisOf(p.trend, p.samples))
		f.weigh(h)
		f.null = newNullSpace(h)
		f.null.project(p.be, k)
		coordinates = f.null.remove(p.be, asRow(y))
	}
	return f, y, coordinates
}

// weigh scales each column of a by the root of its row's weight.
func (f frame) weigh(a blas64.General) {
	if f.roots != nil {
		algebra.ScaleColumns(a, f.roots)
	}
}

// weighBoth scales the rows of a square matrix too.
func (f frame) weighBoth(a blas64.General) {
	if f.weigh(a); f.roots != nil {
		algebra.ScaleRows(a, f.roots)
	}
}

// system is the solution of (K + noise/weights)·a + H·b = y and Hᵀa = 0.
type system struct {
	frame
	root            blas64.General // the Cholesky factor of K + noise·I in the frame
	noise           float64
	coef, trendCoef []float64 // a and b
}

// solve conditions on all samples with the summary's noise, and records the jitter.
func (p *problem[T]) solve(ctx context.Context, k kernelmat.Kernel[T], summary *Summary) (*system, error) {
	src, err := p.source(k)
	if err != nil {
		return nil, err
	}
	scale, err := p.size(ctx, k)
	if err != nil {
		return nil, err
	}
	p.progress("solving", 0, 1)
	work := dense.NewLarge(len(p.y), len(p.y))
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
	return nil, check.Numericalf("the kernel matrix is not positive definite with a noise of %.3g and a jitter of %.3g; "+
		"use a Mercer kernel or more noise", summary.Noise, summary.Jitter)
}

// size returns the kernel's mean diagonal, and 1 if that is zero. That of a spline
// is taken outside its trend.
func (p *problem[T]) size(ctx context.Context, k kernelmat.Kernel[T]) (float64, error) {
	if needsTrend(k) {
		_, f, err := p.glimpse(ctx, k)
		if err != nil {
			return 0, err
		}
		return f.null.size, nil
	}
	src, err := p.source(k)
	if err != nil {
		return 0, err
	}
	return cmp.Or(max(stat.Mean(src.Diagonal(), nil), 0), 1), nil
}

// factor solves the system, whose Cholesky factor takes the place of work.
func (p *problem[T]) factor(ctx context.Context, src *kernelmat.Source, work blas64.General,
	noise float64) (*system, error) {
	err := src.Tiles(ctx, func(_, i, j int, tile blas64.General) {
		if p.trend != nil { // projecting reads both triangles
			mirrorTile(work, i, j, tile)
		} else {
			dense.Copy(dense.Slice(work, i, i+tile.Rows, j, j+tile.Cols), tile)
		}
	})
	if err != nil {
		return nil, err
	}
	f, y, coordinates := p.enter(work)
	before := dense.Diagonal(work)
	fit, err := ridge.SolveExact(ctx, p.be, work, dense.Of(len(y), 1, y), noise, nil)
	if err != nil {
		return nil, err
	}
	for i, pivot := range dense.Diagonal(work) {
		if pivot*pivot < leastPivot*before[i] {
			return nil, check.Numericalf("the kernel matrix is singular at row %d", i+1)
		}
	}
	s := &system{frame: f, root: work, noise: noise, coef: fit.Coef.Data}
	if f.null != nil {
		s.trendCoef = f.null.coefficients(p.be, coordinates, s.coef)
	}
	if f.weigh(asRow(s.coef)); check.Vector("the solution", s.coef) != nil {
		return nil, check.Numericalf("the solution overflows")
	}
	return s, nil
}

// mirrorTile stores a tile of a symmetric matrix in both its places.
func mirrorTile(a blas64.General, i, j int, tile blas64.General) {
	dense.Copy(dense.Slice(a, i, i+tile.Rows, j, j+tile.Cols), tile)
	simd.Transpose(a.Data[j*a.Stride+i:], a.Stride, tile.Data, tile.Stride, tile.Rows, tile.Cols)
}

// halfLogDet returns Σ log Lᵢᵢ.
func halfLogDet(root blas64.General) (sum float64) {
	for _, pivot := range dense.Diagonal(root) {
		sum += math.Log(pivot)
	}
	return sum
}

// volume returns ½·log det(K + noise·I) outside the null space, and its dimension there.
func (s *system) volume() (halfLog, dimension float64) {
	halfLog, dimension = halfLogDet(s.root), float64(s.root.Rows)
	if s.null != nil {
		terms := float64(s.null.q.Rows)
		halfLog, dimension = halfLog-terms*math.Log(s.null.size+s.noise)/2, dimension-terms
	}
	return halfLog, dimension
}

// logLikelihood is −½·yᵀA⁻¹y − ½·log det A − (n/2)·log 2π, where A = K + noise·I. With
// a trend it is that of what the trend leaves, the restricted likelihood.
func (s *system) logLikelihood(y []float64) float64 {
	halfLog, dimension := s.volume()
	return -(simd.Dot(y, s.coef)+dimension*math.Log(2*math.Pi))/2 - halfLog
}

// invert stores in dst the matrix that takes targets to the coefficients a. It overwrites work.
func (s *system) invert(ctx context.Context, be backend.Backend, dst, work blas64.General) error {
	return parallel.Abandonable(ctx, func() error {
		if ridge.Invert(be, dst, s.root, work); s.null != nil {
			be.Gram(blas.Trans, -1/(s.null.size+s.noise), s.null.q, 1, dst)
		}
		s.weighBoth(dst)
		return nil
	})
}

// explain turns each row of k, the kernel between a new sample and the training rows,
// into v, where the posterior covariance of two samples is their prior covariance less
// v·v′ + g·e′ + e·g′. The rows of h hold the trend's terms; without one, g and e are empty.
func (s *system) explain(be backend.Backend, k, h blas64.General) (g, e blas64.General) {
	if s.weigh(k); s.null != nil {
		g, e = algebra.Product(be, blas.NoTrans, blas.Trans, h, s.null.t), algebra.Product(be, blas.NoTrans, blas.Trans, k, s.null.q)
		be.Gemm(blas.NoTrans, blas.NoTrans, -0.5, g, s.null.qkq, 1, e)
		simd.Axpy(-s.noise/2, g.Data, e.Data)
		be.Gemm(blas.NoTrans, blas.NoTrans, -1, g, s.null.qk, 1, k)
		s.null.remove(be, k)
	}
	be.SolveTriangular(blas.Right, blas.Trans, s.root, k)
	return g, e
}
