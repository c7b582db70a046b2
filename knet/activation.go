package knet

import "github.com/kernelnet/kernelnet/internal/base/simd"

// activation names a layer's kernel, a function of the squared distance r².
type activation string

const (
	gaussian activation = "gaussian"
	matern32 activation = "matern32"
)

// apply stores in dst the kernel at the squared distances scale·src. They may be the same slice.
func (a activation) apply(dst, src []float64, scale float64) {
	if a == gaussian {
		simd.ExpScaled(dst, src, -scale/2)
		return
	}
	copy(dst, src)
	simd.Matern32(dst, 3*scale)
}

// slope is like apply for −dk/dr², up to a constant factor. It takes the
// place of K in Ψ = Γ⊙K; for the Gaussian it is K.
func (a activation) slope(dst, src []float64, scale float64) {
	if a == gaussian {
		a.apply(dst, src, scale)
		return
	}
	clear(dst)
	simd.Axpy(3*scale, src, dst)
	simd.Sqrt(dst)
	simd.ExpScaled(dst, dst, -1)
}
