package rff

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/check"
	"github.com/kernelnet/kernelnet/internal/dense"
	"github.com/kernelnet/kernelnet/internal/simd"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// drawFrequencies returns rows drawn from the kernel's Fourier transform.
func drawFrequencies(rng *rand.Rand, kernel kernelmat.Vector, features, columns int, orthogonal bool) (blas64.General, error) {
	w := dense.New(features, columns)
	k, ok := kernel.(kernelmat.Gaussian)
	if !ok {
		return w, check.Optionf("the kernel %T has no random Fourier features; use a Gaussian kernel", kernel)
	}
	if !(math.Abs(math.Log10(k.Sigma)) <= 140) {
		return w, check.Optionf("sigma is %v; give a value between 1e-140 and 1e140", k.Sigma)
	}
	for i := range w.Data {
		w.Data[i] = rng.NormFloat64()
	}
	if orthogonal {
		orthogonalise(w)
	}
	floats.Scale(1/k.Sigma, w.Data)
	return w, nil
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
