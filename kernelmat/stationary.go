package kernelmat

import (
	"cmp"
	"math"
	"slices"
)

// Gaussian is exp(−r²/2σ²), where r = ‖a−b‖. The γ of scikit-learn and LIBSVM
// is 1/2σ².
type Gaussian struct{ Sigma float64 }

// Eval implements [Kernel].
func (k Gaussian) Eval(a, b []float64) float64 {
	return math.Exp(-squaredDistance(a, b) / (2 * k.Sigma * k.Sigma))
}

// Laplacian is exp(−‖a−b‖₁/σ), scikit-learn's laplacian_kernel with γ = 1/σ.
// For the Euclidean distance, see [Matern12].
type Laplacian struct{ Sigma float64 }

// Eval implements [Kernel].
func (k Laplacian) Eval(a, b []float64) float64 {
	var sum float64
	for i, v := range a {
		sum += math.Abs(v - b[i])
	}
	return math.Exp(-sum / k.Sigma)
}

// Matern12 is exp(−r/σ), where r = ‖a−b‖.
type Matern12 struct{ Sigma float64 }

// Eval implements [Kernel].
func (k Matern12) Eval(a, b []float64) float64 {
	return math.Exp(-math.Sqrt(squaredDistance(a, b)) / k.Sigma)
}

// Matern32 is (1 + t)·exp(−t), where t = √3·‖a−b‖/σ.
type Matern32 struct{ Sigma float64 }

// Eval implements [Kernel].
func (k Matern32) Eval(a, b []float64) float64 {
	t := min(math.Sqrt(3*squaredDistance(a, b))/k.Sigma, underflow)
	return (1 + t) * math.Exp(-t)
}

// Matern52 is (1 + t + t²/3)·exp(−t), where t = √5·‖a−b‖/σ.
type Matern52 struct{ Sigma float64 }

// Eval implements [Kernel].
func (k Matern52) Eval(a, b []float64) float64 {
	t := min(math.Sqrt(5*squaredDistance(a, b))/k.Sigma, underflow)
	return (1 + t + t*t/3) * math.Exp(-t)
}

// underflow is a t for which exp(−t) is 0. Capping t there avoids ∞·0.
const underflow = 800

// RationalQuadratic is (1 + r²/2ασ²)^−α, where r = ‖a−b‖: a mixture of
// Gaussians of many widths, which tends to [Gaussian] as α grows.
type RationalQuadratic struct{ Sigma, Alpha float64 }

// Eval implements [Kernel].
func (k RationalQuadratic) Eval(a, b []float64) float64 {
	return math.Exp(-k.Alpha * math.Log1p(squaredDistance(a, b)/(2*k.Sigma*k.Sigma)/k.Alpha))
}

// Periodic is exp(−2·Σ sin²(π(aᵢ−bᵢ)/Period)/σ²). Here σ has no units: it is the
// smoothness within one period. Summing over the columns, rather than taking
// the sine of the distance, keeps the kernel positive semidefinite.
type Periodic struct{ Sigma, Period float64 }

// Eval implements [Kernel].
func (k Periodic) Eval(a, b []float64) float64 {
	var sum float64
	for i, v := range a {
		s := math.Sin(k.angle(v)/2 - k.angle(b[i])/2)
		sum += s * s
	}
	return math.Exp(-2 * sum / (k.Sigma * k.Sigma))
}

// angle reduces v first, which is exact, so that time stamps keep their phase.
func (k Periodic) angle(v float64) float64 { return 2 * math.Pi * math.Mod(v, k.Period) / k.Period }

// Delta is 1 between equal rows and 0 otherwise: the kernel for class labels.
type Delta struct{}

// Eval implements [Kernel].
func (Delta) Eval(a, b []float64) float64 {
	if slices.Equal(a, b) {
		return 1
	}
	return 0
}

func squaredDistance(a, b []float64) float64 {
	var sum float64
	for i, v := range a {
		sum += (v - b[i]) * (v - b[i])
	}
	return sum
}

func (k Gaussian) validate() error  { return positive("gaussian", "sigma", k.Sigma) }
func (k Laplacian) validate() error { return positive("laplacian", "sigma", k.Sigma) }
func (k Matern12) validate() error  { return positive("matern12", "sigma", k.Sigma) }
func (k Matern32) validate() error  { return positive("matern32", "sigma", k.Sigma) }
func (k Matern52) validate() error  { return positive("matern52", "sigma", k.Sigma) }

func (k RationalQuadratic) validate() error {
	return cmp.Or(positive("rq", "alpha", k.Alpha), positive("rq", "sigma", k.Sigma))
}

func (k Periodic) validate() error {
	return cmp.Or(positive("periodic", "period", k.Period), positive("periodic", "sigma", k.Sigma))
}
