package knet

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernelnet/kernelnet/internal/base/dense"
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

// calibrateGain returns the output of least log loss that keeps the arg-max of
// the scores, which have a row for each entry of class.
func calibrateGain(scores blas64.General, class []int) output {
	out := output{offset: make([]float64, scores.Cols)}
	logits := make([]float64, scores.Cols)
	// As in Platt scaling, one imagined miss keeps the gain finite on separable rows.
	doubt := 1 / float64(len(class)+2)
	loss := func(logGain []float64) (sum float64) {
		out.gain = math.Exp(max(-5, min(logGain[0], 10)))
		for i, c := range class {
			copy(logits, dense.Row(scores, i))
			out.apply(logits)
			sum -= (1-doubt)*logits[c] + doubt*floats.Sum(logits)/float64(len(logits))
			sum += softmax(logits)
		}
		return sum / float64(len(class))
	}
	best := []float64{1}
	if result, _ := optimize.Minimize(optimize.Problem{Func: loss}, best, &optimize.Settings{FuncEvaluations: 24}, &optimize.NelderMead{SimplexSize: 1}); result != nil {
		best = result.X
	}
	loss(best)
	return out
}
