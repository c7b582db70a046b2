package kernelmat

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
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

func (k Sum[T]) String() string      { return joined(k, " + ", sumLevel) }
func (k Product[T]) String() string  { return joined(k, "*", productLevel) }
func (k Constant[T]) String() string { return format(k) }

func (k Scaled[T]) String() string {
	return fmt.Sprintf("%v*%s", k.Factor, joined([]Kernel[T]{k.Kernel}, "", scaledLevel))
}

func (Sum[T]) level() int     { return sumLevel }
func (Scaled[T]) level() int  { return scaledLevel }
func (Product[T]) level() int { return productLevel }

func (k Sum[T]) validate(int) error     { return nonEmpty("sum", len(k)) }
func (k Product[T]) validate(int) error { return nonEmpty("product", len(k)) }

func nonEmpty(name string, terms int) error {
	if terms == 0 {
		return check.Optionf("a %s of kernels is empty; give it at least one kernel", name)
	}
	return nil
}

func (k Sum[T]) describe() traits.Traits {
	k = slices.Clone(k)
	return merging(&k, "sum", k, false)
}

func (k Product[T]) describe() traits.Traits {
	k = slices.Clone(k)
	t := merging(&k, "product", k, true)
	t.Frequencies = func(s traits.Spectrum) (blas64.General, error) { // a product's transform is a convolution
		sum := dense.New(s.Features, s.Columns)
		for _, factor := range k {
			w, err := s.Of(factor)
			if err != nil {
				return w, err
			}
			add(sum.Data, w.Data)
		}
		return sum, nil
	}
	return t
}

func (k Scaled[T]) describe() traits.Traits {
	t := withVariance(&k, "scaled", "factor", &k.Factor)
	t.Parts = []any{&k.Kernel}
	t.Derive = func(d traits.Derivation) traits.Pullback {
		inner := d.Of(k.Kernel)
		return func(gradient []float64, t traits.Tile) {
			gradient[d.At] += simd.Dot(t.Weights.Data, t.Values.Data)
			floats.Scale(k.Factor, t.Weights.Data)
			floats.Scale(1/k.Factor, t.Values.Data)
			inner(gradient, t)
		}
	}
	return t
}

func (k Constant[T]) describe() traits.Traits {
	t := withVariance(&k, "constant", "value", &k.Value)
	t.Derive = func(d traits.Derivation) traits.Pullback {
		return func(gradient []float64, t traits.Tile) { gradient[d.At] += k.Value * simd.Sum(t.Weights.Data) }
	}
	return t
}

func withVariance(self any, kernel, name string, variance *float64) traits.Traits {
	return traits.Traits{Self: self, Name: kernel, Settings: []traits.Setting{setting(name, variance, traits.Variance)}}
}

// merging describes a sum or a product. In the pullback of a product, a factor's
// weights are multiplied by the values of all the others.
func merging[T any](self any, name string, parts []Kernel[T], product bool) traits.Traits {
	t := traits.Traits{Self: self, Name: name}
	for i := range parts {
		t.Parts = append(t.Parts, &parts[i])
	}
	t.Derive = func(d traits.Derivation) traits.Pullback {
		views, pullbacks := make([]view, len(parts)), make([]traits.Pullback, len(parts))
		for p, part := range parts {
			views[p], pullbacks[p] = ownView(part, d), d.Of(part)
		}
		return func(gradient []float64, t traits.Tile) {
			rows := t.Values.Rows
			work := dense.Borrow((len(parts)+2)*rows, t.Values.Cols)
			defer work.Release()
			slot := func(s int) blas64.General { return dense.Rows(work.General, s*rows, (s+1)*rows) }
			for p, v := range views {
				v.block(slot(p), t.I, t.J)
			}
			part := traits.Tile{I: t.I, J: t.J, Weights: slot(len(parts)), Values: slot(len(parts) + 1)}
			for p, pull := range pullbacks {
				copy(part.Weights.Data, t.Weights.Data)
				copy(part.Values.Data, slot(p).Data)
				for other := range parts {
					if product && other != p {
						simd.Mul(part.Weights.Data, slot(other).Data)
					}
				}
				pull(gradient, part)
			}
		}
	}
	return t
}

func (k Sum[T]) bind(y blas64.General, be backend.Backend) rowBlock { return mergeRows(k, y, be, add) }

func (k Product[T]) bind(y blas64.General, be backend.Backend) rowBlock {
	return mergeRows(k, y, be, simd.Mul)
}

func (k Scaled[T]) bind(y blas64.General, be backend.Backend) rowBlock {
	return mapped(bindRows(k.Kernel.(Vector), y, be), func(v []float64) { floats.Scale(k.Factor, v) })
}

// These are reached through [sampleBinder], which the check for unused code cannot follow.
var _, _, _ = Sum[string].bindSamples, Product[string].bindSamples, Scaled[string].bindSamples

func (k Sum[T]) bindSamples(y []T) boundSamples[T]     { return mergeSamples(k, y, add) }
func (k Product[T]) bindSamples(y []T) boundSamples[T] { return mergeSamples(k, y, simd.Mul) }

func (k Scaled[T]) bindSamples(y []T) boundSamples[T] {
	return Product[T]{k.Kernel, Constant[T]{k.Factor}}.bindSamples(y)
}

func mergeRows[T any](parts []Kernel[T], y blas64.General, be backend.Backend, merge func(dst, v []float64)) rowBlock {
	bound := make([]rowBlock, len(parts))
	for i, k := range parts {
		bound[i] = bindRows(k.(Vector), y, be)
	}
	return func(dst, x blas64.General, from int) {
		combine(dst, len(bound), merge, func(part int, dst blas64.General) { bound[part](dst, x, from) })
	}
}

func mergeSamples[T any](parts []Kernel[T], y []T, merge func(dst, v []float64)) boundSamples[T] {
	bound := make([]boundSamples[T], len(parts))
	for i, k := range parts {
		bound[i] = bindSamples(k, y)
	}
	return func(x []T) view {
		views := make([]view, len(bound))
		for i, against := range bound {
			views[i] = against(x)
		}
		return view{
			block: func(dst blas64.General, i, j int) {
				combine(dst, len(views), merge, func(part int, dst blas64.General) { views[part].block(dst, i, j) })
			},
			self: func(i int) float64 {
				value := dense.New(1, 1)
				combine(value, len(views), merge, func(part int, dst blas64.General) { dst.Data[0] = views[part].self(i) })
				return value.Data[0]
			},
		}
	}
}

// combine fills dst with part 0, and merges each further part into it.
func combine(dst blas64.General, parts int, merge func(dst, v []float64), fill func(part int, dst blas64.General)) {
	next := dense.Borrow(dst.Rows, dst.Cols)
	defer next.Release()
	fill(0, dst)
	for part := 1; part < parts; part++ {
		fill(part, next.General)
		for i := range dst.Rows {
			merge(dense.Row(dst, i), dense.Row(next.General, i))
		}
	}
}

func add(dst, v []float64) { simd.Axpy(1, v, dst) }
