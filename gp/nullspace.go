package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
)

// nullSpace is the span of a trend's terms H at the training rows. A fit solves for
// the rest, on which the projection P = I − QᵀQ leaves the kernel matrix K.
type nullSpace struct {
	q, t blas64.General // orthonormal rows, and the map to them: Q = T·H
	kept []int          // the terms that do not depend on earlier ones

	// These are set by project.
	qk, qkq blas64.General // Q·K and Q·K·Qᵀ
	size    float64        // the mean eigenvalue of K or, if more, that outside the span
}

// newNullSpace orthonormalises the rows of h, which it overwrites, by Gram and Schmidt.
func newNullSpace(h blas64.General) *nullSpace {
	const newShare = 1e-8 // of a term's length; less is rounding
	s, t := new(nullSpace), dense.Identity(h.Rows)
	for j := range h.Rows {
		row := dense.Row(h, j)
		before := floats.Norm(row, 2)
		for _, earlier := range slices.Repeat(s.kept, 2) { // the second round removes the rounding of the first
			overlap := simd.Dot(row, dense.Row(h, earlier))
			simd.Axpy(-overlap, dense.Row(h, earlier), row)
			simd.Axpy(-overlap, dense.Row(t, earlier), dense.Row(t, j))
		}
		if length := floats.Norm(row, 2); length > newShare*before {
			floats.Scale(1/length, row)
			floats.Scale(1/length, dense.Row(t, j))
			s.kept = append(s.kept, j)
		}
	}
	s.q, s.t = dense.Gather(h, s.kept), dense.Gather(t, s.kept)
	return s
}

func asRow(v []float64) blas64.General { return dense.Of(1, len(v), v) }

// remove projects each row of a off the span, and returns the coordinates that it had in it.
func (s *nullSpace) remove(be backend.Backend, a blas64.General) blas64.General {
	coordinates := algebra.Product(be, blas.NoTrans, blas.Trans, a, s.q)
	be.Gemm(blas.NoTrans, blas.NoTrans, -1, coordinates, s.q, 1, a)
	return coordinates
}

// project replaces the whole symmetric K with P·K·P + size·QᵀQ, which can be factored
// even if K is positive definite only outside the span.
func (s *nullSpace) project(be backend.Backend, k blas64.General) {
	s.qk = algebra.Product(be, blas.NoTrans, blas.NoTrans, s.q, k)
	s.qkq = algebra.Product(be, blas.NoTrans, blas.Trans, s.qk, s.q)
	trace := mat.Trace(dense.Mat(k))
	s.size = max(trace/float64(k.Rows), (trace-mat.Trace(dense.Mat(s.qkq)))/float64(k.Rows-s.q.Rows))
	if !(s.size > 0) || k.Rows == s.q.Rows {
		s.size = 1
	}
	// The result is K − QᵀE − EᵀQ, with E = Q·K − ½·(Q·K·Qᵀ + size·I)·Q.
	e := dense.Clone(s.qk)
	be.Gemm(blas.NoTrans, blas.NoTrans, -0.5, s.qkq, s.q, 1, e)
	simd.Axpy(-s.size/2, s.q.Data, e.Data)
	be.Gemm(blas.Trans, blas.NoTrans, -1, s.q, e, 1, k)
	be.Gemm(blas.Trans, blas.NoTrans, -1, e, s.q, 1, k)
}

// coefficients returns those of the trend that fits what the kernel's coefficients
// a leave of targets with the given coordinates.
func (s *nullSpace) coefficients(be backend.Backend, coordinates blas64.General, a []float64) []float64 {
	be.Gemm(blas.NoTrans, blas.Trans, -1, asRow(a), s.qk, 1, coordinates)
	return algebra.Product(be, blas.NoTrans, blas.NoTrans, coordinates, s.t).Data
}

// volume returns ½·log det(H·Hᵀ).
func (s *nullSpace) volume() (halfLog float64) {
	for j, term := range s.kept {
		halfLog -= math.Log(dense.Row(s.t, j)[term])
	}
	return halfLog
}
