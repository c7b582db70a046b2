package knet

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// output maps scores to gain·score + offset: the logits of the classes, or the
// target in its own units.
type output struct {
	gain   float64
	offset []float64
}

func (o output) apply(scores []float64) {
	for j, s := range scores {
		scores[j] = o.gain*s + o.offset[j]
	}
}

// softmax turns logits into probabilities, and returns the logarithm of their normaliser.
func softmax(logits []float64) float64 {
	top := floats.Max(logits)
	floats.AddConst(-top, logits)
	simd.Exp(logits)
	total := floats.Sum(logits)
	floats.Scale(1/total, logits)
	return top + math.Log(total)
}
