package kernelnet

import (
	"cmp"
	"maps"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/insight"
	"github.com/kernelnet/kernelnet/internal/front/score"
	"github.com/kernelnet/kernelnet/knet"
)

// HeldOut scores what the fit itself predicted for training rows that it had set aside. The
// result has no folds and no notes. Those rows helped to choose the model and its
// intervals, so [CrossValidate] is stricter.
//
// It returns nil unless m comes straight from [Fit] with the method KNet.
func (m *Model) HeldOut() *Validation { return m.heldOut.pooled(m) }

func (v *Validation) pooled(m *Model) *Validation {
	if v == nil {
		return nil
	}
	c := *v
	c.Pooled = v.pool(scoring{loss: m.loss(), positive: m.Options().Positive}, nil)
	c.Known = v.Known.pooled(m)
	return &c
}

// useHeldOut keeps the fit's held-out predictions, and calibrates intervals on them.
func (m *Model) useHeldOut(held heldout.Predictions, x *mat.Dense, exposures []float64, rows training, from uint64) {
	if m.classes == nil {
		var amounts *insight.Amounts
		if m.exposure != "" || m.loss().Power != 0 {
			amounts = insight.AmountsOf(m.Encoder(), m.exposure)
		}
		m.kit.Intervals = insight.LearnIntervals(x.RawMatrix(), rows.target.Values, rows.Weights, amounts, held, from)
		forecast := m.time
		if held.Stretches == nil { // none was rehearsed, so the time is a number like any other
			forecast = ""
		}
		m.kit.Intervals.AllowFor(m.Encoder(), x.RawMatrix(), m.swings(held), forecast)
		m.kit.Intervals.AllowForBlanks(x.RawMatrix(), rows.target.Values, held)
	}
	m.heldOut = m.validation(held, x, exposures, rows)
	if held.Kind == heldout.NewGroup && held.Easier != nil {
		m.heldOut.Known = m.validation(*held.Easier, x, exposures, rows)
		m.heldOut.Known.Groups = KnownGroups
	}
	if held.Kind == heldout.NewGroup {
		m.heldOut.Groups = NewGroups
	}
	for v := m.heldOut; v != nil; v = v.Known {
		m.scores = append(m.scores, v.brief(m.loss()))
	}
}

// swings returns the deviation of the predictions that each input causes, by its importance.
func (m *Model) swings(held heldout.Predictions) []float64 {
	for held.Easier != nil {
		held = *held.Easier
	}
	swings := inputShares(m.Encoder().Inputs(), m.estimator.Describe())
	floats.Scale(stat.PopVariance(held.Values.Data, nil), swings)
	simd.Sqrt(swings)
	return swings
}

func (m *Model) validation(held heldout.Predictions, x *mat.Dense, exposures []float64, rows training) *Validation {
	held.Rows = held.Rows[:len(held.Rows)-held.Rough]
	held.Values = dense.Rows(held.Values, 0, len(held.Rows))
	p := &Predictions{Classes: m.Classes(), Exposures: dense.Pick(exposures, held.Rows)}
	if m.classes == nil {
		if p.Values = mat.Col(nil, 0, dense.Mat(held.Values)); held.Quantiles != nil {
			p.Quantiles = held.Quantiles[:len(held.Rows)]
		}
		for i := 0; m.usualInterval() > 0 && i < len(held.Rows); i++ {
			row := insight.Row{X: x.RawRowView(held.Rows[i]), Case: heldout.Case{Kind: held.Kind, Stretch: held.Stretch(i)}}
			p.addInterval(m.bounds(row, p.Values[i], usualInterval))
		}
	} else {
		p.Probabilities = dense.Mat(held.Values)
		p.Labels = estimator.ArgMax(p.Probabilities)
	}
	return rows.validation(Judging{Split: cmp.Or(Split(held.Split), Stratified)}, held.Rows, p)
}

// bounds returns the interval of a network's prediction. No target lies where it is cut, so it covers as many.
func (m *Model) bounds(row insight.Row, predicted, level float64) (lower, upper float64) {
	lower, upper = m.kit.Intervals.Bounds(row, predicted, level)
	if n, ok := m.estimator.Unwrap().(*knet.Model); ok && n.NeverNegative() {
		lower = max(lower, 0)
	}
	return lower, upper
}

// brief returns the scores that a model keeps.
func (v *Validation) brief(loss score.Loss) HeldOutScores {
	s := HeldOutScores{Judging: v.Judging, Scores: map[string]float64{}}
	if p := v.Predictions; p.Labels != nil {
		s.Rows = len(p.Labels)
		s.Scores["accuracy"], _ = score.Accuracy(v.Truth.Labels, p.Labels, len(p.Classes), v.Weights)
		s.Scores["log_loss"] = stat.Mean(score.LogLosses(v.Truth.Labels, p.Probabilities), v.Weights)
	} else {
		s.Rows = len(p.Values)
		s.Scores["rmse"], _, s.Scores["r2"] = score.Errors(v.Truth.Values, p.Values, v.Weights)
		if loss.Name != "" {
			s.Scores[loss.Key()] = stat.Mean(loss.Each(v.Truth.Values, p.Values, p.Quantiles), v.Weights)
		}
	}
	maps.DeleteFunc(s.Scores, func(_ string, value float64) bool { return !check.IsFinite(value) })
	return s
}
