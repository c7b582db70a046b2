package kernelmat

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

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

func (k Normalized[T]) String() string { return fmt.Sprintf("normalized(%v)", k.Kernel) }

func (k Normalized[T]) describe() traits.Traits {
	return traits.Traits{Self: &k, Name: "normalized", Parts: []any{&k.Kernel}, Derive: k.derive, Unbounded: true}
}

func (k Normalized[T]) bind(y blas64.General, be backend.Backend) rowBlock {
	inner := k.Kernel.(Vector)
	block, scales := bindRows(inner, y, be), inverseNorms(selfOf(inner, y), y.Rows)
	return func(dst, x blas64.General, from int) {
		block(dst, x, from)
		for i := range dst.Rows {
			a, out := dense.Row(x, i), dense.Row(dst, i)
			simd.Mul(out, scales[from:from+len(out)])
			floats.Scale(inverseNorm(inner.Eval(a, a)), out)
		}
	}
}

func inverseNorms(self func(int) float64, n int) []float64 {
	scales := make([]float64, n)
	for i := range scales {
		scales[i] = inverseNorm(self(i))
	}
	return scales
}

var _ = Normalized[string].bindSamples // reached through [sampleBinder]

func (k Normalized[T]) bindSamples(y []T) boundSamples[T] {
	inner := bindSamples(k.Kernel, y)
	columnScales := inverseNorms(inner(nil).self, len(y))
	return func(x []T) view {
		v, rowScales := inner(x), columnScales
		if x != nil {
			rowScales = inverseNorms(v.self, len(x))
		}
		return view{
			block: func(dst blas64.General, i, j int) {
				v.block(dst, i, j)
				for r := range dst.Rows {
					out := dense.Row(dst, r)
					for c := range out {
						out[c] *= rowScales[i+r] * columnScales[j+c]
					}
				}
			},
			self: func(i int) float64 { return v.self(i) * (rowScales[i] * rowScales[i]) },
		}
	}
}

// derive differentiates kᵢⱼ/√(kᵢᵢ·kⱼⱼ), which depends on the diagonal as well as on the tile.
func (k Normalized[T]) derive(d traits.Derivation) traits.Pullback {
	matrix, inner := ownView(k.Kernel, d), d.Of(k.Kernel)
	scales := inverseNorms(matrix.self, len(d.Samples.([]T)))
	return func(gradient []float64, t traits.Tile) {
		rowSums, columnSums := make([]float64, t.Values.Rows), make([]float64, t.Values.Cols)
		for r := range rowSums {
			weights := dense.Row(t.Weights, r)
			for c, v := range dense.Row(t.Values, r) {
				rowSums[r] += weights[c] * v
				columnSums[c] += weights[c] * v
				weights[c] *= scales[t.I+r] * scales[t.J+c]
			}
		}
		matrix.block(t.Values, t.I, t.J)
		inner(gradient, t)
		one := traits.Tile{Weights: dense.New(1, 1), Values: dense.New(1, 1)}
		throughDiagonal := func(first int, sums []float64) {
			for s, sum := range sums {
				i := first + s
				one.I, one.J = i, i
				one.Weights.Data[0], one.Values.Data[0] = -sum*scales[i]*scales[i]/2, matrix.self(i)
				inner(gradient, one)
			}
		}
		throughDiagonal(t.I, rowSums)
		throughDiagonal(t.J, columnSums)
	}
}
