package knet

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
)

// layer is a projection followed by a kernel feature map.
type layer struct {
	record Layer
	projection

	// A Paper layer reads the layer before it, and gives √(2/m)·cos(r·W·Ω + phase).
	omega blas64.General // width × m, already divided by σ
	phase []float64

	// A RidgeWeighted layer reads the network's input, or its ranks, and takes the
	// kernel with its landmarks. It adds its scores to carry times those before it.
	ranked    bool
	landmarks blas64.General // projected
	points    *pairwise.Set  // the landmarks, prepared
	carry     float64

	// Scores are features·coef + bias. Of Paper's layers only the last has them; RidgeWeighted has no bias.
	coef blas64.General
	bias []float64
}

// scratch holds the buffers of one goroutine's passes through the network.
type scratch struct{ input, ranks, projected, features, scores []float64 }

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// on returns l prepared for the backend be.
func (l *layer) on(be backend.Backend) *layer {
	prepared := *l
	if l.landmarks.Rows > 0 {
		prepared.points = pairwise.NewSet(be, l.landmarks)
	}
	return &prepared
}

// project returns r·W, held in s.
func (l *layer) project(be backend.Backend, r blas64.General, s *scratch) blas64.General {
	return l.apply(be, r, &s.projected)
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

// kernel fills dst with the kernel between the projected rows p and the landmarks from the given one on.
func (l *layer) kernel(dst, p blas64.General, from int, sigma float64) {
	kernel := activation(l.record.Kernel)
	if kernel == gaussian {
		l.points.Gaussian(dst, p, from, 0.5/(sigma*sigma))
		return
	}
	l.points.SquaredDistances(dst, p, from)
	for i := range dst.Rows {
		kernel.apply(dense.Row(dst, i), dense.Row(dst, i), 1/(sigma*sigma))
	}
}

// addScores replaces scores with carry·scores plus l's own for its inputs r.
func (l *layer) addScores(be backend.Backend, scores blas64.General, carry float64, r blas64.General, s *scratch) {
	const tileLandmarks = 512
	p := l.project(be, r, s)
	for lo := 0; lo < l.coef.Rows; lo += tileLandmarks {
		coef := dense.Rows(l.coef, lo, min(l.coef.Rows, lo+tileLandmarks))
		k := dense.Resize(&s.features, p.Rows, coef.Rows)
		l.kernel(k, p, lo, l.record.Sigma)
		be.Gemm(blas.NoTrans, blas.NoTrans, 1, k, coef, carry, scores)
		carry = 1
	}
}

// forward returns the output of the first depth layers for the raw rows x, held in s.
func (m *Model) forward(x blas64.General, depth int, s *scratch) blas64.General {
	r := dense.Resize(&s.input, x.Rows, x.Cols)
	m.scaling.apply(r, x)
	if m.method == Paper {
		for _, l := range m.layers[:depth] {
			r = l.fourier(m.serial, l.project(m.serial, r, s), s)
		}
		return r
	}
	scores := dense.Resize(&s.scores, x.Rows, m.outputs(depth))
	clear(scores.Data)
	var ranked blas64.General
	for _, l := range m.layers[:depth] {
		if !l.ranked {
			l.addScores(m.serial, scores, l.carry, r, s)
			continue
		}
		if ranked.Rows == 0 {
			ranked = dense.Resize(&s.ranks, x.Rows, x.Cols)
			m.ranks.apply(ranked, r)
		}
		l.addScores(m.serial, scores, l.carry, ranked, s)
	}
	return scores
}

// scores returns the last layer's scores for the raw rows x, held in s.
func (m *Model) scores(x blas64.General, s *scratch) blas64.General {
	f, last := m.forward(x, len(m.layers), s), m.layers[len(m.layers)-1]
	if m.method == RidgeWeighted {
		return f
	}
	scores := dense.Resize(&s.scores, x.Rows, len(last.bias))
	for i := range scores.Rows {
		copy(dense.Row(scores, i), last.bias)
	}
	m.serial.Gemm(blas.NoTrans, blas.NoTrans, 1, f, last.coef, 1, scores)
	return scores
}

// outputs returns the number of columns that the first depth layers give.
func (m *Model) outputs(depth int) int {
	if m.method == Paper {
		return len(m.layers[depth-1].phase)
	}
	return m.layers[0].coef.Cols
}
