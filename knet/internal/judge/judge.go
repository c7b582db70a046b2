package judge

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

var (
	// LayerGain is what another layer must bring.
	LayerGain = Gain{0.002, 1e-4}
	// shares are those of the scores that a rival may take, and lengths those that a step
	// may have. They are few so as not to fit noise.
	shares  = []float64{0.1, 0.2, 0.35, 0.5, 0.7, 0.85}
	lengths = []float64{0.25, 0.5, 0.75, 1, 1.5, 2.2}
)

const (
	// The best of many candidates on few rows is partly lucky, so averaging helps more than
	// those rows show. On n rows, up to bonusRows, what it gains over the mean of the losses
	// counts bonusScale/√n extra, up to maxBonus.
	bonusRows, bonusScale, maxBonus = 2000, 12, 0.7
	// farBetter is the share of the network's loss below which a layer may replace it for the labels' sake.
	farBetter = 0.8
	// leastAgreement is how many standard errors, between clusters of rows, a gain must be.
	leastAgreement = 2
	// usualLength is the prior mean, and deviation, of the length of a step on many more rows.
	usualLength = 0.5
	// shareDeviation is that of the prior of a blended layer's share.
	shareDeviation = 0.15
)

// Judge holds a network's forecast for rows that it was not trained on.
type Judge struct {
	Targets *Targets
	Rows    []int
	Mix     // as it stands
	// Clusters, if set, numbers the rows from 0 so that those whose errors go together are equal.
	Clusters []int

	held    likelihood.Rows
	threads int
	lag     lag
}

// Mix is what a forecast becomes with a layer, which turns the network's scores s into
// Carry·s + Share·(its own).
type Mix struct {
	Carry, Share float64
	// Scores add to the start and the offsets of the judge's rows. Bias is their part that
	// no layer gives, which is the same for every row.
	Scores blas64.General
	Bias   []float64
	// Loss is the mean over the rows. Merit is what mixes are chosen by: the loss, less any
	// bonus and plus any prior.
	Loss, Merit float64
	// First is the part that a forecasting first layer has in the scores.
	First float64
}

// New returns a judge of a network without layers, on the given rows.
func New(t *Targets, rows []int, threads int) *Judge {
	empty := Mix{Scores: dense.New(len(rows), t.Outputs()), Bias: make([]float64, t.Outputs()), Loss: math.Inf(1)}
	return &Judge{Targets: t, Rows: rows, Mix: empty, held: t.Pick(rows), threads: threads}
}

// Resume starts from a network's scores for the rows, and its output.
func (j *Judge) Resume(scores blas64.General, o layer.Output) {
	layer.Narrow(j.Bias, o.Offset)
	for c, offset := range j.Bias {
		j.Bias[c] = j.Targets.Encode(offset) - j.Targets.Start[c]
	}
	j.Scores = shifted(scores, j.Bias)
	j.Loss = j.held.Loss(j.Scores)
}

func shifted(scores blas64.General, by []float64) blas64.General {
	for k := range scores.Data {
		scores.Data[k] += by[k%len(by)]
	}
	return scores
}

// Empty reports whether no layer has been accepted.
func (j *Judge) Empty() bool { return math.IsInf(j.Loss, 1) }

// Baseline returns the loss without any layer.
func (j *Judge) Baseline() float64 { return j.held.Loss(dense.New(j.Scores.Rows, j.Scores.Cols)) }

// mixed returns the calibrated mix of the forecast with other scores, which include their bias.
func (j *Judge) mixed(carry, share float64, scores blas64.General, bias []float64) Mix {
	m := Mix{Scores: dense.Clone(scores), Bias: floats.ScaleTo(make([]float64, len(j.Bias)), carry, j.Bias)}
	floats.Scale(share, m.Scores.Data)
	floats.AddScaled(m.Scores.Data, carry, j.Scores.Data)
	for c, b := range bias {
		m.Bias[c] += share * b
	}
	c := j.Targets.calibrate(&j.held, m.Scores, j.threads)
	shift := floats.ScaleTo(make([]float64, len(j.Bias)), c.Shift, j.Targets.Start)
	floats.Scale(c.Gain, m.Scores.Data)
	floats.AddScaledTo(m.Bias, shift, c.Gain, m.Bias)
	return Mix{c.Gain * carry, c.Gain * share, shifted(m.Scores, shift), m.Bias, c.Loss, c.Loss, c.Gain * carry * j.First}
}

// Alone returns the mix in which a layer's scores replace the network's.
func (j *Judge) Alone(scores blas64.General) Mix { return j.mixed(0, 1, scores, nil) }

// Ridge is [Judge.Alone] for a ridge fit to the [Targets.Residuals].
func (j *Judge) Ridge(fitted blas64.General) Mix {
	gain, bias := j.Targets.ridgeMap(j.Targets)
	return j.mixed(0, gain, shifted(dense.Clone(fitted), bias), bias)
}

// least returns the mix of least merit, which must be convex along the values.
func least(values []float64, mix func(float64) Mix) Mix {
	best := mix(values[0])
	for _, v := range values[1:] {
		m := mix(v)
		if !(m.Merit < best.Merit) {
			break
		}
		best = m
	}
	return best
}

// Average returns the best mean of the network's scores and those of a layer alone.
func (j *Judge) Average(alone Mix) Mix {
	if j.Empty() {
		return alone
	}
	var bonus float64
	if n := float64(len(j.Rows)); n <= bonusRows {
		bonus = min(maxBonus, bonusScale/math.Sqrt(n))
	}
	return least(shares, func(share float64) Mix {
		m := j.mixed(1-share, share, alone.Scores, alone.Bias)
		// Two forecasts that differ only because one is worse earn no bonus.
		gain := (1-share)*j.Loss + share*alone.Loss - m.Loss - share*(1-share)*math.Abs(j.Loss-alone.Loss)
		m.Share, m.Merit = m.Share*alone.Share, m.Merit-bonus*max(0, gain)
		return m
	})
}

// Blend is like [Judge.Average] for a layer that is expected to deserve the usual share.
// The rows move the share from there only as far as their evidence goes.
func (j *Judge) Blend(alone Mix, usual float64) Mix {
	if j.Empty() {
		return alone
	}
	change := dense.Clone(alone.Scores)
	floats.Sub(change.Data, j.Scores.Data)
	unit := j.evidenceUnit(change, usual)
	m := least(floats.Span(make([]float64, 11), 0, 1), func(share float64) Mix {
		m, odd := j.mixed(1-share, share, alone.Scores, alone.Bias), (share-usual)/shareDeviation
		m.Share, m.Merit = m.Share*alone.Share, m.Loss+unit*odd*odd/2
		return m
	})
	m.Merit = m.Loss
	return m
}

// Best returns the mean that [Judge.Average] does, or the layer alone if it is better. A far weaker network can
// sharpen the probabilities and yet spoil the labels.
func (j *Judge) Best(alone Mix) Mix {
	mean, t := j.Average(alone), j.Targets
	if alone.Merit < mean.Merit || alone.Loss < farBetter*j.Loss && t.hits(&j.held, alone.Scores) > t.hits(&j.held, mean.Scores) {
		return alone
	}
	return mean
}

// Reach returns the loss that the network could reach with a ridge fit.
func (j *Judge) Reach(fitted blas64.General) float64 {
	alone := j.Ridge(fitted)
	return min(alone.Loss, j.Average(alone).Loss)
}

// Step returns the best mix that adds some of a correction to the network's scores.
func (j *Judge) Step(correction blas64.General) Mix {
	return least(lengths, func(length float64) Mix { return j.mixed(1, length, correction, nil) })
}

// evidenceUnit turns a log likelihood ratio into a change of the mean loss, for lengths of a step
// near the given one. It is a sandwich estimate, so a few wild rows make little evidence.
func (j *Judge) evidenceUnit(step blas64.General, length float64) float64 {
	e, scores := j.held.Expansion(), make([]float64, step.Cols)
	var squares, curvatures float64
	for i, w := range j.held.Weights {
		own := dense.Row(step, i)
		e.At(i, floats.AddScaledTo(scores, dense.Row(j.Scores, i), length, own))
		slope := w * floats.Dot(e.Slope, own)
		squares, curvatures = squares+slope*slope, curvatures+w*floats.Dot(e.Curvature, floats.MulTo(scores, own, own))
	}
	return squares / (floats.Sum(j.held.Weights)*curvatures + 1e-300)
}

// Nudge is like [Judge.Step] for a correction that many more rows ask for than the judge
// has. One that few of its rows can tell about gets the usual length. There is no
// calibration, so the layers stay as they are.
func (j *Judge) Nudge(correction blas64.General) Mix {
	unit := j.evidenceUnit(correction, usualLength)
	correction = dense.Clone(correction)
	return least(append([]float64{0, 0.1}, lengths...), func(length float64) Mix {
		m := Mix{Carry: 1, Share: length, Scores: dense.Clone(j.Scores), Bias: j.Bias}
		floats.AddScaled(m.Scores.Data, length, correction.Data)
		odd := (length - usualLength) / usualLength
		m.Loss = j.held.Loss(m.Scores)
		m.Merit = m.Loss + unit*odd*odd/2
		return m
	})
}

// Gains reports whether a mix is worth another layer.
func (j *Judge) Gains(m Mix) bool {
	return j.Empty() || j.Targets.Improves(j.Loss, m.Merit, LayerGain) && j.agrees(m)
}

// agrees reports whether the clusters, if there are any, agree that a mix lowers the loss.
// One odd week or patient could otherwise win a layer its place.
func (j *Judge) agrees(m Mix) bool {
	if j.Clusters == nil {
		return true
	}
	falls, weights := make([]float64, slices.Max(j.Clusters)+1), make([]float64, slices.Max(j.Clusters)+1)
	e := j.held.Expansion()
	for i, w := range j.held.Weights {
		falls[j.Clusters[i]] += w * (e.At(i, dense.Row(j.Scores, i)) - e.At(i, dense.Row(m.Scores, i)))
		weights[j.Clusters[i]] += w
	}
	fall := floats.Sum(falls)
	floats.AddScaled(falls, -fall/floats.Sum(weights), weights)
	return fall > leastAgreement*floats.Norm(falls, 2)
}

// Accept makes a mix the network's forecast.
func (j *Judge) Accept(m Mix) { j.Mix = m }
