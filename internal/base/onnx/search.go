package onnx

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Map replaces each element that is among the keys with its integer, and any other with a default.
func (v Value) Map(keys, integers Operand, otherwise int) Value {
	if newTensor(v.Type, keys).shape[0] == 0 {
		return v.Repeat(Row(Int, slices.Repeat([]int{otherwise}, v.Cols)))
	}
	return apply(labelEncoder, Int, v.Cols, v).with("keys_tensor", newTensor(v.Type, keys)).
		with("values_tensor", newTensor(Int, integers)).with("default_tensor", newTensor(Int, otherwise))
}

// Index returns the position of each element among the keys, or a default.
func (v Value) Index(keys []float64, otherwise int) Value {
	return v.Map(keys, dense.Span(0, len(keys)), otherwise)
}

// Search counts the marks that lie below each element. Each column has its own, which ascend.
func (v Value) Search(marks [][]float64) Value {
	// ONNX has no sorted search, so this bisects, in lists that are padded to a power of two.
	var padded []float64
	var starts, sizes []int
	for _, own := range marks {
		size := 1 << bits.Len(uint(len(own)))
		starts, sizes = append(starts, len(padded)), append(sizes, size)
		padded = append(append(append(padded, 0), own...), slices.Repeat([]float64{math.Inf(1)}, size-1-len(own))...)
	}
	at, table := Row(Int, starts), Column(Double, padded)
	for step := max(1, slices.Max(sizes)/2); step > 0; step /= 2 {
		steps := make([]int, len(sizes))
		for j, size := range sizes {
			if step < size {
				steps[j] = step
			}
		}
		at = at.Add(at.Add(steps).Take(table).Less(v).As(Int).Mul(steps))
	}
	return at.Sub(starts)
}

// Interpolate follows a broken line for each column. The lines are level beyond their ends.
func (v Value) Interpolate(knots, values [][]float64) Value {
	var from, run, base, rise []float64 // of each piece, the level ones included
	var starts []int
	for j, own := range knots {
		starts = append(starts, len(from))
		for k := range len(own) + 1 {
			lo, hi := max(k-1, 0), min(k, len(own)-1)
			from, run = append(from, own[lo]), append(run, own[hi]-own[lo])
			base, rise = append(base, values[j][lo]), append(rise, values[j][hi]-values[j][lo])
			if own[hi] == own[lo] {
				run[len(run)-1] = math.Inf(1)
			}
		}
	}
	piece := v.Search(knots).Add(starts)
	of := func(all []float64) Value { return piece.Take(Column(Double, all)) }
	return of(base).Add(of(rise).Mul(v.Sub(of(from)).Div(of(run))))
}

// Place returns k for an element at its column's k-th knot, and a fraction for one between two.
func (v Value) Place(knots [][]float64) Value {
	places := make([][]float64, len(knots))
	for j, own := range knots {
		for k := range own {
			places[j] = append(places[j], float64(k))
		}
	}
	return v.Interpolate(knots, places)
}

// Between interpolates a list of values for each column, at such places. A single column serves every list.
func (v Value) Between(values [][]float64) Value {
	var all []float64
	var starts []int
	for _, own := range values {
		starts, all = append(starts, len(all)), append(append(all, own...), own[len(own)-1])
	}
	table, k := Column(Double, all), v.Floor()
	at := k.As(Int).Add(starts)
	before := at.Take(table)
	return before.Add(at.Add(1).Take(table).Sub(before).Mul(v.Sub(k)))
}
