package svm

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/svm/internal/smo"
)

// task is what a fit has to learn, whatever the type of its samples. Samples are
// known by their position in order, where each class is one run.
type task struct {
	*Options
	budget memory.Budget
	order  []int // the caller's row at each position
	starts []int // class c holds positions starts[c] to starts[c+1]-1

	classes []int // nil in regression, which has one run

	// These are by the caller's row. Rows of weight 0 have no position.
	weights []float64 // the factor on C, the class's included
	copies  []int     // the first copy of each row; nil if there are none
	outcome []float64 // the label or target

	// Regression is solved on (y − mean)/scale, so that it ignores the units.
	mean, scale float64
}

// Above this many classes, labels that are nearly all distinct are taken for IDs.
const maxSparseClasses = 100

func (t *task) classify(labels []int, rows int) error {
	if t.Epsilon != 0 {
		return check.Optionf("%s applies to regression only; leave it unset", check.Option("Epsilon"))
	}
	if len(labels) == rows {
		labels, rows = dense.Pick(labels, t.order), len(t.order)
	}
	classes, index, err := check.Labels(labels, rows)
	if err != nil {
		return err
	}
	if len(classes) > maxSparseClasses && 2*len(classes) > rows {
		return check.Inputf("the %d rows have %d distinct labels, which look like IDs or measurements; "+
			"choose another label, or regress", rows, len(classes))
	}
	members, totals := make([][]int, len(classes)), make([]float64, len(classes))
	for i, c := range index {
		row := t.order[i]
		members[c], t.outcome[row] = append(members[c], row), float64(c)
		totals[c] += t.weights[row]
	}
	factors, err := t.classWeights(classes, totals)
	if err != nil {
		return err
	}
	for i, c := range index {
		t.weights[t.order[i]] *= factors[c]
	}
	t.classes = classes
	t.arrange(members)
	return nil
}

func (t *task) regress(y []float64, rows int) error {
	if t.Probability || t.Balanced || len(t.ClassWeights) > 0 {
		return check.Optionf("probabilities and class weights apply to classification only; leave them unset")
	}
	if err := check.Targets(y, rows); err != nil {
		return err
	}
	t.outcome, t.starts = y, []int{0, len(t.order)}
	y = dense.Pick(y, t.order)
	t.mean, t.scale = stat.PopMeanStdDev(y, dense.Pick(t.weights, t.order))
	if slices.Min(y) == slices.Max(y) || !(t.scale > 0) {
		t.mean, t.scale = y[0], 1
	}
	t.Epsilon = cmp.Or(t.Epsilon, t.scale/10)
	return nil
}

func (t *task) arrange(members [][]int) {
	t.order, t.starts = nil, []int{0}
	for _, rows := range members {
		t.order = append(t.order, rows...)
		t.starts = append(t.starts, len(t.order))
	}
}

// span is a run of positions.
type span struct{ lo, hi int }

func (s span) len() int { return s.hi - s.lo }

func (t *task) run(c int) span { return span{t.starts[c], t.starts[c+1]} }

// part is one dual problem: a pair of classes, of which the first is positive, or
// all of a regression. Its variables are the positions of one run, then the other.
type part struct {
	first, second int // classes
	runs          [2]span
}

func (p part) len() int { return p.runs[0].len() + p.runs[1].len() }

func (p part) position(variable int) int {
	if variable < p.runs[0].len() {
		return p.runs[0].lo + variable
	}
	return p.runs[1].lo + variable - p.runs[0].len()
}

// parts lists the pairs in the order (0,1), (0,2), …, (1,2), ….
func (t *task) parts() []part {
	if t.classes == nil {
		return []part{{runs: [2]span{t.run(0)}}}
	}
	var parts []part
	for a := range t.classes {
		for b := a + 1; b < len(t.classes); b++ {
			parts = append(parts, part{a, b, [2]span{t.run(a), t.run(b)}})
		}
	}
	return parts
}

// largestPart returns the number of variables in the largest dual problem.
func (t *task) largestPart() int {
	var largest, next int
	for c := range len(t.starts) - 1 {
		size := t.run(c).len()
		largest, next = max(largest, size), max(next, min(largest, size))
	}
	return largest + next
}

// problem returns the dual of p. It needs bounds, from setCost.
func (t *task) problem(p part) *smo.Problem {
	n := p.len()
	dual := &smo.Problem{
		Y: make([]float64, n), Lower: make([]float64, n), Upper: make([]float64, n),
		Epsilon:       t.Epsilon / t.scale,
		Tolerance:     t.Tolerance,
		MaxIterations: cmp.Or(t.MaxIterations, max(10_000_000, 100*n)),
	}
	for i := range n {
		switch {
		case t.classes == nil:
			dual.Y[i] = (t.outcome[t.order[i]] - t.mean) / t.scale
		case i < p.runs[0].len():
			dual.Y[i] = 1
		default:
			dual.Y[i] = -1
		}
	}
	return dual
}

// setCost sets the bounds of dual for the cost C.
func (t *task) setCost(dual *smo.Problem, p part, cost float64) {
	cost = min(cost/t.scale, math.MaxFloat32) // finite bounds keep the steps finite
	for i, y := range dual.Y {
		switch bound := cost * t.weight(p.position(i)); {
		case t.classes == nil:
			dual.Lower[i], dual.Upper[i] = -bound, bound
		case y > 0:
			dual.Lower[i], dual.Upper[i] = 0, bound
		default:
			dual.Lower[i], dual.Upper[i] = -bound, 0
		}
	}
}

func (t *task) weight(position int) float64 { return t.weights[t.order[position]] }

// findCopies looks among the rows that take part, if there will be folds: that is, unless
// C is given, no σ is to be searched from start, and no probabilities are wanted.
func (t *task) findCopies(start float64, find func(rows []int, outcomes []float64) []int) {
	if t.C != 0 && start == 0 && !t.Probability {
		return
	}
	rows := slices.Sorted(slices.Values(t.order))
	first := find(rows, dense.Pick(t.outcome, rows))
	if first == nil {
		return
	}
	t.copies = make([]int, len(t.weights))
	for i, row := range rows {
		t.copies[row] = rows[first[i]]
	}
}

// Streams of the seed.
const (
	streamFolds = iota
	streamSubsample
)

// keys are those of the positions.
func (t *task) keys() split.Keys {
	k := split.Keys{N: len(t.weights), Copies: t.copies, Groups: t.Groups, Times: t.Times}.Select(t.order)
	for c := range t.classes {
		k.Classes = append(k.Classes, slices.Repeat([]int{c}, t.run(c).len())...)
	}
	return k
}

// folds deals positions with the given keys: into 5 folds, or 3 where there are rows to spare. The only
// row of a class is in none, since holding it out would leave nothing to learn from.
func (t *task) folds(k split.Keys) split.Folds {
	count := 5
	if k.N > 1500 {
		count = 3
	}
	f := k.Tuning(count, seed.Stream(t.Seed, streamFolds))
	for c := range len(t.starts) - 1 {
		own := f.Of[t.run(c).lo:t.run(c).hi]
		if f.Kind != split.Forward && slices.Min(own) == slices.Max(own) {
			copy(own, slices.Repeat([]int{split.None}, len(own)))
		}
	}
	return f
}

// holdOut fixes at zero the variables that do not train a fold, and appends those that judge it to
// held. None does if a class has no row left to learn from, as one that began late has not.
func holdOut(held []int, dual *smo.Problem, p part, folds split.Folds, fold int) []int {
	trained := [2]bool{false, p.runs[1].len() == 0}
	for i := range dual.Y {
		position := p.position(i)
		if folds.Trains(position, fold) {
			trained[min(1, i/p.runs[0].len())] = true
			continue
		}
		if dual.Lower[i], dual.Upper[i] = 0, 0; folds.Of[position] == fold {
			held = append(held, i)
		}
	}
	if trained != [2]bool{true, true} {
		return held[:0]
	}
	return held
}
