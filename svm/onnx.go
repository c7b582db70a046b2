package svm

import (
	"context"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// ONNX serves the export of the package kernelnet. It returns a regression's value at the rows x,
// or else each class's probability or, without those, its votes.
func (m *Model) ONNX(_ context.Context, x onnx.Value) onnx.Value {
	short := m.shortest()
	return x.Blocks(onnx.RowsFor(short.coef.Cols+short.pairs()), func(x onnx.Value) onnx.Value {
		decisions := x.Fill(short.intercepts)
		if vectors := short.support.Copy(); len(vectors) > 0 {
			decisions = decisions.Add(short.graphSums(kernelmat.ONNX(m.Kernel(), x, dense.Stack(vectors))))
		}
		switch {
		case m.classes == nil:
			return decisions
		case m.sigmoids == nil:
			return m.graphVotes(decisions)
		}
		return m.graphProbabilities(decisions)
	})
}

// graphSums returns the decision values, less the intercepts.
func (m *decider) graphSums(kernel onnx.Value) onnx.Value {
	rivals := m.rivals()
	var byClass []onnx.Value
	for c, lo := range m.starts[:len(m.starts)-1] {
		if hi := m.starts[c+1]; lo < hi {
			byClass = append(byClass, kernel.Slice(lo, hi).Times(dense.Transpose(dense.Slice(m.coef, 0, rivals, lo, hi))))
		} else {
			byClass = append(byClass, kernel.Fill(make([]float64, rivals)))
		}
	}
	sums := onnx.Join(byClass...)
	if m.classes == nil {
		return sums
	}
	var firsts, seconds []int
	m.eachPair(func(_, a, b int) { firsts, seconds = append(firsts, a*rivals+b-1), append(seconds, b*rivals+a) })
	return sums.Pick(firsts).Add(sums.Pick(seconds))
}

func (m *decider) eachPair(visit func(pair, a, b int)) {
	pair := 0
	for a := range m.classes {
		for b := a + 1; b < len(m.classes); b++ {
			visit(pair, a, b)
			pair++
		}
	}
}

// graphByClass adds up, for each class, the values of the pairs in which it is first or second.
func (m *decider) graphByClass(asFirst, asSecond onnx.Value) onnx.Value {
	terms := make([]int, 2*m.pairs())
	m.eachPair(func(pair, a, b int) {
		terms[rivalRow(a, b)*len(m.classes)+a], terms[rivalRow(b, a)*len(m.classes)+b] = pair, m.pairs()+pair
	})
	return onnx.Join(asFirst, asSecond).Pick(terms).SumRuns(len(m.classes))
}

func (m *decider) graphVotes(decisions onnx.Value) onnx.Value {
	wins, handicaps := decisions.Greater(0), make([]float64, len(m.classes))
	for rank, c := range m.precedence {
		handicaps[c] = float64(rank) / float64(len(m.classes))
	}
	return m.graphByClass(wins.As(onnx.Double), wins.Not().As(onnx.Double)).Sub(handicaps)
}

// graphProbabilities is [decider.probabilities]. It solves the system of [couple] by Gauss and Jordan.
func (m *decider) graphProbabilities(decisions onnx.Value) onnx.Value {
	var slopes, shifts []float64
	for _, s := range m.sigmoids {
		slopes, shifts = append(slopes, -s.a), append(shifts, -s.b)
	}
	r, k := decisions.Mul(slopes).Add(shifts).Sigmoid(), len(m.classes)
	if k == 2 {
		return onnx.Join(r, r.Mul(-1).Add(1))
	}
	r = r.Clip(couplingMargin, 1-couplingMargin)
	lost := r.Sub(1)
	entries := onnx.Join(r.Mul(lost), m.graphByClass(lost.Mul(lost), r.Mul(r)), r.Fill(0)).Add(1)

	// A row holds the system by columns, with the right side last. Each step drops the first column.
	places := slices.Repeat([]int{entries.Cols - 1}, k*(k+1))
	m.eachPair(func(pair, a, b int) { places[a*k+b], places[b*k+a] = pair, pair })
	for c := range k {
		places[c*k+c] = m.pairs() + c
	}
	system := entries.Pick(places)
	for c := range k {
		var pivotRow, across, down []int
		for j := range k - c {
			pivotRow = append(pivotRow, (j+1)*k+c)
			across, down = append(across, slices.Repeat([]int{j}, k)...), append(down, dense.Span(0, k)...)
		}
		scaled, column := system.Pick(pivotRow).Div(system.Col(c)), system.Slice(0, k).Sub(dense.Row(dense.Identity(k), c))
		system = system.Slice(k, system.Cols).Sub(scaled.Pick(across).Mul(column.Pick(down)))
	}
	p := system.Max(0)
	return p.Div(p.RowSums())
}
