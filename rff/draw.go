package rff

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// spectrum draws frequencies from the Fourier transforms of kernels.
type spectrum struct {
	rng               *rand.Rand
	features, columns int
	orthogonal        bool
}

// draw returns a frequency per row.
func (s spectrum) draw(kernel kernelmat.Vector) (blas64.General, error) {
	switch k := kernel.(type) {
	case kernelmat.Gaussian:
		return s.radial(func() float64 { return 1 / k.Sigma }), nil
	case kernelmat.Matern12:
		return s.student(0.5, k.Sigma), nil
	case kernelmat.Matern32:
		return s.student(1.5, k.Sigma), nil
	case kernelmat.Matern52:
		return s.student(2.5, k.Sigma), nil
	case kernelmat.RationalQuadratic:
		precision := distuv.Gamma{Alpha: k.Alpha, Beta: k.Alpha, Src: s.rng}
		return s.radial(func() float64 { return math.Sqrt(precision.Rand()) / k.Sigma }), nil
	case kernelmat.Laplacian: // Cauchy
		return s.separable(func() float64 { return math.Tan(math.Pi*(s.rng.Float64()-0.5)) / k.Sigma })
	case kernelmat.Periodic: // harmonics, numbered by a difference of Poisson counts
		if !(k.Sigma > 1e-6) {
			return blas64.General{}, check.Optionf("the periodic kernel's sigma is %v; give at least 1e-6", k.Sigma)
		}
		count := distuv.Poisson{Lambda: 0.5 / (k.Sigma * k.Sigma), Src: s.rng}
		return s.separable(func() float64 {
			up, down := count.Rand(), count.Rand()
			return 2 * math.Pi * (up - down) / k.Period
		})
	case kernelmat.ARD:
		if len(k.Scales) != s.columns {
			return blas64.General{}, check.Optionf("the kernel has %d length scales for %d columns; give one per column", len(k.Scales), s.columns)
		}
		w, err := s.draw(k.Kernel)
		for i := range w.Rows {
			floats.Div(dense.Row(w, i), k.Scales)
		}
		return w, err
	case kernelmat.Product[[]float64]: // a product's transform is a convolution
		sum := dense.New(s.features, s.columns)
		for _, factor := range k {
			w, err := s.draw(factor)
			if err != nil {
				return w, err
			}
			floats.Add(sum.Data, w.Data)
		}
		return sum, nil
	}
	return blas64.General{}, check.Optionf("the kernel %T has no random Fourier features; use a Gaussian, Laplacian, Matérn, rational quadratic or periodic kernel", kernel)
}

// radial returns normal rows, each times a draw of scale.
func (s spectrum) radial(scale func() float64) blas64.General {
	w := dense.New(s.features, s.columns)
	for i := range w.Data {
		w.Data[i] = s.rng.NormFloat64()
	}
	if s.orthogonal {
		orthogonalise(w)
	}
	for i := range w.Rows {
		floats.Scale(scale(), dense.Row(w, i))
	}
	return w
}

// student returns the frequencies of the Matérn kernel of smoothness nu, which
// follow Student's distribution with 2·nu degrees of freedom.
func (s spectrum) student(nu, sigma float64) blas64.General {
	precision := distuv.Gamma{Alpha: nu, Beta: nu, Src: s.rng}
	return s.radial(func() float64 { return 1 / (sigma * math.Sqrt(precision.Rand())) })
}

// separable returns independent draws of element.
func (s spectrum) separable(element func() float64) (blas64.General, error) {
	if s.orthogonal {
		return blas64.General{}, check.Optionf("orthogonal features need a kernel of the Euclidean distance; leave Orthogonal unset")
	}
	w := dense.New(s.features, s.columns)
	for i := range w.Data {
		w.Data[i] = element()
	}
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
