// Package onnx writes a computation as an ONNX model, in standard operators and double precision.
//
// A [Value] is an expression for a matrix with a row for each row of a batch. Values are
// immutable, and belong to no graph until [Model.Marshal] writes those that its outputs need.
package onnx

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Type is that of a value's elements, by its number in ONNX.
type Type int

// The types.
const (
	Float32 Type = 1
	Int     Type = 7
	String  Type = 8
	Bool    Type = 9
	Double  Type = 11
	Uint32  Type = 12
	Uint64  Type = 13
)

// Value is a matrix that the graph computes. A single row or column is repeated to suit the other operand.
type Value struct {
	node   *node
	output int
	Type   Type
	Cols   int
}

// An Operand is a [Value], a Go constant or a slice of constants, which stands for one row.
// Constants take the type of the value that they meet.
type Operand any

// node is an operator, or else a constant, an input, a loop's variable or a refusal.
type node struct {
	op         string
	inputs     []Value
	attributes []attribute
	outputs    int    // if there are several
	name       string // of an input, or what a runtime should say if the operator fails
	constant   *tensor
	body       *body
	err        error
}

// attribute holds an int, a string or a *tensor.
type attribute struct {
	name  string
	value any
}

func apply(op string, t Type, cols int, inputs ...Value) Value {
	return Value{node: &node{op: op, inputs: inputs}, Type: t, Cols: cols}
}

// with sets an attribute of an operator that has just been applied.
func (v Value) with(name string, value any) Value {
	v.node.attributes = append(v.node.attributes, attribute{name, value})
	return v
}

// Input returns the column that the caller of the model gives under a name.
func Input(name string, t Type) Value {
	return Value{node: &node{name: name}, Type: t}.reshape(1)
}

// Refuse returns a value that cannot be computed. A model that needs it fails with err.
func Refuse(cols int, err error) Value { return Value{node: &node{err: err}, Type: Double, Cols: cols} }

// Row returns a constant of one row.
func Row(t Type, values Operand) Value {
	if v, ok := values.(Value); ok {
		return v
	}
	c := newTensor(t, values)
	c.shape = []int{1, c.shape[0]}
	return Value{node: &node{constant: c}, Type: t, Cols: c.shape[1]}
}

// Column returns a constant of one column.
func Column(t Type, values Operand) Value {
	v := Row(t, values)
	slices.Reverse(v.node.constant.shape)
	v.Cols = 1
	return v
}

// Matrix returns a constant.
func Matrix(a blas64.General) Value {
	v := Row(Double, dense.Clone(a).Data)
	v.node.constant.shape, v.Cols = []int{a.Rows, a.Cols}, a.Cols
	return v
}

// list returns a vector of integers, as operators take their axes and shapes.
func list(values ...int) Value {
	return Value{node: &node{constant: newTensor(Int, values)}, Type: Int}
}

func (v Value) elementwise(op string, t Type, operand Operand) Value {
	w := Row(v.Type, operand)
	if v.Type != w.Type || v.Cols != w.Cols && min(v.Cols, w.Cols) > 1 {
		return Refuse(v.Cols, fmt.Errorf("onnx: the operands of %s differ in type or width", op))
	}
	return apply(op, t, max(v.Cols, w.Cols), v, w)
}

func (v Value) Add(w Operand) Value { return v.elementwise("Add", v.Type, w) }
func (v Value) Sub(w Operand) Value { return v.elementwise("Sub", v.Type, w) }
func (v Value) Min(w Operand) Value { return v.elementwise("Min", v.Type, w) }
func (v Value) Max(w Operand) Value { return v.elementwise("Max", v.Type, w) }
func (v Value) Pow(w Operand) Value { return v.elementwise("Pow", v.Type, w) }
func (v Value) Xor(w Operand) Value { return v.elementwise("BitwiseXor", v.Type, w) }
func (v Value) And(w Operand) Value { return v.elementwise("And", Bool, w) }
func (v Value) Or(w Operand) Value  { return v.elementwise("Or", Bool, w) }

func (v Value) Equal(w Operand) Value   { return v.elementwise("Equal", Bool, w) }
func (v Value) Less(w Operand) Value    { return v.elementwise("Less", Bool, w) }
func (v Value) Greater(w Operand) Value { return v.elementwise("Greater", Bool, w) }

func (v Value) Mul(w Operand) Value {
	if c, ok := nearOne(w); ok {
		return v.Mul(2).Mul(c / 2)
	}
	return v.elementwise("Mul", v.Type, w)
}

func (v Value) Div(w Operand) Value {
	if c, ok := nearOne(w); ok {
		return v.Mul(2).Div(2 * c)
	}
	return v.elementwise("Div", v.Type, w)
}

// nearOne finds a lone factor that is 1 in single precision only. ONNX Runtime would drop it.
func nearOne(w Operand) (c float64, ok bool) {
	if row, isRow := w.([]float64); isRow && len(row) == 1 {
		w = row[0]
	}
	c, ok = w.(float64)
	return c, ok && c != 1 && float32(c) == 1
}

func (v Value) Clip(low, high Operand) Value { return v.Max(low).Min(high) }

// Mod returns what is left of v above a multiple of m.
func (v Value) Mod(m Operand) Value {
	if v.Type != Double {
		return v.elementwise("Mod", v.Type, m)
	}
	signed := v.elementwise("Mod", Double, m).with("fmod", 1)
	return signed.Add(signed.Less(0).As(Double).Mul(m))
}

// ShiftRight shifts the bits of integers, and fills with zeros.
func (v Value) ShiftRight(bits int) Value {
	return v.As(Uint64).elementwise("BitShift", Uint64, bits).with("direction", "RIGHT").As(v.Type)
}

func (v Value) unary(op string) Value { return apply(op, v.Type, v.Cols, v) }

func (v Value) Abs() Value   { return v.unary("Abs") }
func (v Value) Exp() Value   { return v.unary("Exp") }
func (v Value) Log() Value   { return v.unary("Log") }
func (v Value) Sqrt() Value  { return v.unary("Sqrt") }
func (v Value) Floor() Value { return v.unary("Floor") }
func (v Value) Sin() Value   { return v.unary("Sin") }
func (v Value) Tanh() Value  { return v.unary("Tanh") }
func (v Value) Not() Value   { return v.unary("Not") }
func (v Value) IsNaN() Value { return apply("IsNaN", Bool, v.Cols, v) }

// Erf has single precision, the only one in which ONNX Runtime has it.
func (v Value) Erf() Value { return v.As(Float32).unary("Erf").As(Double) }

// Sigmoid returns 1/(1 + exp(−v)).
func (v Value) Sigmoid() Value { return v.Mul(-1).Exp().Add(1).unary("Reciprocal") }

// As converts the elements.
func (v Value) As(t Type) Value {
	if v.Type == t {
		return v
	}
	return apply("Cast", t, v.Cols, v).with("to", int(t))
}

// Unless returns v, but the operand where the condition holds.
func (v Value) Unless(condition Value, operand Operand) Value {
	w := Row(v.Type, operand)
	return apply("Where", v.Type, max(v.Cols, w.Cols, condition.Cols), condition, w, v)
}

// FailIf returns v. A run in which the condition holds anywhere fails, and shows the message.
func (v Value) FailIf(condition Value, message string) Value {
	// No operator raises an error, but an index out of range does, under the operator's name.
	zero := apply("Gather", v.Type, 1, Value{node: &node{constant: newTensor(v.Type, 0)}}, condition.As(Int).RowSums())
	zero.node.name = message
	return v.Add(zero)
}
