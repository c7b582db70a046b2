package knet

import (
	"gonum.org/v1/gonum/blas"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

// sumLayer adds up the scores that a [sparseFront] gave the bags. Its output is
// the scores, carry·scores + raw·W.
type sumLayer struct {
	record Layer
	projection
	carry float64
}

// newSumLayer takes the places of the bags among so many columns.
func newSumLayer(record Layer, bags []columns.Input, width, scores int) *sumLayer {
	free := dense.New(width, freeScores(scores))
	for _, in := range bags {
		for c := range in.Width - 1 {
			dense.Row(free, in.Column+1+c)[c] = 1
		}
	}
	record.Width = free.Cols
	return &sumLayer{record: record, projection: projection{w: widened(free, scores)}}
}

func (l *sumLayer) forward(be backend.Backend, s *signals) {
	be.Gemm(blas.NoTrans, blas.NoTrans, 1, s.raw, l.w, l.carry, s.scores)
	s.output = s.scores
}

func (l *sumLayer) outputs() int             { return l.w.Cols }
func (l *sumLayer) on(backend.Backend) layer { return l }
func (l *sumLayer) describe() Layer          { return l.record }
func (l *sumLayer) fits(at place) bool       { return hasShape(l.w, at.columns, at.scores) }

func (l *sumLayer) save(w *container.Writer) savedLayer {
	return savedLayer{Record: l.record, W: w.Matrix(l.w), Carry: l.carry}
}

func (saved savedLayer) sum(r *container.Reader) layer {
	return &sumLayer{saved.Record, projection{w: r.Matrix(saved.W)}, saved.Carry}
}
