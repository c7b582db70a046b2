// Package kernelmat defines kernels and computes their matrices tile by tile.
//
// A kernel is any value with an Eval method, on rows of numbers, strings, graphs
// or samples of your own. The kernels of this package also compute whole blocks
// at once, alone or combined, and can be written as expressions: see [Parse].
//
// A [Source] is a kernel matrix that is computed only as it is read, and a
// [Basis] compares new rows with fixed ones. [Gram] forms the whole matrix.
package kernelmat

import (
	"math"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Kernel is a similarity between two samples of any type. Eval must be
// symmetric and safe for concurrent use.
type Kernel[T any] interface {
	Eval(a, b T) float64
}

// Vector is a kernel on rows of numbers.
type Vector = Kernel[[]float64]

// Validate checks that the parameters of k, and of the kernels inside it, are
// set and in range. A kernel from outside this package always passes.
func Validate[T any](k Kernel[T]) error {
	if k == nil {
		return check.Optionf("the kernel is nil; pass one such as kernelmat.Gaussian{Sigma: 1}")
	}
	return walk(k, func(k Kernel[T]) error {
		if v, ok := k.(validator); ok {
			return v.validate()
		}
		return nil
	})
}

type validator interface{ validate() error }

// The squares and inverse squares of parameters in this range are finite.
const minParameter, maxParameter = 1 / check.MaxMagnitude, check.MaxMagnitude

func positive(kernel, name string, v float64) error {
	if v >= minParameter && v <= maxParameter {
		return nil
	}
	return check.Optionf("the %s kernel has %s = %v; give a positive number from 1e-150 to 1e150", kernel, name, v)
}

func finite(kernel, name string, v float64) error {
	if math.Abs(v) <= maxParameter {
		return nil
	}
	return check.Optionf("the %s kernel has %s = %v; give a finite number", kernel, name, v)
}

func between(kernel, name string, v, lo, hi int) error {
	if lo <= v && v <= hi {
		return nil
	}
	return check.Optionf("the %s kernel has %s = %d; give a whole number from %d to %d", kernel, name, v, lo, hi)
}
