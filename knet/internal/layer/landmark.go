package layer

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/knet/internal/radial"
)

const (
	tileLandmarks = 512 // that a block of rows meets at a time
	tileRows      = 64
)

// Landmark is kernel ridge regression on a projection: its own scores are
// k(input·W, landmarks)·Coef. A joint layer reads [Learned], and those scores correct the
// column layer's sums, so they pass through the slope of its Link.
type Landmark struct {
	Head            // whose record holds the kernel and its bandwidth
	Landmarks, Coef blas64.General
	Link            Link
	points          *pairwise.Set // the landmarks, prepared for a backend
	single          radial.Sum    // stands in for them, if it is set, in a finished network
}

// SetLandmarks takes rows that have been projected, for a backend of one thread.
func (l *Landmark) SetLandmarks(be backend.Backend, projected blas64.General) {
	l.Landmarks, l.points, l.Record.Features = projected, pairwise.NewSet(be, projected), projected.Rows
}

func (l *Landmark) forward(be backend.Backend, s *Signals) {
	p := s.project(be, &l.Head)
	if s.output = s.scores; l.Link.Unit == 0 {
		l.addScores(be, s.scores, l.Carry, p, s)
		return
	}
	steps := dense.Resize(&s.steps, p.Rows, l.Outputs())
	clear(steps.Data)
	l.addScores(be, steps, 0, p, s)
	l.throughLink(steps, s)
	floats.AddScaledTo(s.scores.Data, steps.Data, l.Carry, s.scores.Data)
}

func (l *Landmark) throughLink(rows blas64.General, s *Signals) {
	for i := 0; i < rows.Rows && l.Link.Unit != 0; i++ {
		floats.Scale(l.Link.Slope(dense.Row(s.learned, i)), dense.Row(rows, i))
	}
}

// addScores replaces scores with carry·scores plus l's own for the projected rows p.
func (l *Landmark) addScores(be backend.Backend, scores blas64.General, carry float64, p blas64.General, s *Signals) {
	if l.single != nil {
		floats.Scale(carry, scores.Data)
		addSum(scores, l.single, p, s)
		return
	}
	for lo := 0; lo < l.Coef.Rows; lo += tileLandmarks {
		coef := dense.Rows(l.Coef, lo, min(l.Coef.Rows, lo+tileLandmarks))
		k := dense.Resize(&s.features, p.Rows, coef.Rows)
		l.kernel(k, p, lo, l.Record.Sigma)
		be.Gemm(blas.NoTrans, blas.NoTrans, 1, k, coef, carry, scores)
		carry = 1
	}
}

// addSum adds a sum of free scores at the points p to their scores.
func addSum(scores blas64.General, sum radial.Sum, p blas64.General, s *Signals) {
	own := dense.Resize(&s.features, p.Rows, FreeScores(scores.Cols))
	sum.Eval(own, p)
	for i := range p.Rows {
		addFree(dense.Row(scores, i), 1, dense.Row(own, i))
	}
}

func (l *Landmark) radial() radial.Kernel {
	if Activation(l.Record.Kernel) == Gaussian {
		return radial.Kernel{Profile: simd.Profile[float64]{A: 1, Gaussian: true}, Scale: math.Sqrt(0.5) / l.Record.Sigma}
	}
	return radial.Kernel{Profile: simd.Profile[float64]{A: 1, B: 1}, Scale: math.Sqrt(3) / l.Record.Sigma}
}

// kernel fills dst with the kernel between the projected rows p and the landmarks from the given one on.
func (l *Landmark) kernel(dst, p blas64.General, from int, sigma float64) {
	kernel := Activation(l.Record.Kernel)
	if kernel == Gaussian {
		l.points.Gaussian(dst, p, from, 0.5/(sigma*sigma))
		return
	}
	l.points.SquaredDistances(dst, p, from)
	for i := range dst.Rows {
		kernel.Apply(dense.Row(dst, i), dense.Row(dst, i), 1/(sigma*sigma))
	}
}

// Features returns the kernel between projected rows and the landmarks.
func (l *Landmark) Features(projected *blocks.Source) *blocks.Source {
	return projected.Map(l.Landmarks.Rows, func(dst, p blas64.General) { l.kernel(dst, p, 0, l.Record.Sigma) })
}

// Features returns the derivatives of a landmark layer's own scores in its coefficients, for raw rows.
func (n *Network) Features(be backend.Backend, i int, x *blocks.Source) *blocks.Source {
	l := n.Layers[i].(*Landmark)
	return mapSignals(x, l.Landmarks.Rows, func(dst, raw blas64.General, s *Signals) {
		l.kernel(dst, n.Projected(be, raw, i, s), 0, l.Record.Sigma)
		l.throughLink(dst, s)
	})
}

// Gram fills the lower triangle of k with the kernel among the landmarks.
func (l *Landmark) Gram(ctx context.Context, threads int, k blas64.General, sigma float64) error {
	return parallel.Blocks(ctx, threads, k.Rows, tileRows, func(_, lo, hi int) {
		l.kernel(dense.Slice(k, lo, hi, 0, hi), dense.Rows(l.Landmarks, lo, hi), 0, sigma)
	})
}

// System starts the ridge regression of so many targets on l's features.
func (l *Landmark) System(ctx context.Context, be backend.Backend, targets int) (*ridge.Solver, error) {
	k := dense.NewLarge(l.Landmarks.Rows, l.Landmarks.Rows)
	return ridge.NewSolver(be, k, targets), l.Gram(ctx, be.Threads(), k, l.Record.Sigma)
}

func (l *Landmark) Join(carry, share float64, scores int) {
	l.Carry, l.Coef = carry, Widened(share, l.Coef, scores)
}
func (l *Landmark) Outputs() int { return l.Coef.Cols }

func (l *Landmark) on(be backend.Backend) Layer {
	prepared := *l
	prepared.points = pairwise.NewSet(be, l.Landmarks)
	return &prepared
}

func (l *Landmark) save(w *container.Writer) savedLayer {
	return savedLayer{
		Record: l.Record, W: w.Matrix(l.W), Diagonal: w.Vector(l.Diagonal), Ranked: l.Input == Ranks,
		Landmarks: w.Matrix(l.Landmarks), Coef: w.Matrix(l.Coef), Carry: l.Carry, Link: l.Link,
	}
}

func loadLandmark(saved savedLayer, r *container.Reader, _ int) Layer {
	kernel := Activation(saved.Record.Kernel)
	r.Require((kernel == Gaussian || kernel == Matern32) && saved.Record.Sigma > 0, "the kernel of a layer is unknown")
	l := &Landmark{Head: saved.head(r, Scaled), Landmarks: r.Matrix(saved.Landmarks), Coef: r.Matrix(saved.Coef)}
	if saved.Record.Kind == JointKind {
		l.Input, l.Link = Learned, saved.Link
	} else if saved.Ranked {
		l.Input = Ranks
	}
	return l
}

func (l *Landmark) fits(at place) bool {
	if l.Input == Learned {
		at.columns, at.ranks = at.columns+at.learned, at.ranks && at.learned > 0
	}
	return l.reads(at.columns) && (at.ranks || l.Input == Scaled) &&
		hasShape(l.Landmarks, l.Coef.Rows, l.Width()) && l.Coef.Cols == at.scores
}
