package kernelmat

import (
	"cmp"
	"math"

	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Linear is a·b.
type Linear struct{}

// Eval implements [Kernel].
func (Linear) Eval(a, b []float64) float64 { return simd.Dot(a, b) }

// Polynomial is (Gamma·a·b + Coef0)^Degree. A Gamma of zero means 1. It is
// positive semidefinite unless Coef0 is negative.
type Polynomial struct {
	Degree       int
	Gamma, Coef0 float64
}

// Eval implements [Kernel].
func (k Polynomial) Eval(a, b []float64) float64 {
	return power(cmp.Or(k.Gamma, 1)*simd.Dot(a, b)+k.Coef0, k.Degree)
}

func power(base float64, exponent int) float64 {
	result := 1.0
	for ; exponent > 0; exponent >>= 1 {
		if exponent&1 == 1 {
			result *= base
		}
		base *= base
	}
	return result
}

// Sigmoid is tanh(Gamma·a·b + Coef0). A Gamma of zero means 1. It is not
// positive semidefinite in general: see [CheckMercer].
type Sigmoid struct{ Gamma, Coef0 float64 }

// Eval implements [Kernel].
func (k Sigmoid) Eval(a, b []float64) float64 {
	return math.Tanh(cmp.Or(k.Gamma, 1)*simd.Dot(a, b) + k.Coef0)
}

const maxDegree = 100

func (k Polynomial) validate() error {
	return cmp.Or(
		between("polynomial", "degree", k.Degree, 1, maxDegree),
		positive("polynomial", "gamma", cmp.Or(k.Gamma, 1)),
		finite("polynomial", "coef0", k.Coef0))
}

func (k Sigmoid) validate() error {
	return cmp.Or(positive("sigmoid", "gamma", cmp.Or(k.Gamma, 1)), finite("sigmoid", "coef0", k.Coef0))
}
