package knet

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/dense"
	"github.com/kernelnet/kernelnet/internal/ridge"
	"github.com/kernelnet/kernelnet/internal/simd"
)

const (
	// stepSize bounds the spread of one step's log stretches, weighted by variance.
	stepSize = 0.3
	// maxLogStretch bounds the step along any one direction.
	maxLogStretch = 1.5
)

// step returns the fold's next projection. It forms ISM's matrix Q twice: for
// Γ = A·Aᵀ, the ridge-weighted labels, and for Γ = (K + λI)⁻¹, which is what
// A·Aᵀ would average if the kernel were already right. Each generalised
// eigenvector of the pair is stretched by a power of its eigenvalue.
func (f *fold) step(kernel activation, s setting) (projection, error) {
	n := len(f.train)
	p := dense.Clone(dense.Rows(f.projected, 0, n))
	centreColumns(p)
	found, expected := f.forms(kernel, s, p)
	if f.projection.isDiagonal() {
		ratios, floor := found.Diagonal(), expected.Diagonal()
		least := max(1e-9*floats.Sum(floor), 1e-300)
		for k, v := range floor {
			ratios[k] /= max(v, least)
		}
		return f.projection.stretched(stretches(ratios, columnVariances(p))), nil
	}

	vectors, values := expected.Matrix(f.be), make([]float64, p.Cols)
	if err := f.be.EigenSym(vectors, values); err != nil {
		return projection{}, err
	}
	damping := max(1e-3*floats.Sum(values)/float64(p.Cols), 1e-200)
	for k, v := range values {
		values[k] = 1 / math.Sqrt(max(v, 0)+damping)
	}
	whiten := matrixFunction(f.be, vectors, values)
	vectors = product(f.be, blas.NoTrans, blas.NoTrans, whiten, product(f.be, blas.NoTrans, blas.NoTrans, found.Matrix(f.be), whiten))
	if err := f.be.EigenSym(vectors, values); err != nil {
		return projection{}, err
	}
	variances := columnVariances(product(f.be, blas.NoTrans, blas.Trans, p, vectors))
	return f.projection.then(f.be, matrixFunction(f.be, vectors, stretches(values, variances))), nil
}

// stretches turns the eigenvalues into the factor of each direction, in place.
func stretches(ratios, variances []float64) []float64 {
	floor, total := max(0.01*floats.Max(ratios), 1e-300), max(floats.Sum(variances), 1e-300)
	var mean, spread float64
	for k, v := range ratios {
		ratios[k] = math.Log(max(v, floor))
		mean += ratios[k] * variances[k] / total
	}
	for k, v := range ratios {
		spread += (v - mean) * (v - mean) * variances[k] / total
	}
	power := min(stepSize/math.Sqrt(spread), 0.5)
	for k, v := range ratios {
		ratios[k] = math.Exp(max(-maxLogStretch, min(power*(v-mean), maxLogStretch)))
	}
	return ratios
}

// forms returns Q for the fit's Γ and for its expectation, over the rows p.
func (f *fold) forms(kernel activation, s setting, p blas64.General) (found, expected *form) {
	n, a := p.Rows, f.fit.Coef
	inverse := dense.Resize(&f.inverse, n, n)
	ridge.Invert(f.be, inverse, f.fit.Root, dense.Resize(&f.trialBuffer, n, n))
	found, expected = newForm(p), newForm(p)
	slope := make([]float64, n)
	for lo := 0; lo < n; lo += tileRows {
		hi := min(n, lo+tileRows)
		labels, prior := dense.Resize(&f.trialBuffer, hi-lo, hi), dense.Slice(inverse, lo, hi, 0, hi)
		f.be.Gemm(blas.NoTrans, blas.Trans, 1, dense.Rows(a, lo, hi), dense.Rows(a, 0, hi), 0, labels)
		for i := lo; i < hi; i++ {
			kernel.slope(slope[:i], dense.Row(f.distances, i)[:i], 1/(s.sigma*s.sigma))
			ridge.Lift(slope[:i], 1)
			simd.Mul(dense.Row(labels, i-lo), slope[:hi]) // slope is still 0 from i on
			simd.Mul(dense.Row(prior, i-lo), slope[:hi])
		}
		found.add(f.be, labels, lo)
		expected.add(f.be, prior, lo)
	}
	return found, expected
}

// form gathers Q = Pᵀ(Ψ − Diag(Ψ1))P from the part L of Ψ below its diagonal.
type form struct {
	p, pulled blas64.General // pulled is L·P
	degree    []float64
}

func newForm(p blas64.General) *form {
	return &form{p, dense.New(p.Rows, p.Cols), make([]float64, p.Rows)}
}

// add takes in the rows of L from lo on.
func (q *form) add(be backend.Backend, l blas64.General, lo int) {
	be.Gemm(blas.NoTrans, blas.NoTrans, 1, l, dense.Rows(q.p, 0, l.Cols), 0, dense.Rows(q.pulled, lo, lo+l.Rows))
	for i := range l.Rows {
		q.degree[lo+i] += simd.Sum(dense.Row(l, i))
		simd.Axpy(1, dense.Row(l, i), q.degree[:l.Cols])
	}
}

// half returns H = (L − Diag(Ψ1)/2)·P, for which Q = PᵀH + HᵀP.
func (q *form) half() blas64.General {
	h := dense.Clone(q.pulled)
	for i, d := range q.degree {
		simd.Axpy(-d/2, dense.Row(q.p, i), dense.Row(h, i))
	}
	return h
}

func (q *form) Matrix(be backend.Backend) blas64.General {
	m := product(be, blas.Trans, blas.NoTrans, q.p, q.half())
	floats.Add(m.Data, dense.Transpose(m).Data)
	return m
}

func (q *form) Diagonal() []float64 {
	h := q.half()
	simd.Mul(h.Data, q.p.Data)
	diagonal := dense.ColumnMeans(h)
	floats.Scale(2*float64(h.Rows), diagonal)
	return diagonal
}
