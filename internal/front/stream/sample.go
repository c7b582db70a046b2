package stream

import (
	"context"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/front/cluster"
)

const (
	// A label of up to mostStrata values has about rareRows of each in a sample, but these
	// extra rows are at most a quarter of it. With leastRareRows, none is missed by chance.
	mostStrata, rareRows, leastRareRows = 10_000, 1000, 20
	// A label's value with fewer rows than leastToHold has none held.
	leastToHold = 10
)

// The random streams of a sample.
const (
	drawStream = iota
	holdStream
)

// Sample is rows drawn from all of a table, whatever their order. It is the same in every process.
type Sample struct {
	Table *dataset.Table
	// Weights undo the higher chance of a row with a rare label. They are nil if there was none.
	Weights []float64
	// Held counts the last rows of Table, and HeldShare is the chance of a usual row to be one.
	Held      int
	HeldShare float64

	heldRows []int // their numbers in the whole table, in order
}

// drawn is the rows that one block gave to a sample.
type drawn struct {
	Block   block
	Rows    []int // their numbers in the whole table
	Weights []float64
	Held    []bool
}

// Draw returns about so many rows, of which a share are to be held out. With no fewer than
// the table has, and none held, it returns the table.
func (t *Table) Draw(ctx context.Context, rows int, heldShare float64) (*Sample, error) {
	strata, err := t.count(ctx, t.Label, mostStrata)
	if err != nil {
		return nil, err
	}
	usual := min(1, float64(rows)/float64(t.Rows))
	quota := float64(max(leastRareRows, min(rareRows, rows/4/max(len(strata), 1))))
	draws, holds := seed.Derive(t.Seed, drawStream), seed.Derive(t.Seed, holdStream)

	var own []drawn
	row := t.first
	for k := 0; k < len(t.spool.headings) && ctx.Err() == nil; k++ {
		t.Progress("sampling", k, len(t.spool.headings))
		all, err := t.spool.table(k, nil)
		if err != nil {
			return nil, err
		}
		label, err := all.Column(t.Label)
		if err != nil {
			return nil, err
		}
		sizes := stratumSizes(label, strata, t.Rows)
		var d drawn
		var picks []int
		for i, size := range sizes {
			if chance := min(1, max(usual, quota/size)); seed.Uniform(draws, row+i) < chance {
				picks, d.Rows, d.Weights = append(picks, i), append(d.Rows, row+i), append(d.Weights, usual/chance)
				d.Held = append(d.Held, size >= leastToHold && seed.Uniform(holds, row+i) < heldShare)
			}
		}
		if row += all.Len(); picks != nil {
			d.Block = pack(all.Rows(picks), 0)
			own = append(own, d)
		}
	}
	everyone, err := cluster.Exchange(ctx, t.Group, own)
	if err != nil {
		return nil, err
	}
	s, err := newSample(slices.Concat(everyone...))
	s.HeldShare = usual * heldShare
	return s, err
}

// stratumSizes returns how many rows have each row's label. Without strata that is all of them.
func stratumSizes(label dataset.Column, strata map[string]int, all int) []float64 {
	if strata == nil {
		return slices.Repeat([]float64{float64(all)}, max(len(label.Numbers), len(label.Texts)))
	}
	spellings, of := spell(label)
	sizes := make([]float64, len(spellings))
	for k, spelling := range spellings {
		sizes[k] = float64(strata[spelling])
	}
	return dense.Pick(sizes, of)
}

// newSample joins the blocks, with the held rows last.
func newSample(blocks []drawn) (s *Sample, err error) {
	s = new(Sample)
	var parts []*dataset.Table
	tables := make([]*dataset.Table, len(blocks))
	for k, d := range blocks {
		tables[k] = d.Block.unpack(nil)
	}
	for _, held := range []bool{false, true} {
		for k, d := range blocks {
			picks := slices.DeleteFunc(dense.Span(0, len(d.Rows)), func(i int) bool { return d.Held[i] != held })
			parts, s.Weights = append(parts, tables[k].Rows(picks)), append(s.Weights, dense.Pick(d.Weights, picks)...)
			if held {
				s.heldRows = append(s.heldRows, dense.Pick(d.Rows, picks)...)
			}
		}
	}
	if s.Held = len(s.heldRows); !slices.ContainsFunc(s.Weights, func(w float64) bool { return w != 1 }) {
		s.Weights = nil
	}
	s.Table, err = dataset.Join(parts...)
	return s, err
}
