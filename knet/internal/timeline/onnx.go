package timeline

import (
	"math"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
)

func (p Period) graphPlace(t onnx.Value) onnx.Value { return t.Sub(p.First).Div(p.Last - p.First) }

// Graph is the effect of [Level.Add] in ONNX.
func (l *Level) Graph(t onnx.Value) onnx.Value {
	effect := l.graphPlace(t).Place([][]float64{l.knots}).Between(dense.Split(dense.Transpose(l.values)))
	var frequencies, phases [waves]float64
	for k := range waves {
		frequencies[k], phases[k] = 2*math.Pi*float64(1+k/2), math.Pi/2*float64(k%2)
	}
	for c, cycle := range l.cycles {
		angles := t.Div(cycle).Mod(1).Mul(frequencies[:]).Add(phases[:])
		effect = effect.Add(angles.Sin().Times(dense.Rows(l.seasons, c*waves, (c+1)*waves)))
	}
	return effect
}

// GraphStretch is [Level.Stretch] in ONNX.
func (l *Level) GraphStretch(t onnx.Value) onnx.Value {
	u := l.graphPlace(t)
	beyond := u.Sub(0.5).Abs().Sub(0.5).Max(0)
	return beyond.Add(1).Add(u.Interpolate([][]float64{l.knots}, [][]float64{l.doubts})).Sqrt()
}

// Graph is the effect of [Entities.Add] in ONNX.
func (e *Entities) Graph(group, t onnx.Value) onnx.Value {
	groups, scores := e.states.Rows/parts, e.states.Cols
	states := dense.New(parts*(groups+1), scores) // the last group is any unknown one
	dense.Copy(dense.Rows(states, 0, parts*groups), dense.Rows(e.states, 0, parts*groups))
	own := group.Unless(group.Less(0), groups).Min(groups).Take(onnx.Matrix(dense.Of(groups+1, parts*scores, states.Data)))
	u := e.graphPlace(t).Clip(0, 2)
	fading := u.Sub(1).Div(-e.memory).Exp().Unless(u.Less(1), 0)
	return own.Slice(0, scores).Add(own.Slice(scores, 2*scores).Mul(u.Sub(0.5))).Add(own.Slice(2*scores, 3*scores).Mul(fading))
}
