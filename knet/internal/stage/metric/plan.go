package metric

import (
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
)

// plan is how much work the stage may do.
type plan struct {
	steps, batch int     // the most of a search, and the rows of each
	codes        int     // of a row, for which ramps are thinned; there may be twice as many
	whole        int     // the most rows of a lone expert
	members      int     // the most of each of several
	work         float64 // the rows times members², beyond which experts shrink to as little as half
	most         int     // rows to learn from
	bytes        float64 // about the most of a saved layer; in memory it may take expansion times that
	easyRows     int     // up to which no row is thinned
	thrifty      bool    // whether a large table does without a layer that gains little
	// second asks for a second layer where it gains most: on classes, if there are rows enough to
	// tell how it should be blended. With always, any table gets one.
	second, always bool

	pool   int // rows whose codes may be held at once
	atOnce int // searches or experts
}

var efforts = [loop.MaxEffort + 1]plan{
	1: {steps: 54, batch: 220, codes: 120, whole: 1400, members: 700, work: 3e9, most: 30_000, bytes: 4e6, easyRows: 2000, thrifty: true},
	2: {steps: 90, batch: 350, codes: 200, whole: 2500, members: 1500, work: 1.5e10, most: 50_000, bytes: 8e6, easyRows: 4000},
	3: {steps: 170, batch: 540, codes: 400, whole: 4000, members: 3000, work: 1.5e11, most: 100_000, bytes: 16e6, easyRows: 8000, second: true},
	4: {steps: 260, batch: 850, codes: 600, whole: 8000, members: 5000, work: 8e11, most: 200_000, bytes: 32e6, easyRows: 12_000, second: true, always: true},
	5: {steps: 400, batch: 1300, codes: 800, whole: 14_000, members: 8000, work: 4e12, most: 400_000, bytes: 64e6, easyRows: 20_000, second: true, always: true},
}

const (
	leastRows = 100 // below which there is no such layer
	expansion = 16

	// A search takes stepsPerRoot·√rows steps. On few rows, more would fit the metric to noise.
	leastSteps, stepsPerRoot = 40, 1.3
)

// newFit sizes the plan for the table and the spare bytes. It returns nil if those are too few.
func newFit(s *loop.State, inputs []columns.Input) *fit {
	f := &fit{State: s, plan: efforts[s.Effort], origins: dense.Span(0, s.X.Rows), seed: s.Rand.Uint64()}
	folded, outputs := len(s.Trials) > 1, s.Targets.Outputs()
	f.steps = min(f.steps, max(leastSteps, int(stepsPerRoot*math.Sqrt(float64(s.X.Rows)))))
	if folded { // each fold searches
		f.batch = f.batch * 5 / 7
	}
	f.second = f.second && !folded && !s.Targets.Dispersed()
	codes, coders := 0, 0
	for _, in := range inputs {
		switch coders++; {
		case in.Coded():
			codes, coders = codes+mostFlags, coders+1+min(outputs, mostEffects)
		case in.Category:
			codes += min(in.Width, mostFlags)
		default:
			codes += f.ramps(len(inputs)) + 2
		}
	}
	codes = min(codes, 2*f.codes+mostFlags) + directions

	// Half is for what each row takes, and half for the matrices of searches and experts.
	saved := 4*float64(coders) + overlap*memory.Floats(1, s.Targets.Width+1)
	kept := overlap * memory.Floats(1, codes)
	working := memory.Floats(1, len(inputs)+2*coders+(2*len(s.Trials)+2)*(outputs+4)) + 4*overlap*float64(2*f.most/f.members)
	most := min(f.most, int(min(f.bytes/saved, expansion*f.bytes/kept, s.Spare/2/(2*kept+working))))
	f.pool = min(poolRows, s.X.Rows, int(s.Spare/4/memory.Floats(2, codes)))
	matrices := func(rows, squares int) float64 { return memory.Floats(rows, squares*rows+5*codes) }
	searchBytes := func(batch int) float64 { return matrices(batch, 5) + memory.Floats(2*f.pool, codes) }
	f.batch = loop.Largest(leastRows/2, min(f.batch, f.pool), func(r int) bool { return searchBytes(r) <= s.Spare/2 })
	f.whole = loop.Largest(leastRows/2, min(f.whole, s.X.Rows), func(r int) bool { return matrices(r, 2) <= s.Spare/2 })
	f.members = min(f.members, f.whole)
	need := max(searchBytes(f.batch), matrices(f.whole, 2))
	// The sizes do not depend on the threads, so neither does the model.
	f.atOnce = min(s.Threads(), int(s.Spare/2/need))
	if f.atOnce < 1 || f.pool < leastRows || most < s.X.Rows && (folded || most < 2*len(s.Judge.Rows)) {
		return nil
	}
	if most < s.X.Rows {
		train := s.Trials[0].Train[:min(len(s.Trials[0].Train), most-len(s.Judge.Rows))]
		part := *s
		f.origins = slices.Concat(train, s.Judge.Rows)
		part.Problem = s.Select(f.origins)
		part.Trials, f.State = []loop.Fold{{Train: dense.Span(0, len(train)), Held: dense.Span(len(train), part.X.Rows)}}, &part
	}
	f.rows = f.Targets.Shuffled(s.Rand, dense.Span(0, f.X.Rows), 0)
	return f
}

// expertRows returns the members of each expert.
func (f *fit) expertRows(rows int) int {
	if rows <= f.whole {
		return rows
	}
	return max(f.members/2, min(f.members, int(math.Sqrt(f.work/float64(len(f.learned))))))
}

// ramps returns how many each number may have, among so many inputs.
func (p plan) ramps(inputs int) int {
	return max(2, min(mostRamps, p.codes/inputs-2))
}
