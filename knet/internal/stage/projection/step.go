package projection

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/internal/engine/spectral"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

const (
	stepSize      = 0.3  // bounds the spread of one step's log stretches, weighted by variance
	maxPower      = 0.5  // of an eigenvalue, that gives its direction's stretch
	maxLogStretch = 1.5  // bounds the step along any one direction
	leastRatio    = 0.01 // of the top eigenvalue; smaller ones count as this
	stepDamping   = 1e-3 // of the mean eigenvalue of the expected Q, added to each before whitening
)

// step returns the fold's next projection. It forms ISM's matrix Q twice: for
// Γ = A·Aᵀ, the ridge-weighted labels, and for Γ = (K + λI)⁻¹, which is what
// A·Aᵀ would average if the kernel were already right. Each generalised
// eigenvector of the pair is stretched by a power of its eigenvalue.
func (f *fold) step(kernel layer.Activation, s setting) (layer.Projection, error) {
	n := len(f.train)
	p := dense.Clone(dense.Rows(f.projected, 0, n))
	algebra.CentreColumns(p)
	found, expected := f.forms(kernel, s, p)
	if f.projection.IsDiagonal() {
		ratios, floor := found.Diagonal(), expected.Diagonal()
		least := max(1e-9*floats.Sum(floor), 1e-300)
		for k, v := range floor {
			ratios[k] /= max(v, least)
		}
		return f.projection.Stretched(stretches(ratios, algebra.ColumnVariances(p))), nil
	}

	vectors, values := expected.Matrix(f.be), make([]float64, p.Cols)
	if err := f.be.EigenSym(vectors, values); err != nil {
		return layer.Projection{}, err
	}
	damping := max(stepDamping*floats.Sum(values)/float64(p.Cols), 1e-200)
	for k, v := range values {
		values[k] = 1 / math.Sqrt(max(v, 0)+damping)
	}
	whiten := algebra.MatrixFunction(f.be, vectors, values)
	vectors = algebra.Product(f.be, blas.NoTrans, blas.NoTrans, found.Matrix(f.be), whiten)
	vectors = algebra.Product(f.be, blas.NoTrans, blas.NoTrans, whiten, vectors)
	if err := f.be.EigenSym(vectors, values); err != nil {
		return layer.Projection{}, err
	}
	variances := algebra.ColumnVariances(algebra.Product(f.be, blas.NoTrans, blas.Trans, p, vectors))
	return f.projection.Then(f.be, algebra.MatrixFunction(f.be, vectors, stretches(values, variances))), nil
}

// stretches turns the eigenvalues into the factor of each direction, in place.
func stretches(ratios, variances []float64) []float64 {
	floor, total := max(leastRatio*floats.Max(ratios), 1e-300), max(floats.Sum(variances), 1e-300)
	var mean, spread float64
	for k, v := range ratios {
		ratios[k] = math.Log(max(v, floor))
		mean += ratios[k] * variances[k] / total
	}
	for k, v := range ratios {
		spread += (v - mean) * (v - mean) * variances[k] / total
	}
	power := min(stepSize/math.Sqrt(spread), maxPower)
	for k, v := range ratios {
		ratios[k] = math.Exp(max(-maxLogStretch, min(power*(v-mean), maxLogStretch)))
	}
	return ratios
}

// forms returns Q for the fit's Γ and for its expectation, over the rows p.
func (f *fold) forms(kernel layer.Activation, s setting, p blas64.General) (found, expected *spectral.Form) {
	n, a := p.Rows, f.fit.Coef
	inverse := dense.Resize(&f.inverse, n, n)
	ridge.Invert(f.be, inverse, f.fit.Root, dense.Resize(&f.trialBuffer, n, n))
	found, expected = spectral.NewForm(p, f.be.Threads()), spectral.NewForm(p, f.be.Threads())
	serial := f.be.WithThreads(1)
	f.eachTile(n, func(worker, lo, hi int) {
		scratch := dense.Borrow(hi-lo+1, hi)
		defer scratch.Release()
		labels, slope := dense.Rows(scratch.General, 0, hi-lo), dense.Row(scratch.General, hi-lo)
		prior := dense.Slice(inverse, lo, hi, 0, hi)
		serial.Gemm(blas.NoTrans, blas.Trans, 1, dense.Rows(a, lo, hi), dense.Rows(a, 0, hi), 0, labels)
		for i := lo; i < hi; i++ {
			kernel.Slope(slope[:i], dense.Row(f.distances, i)[:i], 1/(s.sigma*s.sigma))
			ridge.Lift(slope[:i], 1)
			simd.Mul(dense.Row(labels, i-lo)[:i], slope)
			simd.Mul(dense.Row(prior, i-lo)[:i], slope)
		}
		found.Add(serial, worker, labels, lo, 0)
		expected.Add(serial, worker, prior, lo, 0)
	})
	return found, expected
}
