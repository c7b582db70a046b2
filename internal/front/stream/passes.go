package stream

import (
	"context"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
)

// Passes shows a table to a method as a [passes.Whole].
type Passes struct {
	*Steps
	table  *Table
	held   []int
	runs   []run
	encode func(*dataset.Table) (passes.Batch, error)
}

// Passes returns the rows of t, less those that s holds out. Several goroutines
// call encode, which makes so many cells of a row. It need not set First, nor Weights if all are 1.
func (t *Table) Passes(s *Sample, steps *Steps, cells int, encode func(*dataset.Table) (passes.Batch, error)) *Passes {
	p := &Passes{Steps: steps, table: t, held: s.heldRows, encode: encode}
	size := max(1, blockBytes/8/cells)
	for k, h := range t.spool.headings {
		for lo := 0; lo < h.Rows; lo += size {
			p.runs = append(p.runs, run{k, lo, min(h.Rows, lo+size)})
		}
	}
	return p
}

// Sum implements [passes.Whole].
func (p *Passes) Sum(ctx context.Context, values []float64) error {
	return p.table.Group.Sum(ctx, values)
}

// WithHeld implements [passes.Whole].
func (p Passes) WithHeld() passes.Whole {
	p.held = nil
	return &p
}

// run is some rows of a block, few enough to encode at once.
type run struct{ block, lo, hi int }

// Each implements [passes.Whole]. It encodes a run on each thread at a time.
func (p *Passes) Each(ctx context.Context, stage string, use func(passes.Batch) error) error {
	t := p.table
	const memoryPerRun = 16 * blockBytes
	ahead := max(1, min(t.Threads, int(t.MaxMemory/memoryPerRun)))
	row, done := t.first, 0
	for runs := range slices.Chunk(p.runs, ahead) {
		t.Progress(stage, done, len(p.runs))
		batches := make([]passes.Batch, len(runs))
		err := parallel.Try(ctx, ahead, len(runs), func(_, k int) (err error) {
			batches[k], err = p.read(runs[k])
			return err
		})
		for k := 0; k < len(runs) && err == nil; k++ {
			err = use(p.numbered(batches[k], row))
			row, done = row+len(batches[k].Y), done+1
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Passes) read(r run) (passes.Batch, error) {
	rows, err := p.table.spool.table(r.block, p.table.names)
	if err != nil {
		return passes.Batch{}, err
	}
	if r.hi-r.lo < rows.Len() {
		rows = rows.Rows(dense.Span(r.lo, r.hi))
	}
	return p.encode(rows)
}

// numbered completes a batch that starts at the given row.
func (p *Passes) numbered(b passes.Batch, first int) passes.Batch {
	if b.First = first; b.Weights == nil {
		b.Weights = slices.Repeat([]float64{1}, len(b.Y))
	}
	from, _ := slices.BinarySearch(p.held, first)
	to, _ := slices.BinarySearch(p.held, first+len(b.Y))
	for _, row := range p.held[from:to] {
		b.Weights[row-first] = 0
	}
	return b
}
