// Package layer is a trained network: how each kind of layer predicts, and how it is saved.
// It knows nothing of how the layers were found.
package layer

import (
	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
)

// Layer is one step of a network. Each kind has a file, and an entry in [loaders].
type Layer interface {
	// About returns what every layer has.
	About() *Head
	// Outputs returns the number of columns in the layer's output.
	Outputs() int

	// forward reads its input from the signals and sets their output. It may also change
	// their scores. Once their buffers have grown, it does not allocate.
	forward(be backend.Backend, s *Signals)
	// on returns the layer prepared for a backend.
	on(be backend.Backend) Layer
	save(w *container.Writer) savedLayer
	// fits reports whether a loaded layer's arrays agree with each other and with its place.
	fits(at place) bool
}

// Scorer is a layer that turns the network's scores s into carry·s plus its own.
type Scorer interface {
	Layer
	// Join makes a layer that gives free scores part of a network with so many scores,
	// in which its own count by the given share.
	Join(carry, share float64, scores int)
}

// Head is what every layer has: its record, which names its kind, the input that it
// reads, and the projection through which it does.
type Head struct {
	Record Record
	Input  Input
	Projection
	Carry float64
}

// About implements [Layer].
func (h *Head) About() *Head { return h }

// Input names what a layer reads.
type Input int

const (
	Raw      Input = iota // the network's input
	Scaled                // that, bounded and standardised
	Ranks                 // the ranks of its columns
	Learned               // those ranks, and then what the column layer before has learned
	Previous              // the output of the layer before
)

// Kind names a layer in a saved model.
type Kind string

const (
	ProjectionKind Kind = ""
	ColumnKind     Kind = "column"
	JointKind      Kind = "joint"
	MetricKind     Kind = "metric"
	RecallKind     Kind = "recall"
	SparseKind     Kind = "sparse"
	MonotoneKind   Kind = "monotone"
	CorrectionKind Kind = "correction"
)

// Stop is the reason why an iteration ended.
type Stop string

const (
	Converged Stop = "converged"
	NoGain    Stop = "no gain"
	AtLimit   Stop = "limit"
)

// Record converts to knet.Layer, which describes the fields.
type Record struct {
	Kind        Kind      `json:"kind,omitempty"`
	Kernel      string    `json:"kernel"`
	Sigma       float64   `json:"sigma"`
	Lambda      float64   `json:"lambda"`
	Width       int       `json:"width"`
	Features    int       `json:"features"`
	Iterations  int       `json:"iterations"`
	Stop        Stop      `json:"stop"`
	HSIC        float64   `json:"hsic"`
	CosineRatio float64   `json:"cosine_ratio"`
	Score       float64   `json:"score"`
	Spectrum    []float64 `json:"spectrum"`
	Terms       [][]int   `json:"terms,omitempty"`
	Forms       int       `json:"forms,omitempty"`
}
