package knet

import (
	"cmp"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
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

// score is the inverse of apply, for a target that varies.
func (o output) score(target float64) float64 { return (target - o.offset[0]) / cmp.Or(o.gain, 1) }

// answer turns rows of scores into probabilities or into the target, in place.
func (o output) answer(scores blas64.General, classes bool) {
	for i := range scores.Rows {
		if o.apply(dense.Row(scores, i)); classes {
			likelihood.Softmax(dense.Row(scores, i))
		}
	}
}
