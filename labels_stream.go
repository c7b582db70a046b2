package kernelnet

import (
	"context"
	"iter"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/front/cluster"
	"github.com/kernelnet/kernelnet/internal/front/stream"
)

// FitLabelsStream is like [FitLabels] for rows that come in batches, which it reads once, as [FitStream] does.
func FitLabelsStream(ctx context.Context, batches iter.Seq2[*dataset.Table, error], labels []string, opts *Options) (*Model, error) {
	m, err := FitShared(ctx, cluster.Alone{}, batches, labels, opts)
	if err == nil && opts != nil {
		err = stream.ClearCheckpoints(opts.Checkpoint, len(labels))
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// fitLabelsInPasses keeps the rows in a temporary file, from which it fits one label after another.
// The options o are the given ones with their defaults.
func fitLabelsInPasses(ctx context.Context, g cluster.Group, batches iter.Seq2[*dataset.Table, error], labels []string, given, o *Options) (*Model, error) {
	source := o.source(g)
	source.Label, source.Others, source.Weight, source.Checkpoint = labels[0], labels[1:], "", ""
	t, err := stream.Read(ctx, batches, source)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	tables := make([]*dataset.Table, len(labels))
	for k, label := range labels {
		if tables[k], err = t.Miniature(ctx, label); err != nil {
			return nil, err
		}
	}
	each, err := given.forLabels(tables, labels)
	if err != nil {
		return nil, err
	}
	parts, folders := make([]*Model, len(labels)), stream.Checkpoints(o.Checkpoint, len(labels))
	for k, own := range each {
		own.Checkpoint, own.notes = folders[k], slices.Concat(t.Notes, own.notes)
		own.Progress = func(stage string, done, total int) {
			o.Progress(labelStage(k, len(labels), stage), done, total)
		}
		if parts[k], err = FitShared(ctx, g, t.Batches, labels[k:k+1], own); err != nil {
			return nil, ofLabel(labels[k], len(labels), err)
		}
	}
	return Join(parts...)
}
