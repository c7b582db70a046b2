package stream

import (
	"context"
	"math"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/front/cluster"
)

// levelBytes is about the memory of one distinct value, while it is counted and in a model.
const levelBytes = 256

// Levels returns how often each spelling occurs in a column of the whole table. It returns nil if
// they are too many for a category, or if with those of other columns they would take a quarter of the memory.
func (t *Table) Levels(ctx context.Context, name string) (counts map[string]int, err error) {
	const mostLevels = 1_000_000
	counts, known := t.levels[name]
	if !known {
		counts, err = t.count(ctx, name, min(mostLevels, int((float64(t.MaxMemory)/4-t.LevelBytes())/levelBytes)))
		t.levels[name] = counts
	}
	return counts, err
}

// LevelBytes returns about the memory that the levels so far take.
func (t *Table) LevelBytes() (bytes float64) {
	for _, counts := range t.levels {
		bytes += float64(levelBytes * len(counts))
	}
	return bytes
}

// count returns the counts of a column's spellings, or nil if they are more than most.
func (t *Table) count(ctx context.Context, name string, most int) (map[string]int, error) {
	own := census{Counts: map[string]int{}}
	for k := 0; k < len(t.spool.headings) && !own.TooMany && ctx.Err() == nil; k++ {
		t.Progress("counting "+name, k, len(t.spool.headings))
		c, err := t.spool.column(k, name)
		if err != nil {
			return nil, err
		}
		spellings, of := spell(c)
		counts := make([]int, len(spellings))
		for _, spelling := range of {
			counts[spelling]++
		}
		for i, spelling := range spellings {
			own.add(spelling, counts[i], most)
		}
	}
	all, err := cluster.Exchange(ctx, t.Group, own)
	if err != nil {
		return nil, err
	}
	total := all[0]
	for _, other := range all[1:] {
		total.TooMany = total.TooMany || other.TooMany
		for spelling, count := range other.Counts {
			total.add(spelling, count, most)
		}
	}
	if total.TooMany {
		return nil, nil
	}
	return total.Counts, nil
}

type census struct {
	Counts  map[string]int
	TooMany bool
}

func (c *census) add(spelling string, count, most int) {
	if c.TooMany || spelling == "" {
		return
	}
	if c.Counts[spelling] += count; len(c.Counts) > most {
		c.Counts, c.TooMany = nil, true
	}
}

// spell returns the distinct spellings in a column, and the index of each cell's.
func spell(c dataset.Column) (spellings []string, of []int) {
	type cell struct {
		bits uint64
		text string
	}
	seen := map[cell]int{}
	of = make([]int, max(len(c.Numbers), len(c.Texts)))
	for i := range of {
		key := cell{bits: math.Float64bits(c.Number(i))}
		if c.Texts != nil {
			key.text = c.Texts[i]
		}
		k, ok := seen[key]
		if !ok {
			k = len(spellings)
			seen[key], spellings = k, append(spellings, c.Text(i))
		}
		of[i] = k
	}
	return spellings, of
}
