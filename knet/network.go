package knet

import (
	"sync"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

// network is what a learner makes: layers that turn raw rows into scores.
type network struct {
	inputs
	layers []layer
	output output

	columnWeights []float64
	stop          Stop
}

// layer is one step of a network. Each kind is in a file named layer_*.go, and
// [savedLayer.load] tells the kinds apart.
type layer interface {
	// forward reads the signals that it needs and sets their output. It may also
	// change their scores. Once their buffers have grown, it does not allocate.
	forward(be backend.Backend, s *signals)
	// outputs returns the number of columns in that output.
	outputs() int
	// on returns the layer prepared for a backend.
	on(be backend.Backend) layer

	// describe returns the record of the layer's training, and matrix a copy of its W.
	describe() Layer
	matrix() blas64.General

	save(w *container.Writer) savedLayer
	// fits reports whether a loaded layer's arrays agree with each other and with its place.
	fits(at place) bool
}

// place is what the rest of a network requires of a layer.
type place struct {
	columns     int  // of the network's input
	ranks       bool // whether the network can rank them
	previous    int  // columns of the output before
	learned     int  // values that the layer before has left, if it is a column layer
	scores      int
	first, last bool
}

// signals holds what is known of a block of rows on its way through the layers.
// Each matrix keeps its storage from one block to the next.
type signals struct {
	raw, scaled blas64.General
	output      blas64.General // of the layer before, and at first the scaled rows
	scores      blas64.General // at first 0

	ranks  *ranks
	ranked blas64.General // has no rows until a layer asks for it

	learned      blas64.General // by the column layer
	jointFollows bool           // and will read that

	// These serve to make raw rows of sparse ones.
	fronted []float64
	entries sparse.Row
	front   frontScratch

	// These are for a layer's own use.
	projected, features, joined, steps []float64
	columns                            columns.Scratch
}

var signalsPool = sync.Pool{New: func() any { return new(signals) }}

// input returns the scaled rows, or their ranks.
func (s *signals) input(ranked bool) blas64.General {
	if !ranked {
		return s.scaled
	}
	if s.ranked.Rows == 0 {
		s.ranked = dense.Resize(&s.ranked.Data, s.scaled.Rows, s.scaled.Cols)
		s.ranks.apply(s.ranked, s.scaled)
	}
	return s.ranked
}

// forward takes the raw rows x through the first depth layers, and returns their output, held in s.
func (n *network) forward(be backend.Backend, x blas64.General, depth int, s *signals) blas64.General {
	s.scaled = dense.Resize(&s.scaled.Data, x.Rows, x.Cols)
	n.scaling.apply(s.scaled, x)
	s.scores = dense.Resize(&s.scores.Data, x.Rows, len(n.output.offset))
	clear(s.scores.Data)
	s.raw, s.output, s.ranks, s.ranked.Rows = x, s.scaled, &n.ranks, 0
	if s.jointFollows = false; len(n.layers) > 1 {
		_, s.jointFollows = n.layers[1].(*jointLayer)
	}
	for _, l := range n.layers[:depth] {
		l.forward(be, s)
	}
	s.raw = blas64.General{} // lest the pool keep the caller's rows alive
	return s.output
}

// inputs prepares raw rows for the layers.
type inputs struct {
	scaling scaling
	ranks   ranks // of the scaled columns; empty for Paper
}

// of returns the scaled rows of x, or their ranks.
func (in inputs) of(x *blocks.Source, ranked bool) *blocks.Source {
	return blocks.New(x.Rows, x.Cols, func(dst blas64.General, lo int) {
		x.Read(dst, lo)
		in.scaling.apply(dst, dst)
		if ranked {
			in.ranks.apply(dst, dst)
		}
	})
}
