package kernelnet

import (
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
	e, err := m.newEvaluation(opts)
	if err != nil {
		return nil, err
	}
	source, limit := stream.NewHolder(ctx, batches), float64(memory.Limit(e.MaxMemory))
	defer source.Close()
	if t, err := source.Whole(limit, memory.Floats(1, m.scoringCells())); err != nil {
		return nil, err
	} else if t != nil {
		return m.EvaluateWith(ctx, t, opts)
	}
	sieve := folds.Sieve{Label: e.Label, Weight: e.Weight}
	// Of the memory beside the confusion matrices, a quarter keeps a sample of the predictions,
	// and a sixteenth scores the next rows.
	confusion := min(limit/2, 4*memory.Floats(len(m.classes), len(m.classes)))
	kept := int((limit - confusion) / 4 / memory.Floats(1, m.scoringCells()))
	all, size := stream.NewOutcomes(m.classes, kept), max(1, kept/4)
	for t, err := range source.Batches {
		for lo := 0; err == nil && lo < t.Len(); lo += size {
			err = m.tally(ctx, e, all, &sieve, t.Rows(dense.Span(lo, min(t.Len(), lo+size))))
		}
		if err != nil {
			return nil, err
		}
	}
	if err := sieve.Finish(&e.notes); err != nil {
		return nil, err
	}
	if err := m.requireKnown(&dataset.Target{Name: sieve.Label, Classes: all.Occurring()}); err != nil {
		return nil, err
	}
	return e.noted(e.scoreOutcomes(all, m.classes), len(m.classes)), nil
}

func (m *Model) tally(ctx context.Context, e *evaluation, all *stream.Outcomes, sieve *folds.Sieve, t *dataset.Table) error {
	rows, err := sieve.Sift(t)
	if err != nil || rows.Table.Len() == 0 {
		return err
	}
	truth, err := readTruth(rows.Table, sieve.Label, all.Classes)
	if err == nil {
		err = checkLabels(e.loss.Name, rows.Table, truth)
	}
	if err != nil {
		return err
	}
	p, err := m.Predict(ctx, rows.Table, &e.asked)
	if err != nil {
		return err
	}
	o := stream.Outcome{
		Truth: truth, Weights: rows.Weights, Exposures: p.Exposures, Quantiles: p.Quantiles,
		Labels: p.Labels, Probabilities: p.Probabilities, Values: p.Values, Lower: p.Lower, Upper: p.Upper,
	}
	if o.Segments, err = segmentCells(rows.Table, e.By); err != nil {
		return err
	}
	if e.filled = p.Notes; e.loss.Name != "" {
		o.Losses = e.loss.Each(truth.Values, p.Values, p.Quantiles)
	}
	all.Add(o)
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
