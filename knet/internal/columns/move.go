package columns

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// quadratic is a function of two lengths: a, of this sweep's step, and b, of the last move.
type quadratic struct{ a, b, aa, ab, bb float64 }

func (q quadratic) at(a, b float64) float64 {
	return a*q.a + b*q.b + (a*a*q.aa+b*b*q.bb)/2 + a*b*q.ab
}

// lowest returns where q is least, unless its two directions are all but the same.
func (q quadratic) lowest() (a, b float64, ok bool) {
	det := q.aa*q.bb - q.ab*q.ab
	return (q.ab*q.b - q.bb*q.a) / det, (q.ab*q.a - q.aa*q.b) / det, det > 1e-6*q.aa*q.bb
}

// penalty returns how the priors' penalty changes with those lengths.
func (f *fit) penalty() (q quadratic) {
	for _, t := range f.terms {
		for c := range t.coef.Rows {
			coef, u, v := dense.Row(t.coef, c), dense.Row(t.step, c), dense.Row(t.last, c)
			for k, variance := range t.variances {
				precision := f.noise * f.inflation(t, k) / variance
				q.a += precision * coef[k] * u[k]
				q.b += precision * coef[k] * v[k]
				q.aa += precision * u[k] * u[k]
				q.ab += precision * u[k] * v[k]
				q.bb += precision * v[k] * v[k]
			}
		}
	}
	return q
}

// A step that is best taken over longestStep times is mostly rounding, which differs between the
// scores and the coefficients.
const longestStep = 1000

// move goes to the best point in the plane of this sweep's step and the last move. As in
// conjugate gradients, that crosses the valleys that correlated inputs make. It returns
// the fall in the penalised loss.
func (f *fit) move() float64 {
	slopes, step, last := f.at.slopes.Data, f.residual.Data, f.moved.Data
	for k, curvature := range f.at.curvatures.Data { // the residual gives way to the change in the scores
		step[k] = (slopes[k] - step[k]) / curvature
	}
	penalty := f.penalty()
	try := func(a, b float64) (fall float64) {
		floats.AddScaledTo(f.trial.scores.Data, f.at.scores.Data, a, step)
		simd.Axpy(b, last, f.trial.scores.Data)
		f.expand(&f.trial)
		return f.at.loss - f.trial.loss - penalty.at(a, b)
	}
	a, b := 1.0, 0.0
	fall := try(a, b)

	// The loss's curvature along a step is how far the slopes fall over it.
	total := penalty
	total.a -= simd.Dot(slopes, step)
	total.b -= simd.Dot(slopes, last)
	total.aa += simd.Dot(slopes, step) - simd.Dot(f.trial.slopes.Data, step)
	total.ab += simd.Dot(f.fell.Data, step)
	total.bb += simd.Dot(f.fell.Data, last)
	if bestA, bestB, ok := total.lowest(); ok && fall > 0 && math.Hypot(bestA, bestB) < longestStep {
		if better := try(bestA, bestB); better > fall {
			a, b, fall = bestA, bestB, better
		} else {
			try(a, b)
		}
	}
	for !(fall >= 0) { // the step overshot
		if a /= 2; a < 1e-4 {
			return 0
		}
		fall = try(a, 0)
	}

	for _, t := range f.terms {
		floats.Scale(b, t.last.Data)
		simd.Axpy(a, t.step.Data, t.last.Data)
		floats.Add(t.coef.Data, t.last.Data)
	}
	floats.SubTo(f.moved.Data, f.trial.scores.Data, f.at.scores.Data)
	floats.SubTo(f.fell.Data, slopes, f.trial.slopes.Data)
	f.at, f.trial = f.trial, f.at
	return fall / f.noise
}
