package kernelnet

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/front/cluster"
	"github.com/kernelnet/kernelnet/internal/front/stream"
)

// wholeShare of the memory limit is the most that the rows of [FitStream] take in memory.
const wholeShare = 0.75

// FitStream is like [Fit] for rows that come in batches, which it reads once. A batch must
// not change after it is yielded. Its columns are matched by name, as [dataset.Join] does.
//
// The method KNet, or Ridge with Features, keeps rows that would pass MaxMemory in a temporary
// file. The model is the one that Fit would give, unless MaxMemory makes its sample smaller.
func FitStream(ctx context.Context, batches iter.Seq2[*dataset.Table, error], opts *Options) (*Model, error) {
	return FitLabelsStream(ctx, batches, []string{cmp.Or(opts, new(Options)).Label}, opts)
}

// FitShared is [FitLabelsStream] as the program knet calls it: in each process of a group, with a share
// of the rows. It leaves the checkpoint, which the program clears once the model is saved.
func FitShared(ctx context.Context, g cluster.Group, batches iter.Seq2[*dataset.Table, error], labels []string, opts *Options) (*Model, error) {
	o, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	if len(labels) == 0 {
		return Join() // which says so
	}
	inMemory := func(t *dataset.Table) (*Model, error) { return FitLabels(ctx, t, labels, opts) }
	if len(labels) == 1 {
		o.Label = labels[0]
		inMemory = func(t *dataset.Table) (*Model, error) { return fitTable(ctx, t, o, o.prefersSample(t)) }
	}
	if o.Task == dataset.Novelty && len(labels) == 1 {
		return fitNoveltyStream(ctx, g, batches, o)
	}
	onDisk := g.Size() > 1 || o.Checkpoint != ""
	if onDisk && !o.makesPasses() {
		return nil, check.Optionf("several processes and a %s need a fit in passes; %s", check.Option("Checkpoint"), passesRemedy)
	}
	source := stream.NewHolder(ctx, o.checkedEarly(batches))
	defer source.Close()
	if !onDisk {
		if m, err := fitHeld(source, o, inMemory); m != nil || err != nil {
			return m, err
		}
	}
	if len(labels) > 1 {
		return fitLabelsInPasses(ctx, g, source.Batches, labels, opts, o)
	}
	t, err := stream.Read(ctx, source.Batches, o.source(g))
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return fitInPasses(ctx, t, *o)
}

// checkedEarly fails on the first batch if a column's name is misspelled, rather than after the last.
func (o *Options) checkedEarly(batches iter.Seq2[*dataset.Table, error]) iter.Seq2[*dataset.Table, error] {
	return func(yield func(*dataset.Table, error) bool) {
		names := slices.Concat(o.Ignore, o.Categorical, o.Numeric, o.constrained())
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

// fitHeld fits the rows in memory. It returns neither a model nor an error if they must go to disk.
func fitHeld(source *stream.Holder, o *Options, fit func(*dataset.Table) (*Model, error)) (*Model, error) {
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
	m, err := fit(t)
	if errors.Is(err, fault.ErrMemory) && o.canSample(t) {
		return nil, nil // its encoding is wider than its cells
	}
	return m, err
}
