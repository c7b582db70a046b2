package knet

import (
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
)

const modelKind = "knet"

type savedModel struct {
	Method        Method           `json:"method"`
	Classes       []int            `json:"classes,omitempty"`
	Mean          container.Matrix `json:"mean"`
	Factor        container.Matrix `json:"factor"`
	RankValues    container.Matrix `json:"rank_values"`
	Ranks         container.Matrix `json:"ranks"`
	Layers        []savedLayer     `json:"layers"`
	Gain          float64          `json:"gain"`
	Offset        container.Matrix `json:"offset"`
	ColumnWeights container.Matrix `json:"column_weights"`
	Stop          Stop             `json:"stop"`
}

type savedLayer struct {
	Record    Layer            `json:"record"`
	W         container.Matrix `json:"w"`
	Diagonal  container.Matrix `json:"diagonal"`
	Omega     container.Matrix `json:"omega"`
	Phase     container.Matrix `json:"phase"`
	Landmarks container.Matrix `json:"landmarks"`
	Coef      container.Matrix `json:"coef"`
	Bias      container.Matrix `json:"bias"`
	Ranked    bool             `json:"ranked"`
	Carry     float64          `json:"carry"`
}

// MarshalBinary returns m in the kernelnet model format.
func (m *Model) MarshalBinary() ([]byte, error) {
	if len(m.layers) == 0 {
		return nil, check.ErrEmptyModel
	}
	var w container.Writer
	saved := savedModel{
		Method: m.method, Classes: m.classes, Stop: m.depthStop,
		Mean: w.Vector(m.scaling.mean), Factor: w.Vector(m.scaling.factor),
		RankValues: w.Matrix(m.ranks.value), Ranks: w.Matrix(m.ranks.rank),
		Gain: m.output.gain, Offset: w.Vector(m.output.offset),
		ColumnWeights: w.Vector(m.columnWeights),
	}
	for _, l := range m.layers {
		saved.Layers = append(saved.Layers, savedLayer{
			Record: l.record, W: w.Matrix(l.w), Diagonal: w.Vector(l.diagonal),
			Landmarks: w.Matrix(l.landmarks), Ranked: l.ranked, Carry: l.carry,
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
		ranks:         ranks{r.Matrix(saved.RankValues), r.Matrix(saved.Ranks)},
		output:        output{saved.Gain, r.Vector(saved.Offset)},
		columnWeights: r.Vector(saved.ColumnWeights),
	}
	for _, l := range saved.Layers {
		loaded.layers = append(loaded.layers, &layer{
			record: l.Record, projection: projection{r.Matrix(l.W), r.Vector(l.Diagonal)},
			landmarks: r.Matrix(l.Landmarks), ranked: l.Ranked, carry: l.Carry,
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
	r.Require(m.method == Paper && m.classes != nil || m.method == RidgeWeighted, "its method %q is unknown", m.method)
	if m.method == RidgeWeighted {
		value, rank := m.ranks.value, m.ranks.rank
		r.Require(value.Rows == inputs && rank.Rows == inputs && value.Cols > 0 && value.Cols == rank.Cols, "its ranks do not agree")
	}
	for i, l := range m.layers {
		ok := l.width() > 0 && max(l.w.Rows, len(l.diagonal)) == inputs && min(l.w.Rows, len(l.diagonal)) == 0
		if m.method == Paper {
			inputs = len(l.phase)
			ok = ok && l.omega.Rows == l.width() && l.omega.Cols == inputs && inputs > 0 && l.landmarks.Rows == 0
			ok = ok && (i < len(m.layers)-1 || l.coef.Rows == inputs && l.coef.Cols == targets && len(l.bias) == targets)
		} else {
			kernel := activation(l.record.Kernel)
			r.Require((kernel == gaussian || kernel == matern32) && l.record.Sigma > 0, "the kernel of layer %d is unknown", i+1)
			ok = ok && l.landmarks.Rows > 0 && l.landmarks.Cols == l.width() && l.coef.Rows == l.landmarks.Rows && l.coef.Cols == targets
		}
		r.Require(ok, "the arrays of layer %d do not agree", i+1)
	}
}
