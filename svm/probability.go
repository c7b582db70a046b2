package svm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
)

// sigmoid turns a decision value f into the probability 1/(1 + exp(a·f + b)) of
// the first class of a pair (Platt, 1999).
type sigmoid struct{ a, b float64 }

func (s sigmoid) at(f float64) float64 { return 1 / (1 + math.Exp(s.a*f+s.b)) }

// fitSigmoid maximises the weighted likelihood of Platt's smoothed labels. The positive rows come first.
// With few rows, holding one out tips the fit against its class. The sigmoid then claims no
// information, rather than reverse the classifier.
func fitSigmoid(decisions, weights []float64, positives int) sigmoid {
	np, nn := float64(positives), float64(len(decisions)-positives)
	labels := slices.Repeat([]float64{1 / (nn + 2)}, len(decisions))
	for i := range positives {
		labels[i] = (np + 1) / (np + 2)
	}
	prior := math.Log((np + 1) * stat.Mean(weights[:positives], nil) / ((nn + 1) * stat.Mean(weights[positives:], nil)))
	c := likelihood.Calibrator{
		Rows:  likelihood.Rows{Likelihood: likelihood.Logistic{}, Y: labels, Weights: weights, Start: []float64{prior}},
		Along: []float64{1}, Tolerance: 1e-12,
	}
	fit := c.Fit(dense.Of(len(decisions), 1, decisions), 0)
	return sigmoid{-fit.Gain, -prior - fit.Shift}
}

const couplingMargin = 1e-7 // that a pairwise probability keeps from 0 and 1

// couple finds the class probabilities p that best explain the pairwise ones, in
// the order of [task.parts]. It minimises Σ (r_ji·p_i − r_ij·p_j)² = pᵀQp on the
// simplex (the second method of Wu, Lin and Weng, 2004), in the k×k scratch q.
func couple(p, pairwise, q []float64) {
	k := len(p)
	if k == 2 {
		p[0], p[1] = pairwise[0], 1-pairwise[0]
		return
	}
	// The minimiser is proportional to the solution of (Q + 11ᵀ)·p = 1, whose
	// matrix is positive definite even if the pairs agree exactly.
	for i := range q {
		q[i] = 1
	}
	for i := range k {
		for j := i + 1; j < k; j++ {
			r := min(max(pairwise[0], couplingMargin), 1-couplingMargin)
			pairwise = pairwise[1:]
			q[i*k+i] += (1 - r) * (1 - r)
			q[j*k+j] += r * r
			q[j*k+i] -= r * (1 - r)
		}
	}
	// Cholesky and two substitutions, written out because one row's prediction
	// must not allocate or call into C.
	for i := range k {
		row := q[i*k:][:i+1]
		for j := range i {
			row[j] = (row[j] - simd.Dot(row[:j], q[j*k:][:j])) / q[j*k+j]
		}
		row[i] = math.Sqrt(row[i] - simd.Dot(row[:i], row[:i]))
		p[i] = (1 - simd.Dot(row[:i], p[:i])) / row[i]
	}
	for i := k - 1; i >= 0; i-- {
		p[i] /= q[i*k+i]
		simd.Axpy(-p[i], q[i*k:][:i], p[:i])
	}
	for i := range p {
		p[i] = max(p[i], 0) // only rounding can make one negative
	}
	floats.Scale(1/floats.Sum(p), p)
}
