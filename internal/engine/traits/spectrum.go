package traits

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Spectrum draws frequencies from the Fourier transforms of kernels.
type Spectrum struct {
	*rand.Rand
	Features, Columns int
	Orthogonal        bool
}

// Of returns frequencies of k, one in each row.
func (s Spectrum) Of(k any) (blas64.General, error) {
	if t := Of(k); t.Frequencies != nil {
		return t.Frequencies(s)
	}
	return blas64.General{}, check.Optionf("the kernel %s has no random Fourier features; "+
		"use a Gaussian, Laplacian, Matérn, rational quadratic or periodic kernel", Label(k))
}

// Radial returns normal rows, each times a draw of scale.
func (s Spectrum) Radial(scale func() float64) (blas64.General, error) {
	w := s.fill(s.NormFloat64)
	if s.Orthogonal {
		orthogonalise(w)
	}
	for i := range w.Rows {
		floats.Scale(scale(), dense.Row(w, i))
	}
	return w, nil
}

// Separable returns independent draws of element.
func (s Spectrum) Separable(element func() float64) (blas64.General, error) {
	if s.Orthogonal {
		return blas64.General{}, check.Optionf("orthogonal features need a kernel of the Euclidean distance; " +
			"leave Orthogonal unset")
	}
	return s.fill(element), nil
}

func (s Spectrum) fill(element func() float64) blas64.General {
	w := dense.New(s.Features, s.Columns)
	for i := range w.Data {
		w.Data[i] = element()
	}
	return w
}

// orthogonalise turns each row of w, keeping its length, to be orthogonal to the
// earlier rows of its group of w.Cols. A normal vector's length is independent of
// its direction, so each row stays normal.
func orthogonalise(w blas64.General) {
	for i := range w.Rows {
		row := dense.Row(w, i)
		square := simd.Dot(row, row)
		for j := i - i%w.Cols; j < i; j++ {
			other := dense.Row(w, j)
			simd.Axpy(-simd.Dot(row, other)/simd.Dot(other, other), other, row)
		}
		floats.Scale(math.Sqrt(square/simd.Dot(row, row)), row)
	}
}
