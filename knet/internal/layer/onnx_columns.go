package layer

import (
	"github.com/kernelnet/kernelnet/internal/base/onnx"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

func (l *Column) graph(f *flow) {
	sums, effects := l.Link.graphLearn(l.Model, f.raw)
	if f.learned = onnx.Join(sums, effects); l.Link.Unit != 0 {
		sums = l.Link.graphSlope(sums).Sub(l.Link.Unit)
	}
	f.add(&l.Head, sums.Mul(l.Gain))
}

func (k Link) graphLearn(m *columns.Model, rows onnx.Value) (sums, effects onnx.Value) {
	switch sums, effects = m.Graph(rows); {
	case k.Limit == 0:
	case k.Unit != 0:
		sums = sums.Min(k.Limit)
	case sums.Cols == 1:
		sums = sums.Clip(-k.Limit, k.Limit)
	default:
		sums = sums.Max(sums.RowMaxima().Sub(k.Limit))
		sums = sums.Sub(sums.RowSums().Div(sums.Cols))
	}
	return sums, effects
}

// graphSlope is [Link.Slope] for a link that has a Unit.
func (k Link) graphSlope(learned onnx.Value) onnx.Value { return learned.Col(0).Exp().Mul(k.Unit) }

func (m Side) graph(rows onnx.Value) onnx.Value {
	if m.Model == nil {
		return rows.Fill(m.Shift)
	}
	sums, _ := m.Link.graphLearn(m.Model, rows)
	return sums.Mul(m.Gain).Add(m.Shift)
}

func (l *Monotone) graph(f *flow) {
	own := f.raw.Fill(l.Shift)
	for _, r := range l.Ramps {
		line := f.raw.Col(r.Column).Interpolate([][]float64{r.Knots}, [][]float64{r.Values})
		own = own.Add(r.Steepness.graph(f.raw).Max(0).Mul(line))
	}
	f.add(&l.Head, own)
}

func (l *Sum) graph(f *flow) { f.add(&l.Head, f.raw.Times(l.W)) }
