package gp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// PredictRow returns the prediction for one row. It does not allocate once warm.
func (m *Model) PredictRow(row []float64) (float64, error) {
	values := dense.Borrow(1, len(m.coef))
	defer values.Release()
	if err := m.support.Row(values.Data, row); err != nil {
		return 0, err
	}
	score := m.score(values.Data, row)
	if err := requireFinite(score, 0); err != nil {
		return 0, err
	}
	if m.classifies() {
		variance, err := m.rowVariance(values.Data, row)
		return meanSigmoid(score, math.Sqrt(variance)), err
	}
	return m.answer(score, 0)
}

// rowVariance returns the posterior variance at a row, and overwrites its kernel values.
// It is [expansion.explain] in dot products, since the backend's operations allocate.
func (m *Model) rowVariance(kernel, row []float64) (float64, error) {
	s, err := m.factorization(context.Background(), 0)
	if err != nil {
		return 0, err
	}
	n, terms := len(kernel), m.trend.size()
	scratch := dense.Borrow(1, n+terms+len(row))
	defer scratch.Release()
	features, own := scratch.Data[:n+terms], scratch.Data[n+terms:]
	h := features[n:]
	for j := range h {
		h[j] = m.trend.term(j, row)
	}
	copy(own, row) // so that the caller's row can stay on its stack
	variance := m.support.Kernel.Eval(own, own) - s.explainRow(kernel, h)
	if m.precision.Rows > 0 {
		copy(features, kernel)
		variance += solveLower(m.precision, features)
	}
	return max(variance, 0), requireFinite(variance, 0)
}

// explainRow is [system.explain] for one sample. It turns k into v, and returns v·v + 2·g·e.
func (s *system) explainRow(k, h []float64) float64 {
	s.weigh(asRow(k))
	if s.null == nil {
		return solveLower(s.root, k)
	}
	scratch := dense.Borrow(1, s.null.q.Rows)
	defer scratch.Release()
	g := scratch.Data[:s.null.q.Rows]
	for a := range g {
		g[a] = simd.Dot(h, dense.Row(s.null.t, a))
	}
	var ge float64
	for a := range g {
		e := simd.Dot(k, dense.Row(s.null.q, a)) - (simd.Dot(g, dense.Row(s.null.qkq, a))+s.noise*g[a])/2
		ge += g[a] * e
	}
	for a := range g {
		simd.Axpy(-g[a], dense.Row(s.null.qk, a), k)
	}
	for a := range g {
		q := dense.Row(s.null.q, a)
		simd.Axpy(-simd.Dot(k, q), q, k)
	}
	return solveLower(s.root, k) + 2*ge
}

// solveLower replaces b with L⁻¹·b, and returns its squared length.
func solveLower(root blas64.General, b []float64) float64 {
	for i := range b {
		l := dense.Row(root, i)
		b[i] = (b[i] - simd.Dot(l[:i], b[:i])) / l[i]
	}
	return simd.Dot(b, b)
}
