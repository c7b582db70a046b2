package cli

import (
	"context"
	"errors"
	"iter"
	"math"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

// firstBatchShare of the memory limit is about the largest table that is worked on whole.
const firstBatchShare = 0.375

// batches reads the DATA arguments as one table, or this process's share of them. A file that
// is small enough comes as one batch. Unless the rows can be streamed, every file must be.
func (a *app) batches(ctx context.Context, sources []string, r *readFlags, streamed bool) iter.Seq2[*dataset.Table, error] {
	o := a.tableOptions(r)
	o.More, o.Rank, o.Ranks = sources[1:], a.group.Rank(), a.group.Size()
	if o.FirstBatch = math.Inf(1); streamed {
		o.FirstBatch = firstBatchShare * float64(memory.Limit(a.maxMemory))
	}
	return func(yield func(*dataset.Table, error) bool) {
		if sources[0] != "-" { // which someone may be typing
			a.progress("reading", 0, 0)
		}
		enough := errors.New("no more rows are wanted")
		err := table.Stream(ctx, sources[0], o, func(b table.Batch) error {
			if !yield(b.Table, nil) {
				return enough
			}
			return nil
		})
		if err != nil && !errors.Is(err, enough) {
			yield(nil, err)
		}
	}
}
