package kernelnet

import (
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/insight"
)

// useHeldOut keeps the fit's held-out predictions, and calibrates intervals on them.
func (m *Model) useHeldOut(
	held heldout.Predictions, x *mat.Dense, target *dataset.Target, weights []float64, from uint64,
) {
	p := &Predictions{Classes: m.Classes()}
	if m.classes == nil {
		p.Values = mat.Col(nil, 0, dense.Mat(held.Values))
		m.kit.Intervals = insight.LearnIntervals(x.RawMatrix(), target.Values, weights, held, from)
		for i := 0; m.usualInterval() > 0 && i < len(held.Rows); i++ {
			p.addInterval(m.kit.Intervals.Bounds(x.RawRowView(held.Rows[i]), p.Values[i], usualInterval))
		}
	} else {
		p.Probabilities = dense.Mat(held.Values)
		p.Labels = estimator.ArgMax(p.Probabilities)
	}
	m.heldOut = &Validation{Predictions: p, Truth: folds.Subset(target, held.Rows),
		Weights: dense.Pick(weights, held.Rows)}
}

// HeldOut scores what the fit itself predicted for training rows that it had set aside.
// Of the result, only Predictions, Truth, Weights and Pooled are set. Those rows helped to
// choose the model and its intervals, so [CrossValidate] is stricter.
//
// It returns nil unless m comes straight from [Fit] with the method KNet.
func (m *Model) HeldOut() *Validation {
	if m.heldOut == nil {
		return nil
	}
	v := *m.heldOut
	v.Pooled = scoring{weights: v.Weights, interval: usualInterval}.score(v.Predictions, v.Truth)
	return &v
}
