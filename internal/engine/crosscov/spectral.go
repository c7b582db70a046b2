package crosscov

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// MinPValue is the floor of the approximate p-values, which would underflow to 0.
const MinPValue = 1e-300

// PValue tests independence. Under it, the statistic tends to Σ λᵢμⱼχ²₁ over the
// eigenvalues of the two variables' covariances. That law is shifted and scaled
// to the exact moments over permutations, which matters when rows are few.
func (c *Covariance) PValue(be backend.Backend) (float64, error) {
	if c.Degenerate() {
		return 1, nil
	}
	var spectra [2][]float64
	for a, own := range c.own {
		spectra[a] = make([]float64, own.Rows)
		if err := be.EigenSym(dense.Clone(own), spectra[a]); err != nil {
			return 0, err
		}
	}
	return Tail(spectra[0], spectra[1], c.Score(), 1e-8), nil
}

// Tail returns the chance that Σ λᵢμⱼχ²₁ passes its mean by z standard deviations. It
// leaves out the terms below the given share of the largest.
func Tail(lambdas, mus []float64, z, least float64) float64 {
	var weights []float64
	topLambda, topMu := slices.Max(lambdas), slices.Max(mus)
	for _, lambda := range lambdas {
		for _, mu := range mus {
			if w := lambda / topLambda * (mu / topMu); w > least {
				weights = append(weights, w)
			}
		}
	}
	return chiMixtureTail(weights, floats.Sum(weights)+z*math.Sqrt(2*floats.Dot(weights, weights)))
}

// chiMixtureTail returns P(Σ wᵢχ²₁ > t) for positive weights of which the largest
// is 1. It is the saddlepoint approximation (Kuonen, 1999), whose relative error
// stays small however far out the tail.
func chiMixtureTail(weights []float64, t float64) float64 {
	mean := floats.Sum(weights)
	if !(t > 1e-12*mean) {
		return 1
	}
	// The formula is 0/0 at the mean, and smooth across it.
	if step := 1e-3 * math.Sqrt(mean); math.Abs(t-mean) < step/2 {
		return (chiMixtureTail(weights, t-step) + chiMixtureTail(weights, t+step)) / 2
	}
	// Solve K′(s) = t, where K(s) = −½ Σ log(1 − 2sw). K′ is convex and at least
	// 1/(1−2s), so Newton's method falls to the root from where that equals t.
	s := (1 - 1/t) / 2
	var curvature float64
	for range 200 {
		var slope float64
		curvature = 0
		for _, w := range weights {
			term := w / (1 - 2*s*w)
			slope += term
			curvature += 2 * term * term
		}
		if slope-t <= 1e-12*t {
			break
		}
		s -= (slope - t) / curvature
	}
	gap := s * t
	for _, w := range weights {
		gap += math.Log1p(-2*s*w) / 2
	}
	r := math.Copysign(math.Sqrt(2*gap), s)
	r += math.Log(s*math.Sqrt(curvature)/r) / r
	return max(math.Erfc(r/math.Sqrt2)/2, MinPValue)
}
