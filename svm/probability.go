package svm

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// sigmoid turns a decision value f into the probability 1/(1 + exp(a·f + b)) of
// the first class of a pair (Platt, 1999).
type sigmoid struct{ a, b float64 }

func (s sigmoid) at(f float64) float64 { return 1 / (1 + math.Exp(s.a*f+s.b)) }

// fitSigmoid maximises the weighted likelihood of Platt's smoothed labels, by
// Newton's method with backtracking (Lin, Lin and Weng, 2007). The positive rows come first.
func fitSigmoid(decisions, weights []float64, positives int) sigmoid {
	np, nn, mass := float64(positives), float64(len(decisions)-positives), floats.Sum(weights)
	target := func(i int) float64 {
		if i < positives {
			return (np + 1) / (np + 2)
		}
		return 1 / (nn + 2)
	}
	loss := func(s sigmoid) (sum float64) {
		for i, f := range decisions {
			z := s.a*f + s.b
			sum += weights[i] / mass * (max(z, 0) + math.Log1p(math.Exp(-math.Abs(z))) - (1-target(i))*z)
		}
		return sum
	}

	odds := (nn + 1) * stat.Mean(weights[positives:], nil) / ((np + 1) * stat.Mean(weights[:positives], nil))
	prior := sigmoid{b: math.Log(odds)}
	s, current := prior, loss(prior)
	for range 100 {
		const ridge = 1e-12
		ga, gb, haa, hab, hbb := 0.0, 0.0, ridge, 0.0, ridge
		for i, f := range decisions {
			p, weight := s.at(f), weights[i]/mass
			slope, curvature := weight*(target(i)-p), weight*p*(1-p)
			ga, gb = ga+slope*f, gb+slope
			haa, hab, hbb = haa+curvature*f*f, hab+curvature*f, hbb+curvature
		}
		det := haa*hbb - hab*hab
		da, db := (hab*gb-hbb*ga)/det, (hab*ga-haa*gb)/det
		descent := ga*da + gb*db
		if !(descent < -1e-12) {
			break
		}
		size := 1.0
		for ; size > 1e-10; size /= 2 {
			next := sigmoid{s.a + size*da, s.b + size*db}
			if value := loss(next); value < current+1e-4*size*descent {
				s, current = next, value
				break
			}
		}
		if size <= 1e-10 {
			break
		}
	}
	if s.a > 0 {
		// With few rows, holding one out tips the fit against its class. A rising
		// sigmoid would then reverse the classifier, so claim no information instead.
		return prior
	}
	return s
}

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
			const margin = 1e-7
			r := min(max(pairwise[0], margin), 1-margin)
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
