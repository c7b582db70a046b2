package kernelmat

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// Matern12 is exp(−r/σ), where r = ‖a−b‖.
type Matern12 struct{ Sigma float64 }

// Eval implements [Kernel].
func (k Matern12) Eval(a, b []float64) float64 {
	return math.Exp(-math.Sqrt(pairwise.Squared(a, b)) / k.Sigma)
}

// Matern32 is (1 + t)·exp(−t), where t = √3·‖a−b‖/σ.
type Matern32 struct{ Sigma float64 }

// Eval implements [Kernel].
func (k Matern32) Eval(a, b []float64) float64 {
	t := min(math.Sqrt(3*pairwise.Squared(a, b))/k.Sigma, underflow)
	return (1 + t) * math.Exp(-t)
}

// Matern52 is (1 + t + t²/3)·exp(−t), where t = √5·‖a−b‖/σ.
type Matern52 struct{ Sigma float64 }

// Eval implements [Kernel].
func (k Matern52) Eval(a, b []float64) float64 {
	t := min(math.Sqrt(5*pairwise.Squared(a, b))/k.Sigma, underflow)
	return (1 + t + t*t/3) * math.Exp(-t)
}

// underflow is a t for which exp(−t) is 0. Capping t there avoids ∞·0.
const underflow = 800

func (k Matern12) String() string { return format(k) }
func (k Matern32) String() string { return format(k) }
func (k Matern52) String() string { return format(k) }

func init() {
	register(Matern12{})
	register(Matern32{})
	register(Matern52{})
}

func (k Matern12) describe() traits.Traits {
	return matern(&k, "matern12", &k.Sigma, 0.5, &matern12Profile)
}
func (k Matern32) describe() traits.Traits {
	return matern(&k, "matern32", &k.Sigma, 1.5, &matern32Profile)
}
func (k Matern52) describe() traits.Traits {
	return matern(&k, "matern52", &k.Sigma, 2.5, &matern52Profile)
}

// matern describes the kernel of smoothness nu, whose frequencies follow Student's
// distribution with 2·nu degrees of freedom.
func matern(self any, name string, sigma *float64, nu float64, profile *traits.Profile) traits.Traits {
	t := radial(self, name, sigma, profile)
	t.Frequencies = func(s traits.Spectrum) (blas64.General, error) {
		precision := distuv.Gamma{Alpha: nu, Beta: nu, Src: s.Rand}
		return s.Radial(func() float64 { return 1 / (*sigma * math.Sqrt(precision.Rand())) })
	}
	return t
}

var matern12Profile = traits.Profile{
	Value: decay,
	Slope: func(dst, squared []float64, scale float64) float64 {
		withDecay(dst, squared, scale, func(ts, decays []float64) {
			for i, t := range ts {
				if t > 0 {
					ts[i] = decays[i] / t
				}
			}
		})
		return 1
	},
}

var matern32Profile = traits.Profile{
	Value: func(dst, squared []float64, scale float64) {
		copy(dst, squared)
		simd.Matern32(dst, 3*scale)
	},
	Slope: func(dst, squared []float64, scale float64) float64 {
		decay(dst, squared, 3*scale)
		return 3
	},
}

var matern52Profile = traits.Profile{
	Value: func(dst, squared []float64, scale float64) {
		withDecay(dst, squared, 5*scale, func(ts, decays []float64) {
			for i, t := range ts {
				ts[i] = decays[i] + decays[i]*t*(1+t*(1.0/3))
			}
		})
	},
	Slope: func(dst, squared []float64, scale float64) float64 {
		withDecay(dst, squared, 5*scale, func(ts, decays []float64) {
			simd.Mul(ts, decays)
			add(ts, decays)
		})
		return 5.0 / 3
	},
}

// decay stores exp(−t) in dst, where t = √(scale·squared).
func decay(dst, squared []float64, scale float64) {
	copy(dst, squared)
	simd.Sqrt(dst)
	simd.ExpScaled(dst, dst, -math.Sqrt(scale))
}

// withDecay stores t in dst, and lets finish replace it with the help of exp(−t).
func withDecay(dst, squared []float64, scale float64, finish func(ts, decays []float64)) {
	decays := dense.Borrow(1, len(dst))
	defer decays.Release()
	copy(dst, squared)
	simd.Sqrt(dst)
	floats.Scale(math.Sqrt(scale), dst)
	simd.ExpScaled(decays.Data, dst, -1)
	finish(dst, decays.Data)
}
