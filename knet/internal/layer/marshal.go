package layer

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

const modelKind = "knet"

type savedModel struct {
	Method        string           `json:"method"`
	Revision      int              `json:"revision,omitempty"`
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
	NeverNegative *bool            `json:"never_negative,omitempty"`
	Unit          float64          `json:"unit,omitempty"`
	Most          float64          `json:"most,omitempty"`
	Exposure      *int             `json:"exposure,omitempty"`
	Loss          Loss             `json:"loss,omitzero"`
	Quantiles     *savedSpread     `json:"quantiles,omitempty"`
	ColumnWeights container.Matrix `json:"column_weights"`
	Stop          Stop             `json:"stop"`
	Sparse        *savedFront      `json:"sparse,omitempty"`
	Routes        *savedRoutes     `json:"routes,omitempty"`
}

// savedLayer has room for the arrays of every kind of layer. docs/model-format.md describes them.
type savedLayer struct {
	Record    Record           `json:"record"`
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
	Keys      container.Matrix `json:"keys,omitzero"`
	Experts   *savedExperts    `json:"experts,omitempty"`
	Link      Link             `json:"link,omitzero"`
	Gain      float64          `json:"gain,omitempty"`
	Ramps     []savedRamp      `json:"ramps,omitempty"`
	Shift     float64          `json:"shift,omitempty"`
}

// loaders read each kind of layer of the default method, for a network with so many scores.
var loaders = map[Kind]func(saved savedLayer, r *container.Reader, scores int) Layer{
	ColumnKind: loadColumn, CorrectionKind: loadColumn, SparseKind: loadSum,
	JointKind: loadLandmark, ProjectionKind: loadLandmark, MetricKind: loadExperts, RecallKind: loadRecall,
	MonotoneKind: loadMonotone,
}

// Marshal returns n in the kernelnet model format.
func (n *Network) Marshal() ([]byte, error) {
	var w container.Writer
	saved := n.save(&w)
	if n.Front != nil {
		saved.Sparse = n.Front.save(&w)
	}
	saved.Routes = n.Routes.save(&w)
	return w.Finish(modelKind, saved)
}

// save leaves out the front and the routes, which several networks share.
func (n *Network) save(w *container.Writer) savedModel {
	saved := savedModel{
		Method: n.Method, Classes: n.Classes, Stop: n.Stop,
		Mean: w.Vector(n.scaling.mean), Factor: w.Vector(n.scaling.factor),
		RankValues: w.Matrix(n.ranks.value), Ranks: w.Matrix(n.ranks.rank),
		Gain: n.Output.Gain, Offset: w.Vector(n.Output.Offset),
		Unit: n.Output.Unit, Most: n.Output.Most, Exposure: n.Exposure, Loss: n.Loss, Quantiles: n.Spread.save(w),
		ColumnWeights: w.Vector(n.ColumnWeights),
	}
	if !n.Old {
		saved.Revision = 1
	}
	if n.Output.NeverNegative != n.multiplies() {
		saved.NeverNegative = &n.Output.NeverNegative
	}
	if len(n.scaling.low) > 0 {
		saved.Low, saved.High = w.Vector(n.scaling.low), w.Vector(n.scaling.high)
	}
	for _, l := range n.Layers {
		saved.Layers = append(saved.Layers, l.save(w))
	}
	return saved
}

// Unmarshal returns a saved network, prepared for a backend.
func Unmarshal(data []byte, be backend.Backend) (*Network, error) {
	var saved savedModel
	r, err := container.Open(data, modelKind, &saved)
	if err != nil {
		return nil, err
	}
	n := saved.load(r)
	if saved.Sparse != nil {
		n.Front = saved.Sparse.load(r, len(n.scaling.mean), len(n.Output.Offset))
	}
	if saved.Routes != nil {
		saved.Routes.load(r, n)
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	return n.On(be), nil
}

func (saved *savedModel) load(r *container.Reader) *Network {
	n := &Network{
		Method: saved.Method, Classes: saved.Classes, Stop: saved.Stop, Old: saved.Revision == 0, ColumnWeights: r.Vector(saved.ColumnWeights),
		Inputs: Inputs{
			scaling{r.Vector(saved.Mean), r.Vector(saved.Factor), bounds{r.Vector(saved.Low), r.Vector(saved.High)}},
			ranks{r.Matrix(saved.RankValues), r.Matrix(saved.Ranks)},
		},
		Output: Output{Gain: saved.Gain, Offset: r.Vector(saved.Offset), Likelihood: likelihood.Gaussian{}},
	}
	if n.Exposure, n.Loss = saved.Exposure, saved.Loss; saved.Unit != 0 {
		n.Output.Unit, n.Output.Most, n.Output.Likelihood = saved.Unit, saved.Most, likelihood.Poisson{}
	}
	if n.Classes != nil {
		n.Output.Likelihood = likelihood.Multinomial{}
	}
	for _, l := range saved.Layers {
		load, known := loaders[l.Record.Kind]
		if n.Method == PaperMethod {
			load = loadFourier
		}
		if r.Require(known, "it has a layer of the unknown kind %q", l.Record.Kind); known {
			n.Layers = append(n.Layers, load(l, r, len(n.Output.Offset)))
		}
	}
	n.Output.NeverNegative = *cmp.Or(saved.NeverNegative, new(n.multiplies()))
	if saved.Quantiles != nil {
		saved.Quantiles.load(r, n)
	}
	n.checkShapes(r)
	return n
}

// multiplies reports whether a column layer has a log link. In a model of release 2, that
// is the only sign of a target that was never negative.
func (n *Network) multiplies() bool {
	return slices.ContainsFunc(n.Layers, func(l Layer) bool {
		c, ok := l.(*Column)
		return ok && c.Link.Unit != 0
	})
}

// place is what the rest of a network requires of a layer.
type place struct {
	columns  int  // of the network's input
	ranks    bool // whether the network can rank them
	previous int  // columns of the output before
	learned  int  // values that the layer before has left, if it is a column layer
	scores   int
	last     bool
}

func (n *Network) checkShapes(r *container.Reader) {
	columns, knots := len(n.scaling.mean), n.ranks.value.Cols
	at := place{
		columns: columns, previous: columns, scores: max(1, len(n.Classes)),
		ranks: hasShape(n.ranks.value, columns, knots) && hasShape(n.ranks.rank, columns, knots),
	}
	r.Require(columns > 0 && len(n.scaling.factor) == columns && len(n.ColumnWeights) == columns,
		"its columns do not agree")
	r.Require(n.Exposure == nil || n.Classes == nil && *n.Exposure >= 0 && *n.Exposure < columns, "its exposure is not among its columns")
	r.Require(n.Output.Unit == 0 || n.Classes == nil && n.Output.Unit > 0 && n.Output.Most > 0, "its link is out of range")
	bounded := len(n.scaling.low)
	r.Require(bounded == len(n.scaling.high) && (bounded == 0 || bounded == columns), "its bounds do not agree")
	r.Require(n.Classes == nil || len(n.Classes) > 1 && slices.IsSorted(n.Classes),
		"its classes are too few or out of order")
	r.Require(len(n.Layers) > 0 && len(n.Output.Offset) == at.scores, "it has no output")
	r.Require(n.Method == PaperMethod && n.Classes != nil || n.Method == DefaultMethod, "its method %q is unknown", n.Method)
	for i, l := range n.Layers {
		at.last = i == len(n.Layers)-1
		r.Require(l.fits(at), "the arrays of layer %d do not agree", i+1)
		at.previous, at.learned = l.Outputs(), 0
		if first, ok := l.(*Column); ok {
			at.learned = first.Learned()
		}
	}
}

// hasShape reports whether a is rows×cols and not empty.
func hasShape(a blas64.General, rows, cols int) bool {
	return a.Rows == rows && a.Cols == cols && len(a.Data) > 0
}

func (saved savedLayer) head(r *container.Reader, in Input) Head {
	return Head{saved.Record, in, Projection{r.Matrix(saved.W), r.Vector(saved.Diagonal)}, saved.Carry}
}
