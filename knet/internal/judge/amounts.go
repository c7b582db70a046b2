package judge

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
)

const (
	// An answer may reach amountHeadroom times the largest target, as a forecast may need.
	amountHeadroom = 8
	// Scores are halved, up to mostHalvings times, while each takes overshoot off their loss.
	mostHalvings, overshoot = 12, 0.01
)

// Amounts returns targets of at least 0 under a log link, in the given unit. Their variance
// goes with a power of their mean, from 1 to 2. It keeps the weights.
func Amounts(y, weights []float64, unit, power float64) *Targets {
	t := Under(likelihood.OfPower(power), floats.ScaleTo(make([]float64, len(y)), 1/unit, y), weights)
	t.Unit, t.Most, t.Positive, t.kind = unit, amountHeadroom*floats.Max(t.Y), true, amounts{t.kind.(numbers)}
	return t
}

// amounts are numbers whose first Newton step can be far too long, as it is taken on a log scale.
type amounts struct{ numbers }

func (amounts) calibrate(rows *likelihood.Rows, scores blas64.General, _ int) likelihood.Calibration {
	c, shorter := likelihood.Calibration{Gain: 1, Loss: rows.Loss(scores)}, dense.Clone(scores)
	for range mostHalvings {
		floats.Scale(0.5, shorter.Data)
		loss := rows.Loss(shorter)
		if !math.IsInf(c.Loss, 0) && loss >= (1-overshoot)*c.Loss {
			break
		}
		c.Gain, c.Loss = c.Gain/2, loss
	}
	return c
}

// Dispersion estimates the noise in the forecast's errors under a log link. It is Pearson's
// estimate as a ratio of sums, which a rare event at a tiny mean cannot rule.
func (j *Judge) Dispersion() float64 {
	if t := j.Targets; t.Unit == 0 { // only a layer has that link, under Poisson's loss of the targets over their mean
		tame := t.ForRidge().Pick(j.Rows)
		relative := t.Scale / t.Centre
		return 2 * tame.Loss(j.Scores) * (relative * relative)
	}
	var squares, curvatures float64
	e, score, unused, expected := j.held.Expansion(), []float64{0}, []float64{0}, []float64{0}
	for i, w := range j.held.Weights {
		e.At(i, dense.Row(j.Scores, i))
		j.held.Base(score, i)
		score[0] += j.Scores.Data[i]
		j.held.Expand(unused, expected, score, math.Exp(score[0]))
		squares, curvatures = squares+w*e.Slope[0]*e.Slope[0], curvatures+expected[0]
	}
	return squares / curvatures
}
