package knet

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
)

// tileLandmarks is how many landmarks a block of rows meets at a time.
const tileLandmarks = 512

// landmarkLayer is kernel ridge regression on a projection of the network's
// input, or of its ranks. Its output is the scores, carry·scores + k(r·W, landmarks)·coef.
type landmarkLayer struct {
	record Layer // holds the kernel and its bandwidth
	projection
	ranked    bool
	landmarks blas64.General // projected
	points    *pairwise.Set  // the landmarks, prepared for a backend
	coef      blas64.General
	carry     float64
}

func (l *landmarkLayer) forward(be backend.Backend, s *signals) {
	l.addScores(be, s.scores, l.carry, s.input(l.ranked), s)
	s.output = s.scores
}

// addScores replaces scores with carry·scores plus l's own for its inputs r.
func (l *landmarkLayer) addScores(be backend.Backend, scores blas64.General, carry float64, r blas64.General,
	s *signals,
) {
	p := l.apply(be, r, &s.projected)
	for lo := 0; lo < l.coef.Rows; lo += tileLandmarks {
		coef := dense.Rows(l.coef, lo, min(l.coef.Rows, lo+tileLandmarks))
		k := dense.Resize(&s.features, p.Rows, coef.Rows)
		l.kernel(k, p, lo, l.record.Sigma)
		be.Gemm(blas.NoTrans, blas.NoTrans, 1, k, coef, carry, scores)
		carry = 1
	}
}

// kernel fills dst with the kernel between the projected rows p and the landmarks from the given one on.
func (l *landmarkLayer) kernel(dst, p blas64.General, from int, sigma float64) {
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

func (l *landmarkLayer) outputs() int    { return l.coef.Cols }
func (l *landmarkLayer) describe() Layer { return l.record }

func (l *landmarkLayer) on(be backend.Backend) layer {
	prepared := *l
	prepared.points = pairwise.NewSet(be, l.landmarks)
	return &prepared
}

func (l *landmarkLayer) save(w *container.Writer) savedLayer {
	return savedLayer{
		Record: l.record, W: w.Matrix(l.w), Diagonal: w.Vector(l.diagonal), Ranked: l.ranked,
		Landmarks: w.Matrix(l.landmarks), Coef: w.Matrix(l.coef), Carry: l.carry,
	}
}

func (saved savedLayer) landmark(r *container.Reader) *landmarkLayer {
	kernel := activation(saved.Record.Kernel)
	r.Require((kernel == gaussian || kernel == matern32) && saved.Record.Sigma > 0, "the kernel of a layer is unknown")
	return &landmarkLayer{
		record: saved.Record, projection: projection{r.Matrix(saved.W), r.Vector(saved.Diagonal)}, ranked: saved.Ranked,
		landmarks: r.Matrix(saved.Landmarks), coef: r.Matrix(saved.Coef), carry: saved.Carry,
	}
}

func (l *landmarkLayer) fits(at place) bool {
	return l.reads(at.columns) && (at.ranks || !l.ranked) &&
		hasShape(l.landmarks, l.coef.Rows, l.width()) && l.coef.Cols == at.scores
}
