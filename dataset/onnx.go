package dataset

import (
	"math"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
)

// exported is an encoding that can describe itself to ONNX.
type exported interface {
	// graph is put, for a column of numbers with NaN for a missing cell. A category is given as its level.
	graph(name string, x onnx.Value) onnx.Value
}

// ONNX serves the export of the package kernelnet. It returns the rows that model makes of the
// encoded ones, given a column for each of the [Encoder.Inputs]: strings for categories, Unix seconds
// for dates, and otherwise numbers. It fails on an input that standard operators cannot encode.
func (e *Encoder) ONNX(columns []onnx.Value, model func(encoded onnx.Value) onnx.Value) (onnx.Value, error) {
	for _, in := range e.inputs {
		if _, ok := in.encoding.(exported); ok {
			continue
		} else if in.Kind == Text {
			return onnx.Value{}, check.Inputf("column %s is free text, which ONNX's operators cannot encode; fit again with it in %s or in %s",
				check.Column(in.Name), optionIgnore, check.Option("Categorical"))
		}
		return onnx.Value{}, check.Inputf("column %s holds sparse rows, which cannot be exported to ONNX; "+
			"fit again on a table with a column for each feature", check.Column(in.Name))
	}
	cells := e.Concealed().graphLevels(columns) // the file should show no more than a saved model does
	for k, in := range e.inputs {
		if columns[k].Type == onnx.Double {
			cells[k] = e.marks.graph(columns[k], in.encoding)
		}
	}
	all := onnx.Join(cells...)
	all = all.FailIf(all.Abs().Greater(check.MaxMagnitude), "a number is infinite or over 1e150 in size; give NaN for a blank")
	const blockCells = 1 << 18
	return all.Blocks(min(max(blockCells/e.width, 64), 1<<13), func(block onnx.Value) onnx.Value {
		encoded := make([]onnx.Value, len(e.inputs))
		for k, in := range e.inputs {
			encoded[k] = in.encoding.(exported).graph(in.Name, block.Col(k))
		}
		return model(onnx.Join(encoded...))
	}), nil
}

// graph blanks the numbers that stand for a missing cell.
func (m *missingMarks) graph(x onnx.Value, enc encoding) onnx.Value {
	marks := m.numbers
	if d, ok := enc.(*date); ok {
		marks = append(d.instants(m.texts), marks...)
	}
	for _, mark := range marks {
		x = x.Unless(x.Equal(mark), math.NaN())
	}
	return x
}

func (s scaling) graph(x onnx.Value) onnx.Value {
	if s.scale == 0 {
		return x.Fill(s.fill)
	}
	return x.Sub(s.shift).Div(s.scale)
}

// withMissing is [markMissing].
func withMissing(encoded, isMissing onnx.Value, blanks bool) onnx.Value {
	if blanks {
		return onnx.Join(encoded, isMissing.As(onnx.Double))
	}
	return encoded
}

func (n *number) graph(_ string, x onnx.Value) onnx.Value {
	return withMissing(n.scaling.graph(x).Unless(x.IsNaN(), n.fill), x.IsNaN(), n.blanks)
}

// graph finds no later indices, since the graph has no inputs for them.
func (n lastNumber) graph(name string, x onnx.Value) onnx.Value {
	return onnx.Join(n.number.graph(name, x), x.Fill(0))
}

func (exposure) graph(name string, x onnx.Value) onnx.Value {
	return x.FailIf(x.IsNaN().Or(x.Less(1/check.MaxMagnitude)), "column "+name+": the exposure must be above 0")
}

func (c *category) graph(_ string, level onnx.Value) onnx.Value {
	_, outputs := c.describe()
	shares := append(make([]float64, 0, len(outputs)), c.shares...)[:len(outputs)]
	ones := level.Equal(dense.Span(0, len(outputs))).As(onnx.Double)
	return ones.Add(level.Greater(len(outputs) - 1).As(onnx.Double).Mul(shares))
}

func (c *code) graph(_ string, level onnx.Value) onnx.Value {
	last := len(c.names) - 1
	if c.blanks {
		last++
	}
	return level.Unless(level.Greater(last), -1)
}
