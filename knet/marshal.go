package knet

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

const modelKind = "knet"

type savedModel struct {
	Method        Method           `json:"method"`
	Classes       []int            `json:"classes,omitempty"`
	Mean          container.Matrix `json:"mean"`
	Factor        container.Matrix `json:"factor"`
	Low           container.Matrix `json:"low,omitzero"`
	High          container.Matrix `json:"high,omitzero"`
	RankValues    container.Matrix `json:"rank_values"`
	Ranks         container.Matrix `json:"ranks"`
	Layers        []savedLayer     `json:"layers"`
	Gain          float64          `json:"gain"`
	Offset        container.Matrix `json:"offset"`
	ColumnWeights container.Matrix `json:"column_weights"`
	Stop          Stop             `json:"stop"`
	Sparse        *savedFront      `json:"sparse,omitempty"`
}

// savedLayer has room for the arrays of every kind of layer. docs/model-format.md describes them.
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
	Columns   *columns.Saved   `json:"columns,omitempty"`
	Link      link             `json:"link,omitzero"`
	Gain      float64          `json:"gain,omitempty"`
}

// MarshalBinary returns m in the kernelnet model format.
func (m *Model) MarshalBinary() ([]byte, error) {
	if len(m.layers) == 0 {
		return nil, check.ErrEmptyModel
	}
	var w container.Writer
	saved := savedModel{
		Method: m.method, Classes: m.classes, Stop: m.stop,
		Mean: w.Vector(m.scaling.mean), Factor: w.Vector(m.scaling.factor),
		RankValues: w.Matrix(m.ranks.value), Ranks: w.Matrix(m.ranks.rank),
		Gain: m.output.gain, Offset: w.Vector(m.output.offset),
		ColumnWeights: w.Vector(m.columnWeights),
	}
	if len(m.scaling.low) > 0 {
		saved.Low, saved.High = w.Vector(m.scaling.low), w.Vector(m.scaling.high)
	}
	if m.front != nil {
		saved.Sparse = m.front.save(&w)
	}
	for _, l := range m.layers {
		saved.Layers = append(saved.Layers, l.save(&w))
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
	loaded := Model{method: saved.Method, classes: saved.Classes, network: network{
		inputs: inputs{
			scaling{r.Vector(saved.Mean), r.Vector(saved.Factor), bounds{r.Vector(saved.Low), r.Vector(saved.High)}},
			ranks{r.Matrix(saved.RankValues), r.Matrix(saved.Ranks)},
		},
		output:        output{saved.Gain, r.Vector(saved.Offset)},
		columnWeights: r.Vector(saved.ColumnWeights),
		stop:          saved.Stop,
	}}
	for _, l := range saved.Layers {
		loaded.layers = append(loaded.layers, l.load(r, len(loaded.output.offset)))
	}
	if saved.Sparse != nil {
		loaded.front = saved.Sparse.load(r, len(loaded.scaling.mean), len(loaded.output.offset))
	}
	loaded.checkShapes(r)
	if r.Err() != nil {
		return r.Err()
	}
	*m = *loaded.WithBackend(nil)
	return nil
}

// load returns the kind of layer whose arrays are present.
func (saved savedLayer) load(r *container.Reader, scores int) layer {
	switch {
	case saved.Phase.Cols > 0:
		return saved.fourier(r)
	case saved.Columns != nil && saved.Record.Kind == CorrectionLayer:
		return correctionLayer{saved.column(r, scores)}
	case saved.Columns != nil:
		return saved.column(r, scores)
	case saved.Record.Kind == SparseLayer:
		return saved.sum(r)
	case saved.Record.Kind == JointLayer:
		return &jointLayer{saved.landmark(r), saved.Link}
	}
	return saved.landmark(r)
}

func (m *Model) checkShapes(r *container.Reader) {
	columns, knots := len(m.scaling.mean), m.ranks.value.Cols
	at := place{
		columns: columns, previous: columns, scores: max(1, len(m.classes)),
		ranks: hasShape(m.ranks.value, columns, knots) && hasShape(m.ranks.rank, columns, knots),
	}
	r.Require(columns > 0 && len(m.scaling.factor) == columns && len(m.columnWeights) == columns,
		"its columns do not agree")
	bounded := len(m.scaling.low)
	r.Require(bounded == len(m.scaling.high) && (bounded == 0 || bounded == columns), "its bounds do not agree")
	r.Require(m.classes == nil || len(m.classes) > 1 && slices.IsSorted(m.classes),
		"its classes are too few or out of order")
	r.Require(len(m.layers) > 0 && len(m.output.offset) == at.scores, "it has no output")
	r.Require(m.method == Paper && m.classes != nil || m.method == RidgeWeighted, "its method %q is unknown", m.method)
	for i, l := range m.layers {
		at.first, at.last = i == 0, i == len(m.layers)-1
		r.Require(l.fits(at), "the arrays of layer %d do not agree", i+1)
		at.previous, at.learned = l.outputs(), 0
		if first, ok := l.(*columnLayer); ok {
			at.learned = first.learned()
		}
	}
}

// hasShape reports whether a is rows×cols and not empty.
func hasShape(a blas64.General, rows, cols int) bool {
	return a.Rows == rows && a.Cols == cols && len(a.Data) > 0
}
