package likelihood

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// Poisson is for a target of at least 0 whose mean is the exponential of one score, and
// whose variance is proportional to that mean. The loss is half the deviance.
type Poisson struct{}

func (Poisson) Expand(slope, curvature, scores []float64, y float64) float64 {
	mean := math.Exp(scores[0])
	if slope[0], curvature[0] = y-mean, mean; y == 0 {
		return mean
	}
	return mean - y + y*(math.Log(y)-scores[0])
}

func (Poisson) Start(y, weights []float64) []float64 {
	return []float64{math.Log(stat.Mean(y, weights))}
}
func (Poisson) Answer(scores []float64) { scores[0] = math.Exp(scores[0]) }
func (Poisson) Dispersed() bool         { return true }
