package layer

import (
	"gonum.org/v1/gonum/blas"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
)

// Sum is a layer that adds up the scores that a [Front] gave the bags. Its own scores are raw·W.
type Sum struct{ Head }

func (l *Sum) forward(be backend.Backend, s *Signals) {
	be.Gemm(blas.NoTrans, blas.NoTrans, 1, s.raw, l.W, l.Carry, s.scores)
	s.output = s.scores
}

func (l *Sum) Join(carry, share float64, scores int) {
	l.Carry, l.W = carry, Widened(share, l.W, scores)
}
func (l *Sum) Outputs() int             { return l.W.Cols }
func (l *Sum) on(backend.Backend) Layer { return l }
func (l *Sum) fits(at place) bool       { return l.reads(at.columns) && hasShape(l.W, at.columns, at.scores) }

func (l *Sum) save(w *container.Writer) savedLayer {
	return savedLayer{Record: l.Record, W: w.Matrix(l.W), Carry: l.Carry}
}

func loadSum(saved savedLayer, r *container.Reader, _ int) Layer { return &Sum{saved.head(r, Raw)} }
