package kernelmat

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// Gaussian is exp(−r²/2σ²), where r = ‖a−b‖. The γ of scikit-learn and LIBSVM
// is 1/2σ².
type Gaussian struct{ Sigma float64 }

// Eval implements [Kernel].
func (k Gaussian) Eval(a, b []float64) float64 {
	return math.Exp(-pairwise.Squared(a, b) / (2 * k.Sigma * k.Sigma))
}

func (k Gaussian) String() string { return format(k) }

func init() { register(Gaussian{}, "rbf") }

func (k Gaussian) describe() traits.Traits {
	t := radial(&k, "gaussian", &k.Sigma, &gaussianProfile)
	t.Frequencies = func(s traits.Spectrum) (blas64.General, error) {
		return s.Radial(func() float64 { return 1 / k.Sigma })
	}
	return t
}

var gaussianProfile = traits.Profile{
	Value: func(dst, squared []float64, scale float64) { simd.ExpScaled(dst, squared, -scale/2) },
	Slope: func(dst, squared []float64, scale float64) float64 {
		simd.ExpScaled(dst, squared, -scale/2)
		return 1
	},
}

func (Gaussian) sigmaOf(gamma float64) float64 { return math.Sqrt(0.5 / gamma) }

// bind takes the exponential while each strip of distances is in cache.
func (k Gaussian) bind(y blas64.General, be backend.Backend) rowBlock {
	set, gamma := pairwise.NewSet(be, y), 1/(2*k.Sigma*k.Sigma)
	return func(dst, x blas64.General, from int) { set.Gaussian(dst, x, from, gamma) }
}
