package knet

import (
	"slices"

	"github.com/kernelnet/kernelnet/internal/container"
)

const modelKind = "knet"

type savedModel struct {
	Method        Method           `json:"method"`
	Classes       []int            `json:"classes,omitempty"`
	Mean          container.Matrix `json:"mean"`
	Factor        container.Matrix `json:"factor"`
	Layers        []savedLayer     `json:"layers"`
	Gain          float64          `json:"gain"`
	Offset        container.Matrix `json:"offset"`
	ColumnWeights container.Matrix `json:"column_weights"`
	Stop          Stop             `json:"stop"`
}

type savedLayer struct {
	Record Layer            `json:"record"`
	W      container.Matrix `json:"w"`
	Omega  container.Matrix `json:"omega"`
	Phase  container.Matrix `json:"phase"`
	Coef   container.Matrix `json:"coef"`
	Bias   container.Matrix `json:"bias"`
}

// MarshalBinary returns m in the kernelnet model format.
func (m *Model) MarshalBinary() ([]byte, error) {
	var w container.Writer
	saved := savedModel{
		Method: m.method, Classes: m.classes, Stop: m.depthStop,
		Mean: w.Vector(m.scaling.mean), Factor: w.Vector(m.scaling.factor),
		Gain: m.output.gain, Offset: w.Vector(m.output.offset),
		ColumnWeights: w.Vector(m.columnWeights),
	}
	for _, l := range m.layers {
		saved.Layers = append(saved.Layers, savedLayer{
			Record: l.record, W: w.Matrix(l.w),
			Omega: w.Matrix(l.omega), Phase: w.Vector(l.phase),
			Coef: w.Matrix(l.coef), Bias: w.Vector(l.bias),
		})
	}
	return w.Finish(modelKind, saved)
}

// UnmarshalBinary replaces m with a saved model, which runs on the default backend.
func (m *Model) UnmarshalBinary(data []byte) error {
	var saved savedModel
	r, err := container.Open(data, modelKind, &saved)
	if err != nil {
		return err
	}
	loaded := Model{
		method: saved.Method, classes: saved.Classes, depthStop: saved.Stop,
		scaling:       scaling{r.Vector(saved.Mean), r.Vector(saved.Factor)},
		output:        output{saved.Gain, r.Vector(saved.Offset)},
		columnWeights: r.Vector(saved.ColumnWeights),
	}
	for _, l := range saved.Layers {
		loaded.layers = append(loaded.layers, &layer{
			record: l.Record, w: r.Matrix(l.W),
			omega: r.Matrix(l.Omega), phase: r.Vector(l.Phase),
			coef: r.Matrix(l.Coef), bias: r.Vector(l.Bias),
		})
	}
	loaded.checkShapes(r)
	if r.Err() != nil {
		return r.Err()
	}
	*m = *loaded.WithBackend(nil)
	return nil
}

func (m *Model) checkShapes(r *container.Reader) {
	inputs, targets := m.Columns(), max(1, len(m.classes))
	r.Require(inputs > 0 && len(m.scaling.factor) == inputs && len(m.columnWeights) == inputs, "its columns do not agree")
	r.Require(m.classes == nil || len(m.classes) > 1 && slices.IsSorted(m.classes), "its classes are too few or out of order")
	r.Require(len(m.layers) > 0 && len(m.output.offset) == targets, "it has no output")
	for i, l := range m.layers {
		ok := l.w.Rows == inputs && l.w.Cols > 0 && l.omega.Rows == l.w.Cols && l.omega.Cols == len(l.phase) && len(l.phase) > 0
		inputs = len(l.phase)
		if i == len(m.layers)-1 {
			ok = ok && l.coef.Rows == inputs && l.coef.Cols == targets && len(l.bias) == targets
		}
		r.Require(ok, "the arrays of layer %d do not agree", i+1)
	}
}
