package columns

import (
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
)

// GraphValues is [Input.Value] in ONNX, with a column for each input.
func GraphValues(rows onnx.Value, inputs ...Input) onnx.Value {
	parts, picked := []onnx.Value{rows}, make([]int, len(inputs))
	for j, in := range inputs {
		if picked[j] = in.Column; in.Width > 1 {
			set := rows.Slice(in.Column, in.Column+in.Width).Equal(1).As(onnx.Double)
			picked[j], parts = rows.Cols+len(parts)-1, append(parts, set.Mul(dense.Span(1, in.Width+1)).RowSums().Sub(1))
		}
	}
	return onnx.Join(parts...).Pick(picked)
}

// Graph is [Model.Eval] in ONNX. A row of effects holds those of each input in turn.
func (m *Model) Graph(rows onnx.Value) (scores, effects onnx.Value) {
	values, outputs := GraphValues(rows, m.inputs...), m.Outputs()
	cells := m.graphCells(values)
	effects = m.graphLines(values)

	var crossed []*table
	var rounds [][]*table // each has at most one table for each input
	taken := make([]int, len(m.inputs))
	for i := range m.tables {
		t := &m.tables[i]
		if len(t.axes) != 1 {
			crossed = append(crossed, t)
			continue
		}
		input := m.partitions[t.axes[0]].input
		if taken[input] == len(rounds) {
			rounds = append(rounds, make([]*table, len(m.inputs)))
		}
		rounds[taken[input]][input] = t
		taken[input]++
	}
	for _, tables := range rounds {
		effects = effects.Add(m.graphTables(cells, tables))
	}

	addTo := func(input int, effect onnx.Value) {
		spread := dense.New(outputs, effects.Cols)
		dense.Copy(dense.Slice(spread, 0, outputs, input*outputs, (input+1)*outputs), dense.Identity(outputs))
		effects = effects.Add(effect.Times(spread))
	}
	if t := m.timed; t.Level != nil {
		addTo(t.Time, t.Level.Graph(values.Col(t.Time)))
	}
	if t := m.timed; t.Entities != nil {
		addTo(t.Group, t.Entities.Graph(values.Col(t.Group), values.Col(t.Time)))
	}

	if scores = effects.SumRuns(outputs).Add(m.intercept); crossed != nil {
		scores = scores.Add(m.graphTables(cells, crossed).SumRuns(outputs))
	}
	return scores, effects
}

// GraphStretch is [Model.Stretch] in ONNX.
func (m *Model) GraphStretch(rows onnx.Value) onnx.Value {
	if m.timed.Level == nil {
		return rows.Fill(1)
	}
	return m.timed.Level.GraphStretch(GraphValues(rows, m.inputs[m.timed.Time]))
}

// graphLines returns each input's amount times its slopes.
func (m *Model) graphLines(values onnx.Value) onnx.Value {
	var middles, halves []float64
	var repeated []int
	for j, in := range m.inputs {
		half := (in.High - in.Low) / 2
		if half <= 0 {
			half = math.Inf(1)
		}
		middles, halves = append(middles, (in.Low+in.High)/2), append(halves, half)
		repeated = append(repeated, slices.Repeat([]int{j}, m.Outputs())...)
	}
	return values.Sub(middles).Div(halves).Clip(-1, 1).Pick(repeated).Mul(dense.Clone(m.slopes).Data)
}

// noCell makes the key of any table negative.
const noCell = -mostKeys

// graphCells returns the cell in each partition, and then a column of zeros.
func (m *Model) graphCells(values onnx.Value) onnx.Value {
	parts := []onnx.Value{values.Repeat(onnx.Row(onnx.Int, 0))}
	places := make([]int, len(m.partitions)+1) // among the parts' columns
	var cut, inputs []int
	var edges [][]float64
	for i, p := range m.partitions {
		if p.exact {
			places[i], parts = len(parts), append(parts, values.Col(p.input).Index(p.marks, noCell))
		} else {
			cut, inputs, edges = append(cut, i), append(inputs, p.input), append(edges, p.marks)
		}
	}
	for k, i := range cut {
		places[i] = len(parts) + k
	}
	if cut != nil {
		parts = append(parts, values.Pick(inputs).Search(edges))
	}
	return onnx.Join(parts...).As(onnx.Double).Pick(places)
}

// graphTables returns the effects of each table in turn, which are 0 for a nil one.
func (m *Model) graphTables(cells onnx.Value, tables []*table) onnx.Value {
	keys, effects := m.graphKeys(cells, tables), make([]float64, m.Outputs()) // the first row is for no cell
	parts, places, starts := []onnx.Value{keys}, dense.Span(0, len(tables)), make([]int, len(tables))
	for i, t := range tables {
		if t == nil {
			continue
		}
		starts[i], effects = len(effects)/m.Outputs(), append(effects, dense.Clone(t.effects).Data...)
		if t.keys != nil {
			places[i], parts = len(tables)+len(parts)-1, append(parts, keys.Col(i).Index(t.keys.marks, -1).As(onnx.Double))
		}
	}
	rows := onnx.Join(parts...).Pick(places)
	return rows.Add(starts).Unless(rows.Less(0), 0).Take(onnx.Matrix(dense.Of(len(effects)/m.Outputs(), m.Outputs(), effects)))
}

// graphKeys numbers the cell of each table's grid in row-major order, or gives a negative number.
func (m *Model) graphKeys(cells onnx.Value, tables []*table) (keys onnx.Value) {
	for depth, deeper := 0, true; deeper; depth++ {
		axes, sizes := slices.Repeat([]int{len(m.partitions)}, len(tables)), slices.Repeat([]int{1}, len(tables))
		deeper = false
		for i, t := range tables {
			if t != nil && depth < len(t.axes) {
				axes[i], sizes[i] = t.axes[depth], m.partitions[t.axes[depth]].size()
				deeper = deeper || depth+1 < len(t.axes)
			}
		}
		if depth == 0 {
			keys = cells.Pick(axes)
		} else {
			keys = keys.Mul(sizes).Add(cells.Pick(axes))
		}
	}
	return keys
}
