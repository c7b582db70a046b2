package kernelmat

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// RationalQuadratic is (1 + r²/2ασ²)^−α, where r = ‖a−b‖: a mixture of
// Gaussians of many widths, which tends to [Gaussian] as α grows.
type RationalQuadratic struct{ Sigma, Alpha float64 }

// Eval implements [Kernel].
func (k RationalQuadratic) Eval(a, b []float64) float64 {
	return math.Exp(-k.Alpha * math.Log1p(pairwise.Squared(a, b)/(2*k.Sigma*k.Sigma)/k.Alpha))
}

func (k RationalQuadratic) String() string { return format(k) }

func init() { register(RationalQuadratic{Alpha: 1}) }

func (k RationalQuadratic) describe() traits.Traits {
	profile := &traits.Profile{
		Value: func(dst, squared []float64, scale float64) { k.raise(dst, squared, scale, k.Alpha) },
		Slope: func(dst, squared []float64, scale float64) float64 {
			k.raise(dst, squared, scale, k.Alpha+1)
			return 1
		},
	}
	t := radial(&k, "rq", &k.Sigma, profile)
	t.Settings = append(t.Settings, setting("alpha", &k.Alpha, traits.Shape))
	t.Derive = func(d traits.Derivation) traits.Pullback {
		inSigma := d.Radial(profile, k.Sigma)
		return func(gradient []float64, t traits.Tile) {
			// With L = log k = −α·log(1 + u), ∂L/∂log α is L + α·u/(1 + u).
			for i, v := range t.Values.Data {
				if v > 0 {
					l := math.Log(v)
					gradient[d.At+1] += t.Weights.Data[i] * v * (l - k.Alpha*math.Expm1(l/k.Alpha))
				}
			}
			inSigma(gradient, t)
		}
	}
	t.Frequencies = func(s traits.Spectrum) (blas64.General, error) {
		precision := distuv.Gamma{Alpha: k.Alpha, Beta: k.Alpha, Src: s.Rand}
		return s.Radial(func() float64 { return math.Sqrt(precision.Rand()) / k.Sigma })
	}
	return t
}

// raise stores (1 + u)^−exponent in dst, where u = scale·squared/2α.
func (k RationalQuadratic) raise(dst, squared []float64, scale, exponent float64) {
	if exponent == 1 && k.Alpha == 1 {
		for i, v := range squared {
			dst[i] = 1 / (1 + scale/2*v)
		}
		return
	}
	for i, v := range squared {
		dst[i] = math.Log1p(scale / 2 * v / k.Alpha)
	}
	simd.ExpScaled(dst, dst, -exponent)
}
