package stream

import (
	"context"
	"maps"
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
	// Likewise each column has about oddRows of its numbers, of its words and of its blanks, in at most
	// a tenth of the sample. So the sample shows what the column is, however seldom it is filled.
	oddRows, leastOddRows = 200, 3
)

// Sample is rows drawn from all of a table, in their order. It is the same in every process.
type Sample struct {
	Table *dataset.Table
	// Rows holds their numbers in the whole table, and Chance is that of a usual row to be drawn.
	Rows   []int
	Chance float64
	// Weights undo the higher chance of a row with a rare label or an odd cell, and Rarity
	// is the label's part in them. Each is nil if it would be all ones.
	Weights, Rarity []float64
}

// drawn is the rows that one block gave to a sample.
type drawn struct {
	Block           block
	Rows            []int
	Weights, Rarity []float64
}

// Draw returns about so many rows. With no fewer than the table has, it returns the table.
func (t *Table) Draw(ctx context.Context, rows int) (*Sample, error) {
	strata, err := t.strata(ctx)
	if err != nil {
		return nil, err
	}
	usual := min(1, float64(rows)/float64(t.Rows))
	quota := float64(max(leastRareRows, min(rareRows, rows/4/max(len(strata), 1))))
	odd, draws := t.oddChances(rows), seed.Derive(t.Seed, 0)

	var own []drawn
	row := t.first
	for k := 0; k < len(t.spool.headings) && ctx.Err() == nil; k++ {
		t.Progress("sampling", k, len(t.spool.headings))
		all, err := t.spool.table(k, t.names)
		if err != nil {
			return nil, err
		}
		label, err := all.Column(t.Label)
		if err != nil {
			return nil, err
		}
		var d drawn
		var picks []int
		ofCells := odd.of(all)
		for i, size := range stratumSizes(label, strata, t.Rows) {
			ofLabel := min(1, max(usual, quota/size))
			if chance := max(ofLabel, ofCells[i]); seed.Uniform(draws, row+i) < chance {
				picks, d.Rows = append(picks, i), append(d.Rows, row+i)
				d.Weights, d.Rarity = append(d.Weights, usual/chance), append(d.Rarity, usual/ofLabel)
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
	return newSample(slices.Concat(everyone...), usual)
}

// strata returns the counts of the label's values, or nil if they are not classes. Many
// numbers that differ widely in how often they occur are a measure.
func (t *Table) strata(ctx context.Context) (map[string]int, error) {
	const few, alike = 100, 3
	c, err := t.count(ctx, t.Label, mostStrata, mostStrata)
	if err != nil || !c.complete() {
		return nil, err
	}
	sizes := slices.Collect(maps.Values(c.Counts))
	if numeric := t.Task != dataset.Classify && t.cells[t.Label][numberCell] > t.cells[t.Label][wordCell]; numeric &&
		len(sizes) > few && (t.Task == dataset.Regress || slices.Max(sizes) > alike*slices.Min(sizes)) {
		return nil, nil
	}
	return c.Counts, nil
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

func newSample(blocks []drawn, chance float64) (s *Sample, err error) {
	s = &Sample{Chance: chance}
	var parts []*dataset.Table
	for _, d := range blocks {
		parts, s.Rows = append(parts, d.Block.unpack(nil)), append(s.Rows, d.Rows...)
		s.Weights, s.Rarity = append(s.Weights, d.Weights...), append(s.Rarity, d.Rarity...)
	}
	for _, weights := range []*[]float64{&s.Weights, &s.Rarity} {
		if !slices.ContainsFunc(*weights, func(w float64) bool { return w != 1 }) {
			*weights = nil
		}
	}
	s.Table, err = dataset.Join(parts...)
	return s, err
}
