package dataset

import (
	"math"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
)

// exported is an encoding that can describe itself to ONNX. Plain [numbers] do so together.
type exported interface {
	// graph is put, for a column of numbers with NaN for a missing cell. A category is given as its level.
	graph(name string, x onnx.Value) onnx.Value
}

// ONNX serves the export of the package kernelnet. It returns the rows that model makes of the
// encoded ones, given a column for each of the [Encoder.Inputs]: strings for categories, Unix seconds
// for dates, and otherwise numbers. It fails on an input that standard operators cannot encode.
func (e *Encoder) ONNX(columns []onnx.Value, model func(encoded onnx.Value) onnx.Value) (onnx.Value, error) {
	for _, in := range e.inputs {
		switch in.encoding.(type) {
		case exported, *number:
			continue
		}
		if in.Kind == Text {
			return onnx.Value{}, check.Inputf("column %s is free text, which ONNX's operators cannot encode; fit again with it in %s or in %s",
				check.Column(in.Name), optionIgnore, check.Option("Categorical"))
		}
		return onnx.Value{}, check.Inputf("column %s holds sparse rows, which cannot be exported to ONNX; "+
			"fit again on a table with a column for each feature", check.Column(in.Name))
	}
	cells := e.Concealed().graphLevels(columns) // the file should show no more than a saved model does
	all := onnx.Join(cells...)
	isNumber := make([]bool, len(columns))
	for k, column := range columns {
		isNumber[k] = column.Type == onnx.Double
	}
	for _, mark := range e.marks.numbers {
		all = all.Unless(all.Equal(mark).And(isNumber), math.NaN())
	}
	all = all.FailIf(all.Abs().Greater(check.MaxMagnitude), "a number is infinite or over 1e150 in size; give NaN for a blank")
	const blockCells = 1 << 18
	return all.Blocks(min(max(blockCells/e.width, 64), 1<<13), func(block onnx.Value) onnx.Value { return model(e.graph(block)) }), nil
}

// graph encodes rows that have a number or a level for each input.
func (e *Encoder) graph(cells onnx.Value) onnx.Value {
	var parts []onnx.Value
	var places, inputs []int
	var plain numbers
	for k, in := range e.inputs {
		x := cells.Col(k)
		switch enc := in.encoding.(type) {
		case *number:
			plain, inputs = append(plain, enc), append(inputs, k)
			continue
		case *date:
			for _, mark := range enc.instants(e.marks.texts) {
				x = x.Unless(x.Equal(mark), math.NaN())
			}
		}
		parts = append(parts, in.encoding.(exported).graph(in.Name, x))
		places = append(places, dense.Span(in.Offset, in.Offset+in.Width)...)
	}
	if plain != nil {
		parts = append(parts, plain.graph(cells.Pick(inputs)))
	}
	for _, k := range inputs {
		places = append(places, dense.Span(e.inputs[k].Offset, e.inputs[k].Offset+e.inputs[k].Width)...)
	}
	return onnx.Join(parts...).Put(places)
}

// numbers are encoded by a few operators for all. With some for each, a wide table's graph would take minutes to load.
type numbers []*number

func (all numbers) graph(x onnx.Value) onnx.Value {
	var shifts, scales, fills []float64
	var constant []bool
	var outputs []int
	for j, n := range all {
		shifts, scales, fills, constant = append(shifts, n.shift), append(scales, n.scale), append(fills, n.fill), append(constant, n.scale == 0)
		if outputs = append(outputs, j); n.blanks {
			outputs = append(outputs, len(all)+j)
		}
	}
	isMissing := x.IsNaN()
	return onnx.Join(x.Sub(shifts).Div(scales).Unless(isMissing.Or(constant), fills), isMissing.As(onnx.Double)).Pick(outputs)
}

// graph finds no later indices, since the graph has no inputs for them.
func (n lastNumber) graph(_ string, x onnx.Value) onnx.Value {
	return onnx.Join(numbers{n.number}.graph(x), x.Fill(0))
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
