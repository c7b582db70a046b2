// Package stream holds a large table, in memory or in a temporary file, alone or shared among
// processes. From there come a fair sample, the counts of categories, and the passes of a
// fit. docs/large-data.md describes the method.
package stream

import (
	"context"
	"iter"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/front/cluster"
	"github.com/kernelnet/kernelnet/internal/front/folds"
)

// Options are the settings of [Read]. Group and Progress must be set.
type Options struct {
	Label, Weight string   // as in [folds.Sieve]
	Others        []string // likewise
	Task          dataset.Task
	Seed          uint64
	MaxMemory     int64
	Checkpoint    string // the folder for [Table.Steps], if any
	Threads       int
	Group         cluster.Group
	Progress      func(stage string, done, total int)
}

// Table is the usable rows of a table, of which this process holds one run.
// Every process of the group must make the same calls.
type Table struct {
	Options
	// Rows counts those of all the processes, and Notes tell of any that were left out.
	Rows  int
	Notes check.Notes

	spool    *spool
	first    int      // the number of this process's first row
	names    []string // of every column
	bytes    float64  // that all the rows would take in memory
	checksum uint64   // of all the cells, if there is a checkpoint
	cells    byKind
	levels   map[string]int // in each column that has been counted, if a model is to keep them
}

// share is what one process has read.
type share struct {
	Sieve     folds.Sieve
	Names     []string
	Cells     byKind
	Bytes     float64
	Checksum  uint64
	MaxMemory int64
}

// Read takes this process's rows into a temporary file. The table must be closed.
func Read(ctx context.Context, batches iter.Seq2[*dataset.Table, error], o Options) (*Table, error) {
	if err := prepareCheckpoint(o.Checkpoint, o.Group); err != nil {
		return nil, err
	}
	s, err := newSpool()
	if err != nil {
		return nil, err
	}
	t, err := read(ctx, s, batches, o)
	if err != nil {
		s.close()
	}
	return t, err
}

// Over is like [Read] for rows that stay in memory, and takes what they need from MaxMemory.
func Over(ctx context.Context, rows *dataset.Table, o Options) (*Table, error) {
	budget := memory.NewBudget(o.MaxMemory, 0)
	if err := budget.Reserve(Bytes(rows), "holding the table", check.Notef("use fewer rows or columns, or raise %s",
		check.Option("MaxMemory"))); err != nil {
		return nil, err
	}
	o.MaxMemory = budget.MaxMemory()
	return read(ctx, new(spool), func(yield func(*dataset.Table, error) bool) { yield(rows, nil) }, o)
}

func read(ctx context.Context, s *spool, batches iter.Seq2[*dataset.Table, error], o Options) (*Table, error) {
	t := &Table{Options: o, spool: s, cells: byKind{}, levels: map[string]int{}}
	own, err := t.readShare(ctx, batches)
	if err != nil {
		return nil, err
	}
	return t, t.joinShares(ctx, own)
}

// Close removes the temporary file.
func (t *Table) Close() { t.spool.close() }

func (t *Table) readShare(ctx context.Context, batches iter.Seq2[*dataset.Table, error]) (share, error) {
	own := share{Sieve: folds.Sieve{Label: t.Label, Weight: t.Weight, Others: t.Others}, Cells: byKind{}, MaxMemory: memory.Limit(t.MaxMemory)}
	for batch, err := range Checked(ctx, batches) {
		if err != nil {
			return own, err
		}
		if batch.IsSparse() {
			return own, check.Optionf("sparse rows are fitted in memory, by one process and without a %s", check.Option("Checkpoint"))
		}
		usable, err := own.Sieve.Sift(batch)
		if err != nil {
			return own, err
		}
		if rows := usable.Table; rows.Len() > 0 {
			bytes := Bytes(rows)
			own.Names, own.Bytes = union(own.Names, rows.Names()), own.Bytes+bytes
			if own.Cells.count(rows); t.Checkpoint != "" {
				own.Checksum += checksum(rows)
			}
			if err := t.spool.add(rows, bytes); err != nil {
				return own, err
			}
		}
		t.Progress("reading rows", own.Sieve.Kept, 0)
	}
	return own, t.spool.flush()
}

// joinShares numbers the rows through the processes, so that no draw depends on how many there are.
func (t *Table) joinShares(ctx context.Context, own share) error {
	shares, err := cluster.Exchange(ctx, t.Group, own)
	if err != nil {
		return err
	}
	var all folds.Sieve
	t.MaxMemory, all.Weight = own.MaxMemory, t.Weight
	for rank, s := range shares {
		if rank == t.Group.Rank() {
			t.first = all.Kept
		}
		if all.Merge(s.Sieve); s.Sieve.Kept > 0 && s.Sieve.Label != all.Label {
			return check.Inputf("%s ends with the column %s, but %s with %s; name the one to predict in %s",
				all.File, check.Column(all.Label), s.Sieve.File, check.Column(s.Sieve.Label), check.Option("Label"))
		}
		t.names, t.bytes, t.checksum = union(t.names, s.Names), t.bytes+s.Bytes, t.checksum+s.Checksum
		for name, counts := range s.Cells {
			t.cells.add(name, counts)
		}
		t.MaxMemory = min(t.MaxMemory, s.MaxMemory)
	}
	t.Label, t.Rows = all.Label, all.Kept
	return all.Finish(&t.Notes)
}

// Batches yields this process's rows again.
func (t *Table) Batches(yield func(*dataset.Table, error) bool) {
	for k := range t.spool.headings {
		if rows, err := t.spool.table(k, t.names); !yield(rows, err) || err != nil {
			return
		}
	}
}

// RowBytes returns the memory that a row takes in a table, on average.
func (t *Table) RowBytes() float64 { return t.bytes / float64(t.Rows) }

func union(names, more []string) []string {
	switch {
	case names == nil:
		return more
	case slices.Equal(names, more):
		return names
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(names, more))))
}
