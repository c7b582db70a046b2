package likelihood

import "math"

// Logistic is the log loss of a target from 0 to 1, whose one score is the log odds of 1.
type Logistic struct{}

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

func (Logistic) Start(y, weights []float64) []float64 {
	var ones, zeros float64 // apart, as 1 − share would lose a rare class
	for i, w := range weights {
		ones, zeros = ones+w*y[i], zeros+w*(1-y[i])
	}
	return []float64{math.Log(ones / zeros)}
}

func (Logistic) Answer(scores []float64) { scores[0] = 1 / (1 + math.Exp(-scores[0])) }
func (Logistic) Dispersed() bool         { return false }
