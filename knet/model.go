package knet

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

// Model is a trained network. It is immutable and safe for concurrent use.
type Model struct {
	net layer.Network

	maxMemory  int64 // of the fit; it is not saved
	be, serial backend.Backend
}

// Stop is the reason why an iteration ended.
type Stop = layer.Stop

const (
	// Converged means that the iteration reached its goal.
	Converged = layer.Converged
	// NoGain means that a further step did not help, so the best one was kept.
	NoGain = layer.NoGain
	// AtLimit means that the iteration ran out of steps, so the best one was kept.
	AtLimit = layer.AtLimit
)

// LayerKind tells the layers of the method RidgeWeighted apart. It is empty for a layer
// that projects the network's input, and for the layers of the method Paper.
type LayerKind = layer.Kind

const (
	// ColumnLayer is a first layer that sums the effects of single columns, pairs and triples.
	ColumnLayer = layer.ColumnKind
	// JointLayer projects the ranks of the network's input followed by
	// what the column layer learned: its sums, and each input's own effect on them.
	JointLayer = layer.JointKind
	// MetricLayer is a Gaussian process on a learned metric over codes of the columns. On a
	// large table it is many local ones, and a row goes to the nearest.
	MetricLayer = layer.MetricKind
	// RecallLayer adds an effect to each row that training saw. Only a table whose rows recur gets one.
	RecallLayer = layer.RecallKind
	// SparseLayer adds the linear scores of texts and other sparse columns. The other layers
	// read those scores too, so a network may use such columns without it.
	SparseLayer = layer.SparseKind
	// MonotoneLayer adds the effects of the columns that may only rise or fall. No other layer reads those.
	MonotoneLayer = layer.MonotoneKind
	// CorrectionLayer ends a network that was fitted in passes over a large table. Like a
	// column layer it sums effects: those that all the rows showed beyond the first sample.
	CorrectionLayer = layer.CorrectionKind
)

// Layer is the record of one layer's training.
type Layer struct {
	// Kind is empty for a plain projection of the network's input.
	Kind LayerKind `json:"kind,omitempty"`
	// Kernel names the activation: "gaussian" or "matern32". A column layer has
	// "matern12", between the ranks of a column's values, a sparse layer "linear",
	// a recall layer "equality", and a metric layer "matern", for a sum of three of that family.
	Kernel string `json:"kernel"`
	// Sigma is the kernel's bandwidth.
	Sigma float64 `json:"sigma"`
	// Lambda is the ridge penalty, or 0 for a column layer and for the method Paper.
	Lambda float64 `json:"lambda"`
	// Width is the number of directions that the projection keeps.
	Width int `json:"width"`
	// Features is the number of landmarks, of random Fourier features, of a column layer's
	// cells or of the columns that a sparse layer uses.
	Features int `json:"features"`
	// Iterations counts the steps of the iterative spectral method.
	Iterations int `json:"iterations"`
	// Stop says why those steps ended.
	Stop Stop `json:"stop"`
	// HSIC is H*, the normalised HSIC between the layer's output and the labels.
	HSIC float64 `json:"hsic"`
	// CosineRatio is C, the sum of the outputs' inner products between classes
	// over that within classes. It is 0 for a numeric target.
	CosineRatio float64 `json:"cosine_ratio"`
	// Score is the accuracy, or R², of the network cut after this layer: on the
	// training rows for Paper, on rows left out of the fit for RidgeWeighted.
	Score float64 `json:"score"`
	// Spectrum holds the eigenvalues that set the width, largest first. A column
	// layer has the variance of each input's own effect.
	Spectrum []float64 `json:"spectrum"`
	// Terms lists the inputs of each of a column layer's terms, the most telling term
	// first. An input is given by its first column, counted from 0. The sparse
	// columns that are in no text make one input, which is given as −1.
	Terms [][]int `json:"terms,omitempty"`
	// Forms, if set, says that a column layer is the weighted mean of so many forecasts.
	// The record is that of the one with the most weight.
	Forms int `json:"forms,omitempty"`
}

func newModel(n *layer.Network, o *Options) *Model {
	return (&Model{net: *n, maxMemory: o.MaxMemory}).WithBackend(o.Backend)
}

// WithBackend returns a copy of m that predicts on be, or on the default if be is nil.
func (m *Model) WithBackend(be backend.Backend) *Model {
	be = auto.Or(be)
	serial := be.WithThreads(1)
	return &Model{*m.net.On(serial), m.maxMemory, be, serial}
}

// MarshalBinary returns m in the kernelnet model format.
func (m *Model) MarshalBinary() ([]byte, error) {
	if len(m.net.Layers) == 0 {
		return nil, check.ErrEmptyModel
	}
	return m.net.Marshal()
}

// UnmarshalBinary replaces m with a saved model, which runs on the default backend.
func (m *Model) UnmarshalBinary(data []byte) error {
	be := auto.Or(nil)
	serial := be.WithThreads(1)
	n, err := layer.Unmarshal(data, serial)
	if err == nil {
		*m = Model{net: *n, be: be, serial: serial}
	}
	return err
}

// Method returns the method that trained m.
func (m *Model) Method() Method { return Method(m.net.Method) }

// Classes returns the sorted labels, or nil if m predicts numbers.
func (m *Model) Classes() []int { return slices.Clone(m.net.Classes) }

// NeverNegative reports whether m predicts a number that was never below 0 in training.
// Its predictions are then not below 0 either.
func (m *Model) NeverNegative() bool { return m.net.Output.NeverNegative }

// Columns returns the number of input columns.
func (m *Model) Columns() int { return m.net.Columns() }

// Layers returns the record of each layer, first to last. If m has [Model.Easier] networks,
// these are the layers for all other rows, and so are those of [Model.TransformLayer].
func (m *Model) Layers() []Layer { return m.records(&m.net) }

// Network describes the layers that answer one kind of row.
type Network struct {
	// Rows is "familiar", for those within the training period and of a known group,
	// or "later", for those of a known group outside that period.
	Rows   string  `json:"rows"`
	Layers []Layer `json:"layers"`
}

// Easier returns the networks for rows that are easier to predict than the hardest kind, the easiest last.
func (m *Model) Easier() (networks []Network) {
	for kind, n := range slices.Backward(m.net.Routes.Others[:]) {
		if name, _ := heldout.Kind(kind).MarshalText(); n != nil {
			networks = append(networks, Network{string(name), m.records(n)})
		}
	}
	return networks
}

// layers returns those that [Model.Layers] describes.
func (m *Model) layers() []layer.Layer { return m.net.Layers[m.net.OtherForms():] }

func (m *Model) records(n *layer.Network) []Layer {
	others := n.OtherForms()
	records := make([]Layer, len(n.Layers)-others)
	for i, l := range n.Layers[others:] {
		r := l.About().Record
		if i == 0 && others > 0 {
			r.Forms = 1 + others
		}
		r.Spectrum, r.Terms = slices.Clone(r.Spectrum), slices.Clone(r.Terms)
		for k, term := range r.Terms {
			r.Terms[k] = slices.Clone(term)
		}
		if m.net.Front != nil {
			r.Terms = m.net.Front.Terms(r.Terms)
		}
		records[i] = Layer(r)
	}
	return records
}

// Stop says why no more layers were added.
func (m *Model) Stop() Stop { return m.net.Stop }

// ColumnWeights returns each input column's importance: its share in how far the
// predictions move when one input at a time is taken from another row. For the method
// Paper, and in a model of release 1, it is the column's share of the projection.
// Sparse columns split their input's share by their squared coefficients.
// The shares sum to 1, unless every column is constant.
func (m *Model) ColumnWeights() []float64 {
	weights := make([]float64, m.Columns())
	m.DoColumnWeights(func(column int, weight float64) { weights[column] = weight })
	return weights
}

// DoColumnWeights calls fn for each of the [Model.ColumnWeights], in any order. It skips
// sparse columns that have no weight, so its time does not grow with their number.
func (m *Model) DoColumnWeights(fn func(column int, weight float64)) { m.net.DoColumnWeights(fn) }

// Projection returns a copy of the matrix W of layer i, counted from 0, with a
// row per input of the layer. It panics if there is no such layer.
func (m *Model) Projection(i int) *mat.Dense { return dense.Mat(m.layers()[i].About().Matrix()) }
