// Package simd holds the vector code that both backends share.
package simd

import "math"

// Exp replaces each element of x with its exponential.
func Exp(x []float64) {
	for i, v := range x {
		x[i] = math.Exp(v)
	}
}

// ExpScaled stores exp(scale·src[i]) in dst[i]. The slices may be the same.
func ExpScaled(dst, src []float64, scale float64) {
	for i, v := range src {
		dst[i] = math.Exp(scale * v)
	}
}

// Cos replaces each element of x with its cosine.
func Cos(x []float64) {
	for i, v := range x {
		x[i] = math.Cos(v)
	}
}

// CosShifted replaces x[i] with scale·cos(x[i] + phase[i]).
func CosShifted(x, phase []float64, scale float64) {
	for i, v := range x {
		x[i] = scale * math.Cos(v+phase[i])
	}
}

// Matern32 replaces each r² in x with (1 + s)·exp(−s), where s = √(scale·r²).
func Matern32(x []float64, scale float64) {
	for i, v := range x {
		s := math.Sqrt(scale * v)
		x[i] = (1 + s) * math.Exp(-s)
	}
}

// Dot returns Σ x[i]·y[i].
func Dot(x, y []float64) float64 {
	var sum float64
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

// Sum returns Σ x[i].
func Sum(x []float64) float64 {
	var sum float64
	for _, v := range x {
		sum += v
	}
	return sum
}

// Axpy adds alpha·x[i] to y[i].
func Axpy(alpha float64, x, y []float64) {
	for i, v := range x {
		y[i] += alpha * v
	}
}

// Mul multiplies dst[i] by x[i].
func Mul(dst, x []float64) {
	for i, v := range x {
		dst[i] *= v
	}
}

// Sqrt replaces each element of x with its square root.
func Sqrt(x []float64) {
	for i, v := range x {
		x[i] = math.Sqrt(v)
	}
}
