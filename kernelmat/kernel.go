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
	"cmp"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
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
func Validate[T any](k Kernel[T]) error { return validate(k, anyWidth) }

const anyWidth = 0

// validate is [Validate] for rows of the given width.
func validate[T any](k Kernel[T], columns int) error {
	if isNil(k) {
		return check.Optionf("the kernel is nil; pass one such as kernelmat.Gaussian{Sigma: 1}")
	}
	return validateParts(k, columns)
}

func validateParts[T any](k Kernel[T], columns int) error {
	if isNil(k) {
		return errNilPart
	}
	t := describe(k)
	err := validateOwn(t, columns)
	for _, part := range t.Parts {
		err = cmp.Or(err, validateParts(*part.(*Kernel[T]), cmp.Or(t.Width, columns)))
	}
	return err
}

// validator is a kernel with rules beyond the ranges of its settings.
type validator interface{ validate(columns int) error }

// The squares and inverse squares of parameters in this range are finite.
const minParameter, maxParameter = 1 / check.MaxMagnitude, check.MaxMagnitude

const maxCount = 100

// validateOwn checks one kernel, but not those inside it.
func validateOwn(t traits.Traits, columns int) (err error) {
	if c := t.Count; c.Value != nil && (*c.Value < c.Least || *c.Value > maxCount) {
		return check.Optionf("the %s kernel has %s = %d; give a whole number from %d to %d",
			t.Name, c.Name, *c.Value, c.Least, maxCount)
	}
	if v, ok := t.Self.(validator); ok {
		err = v.validate(columns)
	}
	for _, s := range t.Settings {
		if !s.Signed {
			err = cmp.Or(err, positive(t.Name, s.Name, s.Get()))
		} else if err == nil && !usable(s.Get()) {
			err = check.Optionf("the %s kernel has %s = %v; give a finite number", t.Name, s.Name, s.Get())
		}
	}
	return err
}

func positive(kernel, name string, v float64) error {
	if v >= minParameter && v <= maxParameter {
		return nil
	}
	return check.Optionf("the %s kernel has %s = %v; give a positive number from 1e-150 to 1e150", kernel, name, v)
}
