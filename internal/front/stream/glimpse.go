package stream

import (
	"math/rand/v2"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// glimpseRows is the least that a [Glimpse] keeps of many batches. It keeps at most twice as many.
const glimpseRows = 20_000

// Glimpse keeps some of the rows that go by, for pictures: a lone batch, or else an even sample.
// The zero value is ready to use.
type Glimpse struct {
	kept   []*dataset.Table
	rows   int
	chance float64
	rng    *rand.Rand
}

// Add takes in a batch.
func (g *Glimpse) Add(t *dataset.Table) {
	if g.rng == nil {
		g.kept, g.rows, g.chance, g.rng = []*dataset.Table{t}, t.Len(), 1, seed.Stream(0)
		return
	}
	g.keep(t, g.chance)
	for g.rows > 2*glimpseRows {
		all := g.kept
		g.kept, g.rows, g.chance = nil, 0, g.chance/2
		for _, t := range all {
			g.keep(t, 0.5)
		}
	}
}

func (g *Glimpse) keep(t *dataset.Table, chance float64) {
	picks := dense.Where(t.Len(), func(int) bool { return g.rng.Float64() < chance })
	if len(picks) > 0 {
		copied, _ := dataset.New(t.Rows(picks).Columns()...) // they were a table before
		g.kept, g.rows = append(g.kept, copied.WithReading(t.Reading())), g.rows+len(picks)
	}
}

// Table returns the rows that are kept.
func (g *Glimpse) Table() (*dataset.Table, error) { return dataset.Join(g.kept...) }
