package loop

import (
	"cmp"

	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
)

// MaxEffort is the highest effort. The lowest is 1.
const MaxEffort = 5

const (
	LeastRows    = 100  // the smallest fold or set of landmarks worth fitting
	MaxHeldRows  = 6000 // kept from the stages to judge the layers
	heldOneIn    = 5    // and no more than one row in so many
	smallRows    = 2000 // up to here, rows are too precious for that, and folds judge
	thoroughRows = 5000 // or up to here, for a thorough problem

	// LaterShare of the rows may judge a forecast. From fewer than the rest, it is unlike the final one.
	LaterShare = 0.6
	// A fold of a cross-fit in time has so many periods, and the judge's rows so many that must agree.
	periodsPerFold, judgedPeriods = 16, 8

	maxSampleRows = 4000
)

// Plan holds the sizes on which the split depends, or which several stages share.
type Plan struct {
	Folds     int // that judge a small table
	Layers    int // the most that one stage may add
	ExactRows int // the most of a fit with every row a landmark
	Landmarks int // the most of any other fit
	// Spare is the bytes that a stage may use.
	Spare float64

	heldRows, sampleRows int
}

var efforts = [MaxEffort + 1]Plan{
	1: {Folds: 2, Layers: 1, ExactRows: 1500, Landmarks: 1000},
	2: {Folds: 4, Layers: 2, ExactRows: 3000, Landmarks: 2500},
	3: {Folds: 4, Layers: 4, ExactRows: 5000, Landmarks: 5000},
	4: {Folds: 6, Layers: 6, ExactRows: 7000, Landmarks: 7000},
	5: {Folds: 10, Layers: 8, ExactRows: 10000, Landmarks: 10000},
}

func newPlan(of *Problem) (Plan, error) {
	p, rows, width, scores := efforts[of.Effort], of.X.Rows, of.X.Cols, of.Targets.Width
	p.Layers = cmp.Or(of.Depth, p.Layers)

	// Beside the input, a fit keeps over a dozen numbers a row, and as many sets of scores for
	// the held rows. A third of what is left is room for the garbage collector.
	budget := memory.NewBudget(of.MaxMemory, of.Bytes+memory.Floats(rows, 14)+memory.Floats(min(rows, MaxHeldRows), 14*scores))
	p.Spare = budget.Free() * 2 / 3
	layerBytes := func(m int) float64 {
		return ridge.SolverBytes(m, scores) + memory.Floats(m, 2*width+scores)*(float64(p.Layers)+1)
	}
	least := min(LeastRows, rows)
	need := 1.5 * max(float64(p.Folds)*of.FoldBytes(least), layerBytes(max(least, min(of.Features, rows))))
	err := budget.Check(need, "this network", "raise the limit, or use fewer rows, columns, features or layers")
	if err != nil {
		return p, err
	}
	p.sampleRows = Largest(least, min(rows, maxSampleRows), func(r int) bool { return 4*memory.Floats(r, width) <= p.Spare })
	fits := func(m int) bool { return layerBytes(m) <= p.Spare }
	p.ExactRows, p.Landmarks = Largest(least, p.ExactRows, fits), Largest(least, p.Landmarks, fits)
	if of.Features >= rows {
		p.ExactRows = rows
	} else if of.Features > 0 {
		p.ExactRows, p.Landmarks = min(p.ExactRows, rows-1), of.Features
	}
	folded := smallRows
	if of.Thorough {
		folded = thoroughRows
	}
	if rows > min(folded, p.ExactRows) {
		p.heldRows = min(MaxHeldRows, rows/heldOneIn)
	}
	// Held rows cannot be landmarks. If the settings leave too few, folds judge instead.
	if left := rows - of.Features; left > 0 && left < p.heldRows {
		if p.heldRows = left; left < LeastRows {
			p.heldRows = 0
		}
	}
	return p, nil
}

// FoldBytes returns the memory of exact fits to so many rows, scored on as many others.
func (p *Problem) FoldBytes(rows int) float64 {
	return memory.Floats(2*rows, 4*rows+3*p.X.Cols+4*p.Targets.Width)
}

// Largest shrinks most, but not below least, until it fits.
func Largest(least, most int, fits func(int) bool) int {
	for most > least && !fits(most) {
		most = max(least, most*9/10)
	}
	return most
}
