// Package kernelmat defines kernels and computes their matrices tile by tile.
package kernelmat

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Kernel is a similarity between two samples of any type. Eval must be
// symmetric and safe for concurrent use.
type Kernel[T any] interface {
	Eval(a, b T) float64
}

// Vector is a kernel on rows of numbers.
type Vector = Kernel[[]float64]

// Gaussian is exp(−‖a−b‖²/2σ²).
type Gaussian struct{ Sigma float64 }

// Eval implements [Kernel].
func (k Gaussian) Eval(a, b []float64) float64 {
	d := floats.Distance(a, b, 2) / k.Sigma
	return math.Exp(-d * d / 2)
}

// Linear is a·b.
type Linear struct{}

// Eval implements [Kernel].
func (Linear) Eval(a, b []float64) float64 { return floats.Dot(a, b) }
