package likelihood

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Multinomial is the log loss of a class, given by its index, with a logit for each class.
type Multinomial struct{}

func (Multinomial) Expand(slope, curvature, scores []float64, y float64) float64 {
	copy(slope, scores)
	loss := Softmax(slope) - scores[int(y)]
	for c, p := range slope {
		slope[c], curvature[c] = -p, p*(1-p)
	}
	slope[int(y)]++
	return loss
}

// Start needs a row of every class.
func (Multinomial) Start(y, weights []float64) []float64 {
	logits := make([]float64, int(floats.Max(y))+1)
	for i, class := range y {
		logits[int(class)] += weights[i]
	}
	total := floats.Sum(logits)
	for c, sum := range logits {
		logits[c] = math.Log(sum / total)
	}
	return logits
}

func (Multinomial) Answer(scores []float64) { Softmax(scores) }
func (Multinomial) Dispersed() bool         { return false }

// Softmax turns logits into probabilities, and returns the logarithm of their normaliser.
func Softmax(logits []float64) float64 {
	top := floats.Max(logits)
	floats.AddConst(-top, logits)
	simd.Exp(logits)
	total := floats.Sum(logits)
	floats.Scale(1/total, logits)
	return top + math.Log(total)
}

// SoftmaxRows is [Softmax] for rows of so many logits, end to end. It takes all their exponentials at once.
func SoftmaxRows(logits []float64, classes int) {
	for row := range slices.Chunk(logits, classes) {
		floats.AddConst(-slices.Max(row), row)
	}
	simd.Exp(logits)
	for row := range slices.Chunk(logits, classes) {
		floats.Scale(1/floats.Sum(row), row)
	}
}
