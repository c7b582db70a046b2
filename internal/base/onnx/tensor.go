package onnx

import (
	"encoding/binary"
	"math"
	"reflect"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is part of a file. The numbers of its fields are those of onnx.proto.
type message []byte

func (m message) int(field protowire.Number, v int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

func (m message) bytes(field protowire.Number, b []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), b)
}

func (m message) text(field protowire.Number, s string) message { return m.bytes(field, []byte(s)) }

// tensor is a constant.
type tensor struct {
	element Type
	shape   []int
	data    message
}

// newTensor returns the vector of one Go value or a slice of them.
func newTensor(t Type, values Operand) *tensor {
	const stringData, rawData = 6, 9
	all := reflect.ValueOf(values)
	if all.Kind() != reflect.Slice {
		all = reflect.Append(reflect.Zero(reflect.SliceOf(all.Type())), all)
	}
	c := &tensor{element: t, shape: []int{all.Len()}}
	var raw []byte
	for i := range all.Len() {
		switch v := all.Index(i); {
		case t == String:
			c.data = c.data.text(stringData, v.String())
		case t == Bool:
			raw = append(raw, byte(protowire.EncodeBool(v.Bool())))
		case t == Double && v.CanFloat():
			raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(v.Float()))
		case t == Double:
			raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(float64(v.Int())))
		case t == Uint32:
			raw = binary.LittleEndian.AppendUint32(raw, uint32(v.Uint()))
		case v.CanUint():
			raw = binary.LittleEndian.AppendUint64(raw, v.Uint())
		default:
			raw = binary.LittleEndian.AppendUint64(raw, uint64(v.Int()))
		}
	}
	if t != String {
		c.data = c.data.bytes(rawData, raw)
	}
	return c
}

// encode returns a TensorProto without a name.
func (c *tensor) encode() (m message) {
	const dims, dataType = 1, 2
	for _, size := range c.shape {
		m = m.int(dims, size)
	}
	return append(m.int(dataType, int(c.element)), c.data...)
}

// describe returns the ValueInfoProto of a tensor. A dimension is a size, a name, or nil if it is unknown.
func describe(name string, t Type, dimensions ...any) message {
	const infoName, infoType, tensorType, elementType, shapeField, dim, dimValue, dimParam = 1, 2, 1, 1, 2, 1, 1, 2
	var shape message
	for _, d := range dimensions {
		var own message
		switch d := d.(type) {
		case int:
			own = own.int(dimValue, d)
		case string:
			own = own.text(dimParam, d)
		}
		shape = shape.bytes(dim, own)
	}
	typed := message{}.int(elementType, int(t)).bytes(shapeField, shape)
	return message{}.text(infoName, name).bytes(infoType, message{}.bytes(tensorType, typed))
}

// encode returns an AttributeProto. A message is taken for a graph.
func (a attribute) encode() message {
	const name, integer, text, tensorField, graph, kind = 1, 3, 4, 5, 6, 20
	m := message{}.text(name, a.name)
	switch v := a.value.(type) {
	case int:
		return m.int(integer, v).int(kind, 2)
	case string:
		return m.text(text, v).int(kind, 3)
	case *tensor:
		return m.bytes(tensorField, v.encode()).int(kind, 4)
	}
	return m.bytes(graph, a.value.(message)).int(kind, 5)
}
