package knet

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// jointLayer is a landmark layer that reads the ranks of the network's input and
// then what the column layer learned. It corrects that layer's sums.
type jointLayer struct {
	*landmarkLayer
	link link // of the column layer
}

// join returns what a joint layer reads.
func (s *signals) join() blas64.General {
	ranks := s.input(true)
	joined := dense.Resize(&s.joined, ranks.Rows, ranks.Cols+s.learned.Cols)
	dense.Copy(joined, ranks)
	dense.Copy(dense.Slice(joined, 0, joined.Rows, ranks.Cols, joined.Cols), s.learned)
	return joined
}

func (l *jointLayer) forward(be backend.Backend, s *signals) {
	steps := dense.Resize(&s.steps, s.scores.Rows, l.outputs())
	l.addScores(be, steps, 0, s.join(), s)
	for i := range steps.Rows {
		_, slope := l.link.apply(dense.Row(s.learned, i)[0])
		floats.Scale(l.carry, dense.Row(s.scores, i))
		floats.AddScaled(dense.Row(s.scores, i), slope, dense.Row(steps, i))
	}
	s.output = s.scores
}

func (l *jointLayer) on(be backend.Backend) layer {
	return &jointLayer{l.landmarkLayer.on(be).(*landmarkLayer), l.link}
}

func (l *jointLayer) save(w *container.Writer) savedLayer {
	saved := l.landmarkLayer.save(w)
	saved.Link = l.link
	return saved
}

func (l *jointLayer) fits(at place) bool {
	at.columns += at.learned
	return at.learned > 0 && at.ranks && l.landmarkLayer.fits(at)
}

// widened returns a matrix with a column for each of so many scores, from one with a
// column for each free score.
func widened(free blas64.General, scores int) blas64.General {
	all := dense.New(free.Rows, scores)
	for i := range free.Rows {
		link{}.setScores(dense.Row(all, i), dense.Row(free, i), 1)
	}
	return all
}
