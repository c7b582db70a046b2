package knet

import (
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// correctionLayer is a column layer that adds to the scores. It ends a network that
// was fitted in passes, and holds what all the rows showed beyond the sample.
type correctionLayer struct{ *columnLayer }

func (l correctionLayer) forward(_ backend.Backend, s *signals) {
	room := dense.Resize(&s.steps, 1, l.scores+l.learned()).Data
	step, learned := room[:l.scores], room[l.scores:]
	for i := range s.raw.Rows {
		l.link.learn(l.model, learned, dense.Row(s.raw, i), &s.columns)
		l.link.setScores(step, learned[:l.model.Outputs()], l.gain)
		floats.Add(dense.Row(s.scores, i), step)
	}
	s.output = s.scores
}

func (l correctionLayer) on(backend.Backend) layer { return l }

func (l correctionLayer) fits(at place) bool {
	follows := !at.first
	at.first = true
	return follows && l.columnLayer.fits(at)
}
