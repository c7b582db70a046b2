package knet

import (
	"math"

	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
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

	rowWork float64 // multiply-adds that exact layers may take for one row, unless more clearly pay

	columnRounds  int     // of looking for interactions
	columnFolds   int     // fits whose mean is the column layer
	columnRows    int     // that it learns from; 0 if there is no such layer
	columnThreads int     // fits that run at once
	termBytes     float64 // for the terms of each

	jointSteps     int     // of the search for the joint layer; 0 if there is none
	jointSample    int     // rows that it draws neighbourhoods from
	jointWork      float64 // rows times landmarks², which sets the landmarks
	jointLandmarks int
	jointRows      int // about the most that it is fitted to
}

// size describes the examples of a fit.
type size struct {
	rows, columns, inputs, targets int
	bytes                          float64
}

func newPlan(s size, o *Options) (plan, error) {
	p, rows, columns, targets := efforts[o.Effort], s.rows, s.columns, s.targets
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

	// Beside the input, a fit keeps over a dozen numbers a row, and as many sets of scores for
	// the held rows. Each step of the search's four paths keeps two sets for the folds' rows.
	least := min(leastRows, rows)
	kept := s.bytes + memory.Floats(rows, 14) + memory.Floats(min(rows, maxHeldRows), 14*targets)
	stepBytes := func(r int) float64 { return memory.Floats(min(rows, p.folds*r), 8*p.steps*targets) }
	p.foldRows = largest(least, p.foldRows, func(r int) bool { return stepBytes(r) <= memory.NewBudget(o.MaxMemory, kept).Free()/3 })
	// A third of what is left is room for the garbage collector.
	budget := memory.NewBudget(o.MaxMemory, kept+stepBytes(p.foldRows))
	spare := budget.Free() * 2 / 3
	searchBytes := func(r int) float64 { return memory.Floats(2*r, 4*r+3*columns+4*targets) * float64(p.folds) }
	layerBytes := func(m int) float64 {
		return ridge.NystromBytes(m, targets) + memory.Floats(m, 2*columns+targets)*(float64(p.layers)+1)
	}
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
	if p.heldRows == 0 || rows > p.exactRows || o.projectsOnly() || o.Depth > 0 {
		p.rowWork = math.Inf(1)
	}
	if !o.projectsOnly() && rows >= leastColumnRows {
		p.planLearnedLayers(s, o, spare)
	}
	return p, nil
}

// planLearnedLayers sizes the column layer and the joint layer for the spare bytes.
func (p *plan) planLearnedLayers(s size, o *Options, spare float64) {
	outputs := freeScores(s.targets)
	switch {
	case float64(s.rows)*float64(s.inputs*outputs) > muchColumnWork:
		p.columnFolds = 2
	case outputs > manyOutputs:
		p.columnFolds = (p.columnFolds + 1) / 2
	case s.rows >= leastJointRows && s.rows <= fewColumnRows:
		p.columnFolds *= 2
	}
	if outputs > manyOutputs { // each class costs as much as a whole table of two
		p.columnRounds = (p.columnRounds + 3) / 4
	}
	rows := s.rows
	if s.inputs*outputs > manyEffects { // as of an image, where one input alone says little
		rows, p.jointSteps = min(rows, wideColumnWork/(s.inputs*outputs)), 0
	}
	if s.rows < leastJointRows {
		p.jointSteps = 0
	}
	// Half is for the design and the fits' rows, and half for their terms.
	spare = max(0, spare-memory.Floats(s.rows, 2*outputs+4))
	rowBytes := func(threads int) float64 {
		return columns.DesignBytes(s.inputs) + float64(threads)*columns.FitBytes(outputs)
	}
	p.columnRows = largest(min(leastRows, s.rows), max(rows, min(leastRows, s.rows)), func(r int) bool {
		return float64(r)*rowBytes(1) <= spare/2
	})
	p.termBytes = min(spare/2, mostTermBytes)
	// The terms do not depend on the threads, so neither does the model.
	p.columnThreads = largest(1, o.Backend.Threads(), func(threads int) bool {
		return float64(p.columnRows)*rowBytes(threads)+float64(threads)*p.termBytes <= spare
	})

	width := jointColumns + jointEffects + outputs
	p.jointSample = largest(leastRows, p.jointSample, func(r int) bool { return 4*memory.Floats(r, width) <= spare/4 })
	p.jointLandmarks = int(math.Sqrt(p.jointWork / float64(min(s.rows, p.jointRows))))
	systems := 1 // held at once
	if p.heldRows == 0 {
		systems += p.folds
	}
	p.jointLandmarks = largest(leastRows, min(p.jointLandmarks, p.landmarks/3, s.rows), func(m int) bool {
		return float64(systems)*ridge.NystromBytes(m, outputs) <= spare/2
	})
}

// largest shrinks most, but not below least, until it fits.
func largest(least, most int, fits func(int) bool) int {
	for most > least && !fits(most) {
		most = max(least, most*9/10)
	}
	return most
}
