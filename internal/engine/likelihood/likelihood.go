// Package likelihood holds the losses that Newton steps minimise, each in a file of its own.
// A Newton step is a ridge regression of slope/curvature, with the curvatures as weights.
package likelihood

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Likelihood is a convex loss of one row's scores, with the link from those to its answer.
type Likelihood interface {
	// Expand returns the loss of the target y, which is not negative. It stores the
	// loss's downward slope along each score, and the diagonal of its second derivative.
	Expand(slope, curvature, scores []float64, y float64) float64
	// Start returns the best scores that are the same for every row.
	Start(y, weights []float64) []float64
	// Answer is the inverse link: it turns scores into a number or probabilities, in place.
	Answer(scores []float64)
	// Dispersed reports whether the loss is a log likelihood only up to an unknown
	// factor, the noise.
	Dispersed() bool
}

// Rows are targets under a likelihood. A row's scores are the start, plus its offset,
// plus what a model learns.
type Rows struct {
	Likelihood
	Y, Weights []float64
	Start      []float64
	Offsets    blas64.General // may be empty
}

// Base stores the scores of a row before anything is learned.
func (r *Rows) Base(dst []float64, row int) {
	if copy(dst, r.Start); r.Offsets.Rows > 0 {
		floats.Add(dst, dense.Row(r.Offsets, row))
	}
}

// Pick returns the given rows, with the same start.
func (r Rows) Pick(rows []int) Rows {
	if r.Y, r.Weights = dense.Pick(r.Y, rows), dense.Pick(r.Weights, rows); r.Offsets.Rows > 0 {
		r.Offsets = dense.Gather(r.Offsets, rows)
	}
	return r
}

// Expansion holds the derivatives of one row's loss at a time, for one goroutine.
type Expansion struct {
	Slope, Curvature []float64

	rows   *Rows
	scores []float64
}

// Expansion returns room to expand the losses of r.
func (r *Rows) Expansion() *Expansion {
	room := dense.Split(dense.New(3, len(r.Start)))
	return &Expansion{room[0], room[1], r, room[2]}
}

// At sets the derivatives of a row's loss, unweighted, and returns that loss.
// The learned scores may be nil.
func (e *Expansion) At(row int, learned []float64) float64 {
	e.rows.Base(e.scores, row)
	for c, s := range learned {
		e.scores[c] += s
	}
	return e.rows.Expand(e.Slope, e.Curvature, e.scores, e.rows.Y[row])
}

// Loss returns the weighted mean loss with the learned scores of every row.
func (r *Rows) Loss(learned blas64.General) (sum float64) {
	e := r.Expansion()
	for row, w := range r.Weights {
		sum += w * e.At(row, dense.Row(learned, row))
	}
	return sum / floats.Sum(r.Weights)
}
