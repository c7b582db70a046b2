package onnx

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// reshape lays the elements out in rows of another length.
func (v Value) reshape(cols int) Value { return apply("Reshape", v.Type, cols, v, list(-1, cols)) }

// flat returns the elements as a vector, which is no matrix.
func (v Value) flat() Value {
	if c := v.node.constant; c != nil { // ONNX Runtime 1.24 fails if it folds many strings itself
		return Value{node: &node{constant: &tensor{c.element, []int{c.shape[0] * v.Cols}, c.data}}, Type: v.Type}
	}
	return apply("Reshape", v.Type, 0, v, list(-1))
}

// rows returns their number, as a vector.
func (v Value) rows() Value { return apply("Shape", Int, 0, v).with("end", 1) }

// Fill returns a row of numbers, once for each row of v.
func (v Value) Fill(row Operand) Value { return v.Repeat(Row(Double, row)) }

// Repeat returns a row of any type, once for each row of v.
func (v Value) Repeat(row Value) Value {
	return apply("Expand", row.Type, row.Cols, row, concat(0, v.rows(), list(1)))
}

func concat(axis int, parts ...Value) Value {
	if len(parts) == 1 {
		return parts[0]
	}
	return apply("Concat", parts[0].Type, parts[0].Cols, parts...).with("axis", axis)
}

// Join puts matrices side by side.
func Join(parts ...Value) Value {
	joined := concat(1, parts...)
	for _, part := range parts[1:] {
		joined.Cols += part.Cols
	}
	return joined
}

// Slice returns the columns from lo to hi-1.
func (v Value) Slice(lo, hi int) Value {
	if lo == 0 && hi == v.Cols {
		return v
	}
	return apply("Slice", v.Type, hi-lo, v, list(lo), list(hi), list(1))
}

// Col returns one column.
func (v Value) Col(j int) Value { return v.Slice(j, j+1) }

// Pick returns the listed columns, of which there must be some.
func (v Value) Pick(columns []int) Value {
	if lo, hi := columns[0], columns[0]+len(columns); slices.Equal(columns, dense.Span(lo, hi)) {
		return v.Slice(lo, hi)
	}
	return apply("GatherElements", v.Type, len(columns), v, v.Repeat(Row(Int, columns))).with("axis", 1)
}

// Put moves each column to its place in a permutation.
func (v Value) Put(places []int) Value {
	columns := make([]int, len(places))
	for j, place := range places {
		columns[place] = j
	}
	return v.Pick(columns)
}

// Take replaces each element of v with the row of a table that it numbers.
func (v Value) Take(table Value) Value {
	if table.Cols == 1 { // which ONNX Runtime does several times as fast in this way
		return apply("GatherElements", table.Type, 0, table.flat(), v.As(Int).flat()).reshape(v.Cols)
	}
	return apply("Gather", table.Type, 0, table, v.As(Int)).reshape(v.Cols * table.Cols)
}

// Times returns the matrix product. It is no MatMul, which ONNX Runtime fuses with its
// neighbours into operators of single precision.
func (v Value) Times(w blas64.General) Value { return apply("Gemm", Double, w.Cols, v, Matrix(w)) }

// Dot returns the product of each row with some weights.
func (v Value) Dot(weights []float64) Value { return v.Times(dense.Of(len(weights), 1, weights)) }

func (v Value) RowSums() Value   { return apply("ReduceSum", v.Type, 1, v, list(1)) }
func (v Value) RowMaxima() Value { return apply("ReduceMax", v.Type, 1, v, list(1)) }

// SumRuns cuts each row into runs of so many columns, and adds those up.
func (v Value) SumRuns(cols int) Value {
	runs := apply("Reshape", v.Type, 0, v, list(-1, v.Cols/cols, cols))
	return apply("ReduceSum", v.Type, cols, runs, list(1)).with("keepdims", 0)
}

// Any tells, in one element, whether a condition holds anywhere.
func (v Value) Any() Value { return apply("ReduceSum", Int, 1, v.As(Int)).Greater(0) }

// ArgMax returns the first column that has a row's largest element, and ArgMin its smallest.
func (v Value) ArgMax() Value { return apply("ArgMax", Int, 1, v).with("axis", 1) }
func (v Value) ArgMin() Value { return apply("ArgMin", Int, 1, v).with("axis", 1) }

func (v Value) Softmax() Value { return v.unary("Softmax") }

// Sorted puts each row in ascending order.
func (v Value) Sorted() Value {
	sorted := apply("TopK", v.Type, v.Cols, v, list(v.Cols)).with("largest", 0)
	sorted.node.outputs = 2
	return sorted
}

// SquaredDistances returns those from each row of v to each row of points.
func (v Value) SquaredDistances(points blas64.General) Value {
	centre := make([]float64, points.Cols) // about which the expansion loses few digits
	for _, point := range dense.Split(points) {
		floats.AddScaled(centre, 1/float64(points.Rows), point)
	}
	// ‖x − p‖² is the product of (x, ‖x‖², 1) and (−2p, 1, ‖p‖²).
	terms := dense.New(points.Rows, points.Cols+2)
	for i, row := range dense.Split(terms) {
		p := floats.SubTo(row[:points.Cols], dense.Row(points, i), centre)
		row[len(p)], row[len(p)+1] = 1, floats.Dot(p, p)
		floats.Scale(-2, p)
	}
	x := v.Sub(centre)
	return Join(x, x.Mul(x).RowSums(), v.Fill(1)).Times(dense.Transpose(terms)).Max(0)
}
