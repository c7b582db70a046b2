package knet

import (
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
)

// plan is how much work a ridge-weighted fit may do.
type plan struct {
	folds        int // of the search
	foldRows     int // most rows that a fold trains on, or holds out
	steps        int // most spectral steps on a path
	rotations    int // how many of the two kernels get a full W as well as a diagonal one
	rotatedWidth int // most directions of a full W
	layers       int
	exactRows    int // most rows of a fit with every row a landmark
	landmarks    int // most landmarks of any other fit
	sampleRows   int // that serve to estimate ranks and variances
	heldRows     int // kept from the search to judge the layers; 0 if its folds do that
}

func newPlan(rows, columns, targets int, o *Options) (plan, error) {
	p := efforts[o.Effort]
	if o.Depth > 0 {
		p.layers = o.Depth
	}
	if o.Width > 0 {
		p.rotations, p.rotatedWidth = max(p.rotations, 1), max(p.rotatedWidth, o.Width)
	}
	// With rows to spare, two larger folds find finer structure than many small ones.
	if rows > 10*p.foldRows {
		p.foldRows = min(max(p.foldRows*3/2, 4*columns, 20*targets), 3*p.foldRows, rows/8)
		p.folds = max(2, p.folds/2)
	}
	p.foldRows = min(p.foldRows, rows)
	p.rotatedWidth = max(min(p.rotatedWidth, p.foldRows/2), o.Width, 1)

	// Beside the input, a fit keeps about a dozen numbers a row. A third of what
	// is left is room for the garbage collector.
	heldScores := memory.Floats(min(rows, maxHeldRows), targets) * float64(4*p.steps)
	budget := memory.NewBudget(o.MaxMemory, memory.Floats(rows, columns+12)+heldScores)
	spare := budget.Free() * 2 / 3
	searchBytes := func(r int) float64 { return memory.Floats(2*r, 4*r+3*columns+4*targets) * float64(p.folds) }
	layerBytes := func(m int) float64 {
		return ridge.NystromBytes(m, targets) + memory.Floats(m, 2*columns+targets)*(float64(p.layers)+1)
	}
	least := min(leastRows, rows)
	need := 1.5 * max(searchBytes(least), layerBytes(max(least, min(o.Features, rows))))
	err := budget.Check(need, "this network", "raise the limit, or use fewer rows, columns, features or layers")
	if err != nil {
		return p, err
	}
	p.foldRows = largest(least, p.foldRows, func(r int) bool { return searchBytes(r) <= spare })
	// On a wide table, copies of the sample and the full W of each step outweigh the rest.
	p.sampleRows = largest(least, min(rows, maxSampleRows), func(r int) bool {
		return 4*memory.Floats(r, columns) <= spare
	})
	p.rotatedWidth = largest(max(o.Width, 1), p.rotatedWidth, func(w int) bool {
		return memory.Floats(columns, min(w, columns))*float64(p.rotations*p.folds*(p.steps+3)) <= spare/2
	})
	p.exactRows = largest(least, p.exactRows, func(m int) bool { return layerBytes(m) <= spare })
	p.landmarks = largest(least, p.landmarks, func(m int) bool { return layerBytes(m) <= spare })
	if o.Features >= rows {
		p.exactRows = rows
	} else if o.Features > 0 {
		p.exactRows, p.landmarks = min(p.exactRows, rows-1), o.Features
	}
	if rows > min(smallRows, p.exactRows) {
		p.heldRows = min(maxHeldRows, rows/heldOneIn)
	}
	// Held rows cannot be landmarks. If the options leave too few, the folds judge instead.
	if left := rows - o.Features; left > 0 && left < p.heldRows {
		p.heldRows = 0
		if left >= leastRows {
			p.heldRows = left
		}
	}
	return p, nil
}

// largest shrinks most, but not below least, until it fits.
func largest(least, most int, fits func(int) bool) int {
	for most > least && !fits(most) {
		most = max(least, most*9/10)
	}
	return most
}
