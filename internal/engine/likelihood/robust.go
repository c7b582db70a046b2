package likelihood

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Where a robust loss is straight, Newton's step would have no bound. There its
// curvature is given as this share of that of the parabola which touches it from above.
const straightShare = 0.02

// Huber is half the squared error up to Threshold, and goes on in a straight line.
type Huber struct {
	Threshold float64
	// Cautious gives the whole curvature of that parabola, so that no step overshoots.
	Cautious bool
}

// HuberThreshold, in standard deviations, is 95% efficient on normal noise.
const HuberThreshold = 1.345

func (h Huber) Expand(slope, curvature, scores []float64, y float64) float64 {
	miss := y - scores[0]
	if math.Abs(miss) <= h.Threshold {
		return Gaussian{}.Expand(slope, curvature, scores, y)
	}
	slope[0], curvature[0] = math.Copysign(h.Threshold, miss), straightShare*h.Threshold/math.Abs(miss)
	if h.Cautious {
		curvature[0] /= straightShare
	}
	return h.Threshold * (math.Abs(miss) - h.Threshold/2)
}

// Pinball costs Quantile for each unit by which a score is too low, and 1 − Quantile
// for each by which it is too high. Its corner is rounded over about Width.
type Pinball struct{ Quantile, Width float64 }

// Expand returns the loss of a logistic score, in units of Width.
func (p Pinball) Expand(slope, curvature, scores []float64, y float64) float64 {
	over := (scores[0] - y) / p.Width
	loss := Logistic{}.Expand(slope, curvature, []float64{over}, p.Quantile)
	curvature[0] = max(curvature[0], straightShare*math.Abs(slope[0])/max(math.Abs(over), 1)) / p.Width
	return p.Width * loss
}

// Start returns the median, which the best score nears as the threshold falls.
func (Huber) Start(y, weights []float64) []float64 { return Pinball{Quantile: 0.5}.Start(y, weights) }
func (Huber) Answer([]float64)                     {}
func (Huber) Dispersed() bool                      { return true }

func (p Pinball) Start(y, weights []float64) []float64 {
	y, weights = slices.Clone(y), slices.Clone(weights)
	stat.SortWeighted(y, weights)
	return []float64{stat.Quantile(p.Quantile, stat.Empirical, y, weights)}
}

func (Pinball) Answer([]float64) {}
func (Pinball) Dispersed() bool  { return true }

// Median returns the middle value, or the higher of two.
func Median(v []float64) float64 { return slices.Sorted(slices.Values(v))[len(v)/2] }

// RobustSpread estimates the standard deviation of values that may include wild ones. It is never 0.
func RobustSpread(v []float64) float64 {
	const perDeviation = 0.6745 // the median absolute deviation of a normal variable
	centre, deviations := Median(v), make([]float64, len(v))
	for i := range v {
		deviations[i] = math.Abs(v[i] - centre)
	}
	return cmp.Or(Median(deviations)/perDeviation, stat.Mean(deviations, nil), 1)
}

// NearestMedian returns the place of the first quantile that is nearest to 0.5.
func NearestMedian(quantiles []float64) (at int) {
	const rounding = 1e-12
	for k, q := range quantiles {
		if math.Abs(q-0.5) < math.Abs(quantiles[at]-0.5)-rounding {
			at = k
		}
	}
	return at
}
