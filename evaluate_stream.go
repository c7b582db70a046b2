package kernelnet

import (
	"cmp"
	"context"
	"iter"
	"math"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/stream"
)

// EvaluateStream is like [Model.EvaluateWith] for rows that come in batches, however many. If their
// predictions pass MaxMemory, the scores that rank rows, and the baseline, are of a random sample.
func (m *Model) EvaluateStream(ctx context.Context, batches iter.Seq2[*dataset.Table, error], opts *EvalOptions) (*Metrics, error) {
	if m.estimator == nil {
		return nil, m.errNoMethod()
	}
	all, err := m.EvaluateLabels(ctx, batches, opts)
	if err != nil {
		return nil, err
	}
	return all[0], nil
}

// EvaluateLabels is [Model.EvaluateStream] for each of m's [Model.Parts], in one reading of the batches.
// Positive, Threshold, Interval and Costs go to the labels that they suit.
func (m *Model) EvaluateLabels(ctx context.Context, batches iter.Seq2[*dataset.Table, error], opts *EvalOptions) ([]*Metrics, error) {
	opts = cmp.Or(opts, new(EvalOptions))
	parts := m.Parts()
	if len(parts) > 1 && opts.Label != "" {
		return nil, m.errNoMethod()
	}
	kinds, cells := make([]Summary, len(parts)), 0
	for k, part := range m.parts {
		kinds[k] = part.Summary()
	}
	each := func(work func(k int, part *Model) error) (err error) {
		for k := 0; k < len(parts) && err == nil; k++ {
			err = ofLabel(parts[k].label, len(parts), work(k, parts[k]))
		}
		return err
	}
	tallies, all := make([]*runningScore, len(parts)), make([]*Metrics, len(parts))
	limit := float64(memory.Limit(opts.MaxMemory))
	err := each(func(k int, part *Model) (err error) {
		if tallies[k], err = part.newRunningScore(opts.suited(kinds, k), limit/float64(len(parts))); err == nil {
			cells = max(cells, part.scoringCells())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	source := stream.NewHolder(ctx, batches)
	defer source.Close()
	whole, err := source.Whole(limit, memory.Floats(1, cells))
	if err != nil {
		return nil, err
	}
	if whole == nil {
		for t, err := range source.Batches {
			if err == nil {
				err = each(func(k int, _ *Model) error { return tallies[k].add(ctx, t) })
			}
			if err != nil {
				return nil, err
			}
		}
	}
	err = each(func(k int, part *Model) (err error) {
		if whole != nil {
			all[k], err = part.EvaluateWith(ctx, whole, &tallies[k].EvalOptions)
		} else {
			all[k], err = tallies[k].finish()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// runningScore is the evaluation of a model on the batches so far.
type runningScore struct {
	*evaluation
	model *Model
	sieve folds.Sieve
	all   *stream.Outcomes
	size  int // the rows that are predicted at once
}

func (m *Model) newRunningScore(o EvalOptions, limit float64) (*runningScore, error) {
	e, err := m.newEvaluation(&o)
	if err != nil {
		return nil, err
	}
	// Of the memory beside the confusion matrices, a quarter keeps a sample of the predictions,
	// and a sixteenth scores the next rows.
	confusion := min(limit/2, 4*memory.Floats(len(m.classes), len(m.classes)))
	kept := int((limit - confusion) / 4 / memory.Floats(1, m.scoringCells()))
	return &runningScore{e, m, folds.Sieve{Label: e.Label, Weight: e.Weight}, stream.NewOutcomes(m.classes, kept), max(1, kept/4)}, nil
}

func (r *runningScore) add(ctx context.Context, t *dataset.Table) (err error) {
	for lo := 0; err == nil && lo < t.Len(); lo += r.size {
		err = r.tally(ctx, t.Rows(dense.Span(lo, min(t.Len(), lo+r.size))))
	}
	return err
}

func (r *runningScore) finish() (*Metrics, error) {
	if err := r.sieve.Finish(&r.notes); err != nil {
		return nil, err
	}
	if err := r.model.requireKnown(&dataset.Target{Name: r.sieve.Label, Classes: r.all.Occurring()}); err != nil {
		return nil, err
	}
	return r.noted(r.scoreOutcomes(r.all, r.model.classes), len(r.model.classes)), nil
}

func (r *runningScore) tally(ctx context.Context, t *dataset.Table) error {
	rows, err := r.sieve.Sift(t)
	if err != nil || rows.Table.Len() == 0 {
		return err
	}
	truth, err := readTruth(rows.Table, r.sieve.Label, r.all.Classes)
	if err == nil {
		err = checkLabels(r.loss.Name, rows.Table, truth)
	}
	if err != nil {
		return err
	}
	p, err := r.model.Predict(ctx, rows.Table, &r.asked)
	if err != nil {
		return err
	}
	o := stream.Outcome{
		Truth: truth, Weights: rows.Weights, Exposures: p.Exposures, Quantiles: p.Quantiles,
		Labels: p.Labels, Probabilities: p.Probabilities, Values: p.Values, Lower: p.Lower, Upper: p.Upper,
	}
	if o.Segments, err = segmentCells(rows.Table, r.By); err != nil {
		return err
	}
	if r.filled = p.Notes; r.loss.Name != "" {
		o.Losses = r.loss.Each(truth.Values, p.Values, p.Quantiles)
	}
	r.all.Add(o)
	return nil
}

// scoreOutcomes scores the rows that were kept, and then puts in the scores that are known for all.
func (e *evaluation) scoreOutcomes(all *stream.Outcomes, classes []string) *Metrics {
	kept := all.Kept()
	e.weights = kept.Weights
	m := e.scoreBy(&Predictions{
		Classes: classes, Labels: kept.Labels, Probabilities: kept.Probabilities,
		Values: kept.Values, Lower: kept.Lower, Upper: kept.Upper, Exposures: kept.Exposures, Quantiles: kept.Quantiles,
	}, kept.Truth, kept.Segments)
	if m.Rows == all.Rows {
		return m
	}
	e.notes.Addf("the baseline and any AUC, average precision, thresholds, costs, single quantiles and segments are of a random %d of the %d rows; "+
		"a higher memory limit keeps more", m.Rows, all.Rows)
	m.Rows, m.Baseline.Rows = all.Rows, all.Rows
	if classes == nil {
		if m.RMSE, m.MAE, m.Coverage, m.Width = all.RMSE, all.MAE, all.Coverage, all.Width; all.SD > 0 {
			m.R2 = max(1-(all.RMSE/all.SD)*(all.RMSE/all.SD), -math.MaxFloat64)
		}
		m.MeanLoss = all.Loss
		m.setBalance(all.Predicted, all.Mean)
		return m
	}
	m.Accuracy, m.BalancedAccuracy = all.Accuracy()
	if m.LogLoss, m.Brier, m.Confusion = all.LogLoss, all.Brier, all.Counts; e.weights != nil {
		m.WeightedConfusion = all.Weights
	}
	if len(all.Occurring()) > 1 {
		m.Warnings = e.classWarnings(m, len(classes))
	}
	return m
}
