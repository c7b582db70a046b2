package knet

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/dense"
	"github.com/kernelnet/kernelnet/internal/simd"
)

// layer is a projection followed by a kernel feature map.
type layer struct {
	record Layer
	w      blas64.General // inputs × width

	// A Paper layer reads the layer before it, and gives √(2/m)·cos(r·W·Ω + phase).
	omega blas64.General // width × m, already divided by σ
	phase []float64

	// Class scores are features·coef + bias. Of Paper's layers only the last has them.
	coef blas64.General
	bias []float64
}

// scratch holds the buffers of one goroutine's passes through the network.
type scratch struct{ input, projected, features, scores []float64 }

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// on returns l prepared for the backend be.
func (l *layer) on(backend.Backend) *layer { return l }

// project returns r·W, held in s.
func (l *layer) project(be backend.Backend, r blas64.General, s *scratch) blas64.General {
	p := dense.Resize(&s.projected, r.Rows, l.w.Cols)
	be.Gemm(blas.NoTrans, blas.NoTrans, 1, r, l.w, 0, p)
	return p
}

// fourier returns the random Fourier features of the projected rows p, held in s.
func (l *layer) fourier(be backend.Backend, p blas64.General, s *scratch) blas64.General {
	f := dense.Resize(&s.features, p.Rows, len(l.phase))
	be.Gemm(blas.NoTrans, blas.NoTrans, 1, p, l.omega, 0, f)
	scale := math.Sqrt(2 / float64(f.Cols))
	for i := range f.Rows {
		simd.CosShifted(dense.Row(f, i), l.phase, scale)
	}
	return f
}

// forward returns the output of the first depth layers for the raw rows x, held in s.
func (m *Model) forward(x blas64.General, depth int, s *scratch) blas64.General {
	r := dense.Resize(&s.input, x.Rows, x.Cols)
	m.scaling.apply(r, x)
	for _, l := range m.layers[:depth] {
		r = l.fourier(m.serial, l.project(m.serial, r, s), s)
	}
	return r
}

// scores returns the last layer's scores for the raw rows x, held in s.
func (m *Model) scores(x blas64.General, s *scratch) blas64.General {
	f, last := m.forward(x, len(m.layers), s), m.layers[len(m.layers)-1]
	scores := dense.Resize(&s.scores, x.Rows, len(last.bias))
	for i := range scores.Rows {
		copy(dense.Row(scores, i), last.bias)
	}
	m.serial.Gemm(blas.NoTrans, blas.NoTrans, 1, f, last.coef, 1, scores)
	return scores
}

// outputs returns the number of columns that the first depth layers give.
func (m *Model) outputs(depth int) int { return len(m.layers[depth-1].phase) }
