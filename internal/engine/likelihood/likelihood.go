// Package likelihood holds the losses that Newton steps minimise. A Newton step
// is a ridge regression of slope/curvature, with the curvatures as weights.
package likelihood

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Likelihood is a convex loss of one row's scores.
type Likelihood interface {
	// Expand returns the negative log likelihood of the target y, up to a
	// constant. It stores the loss's downward slope along each score, and the
	// diagonal of its second derivative.
	Expand(slope, curvature, scores []float64, y float64) float64
}

// Gaussian is half the squared error of one score.
type Gaussian struct{}

// Expand implements [Likelihood].
func (Gaussian) Expand(slope, curvature, scores []float64, y float64) float64 {
	miss := y - scores[0]
	slope[0], curvature[0] = miss, 1
	return miss * miss / 2
}

// Poisson is for a target of at least 0 whose mean is the exponential of one
// score, and whose variance is proportional to that mean.
type Poisson struct{}

// Expand implements [Likelihood].
func (Poisson) Expand(slope, curvature, scores []float64, y float64) float64 {
	mean := math.Exp(scores[0])
	slope[0], curvature[0] = y-mean, mean
	return mean - y*scores[0]
}

// Logistic is the log loss of a target of 0 or 1, whose one score is the log odds of 1.
type Logistic struct{}

// Expand implements [Likelihood].
func (Logistic) Expand(slope, curvature, scores []float64, y float64) float64 {
	s := scores[0]
	odds := math.Exp(-math.Abs(s)) // of the less likely class
	p := odds / (1 + odds)
	curvature[0] = p * (1 - p)
	if s > 0 {
		p = 1 - p
	}
	slope[0] = y - p
	return math.Log1p(odds) + max(s, 0) - y*s
}

// Multinomial is the log loss of a class, given by its index, with a logit for each class.
type Multinomial struct{}

// Expand implements [Likelihood].
func (Multinomial) Expand(slope, curvature, scores []float64, y float64) float64 {
	copy(slope, scores)
	loss := Softmax(slope) - scores[int(y)]
	for c, p := range slope {
		slope[c], curvature[c] = -p, p*(1-p)
	}
	slope[int(y)]++
	return loss
}

// Softmax turns logits into probabilities, and returns the logarithm of their normaliser.
func Softmax(logits []float64) float64 {
	top := floats.Max(logits)
	floats.AddConst(-top, logits)
	simd.Exp(logits)
	total := floats.Sum(logits)
	floats.Scale(1/total, logits)
	return top + math.Log(total)
}
