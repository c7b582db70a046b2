package columns

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

// This file holds a fit's passes over its rows. They are cut into parts that do not
// depend on the threads, so neither do the sums.

const (
	threadValues = 40_000 // the rows·outputs of a term that repay waking a thread
	mostParts    = 16
	expandRows   = 1024
)

// share runs tasks that are too short to be worth cancelling.
func (f *fit) share(threads, n int, task func(i int)) {
	_ = parallel.Striped(context.Background(), min(f.Threads, threads), n, func(_, i int) { task(i) })
}

// eachPart calls task for each output and each of so many parts of t's rows.
func (f *fit) eachPart(t *term, parts int, task func(c, part, lo, hi int)) {
	rows, outputs := t.rows(), len(f.Start)
	f.share(rows*outputs/threadValues, parts*outputs, func(i int) {
		part := i / outputs
		task(i%outputs, part, part*rows/parts, (part+1)*rows/parts)
	})
}

// parts returns how many parts t's rows are cut into. Each is long beside the cells, whose sums it repeats.
func (t *term) parts() int { return max(1, min(t.rows()/max(threadValues, 16*t.size), mostParts)) }

// sumCells stores the sums of the residual and of the curvatures over each of t's cells.
func (f *fit) sumCells(t *term, slopes, curvatures blas64.General) {
	parts, outputs := t.parts(), slopes.Rows
	const apart = 16 // keeps the sums of two threads off one cache line
	later := dense.Resize(&f.buffers.parts, (parts-1)*outputs, 2*t.size+apart)
	sumsOf := func(c, part int) (g, h []float64) {
		if part == 0 {
			return dense.Row(slopes, c), dense.Row(curvatures, c)
		}
		both := dense.Row(later, (part-1)*outputs+c)
		return both[:t.size], both[t.size : 2*t.size]
	}
	f.eachPart(t, parts, func(c, part, lo, hi int) {
		g, h := sumsOf(c, part)
		t.sum(g, h, dense.Row(f.residual, c), dense.Row(f.at.curvatures, c), lo, hi)
	})
	for i := range later.Rows {
		g, h := sumsOf(i%outputs, 1+i/outputs)
		floats.Add(dense.Row(slopes, i%outputs), g)
		floats.Add(dense.Row(curvatures, i%outputs), h)
	}
}

// spreadCells takes a change in t's cells out of the residual.
func (f *fit) spreadCells(t *term, change blas64.General) {
	f.eachPart(t, t.parts(), func(c, _, lo, hi int) {
		t.spread(dense.Row(f.residual, c), dense.Row(f.at.curvatures, c), dense.Row(change, c), lo, hi)
	})
}

// expand sets the loss at e's scores, and its derivatives.
func (f *fit) expand(e *expansion) {
	outputs, n := e.scores.Rows, e.scores.Cols
	losses := make([]float64, (n+expandRows-1)/expandRows)
	f.share(len(losses)/2, len(losses), func(block int) {
		slope, curvature, scores := make([]float64, outputs), make([]float64, outputs), make([]float64, outputs)
		var loss float64
		for k := block * expandRows; k < min(n, (block+1)*expandRows); k++ {
			f.Base(scores, int(f.rows[k]))
			for c := range scores {
				scores[c] += e.scores.Data[c*n+k]
			}
			w := f.weights[k]
			loss += w * f.Expand(slope, curvature, scores, f.y[k])
			for c := range scores {
				e.slopes.Data[c*n+k] = w * slope[c]
				e.curvatures.Data[c*n+k] = w * max(curvature[c], minCurvature)
			}
		}
		losses[block] = loss
	})
	e.loss = floats.Sum(losses)
}
