package svm

import (
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/engine/support"
)

// asWeights returns the same linear machine with one support vector for each pair of
// classes: its weights w = Σ aᵢxᵢ, with the coefficient 1. It returns nil if the kernel
// is not linear, or if that machine would be no smaller.
func asWeights(m *fitted[[]float64]) *fitted[[]float64] {
	if !isLinear(m.support.Kernel) || m.pairs() >= m.coef.Cols {
		return nil
	}
	sum := sumDense
	if m.support.Sparse != nil {
		sum = sumSparse
	}
	weights, ok := sum(m)
	if !ok {
		return nil
	}
	short := &fitted[[]float64]{m.decider, weights}
	short.starts, short.coef = []int{0}, dense.New(m.rivals(), m.pairs())
	// The weights of a pair stand among the support vectors of its first class.
	for first := range len(m.starts) - 1 {
		pair := short.starts[first]
		for rival := first; rival < m.rivals(); rival++ {
			dense.Row(short.coef, rival)[pair] = 1
			pair++
		}
		short.starts = append(short.starts, pair)
	}
	return short
}

// sumDense returns the weights, unless they are too large for a kernel to take.
func sumDense(m *fitted[[]float64]) (weights support.Set[[]float64], ok bool) {
	var sums [][]float64
	for vectors, coefficients := range m.terms() {
		w := make([]float64, m.support.Columns)
		for at, i := range vectors {
			simd.Axpy(coefficients[at], m.support.Samples[i], w)
		}
		sums = append(sums, w)
	}
	weights, err := support.New(m.support.Kernel, sums, m.support.Columns, m.support.Backend)
	return weights, err == nil
}

// sumSparse also gives up once they pass the size of the support vectors.
func sumSparse(m *fitted[[]float64]) (weights support.Set[[]float64], ok bool) {
	room := float64(m.support.Sparse.Bytes()) + memory.Floats(m.rivals(), m.coef.Cols-m.pairs())
	sums := sparse.New(m.support.Columns)
	for vectors, coefficients := range m.terms() {
		w := m.support.Sparse.Combine(vectors, coefficients)
		if sums.Append(w); float64(sums.Bytes()) >= room || check.Vector("", w.Value) != nil {
			return weights, false
		}
	}
	weights, err := support.NewSparse(m.support.Kernel, sums, m.support.Backend)
	return weights, err == nil
}
