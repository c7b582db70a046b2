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
	table    *Table
	runs     []run
	encode   Encoder
	withHeld bool
}

// An Encoder makes a batch of the rows from the number first on, and says which of them are held
// out, if any are. It may leave the weights nil. Several goroutines call it.
type Encoder func(rows *dataset.Table, first int) (b passes.Batch, held []bool, err error)

// Passes returns the rows of t, each of which takes so many bytes encoded.
func (t *Table) Passes(steps *Steps, rowBytes float64, encode Encoder) *Passes {
	p := &Passes{Steps: steps, table: t, encode: encode}
	size, first := max(1, int(blockBytes/rowBytes)), t.first
	for k, h := range t.spool.headings {
		for lo := 0; lo < h.Rows; lo += size {
			p.runs = append(p.runs, run{k, lo, min(h.Rows, lo+size), first + lo})
		}
		first += h.Rows
	}
	return p
}

// Sum implements [passes.Whole].
func (p *Passes) Sum(ctx context.Context, values []float64) error {
	return p.table.Group.Sum(ctx, values)
}

// WithHeld implements [passes.Whole].
func (p Passes) WithHeld() passes.Whole {
	p.withHeld = true
	return &p
}

// run is some rows of a block, few enough to encode at once.
type run struct{ block, lo, hi, first int }

// Each implements [passes.Whole]. It encodes a run on each thread at a time.
func (p *Passes) Each(ctx context.Context, stage string, use func(passes.Batch) error) error {
	t := p.table
	const memoryPerRun = 16 * blockBytes
	ahead := max(1, min(t.Threads, int(t.MaxMemory/memoryPerRun)))
	done := 0
	for runs := range slices.Chunk(p.runs, ahead) {
		t.Progress(stage, done, len(p.runs))
		batches := make([]passes.Batch, len(runs))
		err := parallel.Try(ctx, ahead, len(runs), func(_, k int) (err error) {
			batches[k], err = p.read(runs[k])
			return err
		})
		for k := 0; k < len(runs) && err == nil; k++ {
			err, done = use(batches[k]), done+1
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
	b, held, err := p.encode(rows, r.first)
	if b.First = r.first; b.Weights == nil {
		b.Weights = slices.Repeat([]float64{1}, len(b.Y))
	}
	for i := 0; i < len(held) && !p.withHeld; i++ {
		if held[i] {
			b.Weights[i] = 0
		}
	}
	return b, err
}
