// Package pairwise computes tiles of distances and Gaussian kernel values
// against a fixed set of points.
package pairwise

import (
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/dense"
	"github.com/kernelnet/kernelnet/internal/simd"
)

// Set is a set of points y₀, y₁, … prepared for repeated use. Its methods run on
// the calling goroutine, are safe for concurrent use, and do not allocate once
// warm. Equal points are at distance exactly 0, however far from the origin.
type Set struct {
	points blas64.General
}

// NewSet prepares the rows of y, which it does not keep.
func NewSet(_ backend.Backend, y blas64.General) *Set {
	return &Set{dense.Clone(y)}
}

// SquaredDistances fills dst with ‖xᵢ − y_{from+j}‖². It has a row for each row of x.
func (s *Set) SquaredDistances(dst, x blas64.General, from int) {
	for i := range dst.Rows {
		a, out := dense.Row(x, i), dense.Row(dst, i)
		for j := range out {
			var sum float64
			for k, b := range dense.Row(s.points, from+j) {
				sum += (a[k] - b) * (a[k] - b)
			}
			out[j] = sum
		}
	}
}

// Gaussian fills dst with exp(−gamma·‖xᵢ − y_{from+j}‖²).
func (s *Set) Gaussian(dst, x blas64.General, from int, gamma float64) {
	s.SquaredDistances(dst, x, from)
	for i := range dst.Rows {
		simd.ExpScaled(dense.Row(dst, i), dense.Row(dst, i), -gamma)
	}
}
