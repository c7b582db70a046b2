package kernelnet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/internal/front/cluster"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/stream"
)

const (
	// fitRowBytes is what a fit keeps for each row, beside its cells and their encoding.
	fitRowBytes = 112
	// A sample takes at most sampleShare of the memory limit. Encoded texts may take textShare,
	// since the fit keeps little else for their rows.
	sampleShare, textShare = 0.35, 0.6
	// textRows are the fewest of a sample that are trusted to teach a free text.
	textRows = 5000
	// pilotRows are enough to tell a free text, and a row of over longRowBytes may hold a long one.
	pilotRows, longRowBytes = 200, 1000
	// The sample has sampleRows at effort 1, and twice as many at each effort above.
	leastSampleRows, sampleRows = 100, 62_500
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

// prefersSample reports whether t is large. Only the sample would teach a free text,
// so a table that has one is large only if its encoding would not fit in memory.
func (o *Options) prefersSample(t *dataset.Table) bool {
	const mostGrowth = 40 // of a text's bytes, once encoded
	if !o.canSample(t) {
		return false
	}
	many, bytes := t.Len() > o.sampleSize(), stream.Bytes(t)
	free := float64(memory.Limit(o.MaxMemory)) - bytes
	if !many && mostGrowth*bytes < free {
		return false
	}
	if encoded := o.textBytes(t.Rows(seed.Sample(seed.Stream(o.Seed), t.Len(), pilotRows))); encoded > 0 {
		return encoded*float64(t.Len()) > textShare*free
	}
	return many
}

// textBytes returns the memory that encoding one of a few rows takes, or 0 if they have no free text.
func (o *Options) textBytes(few *dataset.Table) float64 {
	j, err := newJob(few, o)
	if err != nil {
		return 0 // the fit will tell
	}
	in, err := j.learnInput(j.Table)
	if j.input = &in; err != nil || !in.IsSparse() {
		return 0
	}
	return j.encodedBytes()
}

func (o *Options) source(g cluster.Group) stream.Options {
	return stream.Options{
		Label: o.Label, Weight: o.Weight, Task: o.Task, Seed: o.Seed, MaxMemory: o.MaxMemory, Checkpoint: o.Checkpoint,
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
	encoded := t.RowBytes() / sampleShare
	if t.RowBytes() > longRowBytes && limitFor(t, pilotRows, encoded) < float64(t.MaxMemory) { // a first sample of far too many such rows would be dear
		pilot, err := t.Draw(ctx, pilotRows)
		if err != nil {
			return nil, err
		}
		encoded = max(encoded, o.textBytes(pilot.Table)/textShare)
	}
	j, sample, err := sampleJob(ctx, t, &o, o.sampleSize(), encoded)
	if err == nil && sample.Chance < 1 {
		err = j.standFor(t, sample, steps)
	}
	if err != nil {
		return nil, err
	}
	m, err := j.fit(ctx, j.training)
	if err = cmp.Or(err, steps.Finish()); err != nil {
		return nil, err
	}
	if m.rows, m.notes = t.Rows, slices.Concat(t.Notes, j.notes); j.whole != nil {
		m.notes.Addf("the %d rows were too many to fit at once: a random %d of them chose the form of the model, "+
			"and it was fitted in passes over them all", t.Rows, j.Table.Len())
	}
	return m, nil
}

// limitFor returns the memory limit under which a sample of t has so many rows, if the
// encoding of each takes so much of it.
func limitFor(t *stream.Table, rows int, encoded float64) float64 {
	return float64(rows)*((t.RowBytes()+fitRowBytes)/sampleShare+encoded) + t.LevelBytes()
}

// sampleJob draws as many of the wanted rows as memory allows, if the encoding of each takes so much of the limit.
func sampleJob(ctx context.Context, t *stream.Table, o *Options, wanted int, encoded float64) (*job, *stream.Sample, error) {
	room := func(encoded float64) int {
		return min(wanted, int((float64(t.MaxMemory)-t.LevelBytes())/(limitFor(t, 1, encoded)-t.LevelBytes())))
	}
	rows := room(encoded)
	if least := min(leastSampleRows, t.Rows); rows < least {
		return nil, nil, memory.Check(limitFor(t, least+1, encoded), t.MaxMemory, "a fit in passes", orMoreMemory("use fewer columns"))
	}
	sample, err := t.Draw(ctx, rows)
	if err != nil {
		return nil, nil, err
	}
	j, err := newJob(sample.Table, o)
	if err != nil {
		return nil, nil, err
	}
	if kept := j.Places; kept != nil { // some rows of a sample may look like the totals of the rest
		sample.Rows, sample.Weights, sample.Rarity = dense.Pick(sample.Rows, kept), dense.Pick(sample.Weights, kept), dense.Pick(sample.Rarity, kept)
	}
	// A group of numbers that seldom repeat in the sample was left out, but the whole table may teach it.
	if at := slices.Index(j.columns.Ignore, j.keys.Group); at >= len(o.Ignore) && j.columns.EveryColumn && j.keys.Group != o.Weight {
		j.columns.Ignore = slices.Delete(slices.Clone(j.columns.Ignore), at, at+1)
		j.columns.Categorical = append(slices.Clip(j.columns.Categorical), j.keys.Group)
	}
	if err := j.learnFromCensus(ctx, t); err != nil {
		return nil, nil, err
	}
	switch encoded := j.encodedClaim(); {
	case 5*room(encoded) < 4*min(rows, t.Rows):
		return sampleJob(ctx, t, o, wanted, encoded)
	case j.input.IsSparse() && rows == wanted && rows < t.Rows: // only the sample teaches a free text
		return sampleJob(ctx, t, o, t.Rows, encoded)
	}
	// The job has counted the sample's numbers, but not its texts.
	beside := t.RowBytes()*float64(j.Table.Len()) - memory.Floats(j.Table.Len(), len(j.Table.Names()))
	return j, sample, j.budget.Reserve(max(beside, 0)+t.LevelBytes(), "holding the sample and the categories", orMoreMemory("leave some columns out"))
}

// encodedClaim returns how much of the memory limit the encoding of a sample's row takes.
func (j *job) encodedClaim() float64 {
	if j.input.IsSparse() {
		return j.encodedBytes() / textShare
	}
	return j.encodedBytes() / sampleShare
}

// scant returns the error for a sample that has few rows for its free texts, or nil.
func (j *job) scant(t *stream.Table, sample *stream.Sample) error {
	const slack = 1.1 // for the error in measuring a row
	rows := min(textRows, t.Rows)
	if !j.input.IsSparse() || sample.Chance*float64(t.Rows) >= float64(rows) {
		return nil
	}
	// The rows may be in memory too, in the limit that is named.
	need := slack * limitFor(t, rows, j.encodedClaim())
	need += min(t.RowBytes()*float64(t.Rows), need*wholeShare/(1-wholeShare))
	return check.Memoryf("the memory limit holds %d of the %d rows, too few to learn their free text; raise %s to %s, "+
		"or shorten the text, or leave it out with %s",
		len(sample.Rows), t.Rows, check.Option("MaxMemory"), memory.Format(need), check.Option("Ignore"))
}

// encodedBytes returns the memory that encoding a row takes. That of a text is measured, and
// allows for the copies that a fit makes of a sparse matrix.
func (j *job) encodedBytes() float64 {
	const enough, copies = 50, 2.2
	if j.input.IsSparse() {
		rows := seed.Sample(seed.Stream(j.opts.Seed), j.Table.Len(), enough)
		var bytes float64
		for row := range slices.Chunk(rows, 1) {
			if x, err := j.input.Read(j.Table.Rows(row), nil); err == nil { // the fit reports a bad cell
				bytes += float64(x.(*sparse.Matrix).Bytes())
			}
		}
		return copies * bytes / float64(len(rows))
	}
	return memory.Floats(1, j.input.Width())
}
