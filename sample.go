package kernelnet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/internal/front/cluster"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/stream"
)

const (
	// fitRowBytes is what a fit keeps for each row, beside its cells and their encoding.
	fitRowBytes = 112
	// A sample takes at most sampleShare of the memory limit, and heldShare of it judges the passes.
	sampleShare, heldShare = 0.35, 0.2
	// The sample has sampleRows at effort 1, and twice as many at each effort above.
	leastSampleRows, sampleRows = 1000, 62_500
)

var passesRemedy = check.Notef("choose the method %s, or %s with %s", KNet, Ridge, check.Option("Features"))

func (o *Options) makesPasses() bool {
	kernel, _ := estimator.ParseKernel(o.Kernel, o.Sigma) // the fit reports a bad one
	return o.Method == KNet || o.Method == Ridge && o.Features > 0 && estimator.KindOf(kernel) == estimator.Rows
}

// sampleSize is the most rows that are fitted at once, if memory allows.
func (o *Options) sampleSize() int {
	if o.Method == Ridge {
		return max(sampleRows, 4*o.Features)
	}
	return sampleRows << (max(0, min(cmp.Or(o.Effort, 3), 5)-1))
}

// canSample reports whether t could be fitted in passes.
func (o *Options) canSample(t *dataset.Table) bool {
	return o.makesPasses() && t != nil && !t.IsSparse() && t.Len() > leastSampleRows
}

// prefersSample reports whether t is large, and has no free text, which only the sample would teach.
func (o *Options) prefersSample(t *dataset.Table) bool {
	if !o.canSample(t) || t.Len() <= o.sampleSize() {
		return false
	}
	j, err := newJob(t.Rows(seed.Sample(seed.Stream(o.Seed), t.Len(), leastSampleRows)), o)
	if err != nil {
		return true // the fit will tell
	}
	in, err := j.learnInput(j.Table)
	return err != nil || !in.IsSparse()
}

func (o *Options) source(g cluster.Group) stream.Options {
	return stream.Options{
		Label: o.Label, Weight: o.Weight, Seed: o.Seed, MaxMemory: o.MaxMemory, Checkpoint: o.Checkpoint,
		Threads: o.Backend.Threads(), Group: g, Progress: o.Progress,
	}
}

// settings writes out the options that decide a model.
func (o Options) settings() string {
	o.Backend, o.Progress = nil, nil
	return fmt.Sprintf("%#v", o)
}

// fitInPasses fits a sample of t, and improves that fit in passes. The rows may be
// in memory or on disk, and shared among processes.
func fitInPasses(ctx context.Context, t *stream.Table, o Options) (*Model, error) {
	o.Label, o.MaxMemory, o.Checkpoint = t.Label, t.MaxMemory, ""
	steps := t.Steps(o.settings())
	j, sample, err := sampleJob(ctx, t, &o, o.sampleSize(), t.RowBytes())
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
		m.notes.Addf("the %d rows were too many to fit at once: a random %d of them chose the form of the model, "+
			"and it was fitted in passes over them all", t.Rows, sample.Table.Len())
	}
	if err := steps.Finish(); err != nil {
		return nil, err
	}
	return m, nil
}

// sampleJob draws as many of the wanted rows as memory allows, if each takes so many bytes encoded.
func sampleJob(ctx context.Context, t *stream.Table, o *Options, wanted int, encodedBytes float64) (*job, *stream.Sample, error) {
	held := heldShare
	if o.Method == Ridge {
		held = 0
	}
	rowBytes := t.RowBytes() + encodedBytes + fitRowBytes
	rows := min(wanted, int(sampleShare*float64(t.MaxMemory)/rowBytes))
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
	switch encoded := memory.Floats(1, in.Cells()); {
	case encoded > 1.25*encodedBytes:
		return sampleJob(ctx, t, o, wanted, encoded)
	case in.IsSparse() && rows == wanted && rows < t.Rows: // only the sample teaches a free text
		return sampleJob(ctx, t, o, t.Rows, encodedBytes)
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
