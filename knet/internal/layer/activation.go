package layer

import (
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Activation names a layer's kernel, a function of the squared distance r².
type Activation string

const (
	Gaussian Activation = "gaussian"
	Matern32 Activation = "matern32"
)

var profiles = map[Activation]*traits.Profile{
	Gaussian: traits.Of(kernelmat.Gaussian{}).Profile,
	Matern32: traits.Of(kernelmat.Matern32{}).Profile,
}

// Apply stores in dst the kernel at the squared distances scale·src. They may be the same slice.
func (a Activation) Apply(dst, src []float64, scale float64) { profiles[a].Value(dst, src, scale) }

// Slope is like apply for −2·dk/dr², over the factor that it returns. It takes the
// place of K in Ψ = Γ⊙K; for the Gaussian it is K.
func (a Activation) Slope(dst, src []float64, scale float64) (factor float64) {
	return profiles[a].Slope(dst, src, scale)
}
