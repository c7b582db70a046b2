package likelihood

import "gonum.org/v1/gonum/stat"

// Gaussian is half the squared error of one score.
type Gaussian struct{}

func (Gaussian) Expand(slope, curvature, scores []float64, y float64) float64 {
	miss := y - scores[0]
	slope[0], curvature[0] = miss, 1
	return miss * miss / 2
}

func (Gaussian) Start(y, weights []float64) []float64 { return []float64{stat.Mean(y, weights)} }
func (Gaussian) Answer([]float64)                     {}
func (Gaussian) Dispersed() bool                      { return true }
