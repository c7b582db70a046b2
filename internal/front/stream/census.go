package stream

import (
	"context"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/repeats"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/front/cluster"
)

const (
	// A level takes about countedBytes while an encoder is learned, and keptBytes in the fit after that.
	countedBytes, keptBytes = 256, 224
	// Counting takes at most levelShare of the memory limit.
	levelShare = 0.75
	// A column is an ID if over distinctShare of its cells differ, as the encoder has it.
	distinctShare = 0.9
)

// Levels returns how often each spelling occurs in a column of the whole table. It returns nil if they
// are over most, or if the column is an ID. It fails if they are a category that the memory cannot hold.
func (t *Table) Levels(ctx context.Context, name string, most int) (map[string]int, error) {
	delete(t.levels, name)
	c, err := t.count(ctx, name, min(most, int((levelShare*float64(t.MaxMemory)-t.LevelBytes())/countedBytes)), most)
	switch filled := t.cells[name][numberCell] + t.cells[name][wordCell]; {
	case err != nil:
		return nil, err
	case c.complete():
		t.levels[name] = len(c.Counts)
		return c.Counts, nil
	case c.levels() > float64(most) || c.levels() > distinctShare*filled:
		return nil, nil
	}
	const margin = 1.1 // for the error of the estimate
	need := (margin*c.levels()*countedBytes + t.LevelBytes()) / levelShare
	return nil, check.Memoryf("learning the about %.0f categories of column %s needs %s, over the memory limit of %s; "+
		"raise %s, or leave the column out with %s", c.levels(), check.Column(name), memory.Format(need),
		memory.Format(float64(t.MaxMemory)), check.Option("MaxMemory"), check.Option("Ignore"))
}

// Miniature returns a table of one column, in which each spelling of that column in the whole table has
// about its share, and a rare one a few rows. Of too many to be classes, it has some. Every process gets the same.
func (t *Table) Miniature(ctx context.Context, name string) (*dataset.Table, error) {
	const room, rows, few = 20_000, 20_000, 2
	if j, ok := cell.IndexNames(t.names).Find(name); ok {
		name = t.names[j]
	}
	c, err := t.count(ctx, name, room, math.MaxInt)
	if err != nil {
		return nil, err
	}
	spellings, records := slices.Sorted(maps.Keys(c.Counts)), [][]string{{""}} // a blank, as there may be nothing else
	for _, spelling := range spellings {
		count := c.Counts[spelling]
		records = append(records, slices.Repeat([][]string{{spelling}}, min(count, max(few, count*rows/t.Rows)))...)
	}
	words := slices.DeleteFunc(slices.Clone(spellings), func(spelling string) bool { return !cell.IsMissing(spelling) })
	small, err := dataset.Reading{NotMissing: words}.FromRecords([]string{name}, records)
	if err != nil {
		return nil, err
	}
	return small.WithReading(dataset.Reading{NotMissing: spellings}), nil // only the whole can tell a placeholder
}

// LevelBytes returns about the memory that a fit takes for the levels so far.
func (t *Table) LevelBytes() (bytes float64) {
	for _, count := range t.levels {
		bytes += float64(keptBytes * count)
	}
	return bytes
}

// count takes the census of a column, with room for so many spellings. It gives up well beyond most.
func (t *Table) count(ctx context.Context, name string, room, most int) (census, error) {
	own := census{Counts: map[string]int{}, room: max(room, 1)}
	for k := 0; k < len(t.spool.headings) && own.levels() <= 2*float64(most) && ctx.Err() == nil; k++ {
		t.Progress("counting "+name, k, len(t.spool.headings))
		c, err := t.spool.column(k, name)
		if err != nil {
			return own, err
		}
		spellings, of := spell(c)
		counts := make([]int, len(spellings))
		for _, spelling := range of {
			counts[spelling]++
		}
		for i, spelling := range spellings {
			own.add(spelling, counts[i])
		}
	}
	all, err := cluster.Exchange(ctx, t.Group, own)
	for rank, other := range all {
		if rank == t.Group.Rank() {
			continue
		}
		own.thin(other.Halvings)
		for spelling, count := range other.Counts {
			own.add(spelling, count)
		}
	}
	return own, err
}

// census counts spellings. Whenever they pass its room it keeps half of them, by their
// hashes, from which it can still tell about how many there are.
type census struct {
	Counts   map[string]int
	Halvings int
	room     int
}

func (c *census) complete() bool  { return c.Halvings == 0 }
func (c *census) levels() float64 { return math.Ldexp(float64(len(c.Counts)), c.Halvings) }

func (c *census) keeps(spelling string) bool {
	return c.complete() || bits.TrailingZeros64(seed.Derive(repeats.Text(spelling))) >= c.Halvings
}

func (c *census) thin(halvings int) {
	if halvings > c.Halvings {
		c.Halvings = halvings
		maps.DeleteFunc(c.Counts, func(spelling string, _ int) bool { return !c.keeps(spelling) })
	}
}

func (c *census) add(spelling string, count int) {
	if spelling != "" && c.keeps(spelling) {
		c.Counts[spelling] += count
	}
	for len(c.Counts) > c.room {
		c.thin(c.Halvings + 1)
	}
}

// spell returns the distinct spellings in a column, and the index of each cell's.
func spell(c dataset.Column) (spellings []string, of []int) {
	byText, byNumber := map[string]int{}, map[uint64]int{}
	of = make([]int, max(len(c.Numbers), len(c.Texts)))
	for i := range of {
		if c.Texts != nil && c.Texts[i] != "" {
			of[i] = number(byText, c.Texts[i], len(spellings))
		} else {
			of[i] = number(byNumber, math.Float64bits(c.Number(i)), len(spellings))
		}
		if of[i] == len(spellings) {
			spellings = append(spellings, c.Text(i))
		}
	}
	return spellings, of
}

// number returns that of a key, which is next if the key is new.
func number[K comparable](numbers map[K]int, key K, next int) int {
	if k, ok := numbers[key]; ok {
		return k
	}
	numbers[key] = next
	return next
}
