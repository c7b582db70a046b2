package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// tile is the part of a kernel matrix whose top left corner is (i, j), with a
// weight on each value. Both matrices are compact.
type tile struct {
	i, j            int
	weights, values blas64.General
}

// pullback adds Σ weight·∂value/∂log θ over a tile to the gradient, for each
// parameter θ of one kernel. It may overwrite the tile. Passing weights down the
// kernel's tree in this way costs no matrix per parameter.
type pullback func(gradient []float64, t tile)

// differentiator builds pullbacks, numbering parameters as [mapParameters] does.
type differentiator struct {
	be   backend.Backend
	next int
	err  error
}

// take numbers the next count parameters and returns the first.
func (d *differentiator) take(count int) int {
	d.next += count
	return d.next - count
}

// differentiate returns the pullback of k on the samples. The columns of rows
// have been divided by the scales whose parameters start at each of scaledBy.
func differentiate[T any](d *differentiator, k kernelmat.Kernel[T], samples []T, scaledBy []int) pullback {
	recur := func(k kernelmat.Kernel[T]) pullback { return differentiate(d, k, samples, scaledBy) }
	source := func(k kernelmat.Kernel[T]) *kernelmat.Source {
		src, err := kernelmat.NewSourceOf(k, samples, nil, d.be)
		if err != nil {
			d.err = err
		}
		return src
	}
	switch k := k.(type) {
	case kernelmat.Sum[T]:
		return throughParts(mapSlice(k, source), mapSlice(k, recur), false)
	case kernelmat.Product[T]:
		return throughParts(mapSlice(k, source), mapSlice(k, recur), true)
	case kernelmat.Normalized[T]:
		return throughNormalization(source(k.Kernel), recur(k.Kernel))
	case kernelmat.Constant[T]:
		at := d.take(1)
		return func(gradient []float64, t tile) { gradient[at] += k.Value * simd.Sum(t.weights.Data) }
	case kernelmat.Scaled[T]:
		at, inner := d.take(1), recur(k.Kernel)
		return func(gradient []float64, t tile) {
			gradient[at] += simd.Dot(t.weights.Data, t.values.Data)
			floats.Scale(k.Factor, t.weights.Data)
			floats.Scale(1/k.Factor, t.values.Data)
			inner(gradient, t)
		}
	}
	if vector, ok := any(k).(kernelmat.Vector); ok {
		return d.onRows(vector, any(samples).([][]float64), scaledBy)
	}
	return noParameters
}

func noParameters([]float64, tile) {}

// throughParts is the pullback of a sum or a product. A factor's weights are
// multiplied by the values of all the others.
func throughParts(sources []*kernelmat.Source, parts []pullback, product bool) pullback {
	return func(gradient []float64, t tile) {
		rows, cols := t.values.Rows, t.values.Cols
		work, release := borrow((len(parts)+2)*rows, cols)
		defer scratch.Put(release)
		slot := func(s int) blas64.General { return dense.Rows(work, s*rows, (s+1)*rows) }
		for p, src := range sources {
			src.Block(slot(p), t.i, t.j)
		}
		part := tile{t.i, t.j, slot(len(parts)), slot(len(parts) + 1)}
		for p, pull := range parts {
			copy(part.weights.Data, t.weights.Data)
			copy(part.values.Data, slot(p).Data)
			for other := range parts {
				if product && other != p {
					simd.Mul(part.weights.Data, slot(other).Data)
				}
			}
			pull(gradient, part)
		}
	}
}

// throughNormalization is the pullback of kᵢⱼ/√(kᵢᵢ·kⱼⱼ), which depends on the
// diagonal as well as on the tile.
func throughNormalization(src *kernelmat.Source, inner pullback) pullback {
	if src == nil {
		return nil
	}
	self := src.Diagonal()
	return func(gradient []float64, t tile) {
		rowSums, columnSums := make([]float64, t.values.Rows), make([]float64, t.values.Cols)
		for r := range rowSums {
			weights := dense.Row(t.weights, r)
			for c, v := range dense.Row(t.values, r) {
				rowSums[r] += weights[c] * v
				columnSums[c] += weights[c] * v
				if norm := math.Sqrt(self[t.i+r] * self[t.j+c]); norm > 0 {
					weights[c] /= norm
				}
			}
		}
		src.Block(t.values, t.i, t.j)
		inner(gradient, t)
		one := tile{weights: dense.New(1, 1), values: dense.New(1, 1)}
		throughDiagonal := func(first int, sums []float64) {
			for s, sum := range sums {
				if i := first + s; self[i] > 0 {
					one.i, one.j, one.weights.Data[0], one.values.Data[0] = i, i, -sum/(2*self[i]), self[i]
					inner(gradient, one)
				}
			}
		}
		throughDiagonal(t.i, rowSums)
		throughDiagonal(t.j, columnSums)
	}
}

func (d *differentiator) throughScales(k kernelmat.ARD, rows [][]float64, scaledBy []int) pullback {
	if differentiable(k.Kernel) {
		scaledBy = append(slices.Clip(scaledBy), d.take(len(k.Scales)))
	}
	scaled := split(stack(rows))
	for _, row := range scaled {
		floats.Div(row, k.Scales)
	}
	return differentiate(d, k.Kernel, scaled, scaledBy)
}
