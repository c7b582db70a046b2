package layer

import (
	"sync"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

// The methods that a saved network may name.
const DefaultMethod, PaperMethod = "knet", "knet-paper"

// BlockRows is how many rows go through a network at a time.
const BlockRows = 128

// Network turns raw rows into scores, and those into answers.
type Network struct {
	Front *Front // nil unless the rows were sparse
	Inputs
	Layers []Layer
	Output Output
	Spread Spread // without levels unless quantiles are predicted
	Routes Routes
	// Exposure, if set, is the column that multiplies the answers. No layer reads it.
	Exposure *int

	Method        string
	Classes       []int // nil for a numeric target
	ColumnWeights []float64
	Stop          Stop
	Loss          Loss
}

// On returns a copy of n that is prepared for a backend of one thread.
func (n *Network) On(be backend.Backend) *Network {
	c := *n
	c.Layers = make([]Layer, len(n.Layers))
	for i, l := range n.Layers {
		c.Layers[i] = l.on(be)
	}
	for kind, other := range n.Routes.Others {
		if other != nil {
			c.Routes.Others[kind] = other.On(be)
		}
	}
	return &c
}

// Block returns how many of so many rows should go through n at a time. Local experts are
// too large to stay in a cache together, so each should meet many rows at once.
func (n *Network) Block(rows, threads int) int {
	const mostRows = 1024
	for _, net := range n.All() {
		for _, l := range net.Layers {
			if l, ok := l.(*Experts); ok && len(l.Each) > 1 {
				return max(BlockRows, min(mostRows, rows/threads))
			}
		}
	}
	return BlockRows
}

// Columns returns the number of the caller's columns.
func (n *Network) Columns() int {
	if n.Front != nil {
		return n.Front.Columns
	}
	return len(n.scaling.mean)
}

// Forward takes the raw rows x through the first depth layers, and returns their output, held in s.
func (n *Network) Forward(be backend.Backend, x blas64.General, depth int, s *Signals) blas64.General {
	s.scaled = dense.Resize(&s.scaled.Data, x.Rows, x.Cols)
	n.scaling.apply(s.scaled, x)
	s.scores = dense.Resize(&s.scores.Data, x.Rows, len(n.Output.Offset))
	clear(s.scores.Data)
	s.raw, s.output, s.ranks, s.ranked.Rows = x, s.scaled, &n.ranks, 0
	for i, l := range n.Layers[:depth] {
		s.keepLearned = i+1 < len(n.Layers) && n.Layers[i+1].About().Input == Learned
		l.forward(be, s)
	}
	s.raw = blas64.General{} // lest the pool keep the caller's rows alive
	return s.output
}

// ownAnswers is [Network.Answers] by the network's own layers, whatever the kind of row.
func (n *Network) ownAnswers(be backend.Backend, x blas64.General, s *Signals) blas64.General {
	n.Forward(be, x, len(n.Layers), s)
	n.Output.Answer(s.scores)
	for i := 0; n.Exposure != nil && i < x.Rows; i++ {
		s.scores.Data[i] *= dense.Row(x, i)[*n.Exposure]
	}
	return s.scores
}

// Scores returns the free scores of raw rows.
func (n *Network) Scores(be backend.Backend, x *blocks.Source) *blocks.Source {
	return mapSignals(x, FreeScores(len(n.Output.Offset)), func(dst, raw blas64.General, s *Signals) {
		n.Forward(be, raw, len(n.Layers), s)
		for i := range dst.Rows {
			Narrow(dense.Row(dst, i), dense.Row(s.scores, i))
		}
	})
}

// Signals holds what is known of a block of rows on its way through the layers.
// Each matrix keeps its storage from one block to the next.
type Signals struct {
	raw, scaled blas64.General
	output      blas64.General // of the layer before, and at first the scaled rows
	scores      blas64.General // at first 0

	ranks  *ranks
	ranked blas64.General // has no rows until a layer asks for it

	learned     blas64.General // by a column layer
	keepLearned bool           // for the next layer

	// These serve to make raw rows of sparse ones.
	fronted []float64
	entries sparse.Row
	front   frontScratch

	// These serve to route rows.
	routed                   []int
	part, answers, quantiles []float64

	// These are for a layer's own use.
	projected, features, joined, steps []float64
	columns                            columns.Scratch
	experts                            expertScratch
}

var signalsPool = sync.Pool{New: func() any { return new(Signals) }}

// Borrow returns signals for one goroutine, until it releases them.
func Borrow() *Signals { return signalsPool.Get().(*Signals) }

// Release ends the use of s and of every matrix that is held in it.
func (s *Signals) Release() { signalsPool.Put(s) }

func mapSignals(x *blocks.Source, cols int, f func(dst, x blas64.General, s *Signals)) *blocks.Source {
	return x.Map(cols, func(dst, x blas64.General) {
		s := Borrow()
		defer s.Release()
		f(dst, x, s)
	})
}

// project returns a layer's input times its W.
func (s *Signals) project(be backend.Backend, h *Head) blas64.General {
	return h.Apply(be, s.input(h.Input), &s.projected)
}

func (s *Signals) input(in Input) blas64.General {
	switch in {
	case Scaled:
		return s.scaled
	case Previous:
		return s.output
	case Ranks:
		if s.ranked.Rows == 0 {
			s.ranked = dense.Resize(&s.ranked.Data, s.scaled.Rows, s.scaled.Cols)
			s.ranks.apply(s.ranked, s.scaled)
		}
		return s.ranked
	case Learned:
		ranked := s.input(Ranks)
		joined := dense.Resize(&s.joined, ranked.Rows, ranked.Cols+s.learned.Cols)
		dense.Copy(joined, ranked)
		dense.Copy(dense.Slice(joined, 0, joined.Rows, ranked.Cols, joined.Cols), s.learned)
		return joined
	}
	return s.raw
}

// Projected returns what layer i makes of the raw rows x before its kernel, held in s.
func (n *Network) Projected(be backend.Backend, x blas64.General, i int, s *Signals) blas64.General {
	head := n.Layers[i].About()
	if head.Input == Scaled || head.Input == Ranks { // which need no layer before
		i = 0
	}
	n.Forward(be, x, i, s)
	return s.project(be, head)
}

// OtherForms counts the first layers, which are only further forms of the forecast that follows
// them. Together they are one layer to a user.
func (n *Network) OtherForms() (count int) {
	for count+1 < len(n.Layers) && n.Layers[count].About().Record.Kind == ColumnKind && n.Layers[count+1].About().Record.Kind == ColumnKind {
		count++
	}
	return count
}
