package layer

import (
	"sync"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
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
	// Old marks a network that release 1 or 2 stored, which answers as it did then: in double
	// precision, and with explanations that come from its predictions alone.
	Old bool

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
		if l, ok := c.Layers[i].(*Landmark); ok && !n.Old && l.single == nil {
			l.single = l.radial().Single(l.Landmarks, narrowed(l.Coef))
		}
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
	return n.forward(be, x, depth, s, func(Layer) {})
}

// forward is [Network.Forward], which visits each layer when the signals have passed it.
func (n *Network) forward(be backend.Backend, x blas64.General, depth int, s *Signals, visit func(Layer)) blas64.General {
	s.scores = dense.Resize(&s.scores.Data, x.Rows, len(n.Output.Offset))
	clear(s.scores.Data)
	s.raw, s.inputs, s.scaled.Rows, s.ranked.Rows, s.output.Rows = x, &n.Inputs, 0, 0, 0
	for i, l := range n.Layers[:depth] {
		s.keepLearned = i+1 < len(n.Layers) && n.Layers[i+1].About().Input == Learned
		l.forward(be, s)
		visit(l)
	}
	return s.input(Previous)
}

// ownAnswers is [Network.Answers] by the network's own layers, whatever the kind of row.
func (n *Network) ownAnswers(be backend.Backend, x blas64.General, s *Signals) blas64.General {
	n.Forward(be, x, len(n.Layers), s)
	n.answer(s.scores, x)
	return s.scores
}

// answer turns the scores of the raw rows x into their answers.
func (n *Network) answer(scores, x blas64.General) {
	n.Output.Answer(scores)
	for i := 0; n.Exposure != nil && i < x.Rows; i++ {
		scores.Data[i] *= dense.Row(x, i)[*n.Exposure]
	}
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
	raw    blas64.General
	output blas64.General // of the layer before; at first it has no rows, and stands for the scaled ones
	scores blas64.General // at first 0

	inputs         *Inputs
	scaled, ranked blas64.General // have no rows until a layer asks for them

	learned     blas64.General // by a column layer
	keepLearned bool           // for the next layer

	// These serve to make raw rows of sparse ones.
	fronted []float64
	entries sparse.Row
	front   frontScratch

	// These serve to route rows.
	routed                   []int
	kinds                    []heldout.Kind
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
func (s *Signals) Release() {
	s.raw, s.inputs = blas64.General{}, nil // lest the pool keep the caller's rows alive
	signalsPool.Put(s)
}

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
		if s.scaled.Rows == 0 {
			s.scaled = dense.Resize(&s.scaled.Data, s.raw.Rows, s.raw.Cols)
			s.inputs.scaling.apply(s.scaled, s.raw)
		}
		return s.scaled
	case Previous:
		if s.output.Rows == 0 {
			return s.input(Scaled)
		}
		return s.output
	case Ranks:
		if s.ranked.Rows == 0 {
			s.ranked = dense.Resize(&s.ranked.Data, s.raw.Rows, s.raw.Cols)
			s.inputs.ranks.apply(s.ranked, s.input(Scaled))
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
