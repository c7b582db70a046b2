package likelihood

import "math"

// Where a robust loss is straight, Newton's step would have no bound. There its
// curvature is given as this share of that of the parabola which touches it from above.
const straightShare = 0.02

// Huber is half the squared error up to Threshold, and goes on in a straight line.
type Huber struct{ Threshold float64 }

// Expand implements [Likelihood].
func (h Huber) Expand(slope, curvature, scores []float64, y float64) float64 {
	miss := y - scores[0]
	if math.Abs(miss) <= h.Threshold {
		return Gaussian{}.Expand(slope, curvature, scores, y)
	}
	slope[0], curvature[0] = math.Copysign(h.Threshold, miss), straightShare*h.Threshold/math.Abs(miss)
	return h.Threshold * (math.Abs(miss) - h.Threshold/2)
}

// Pinball costs Quantile for each unit by which a score is too low, and 1 − Quantile
// for each by which it is too high. Its corner is rounded over about Width.
type Pinball struct{ Quantile, Width float64 }

// Expand implements [Likelihood]. The loss is that of a logistic score, in units of Width.
func (p Pinball) Expand(slope, curvature, scores []float64, y float64) float64 {
	over := (scores[0] - y) / p.Width
	loss := Logistic{}.Expand(slope, curvature, []float64{over}, p.Quantile)
	curvature[0] = max(curvature[0], straightShare*math.Abs(slope[0])/max(math.Abs(over), 1)) / p.Width
	return p.Width * loss
}
