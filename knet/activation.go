package knet

import (
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// activation names a layer's kernel, a function of the squared distance r².
type activation string

const (
	gaussian activation = "gaussian"
	matern32 activation = "matern32"
)

var profiles = map[activation]*traits.Profile{
	gaussian: traits.Of(kernelmat.Gaussian{}).Profile,
	matern32: traits.Of(kernelmat.Matern32{}).Profile,
}

// apply stores in dst the kernel at the squared distances scale·src. They may be the same slice.
func (a activation) apply(dst, src []float64, scale float64) { profiles[a].Value(dst, src, scale) }

// slope is like apply for −2·dk/dr², over the factor that it returns. It takes the
// place of K in Ψ = Γ⊙K; for the Gaussian it is K.
func (a activation) slope(dst, src []float64, scale float64) (factor float64) {
	return profiles[a].Slope(dst, src, scale)
}
