package kernelnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/internal/front/cluster"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/stream"
)

const (
	// fitRowBytes is what a fit keeps for each row, beside its cells and their encoding.
	fitRowBytes = 112
	// A table is fitted in memory if its rows take at most wholeShare of the limit. Otherwise
	// a sample takes at most sampleShare, and heldShare of the sample judges the passes.
	wholeShare, sampleShare, heldShare = 0.75, 0.35, 0.2
	// The sample has sampleRows at effort 1, and twice as many at each effort above.
	leastSampleRows, sampleRows = 1000, 62_500
)

// FitStream is like [Fit] for rows that come in batches, which it reads once. A batch must
// not change after it is yielded. Its columns are matched by name, as [dataset.Join] does.
//
// Rows that fit in MaxMemory give the model that Fit would. With more, the method KNet, or
// Ridge with Features, keeps them in a temporary file, fits a random sample, and
// improves that fit in passes over them all. The order of the rows does not matter.
func FitStream(ctx context.Context, batches iter.Seq2[*dataset.Table, error], opts *Options) (*Model, error) {
	o, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	group, checkpoint := cluster.From(ctx), o.Checkpoint
	if o.Checkpoint = ""; !o.makesPasses() && (group.Size() > 1 || checkpoint != "") {
		return nil, check.Optionf("several processes and a %s need a fit in passes; %s", check.Option("Checkpoint"), passesRemedy)
	}
	if err := stream.PrepareCheckpoint(checkpoint, group); err != nil {
		return nil, err
	}
	source := stream.NewHolder(ctx, o.checkedEarly(batches))
	defer source.Close()
	if group == (cluster.Alone{}) && checkpoint == "" || !o.makesPasses() {
		if m, err := fitHeld(ctx, source, o); m != nil || err != nil {
			return m, err
		}
	}
	t, err := stream.Read(ctx, source.Batches, stream.Options{
		Label: o.Label, Weight: o.Weight, Seed: o.Seed,
		MaxMemory: o.MaxMemory, Threads: o.Backend.Threads(), Group: group, Progress: o.Progress,
	})
	if err != nil {
		return nil, err
	}
	defer t.Close()
	o.Label, o.MaxMemory = t.Label, t.MaxMemory
	return fitInPasses(ctx, t, t.Steps(checkpoint, o.settings()), o)
}

var passesRemedy = check.Notef("choose the method %s, or %s with %s", KNet, Ridge, check.Option("Features"))

func (o *Options) makesPasses() bool {
	kernel, _ := estimator.ParseKernel(o.Kernel, o.Sigma) // the fit reports a bad one
	return o.Method == KNet || o.Method == Ridge && o.Features > 0 && estimator.KindOf(kernel) == estimator.Rows
}

// settings writes out the options that decide a model.
func (o *Options) settings() string {
	own := *o
	own.Backend, own.Progress = nil, nil
	return fmt.Sprintf("%#v", own)
}

// checkedEarly fails on the first batch if a column's name is misspelled, rather than after the last.
func (o *Options) checkedEarly(batches iter.Seq2[*dataset.Table, error]) iter.Seq2[*dataset.Table, error] {
	return func(yield func(*dataset.Table, error) bool) {
		names := slices.Concat(o.Ignore, o.Categorical, o.Numeric)
		for t, err := range stream.Checked(context.Background(), batches) {
			for ; err == nil && len(names) > 0; names = names[1:] {
				_, err = t.Rows(nil).Column(names[0])
			}
			if !yield(t, err) {
				return
			}
		}
	}
}

// fitHeld fits the rows in memory. It returns neither a model nor an error if passes must do instead.
func fitHeld(ctx context.Context, source *stream.Holder, o *Options) (*Model, error) {
	limit, rowBytes := float64(memory.Limit(o.MaxMemory)), 0.0
	if o.makesPasses() {
		limit, rowBytes = wholeShare*limit, fitRowBytes
	}
	t, err := source.Whole(limit, rowBytes)
	switch {
	case t != nil:
	case o.makesPasses():
		return nil, err
	case err == nil:
		err = check.Memoryf("the rows and their encoding pass the memory limit of %s; %s",
			memory.Format(limit), orMoreMemory("use fewer"))
		fallthrough
	case errors.Is(err, fault.ErrMemory):
		return nil, check.Memoryf("%w (to fit in passes instead, %s)", err, passesRemedy)
	default:
		return nil, err
	}
	m, err := Fit(ctx, t, o)
	if errors.Is(err, fault.ErrMemory) && o.makesPasses() && !t.IsSparse() && t.Len() > leastSampleRows {
		return nil, nil // its encoding is wider than its cells
	}
	return m, err
}

func fitInPasses(ctx context.Context, t *stream.Table, steps *stream.Steps, o *Options) (*Model, error) {
	j, sample, err := sampleJob(ctx, t, o, t.RowBytes())
	if err != nil {
		return nil, err
	}
	if sample.Table.Len() < t.Rows || sample.Held > 0 {
		j.represent = func(in *estimator.Input) *passes.Table {
			whole := t.Passes(sample, steps, in.Cells(), func(rows *dataset.Table) (passes.Batch, error) { return j.batch(in, rows) })
			return &passes.Table{
				Whole: whole, Rows: t.Rows, Held: sample.Held, HeldShare: sample.HeldShare, Rarity: sample.Weights, Codes: in.Codes(),
			}
		}
	}
	m, err := j.fit(ctx, j.training)
	if err != nil {
		return nil, err
	}
	if m.rows, m.notes = t.Rows, slices.Concat(t.Notes, j.notes); j.represent != nil {
		m.notes.Addf("the %d rows were not held in memory: a random %d of them chose the form of the model, "+
			"and it was fitted in passes over them all", t.Rows, sample.Table.Len())
	}
	if err := steps.Finish(ctx); err != nil {
		return nil, err
	}
	return m, nil
}

// sampleJob draws as many rows as the effort asks for and memory allows, if each takes so many bytes encoded.
func sampleJob(ctx context.Context, t *stream.Table, o *Options, encodedBytes float64) (*job, *stream.Sample, error) {
	rows, held := sampleRows<<(max(0, min(cmp.Or(o.Effort, 3), 5)-1)), heldShare
	if o.Method == Ridge {
		rows, held = max(sampleRows, 4*o.Features), 0
	}
	rowBytes := t.RowBytes() + encodedBytes + fitRowBytes
	rows = min(rows, int(sampleShare*float64(t.MaxMemory)/rowBytes))
	if rows >= t.Rows {
		held = 0
	} else if err := memory.Check(leastSampleRows*rowBytes/sampleShare, t.MaxMemory, "a fit in passes",
		orMoreMemory("use fewer columns")); err != nil {
		return nil, nil, err
	}
	sample, err := t.Draw(ctx, rows, held)
	if err != nil {
		return nil, nil, err
	}
	j, err := newJob(sample.Table, o)
	if err != nil {
		return nil, nil, err
	}
	if j.Weights == nil {
		j.Weights = sample.Weights
	} else if sample.Weights != nil {
		floats.Mul(j.Weights, sample.Weights)
	}
	var failure error
	j.columns.Counts = func(column string) map[string]int {
		counts, err := t.Levels(ctx, column)
		failure = cmp.Or(failure, err)
		return counts
	}
	in, err := j.learnInput(j.Table)
	if err = cmp.Or(failure, err); err != nil {
		return nil, nil, err
	}
	if encoded := memory.Floats(1, in.Cells()); encoded > 1.25*encodedBytes {
		return sampleJob(ctx, t, o, encoded)
	}
	return j, sample, j.budget.Reserve(t.LevelBytes(), "holding the categories", orMoreMemory("leave some columns out"))
}

// batch encodes rows as the job's own are.
func (j *job) batch(in *estimator.Input, t *dataset.Table) (b passes.Batch, err error) {
	rows, err := folds.Usable(t, j.opts.Label, j.opts.Weight, new(check.Notes))
	if err != nil {
		return b, err
	}
	x, err := in.Read(t, nil)
	if errors.Is(err, fault.ErrInput) { // a stray word that the sample missed
		return b, check.Inputf("%w, or name the column in %s or %s",
			err, check.Option("Categorical"), check.Option("Ignore"))
	} else if err != nil {
		return b, err
	}
	truth, err := readTruth(t, j.opts.Label, j.target.Classes)
	if err != nil {
		return b, err
	}
	b = passes.Batch{X: x.(mat.Matrix), Y: truth.Values, Weights: rows.Weights}
	classes, labels := truth.Match(j.target.Classes)
	for i, label := range labels {
		if label >= len(j.target.Classes) { // they were too many to count
			return b, check.Inputf("%s, column %s: the class %s is one of too many; merge the rare ones",
				t.Locate(i), check.Column(truth.Name), cell.Quote(classes[label]))
		}
		b.Y = append(b.Y, float64(label))
	}
	return b, nil
}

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
	all := stream.NewOutcomes(m.classes, int(limit/4/memory.Floats(1, m.scoringCells())))
	for t, err := range source.Batches {
		if err == nil {
			err = m.tally(ctx, e, all, &sieve, t)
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
	if err = cmp.Or(err, m.checkScoring(t, e.MaxMemory)); err != nil || rows.Table.Len() == 0 {
		return err
	}
	truth, err := readTruth(rows.Table, sieve.Label, all.Classes)
	if err != nil {
		return err
	}
	p, err := m.Predict(ctx, rows.Table, &e.asked)
	if err == nil {
		e.filled = p.Notes
		all.Add(stream.Outcome{
			Truth: truth, Weights: rows.Weights,
			Labels: p.Labels, Probabilities: p.Probabilities, Values: p.Values, Lower: p.Lower, Upper: p.Upper,
		})
	}
	return err
}

// scoreOutcomes scores the rows that were kept, and then puts in the scores that are known for all.
func (e *evaluation) scoreOutcomes(all *stream.Outcomes, classes []string) *Metrics {
	kept := all.Kept()
	e.weights = kept.Weights
	m := e.score(&Predictions{
		Classes: classes, Labels: kept.Labels, Probabilities: kept.Probabilities,
		Values: kept.Values, Lower: kept.Lower, Upper: kept.Upper,
	}, kept.Truth)
	if m.Rows == all.Rows {
		return m
	}
	e.notes.Addf("the baseline and any AUC, average precision and thresholds are of a random %d of the %d rows; "+
		"a higher memory limit keeps more", m.Rows, all.Rows)
	m.Rows, m.Baseline.Rows = all.Rows, all.Rows
	if classes == nil {
		if m.RMSE, m.MAE, m.Coverage, m.Width = all.RMSE, all.MAE, all.Coverage, all.Width; all.SD > 0 {
			m.R2 = max(1-(all.RMSE/all.SD)*(all.RMSE/all.SD), -math.MaxFloat64)
		}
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
