package knet

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
)

// rowLoss is the loss of one row's scores, for one goroutine.
type rowLoss struct {
	output                   output
	logits, slope, curvature []float64 // the last two are along each free score
}

func newRowLoss(o output) rowLoss {
	scores := len(o.offset)
	return rowLoss{o, make([]float64, scores), make([]float64, freeScores(scores)), make([]float64, freeScores(scores))}
}

// expand returns the log loss of the class y, or the squared error of the standardised number
// y. It sets the slope and the curvature of the first, or of half the second.
func (l rowLoss) expand(scores []float64, y float64) (loss float64) {
	if len(scores) == 1 {
		return 2 * likelihood.Gaussian{}.Expand(l.slope, l.curvature, scores, y)
	}
	copy(l.logits, scores)
	if l.output.apply(l.logits); len(scores) == 2 {
		l.logits[0] = l.logits[1] - l.logits[0]
		loss = likelihood.Logistic{}.Expand(l.slope, l.curvature, l.logits[:1], y)
	} else {
		loss = likelihood.Multinomial{}.Expand(l.slope, l.curvature, l.logits, y)
	}
	for c, slope := range l.slope { // a confident miss would ask for a step without bound
		l.curvature[c] = max(l.curvature[c], math.Abs(slope)/longestRowStep)
	}
	return loss
}

// sharedCurvature is one for all the classes: that of those in doubt.
func sharedCurvature(curvatures []float64) float64 {
	return floats.Dot(curvatures, curvatures) / (floats.Sum(curvatures) + 1e-300)
}

// judge chooses the lengths of steps by the held rows, whose scores it moves along.
type judge struct {
	rowLoss
	scores     blas64.General
	y, weights []float64
	loss       float64 // the weighted mean
	// evidence turns a fall in that mean into a log likelihood ratio.
	evidence float64
	// doubt is the weighted sum of the rows' shared curvatures.
	doubt float64
}

func (f *passFit) newJudge() *judge {
	t := f.targets
	j := &judge{rowLoss: newRowLoss(f.model.output), scores: f.blend.scores, weights: dense.Pick(t.weights, f.held)}
	if t.class == nil {
		j.y = dense.Pick(t.values, f.held)
	} else {
		j.y = asNumbers(dense.Pick(t.class, f.held))
	}
	var squares, curvatures float64
	for i, w := range j.weights {
		j.loss += w * j.expand(dense.Row(j.scores, i), j.y[i])
		squares += w * w * floats.Dot(j.slope, j.slope)
		curvatures += w * floats.Sum(j.curvature)
		j.doubt += w * sharedCurvature(j.curvature)
	}
	total := floats.Sum(j.weights)
	if j.loss, j.evidence = j.loss/total, total*curvatures/(squares+1e-300); t.class == nil {
		j.evidence /= 2
	}
	return j
}

// stride is a length of a step, with the loss that it leaves, and its cost: what the held
// rows and the prior have against it, as a negative log probability.
type stride struct{ length, loss, cost float64 }

// best returns the best length of a change in the held rows' free scores. A step that the
// whole table asks for but that few held rows can tell about gets the usual length.
func (j *judge) best(change blas64.General) stride {
	costed := func(length, loss float64) stride {
		odd := (length - usualPassLength) / usualPassLength
		return stride{length, loss, j.evidence*(loss-j.loss) + odd*odd/2}
	}
	best, total := costed(0, j.loss), floats.Sum(j.weights)
	moved := make([]float64, j.scores.Cols)
	for _, length := range passLengths {
		var sum float64
		for i, w := range j.weights {
			link{}.setScores(moved, dense.Row(change, i), length)
			floats.Add(moved, dense.Row(j.scores, i))
			sum += w * j.expand(moved, j.y[i])
		}
		next := costed(length, sum/total)
		if !(next.cost < best.cost) {
			break // the cost is convex
		}
		best = next
	}
	return best
}

func (j *judge) accept(change blas64.General, m stride) {
	floats.AddScaled(j.scores.Data, m.length, widened(change, j.scores.Cols).Data)
	j.loss = m.loss
}

// take moves the best length along a change, and returns that length.
func (j *judge) take(change blas64.General) float64 {
	m := j.best(change)
	j.accept(change, m)
	return m.length
}
