package kernelmat

import (
	"math"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Sum adds the values of its kernels.
type Sum[T any] []Kernel[T]

// Eval implements [Kernel].
func (k Sum[T]) Eval(a, b T) float64 {
	var sum float64
	for _, term := range k {
		sum += term.Eval(a, b)
	}
	return sum
}

// Product multiplies the values of its kernels.
type Product[T any] []Kernel[T]

// Eval implements [Kernel].
func (k Product[T]) Eval(a, b T) float64 {
	product := 1.0
	for _, factor := range k {
		product *= factor.Eval(a, b)
	}
	return product
}

// Scaled is Factor·Kernel(a, b). In a Gaussian process, Factor is a variance.
type Scaled[T any] struct {
	Factor float64
	Kernel Kernel[T]
}

// Eval implements [Kernel].
func (k Scaled[T]) Eval(a, b T) float64 { return k.Factor * k.Kernel.Eval(a, b) }

// Constant has the same positive value for every pair of samples.
type Constant[T any] struct{ Value float64 }

// Eval implements [Kernel].
func (k Constant[T]) Eval(_, _ T) float64 { return k.Value }

// Normalized is k(a,b)/√(k(a,a)·k(b,b)), the cosine in the feature space of
// Kernel. A sample without features, such as a string shorter than a spectrum's
// length, has the value 0 with every sample, itself included.
type Normalized[T any] struct{ Kernel Kernel[T] }

// Eval implements [Kernel].
func (k Normalized[T]) Eval(a, b T) float64 {
	return k.Kernel.Eval(a, b) * (inverseNorm(k.Kernel.Eval(a, a)) * inverseNorm(k.Kernel.Eval(b, b)))
}

func inverseNorm(self float64) float64 {
	if self <= 0 {
		return 0
	}
	return 1 / math.Sqrt(self)
}

// ARD gives Kernel one length scale per column ("automatic relevance
// determination"): it divides column i of both rows by Scales[i].
type ARD struct {
	Kernel Vector
	Scales []float64
}

// Eval implements [Kernel].
func (k ARD) Eval(a, b []float64) float64 {
	buf := getScratch()
	defer buf.release()
	rows := buf.matrix(2, len(a)).Data
	k.divide(rows[:len(a)], a)
	k.divide(rows[len(a):], b)
	return k.Kernel.Eval(rows[:len(a)], rows[len(a):])
}

func (k ARD) divide(dst, row []float64) {
	for i, v := range row {
		dst[i] = v / k.Scales[i]
	}
}

func (k Sum[T]) validate() error      { return nonEmpty("sum", len(k)) }
func (k Product[T]) validate() error  { return nonEmpty("product", len(k)) }
func (k Scaled[T]) validate() error   { return positive("scaled", "factor", k.Factor) }
func (k Constant[T]) validate() error { return positive("constant", "value", k.Value) }

func (k ARD) validate() error {
	if len(k.Scales) == 0 {
		return check.Optionf("the ard kernel has no scales; give one for each column")
	}
	for _, scale := range k.Scales {
		if err := positive("ard", "a scale", scale); err != nil {
			return err
		}
	}
	return nil
}

func nonEmpty(name string, terms int) error {
	if terms == 0 {
		return check.Optionf("a %s of kernels is empty; give it at least one kernel", name)
	}
	return nil
}

// parts returns the kernels directly inside k.
func parts[T any](k Kernel[T]) []Kernel[T] {
	switch k := any(k).(type) {
	case Sum[T]:
		return k
	case Product[T]:
		return k
	case Scaled[T]:
		return []Kernel[T]{k.Kernel}
	case Normalized[T]:
		return []Kernel[T]{k.Kernel}
	case ARD:
		inner, _ := k.Kernel.(Kernel[T])
		return []Kernel[T]{inner}
	}
	return nil
}

// walk visits k and every kernel inside it, until visit fails.
func walk[T any](k Kernel[T], visit func(Kernel[T]) error) error {
	if k == nil {
		return check.Optionf("a combination of kernels holds a nil kernel; set each of its parts")
	}
	if err := visit(k); err != nil {
		return err
	}
	for _, part := range parts(k) {
		if err := walk(part, visit); err != nil {
			return err
		}
	}
	return nil
}

// contains reports whether k, or a kernel inside it, matches.
func contains[T any](k Kernel[T], match func(Kernel[T]) bool) bool {
	found := false
	_ = walk(k, func(k Kernel[T]) error { // a nil part is for Validate to report
		found = found || match(k)
		return nil
	})
	return found
}
