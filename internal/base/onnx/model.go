package onnx

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// MaxBytes bounds a file, as Protocol Buffers do.
const MaxBytes = 1<<31 - 1

// ErrTooLarge is the error for a model past that bound.
var ErrTooLarge = check.Inputf("the model would pass 2 GiB, the limit of an ONNX file; fit it on fewer rows or landmarks")

const (
	irVersion, opset   = 9, 20
	mlDomain, mlOpset  = "ai.onnx.ml", 4
	labelEncoder       = "LabelEncoder" // the only operator of that domain in use
	batch, producerTag = "rows", "kernelnet"
)

// The fields of a GraphProto.
const graphNode, graphName, graphConstant, graphInput, graphOutput = 1, 2, 5, 11, 12

// Model is a graph from named columns to named outputs.
type Model struct {
	Inputs   []Value // from [Input]
	Outputs  []Output
	Metadata map[string]string
}

// Output is a matrix or, if it has one column, a vector. Its name must be no input's.
type Output struct {
	Name string
	Value
}

// Marshal returns the model's file.
func (m *Model) Marshal() ([]byte, error) {
	w := writer{written: map[*node]written{}, constants: map[[sha256.Size]byte]written{}, taken: map[string]bool{}}
	top := w.open()
	for _, v := range m.Inputs {
		in := v.node.inputs[0].node
		w.written[in], w.taken[in.name] = written{names: []string{in.name}}, true
		top.graph = top.graph.bytes(graphInput, describe(in.name, v.Type, batch))
	}
	for _, out := range m.Outputs {
		w.taken[out.Name] = true
	}
	for _, out := range m.Outputs {
		if out.Cols == 1 {
			w.result(out.Name, out.flat(), batch)
		} else {
			w.result(out.Name, out.Value, batch, out.Cols)
		}
	}
	if w.err != nil {
		return nil, w.err
	}
	const graph, opsets, metadata, key, value = 7, 8, 14, 1, 2
	file := header().bytes(graph, top.graph).
		bytes(opsets, message{}.int(value, opset)).bytes(opsets, message{}.text(key, mlDomain).int(value, mlOpset))
	for _, name := range slices.Sorted(maps.Keys(m.Metadata)) {
		file = file.bytes(metadata, message{}.text(key, name).text(value, m.Metadata[name]))
	}
	if len(file) > MaxBytes {
		return nil, ErrTooLarge
	}
	return file, nil
}

func header() message {
	const version, producer = 1, 2
	return message{}.int(version, irVersion).text(producer, producerTag)
}

// Holds reports whether a file that begins so was written by this package.
func Holds(head []byte) bool { return bytes.HasPrefix(head, header()) }

// writer puts each operator into the outermost graph that knows its inputs, so that a
// loop repeats only what changes.
type writer struct {
	scopes    []*scope // the model's graph, and then the bodies that are being written
	written   map[*node]written
	constants map[[sha256.Size]byte]written
	taken     map[string]bool
	names     int
	err       error
}

type scope struct {
	graph message
	reads map[int]bool // the depths of the graphs whose values it uses
}

// written is where a node's outputs are found.
type written struct {
	names []string
	depth int
}

func (w *writer) open() *scope {
	s := &scope{message{}.text(graphName, w.newName()), map[int]bool{}}
	w.scopes = append(w.scopes, s)
	return s
}

func (w *writer) newName() string {
	for {
		w.names++
		if name := "v" + strconv.Itoa(w.names); !w.taken[name] {
			return name
		}
	}
}

// result makes v an output of the innermost graph.
func (w *writer) result(name string, v Value, dimensions ...any) {
	from, depth := w.value(v)
	s := w.scopes[len(w.scopes)-1]
	s.reads[depth] = true
	s.graph = s.graph.bytes(graphNode, encodeNode(&node{op: "Identity"}, []string{from}, []string{name})).
		bytes(graphOutput, describe(name, v.Type, dimensions...))
}

func (w *writer) value(v Value) (name string, depth int) {
	at, ok := w.written[v.node]
	switch {
	case ok:
	case v.node.err != nil || w.err != nil:
		w.err = cmp.Or(w.err, v.node.err)
		return "", 0
	case v.node.constant != nil:
		at = w.constant(v.node.constant)
	default:
		at = w.operator(*v.node)
	}
	w.written[v.node] = at
	return at.names[v.output], at.depth
}

func (w *writer) constant(c *tensor) written {
	const name = 8
	encoded := c.encode()
	sum := sha256.Sum256(encoded)
	at, ok := w.constants[sum]
	if top := w.scopes[0]; !ok {
		at = written{names: []string{w.newName()}}
		w.constants[sum], top.graph = at, top.graph.bytes(graphConstant, encoded.text(name, at.names[0]))
		if len(top.graph) > MaxBytes {
			w.err = ErrTooLarge
		}
	}
	return at
}

func (w *writer) operator(n node) (at written) {
	var inputs []string
	reads := map[int]bool{0: true}
	for _, v := range n.inputs {
		name, depth := w.value(v)
		inputs, reads[depth] = append(inputs, name), true
	}
	if n.body != nil {
		inner := w.body(n.body)
		n.attributes = []attribute{{"body", inner.graph}}
		maps.Copy(reads, inner.reads)
	}
	for range max(1, n.outputs) {
		at.names = append(at.names, w.newName())
	}
	at.depth = slices.Max(slices.Collect(maps.Keys(reads)))
	s := w.scopes[at.depth]
	s.graph = s.graph.bytes(graphNode, encodeNode(&n, inputs, at.names))
	maps.Copy(s.reads, reads)
	return at
}

func (w *writer) body(b *body) *scope {
	dimensions := func(v Value) []any {
		if v.Cols == 0 {
			return nil
		}
		return []any{nil, v.Cols}
	}
	depth, s := len(w.scopes), w.open()
	for _, v := range b.variables {
		name := w.newName()
		w.written[v.node] = written{[]string{name}, depth}
		s.graph = s.graph.bytes(graphInput, describe(name, v.Type, dimensions(v)...))
	}
	for _, v := range b.results {
		w.result(w.newName(), v, dimensions(v)...)
	}
	w.scopes = w.scopes[:depth]
	delete(s.reads, depth)
	return s
}

func encodeNode(n *node, inputs, outputs []string) (m message) {
	const input, output, name, opType, attributeField, domain = 1, 2, 3, 4, 5, 7
	for _, in := range inputs {
		m = m.text(input, in)
	}
	for _, out := range outputs {
		m = m.text(output, out)
	}
	if m = m.text(opType, n.op); n.op == labelEncoder {
		m = m.text(domain, mlDomain)
	}
	// ONNX Runtime 1.18 needs every name, since it names the operators that it fuses after them.
	m = m.text(name, strings.TrimSpace(n.name+" ("+outputs[0]+")"))
	for _, a := range n.attributes {
		m = m.bytes(attributeField, a.encode())
	}
	return m
}
