package knet

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// fourierLayer is the layer of the published method. It projects the output r of
// the layer before, and gives m random Fourier features, √(2/m)·cos(r·W·Ω + phase).
type fourierLayer struct {
	record Layer
	projection
	omega blas64.General // width × m, already divided by σ
	phase []float64

	// The last layer sets the scores to features·coef + bias.
	coef blas64.General
	bias []float64
}

func (l *fourierLayer) forward(be backend.Backend, s *signals) {
	p := l.apply(be, s.output, &s.projected)
	s.output = dense.Resize(&s.features, p.Rows, l.outputs())
	l.features(be, s.output, p)
	if len(l.bias) > 0 {
		for i := range p.Rows {
			copy(dense.Row(s.scores, i), l.bias)
		}
		be.Gemm(blas.NoTrans, blas.NoTrans, 1, s.output, l.coef, 1, s.scores)
	}
}

// features stores in dst the features of the projected rows p.
func (l *fourierLayer) features(be backend.Backend, dst, p blas64.General) {
	be.Gemm(blas.NoTrans, blas.NoTrans, 1, p, l.omega, 0, dst)
	scale := math.Sqrt(2 / float64(dst.Cols))
	for i := range dst.Rows {
		simd.CosShifted(dense.Row(dst, i), l.phase, scale)
	}
}

func (l *fourierLayer) outputs() int             { return len(l.phase) }
func (l *fourierLayer) on(backend.Backend) layer { return l }
func (l *fourierLayer) describe() Layer          { return l.record }

func (l *fourierLayer) save(w *container.Writer) savedLayer {
	return savedLayer{
		Record: l.record, W: w.Matrix(l.w),
		Omega: w.Matrix(l.omega), Phase: w.Vector(l.phase),
		Coef: w.Matrix(l.coef), Bias: w.Vector(l.bias),
	}
}

func (saved savedLayer) fourier(r *container.Reader) layer {
	return &fourierLayer{
		record: saved.Record, projection: projection{w: r.Matrix(saved.W)},
		omega: r.Matrix(saved.Omega), phase: r.Vector(saved.Phase),
		coef: r.Matrix(saved.Coef), bias: r.Vector(saved.Bias),
	}
}

func (l *fourierLayer) fits(at place) bool {
	scores := hasShape(l.coef, l.outputs(), at.scores) && len(l.bias) == at.scores
	return l.reads(at.previous) && hasShape(l.omega, l.width(), l.outputs()) &&
		(scores || !at.last && len(l.bias) == 0)
}
