// Package refine is the stage that improves a network, which was fitted to a sample, by
// Newton steps over the whole table. docs/large-data.md describes the method.
package refine

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
)

const (
	extraPasses        = 1      // beyond the effort, is the most that are made
	correctionRows     = 50_000 // of the sample, which set the cells of the correction layer
	correctionShare    = 0.25   // of the spare memory, is that layer's
	sampleRowsPerLevel = 100    // are enough to learn a category without it
	spareShare         = 0.05   // of the table, is the most random rows that only judge
)

var (
	// passGain is what a pass must bring for another to follow.
	passGain = judge.Gain{OfLoss: 0.005, OfVariance: 5e-4}
	// penalties are those tried on a step of the landmarks, as shares of the Hessian's mean diagonal.
	penalties = []float64{1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7}
)

// Stage proposes steps for the coefficients of a network's landmarks, and a correction layer.
// The problem's rows are the sample. Every process of a cluster runs it.
type Stage struct {
	*passes.Table
	// Weigh returns the factor by which the weight of a row with that target is multiplied.
	Weigh func(y float64) float64
}

// checkpoint is what the first process tells the others after a pass.
type checkpoint struct {
	Network    []byte
	Correction []float64 // the coefficients of its correction layer
	Done       bool
	Negative   bool // some target is, if only outside the sample
}

// fit is the state of a [Stage].
type fit struct {
	*loop.State
	honest     *loop.State // whose judge has seen none of its rows
	table      Stage
	heldX      blas64.General
	correction *columns.Correction // nil if the settings leave no room for one
	screen     *screen             // nil if every row goes through every layer
	spare      float64             // bytes for the landmarks' systems
}

// Propose implements [loop.Stage]. It makes passes while they pay.
func (stage Stage) Propose(ctx context.Context, s *loop.State) (err error) {
	if s.Network.Output.Gain == 0 { // the target is constant
		return nil
	}
	f := &fit{State: s, honest: s, table: stage, spare: s.Spare - memory.Floats(len(s.Held), (len(penalties)+len(s.Network.Layers)+6)*s.Targets.Width)}
	if f.heldX, err = s.X.Select(s.Held).Collect(ctx, s.Threads()); err != nil {
		return err
	}
	if !s.ProjectsOnly() && s.Depth == 0 {
		if err := f.newCorrection(ctx); err != nil {
			return err
		}
	}
	if f.screen, err = f.newScreen(ctx); err != nil {
		return err
	}
	var at checkpoint
	at.Network, err = s.Network.Marshal()
	pass := 0
	for ; err == nil && !at.Done && pass < s.Effort+extraPasses; pass++ {
		at, err = f.pass(ctx, stage.Whole, pass, at)
	}
	if err == nil && (cmp.Or(stage.Split, split.Shuffled) != split.Shuffled || stage.HeldShare > spareShare) {
		s.Network, err = f.learnHeldRows(ctx, pass, at)
	}
	return err
}

// learnHeldRows makes a last pass, which takes in the rows that were held
// out. No rows are left to judge it, so rows from all of the sample set the lengths of its
// steps, and the held-out scores stay those of the network before it.
func (f *fit) learnHeldRows(ctx context.Context, pass int, at checkpoint) (_ *layer.Network, err error) {
	if f.screen != nil {
		f.screen.passed = nil // they lack the held rows
	}
	last := *f.State
	last.Held, f.State = dense.Evenly(last.X.Rows, len(last.Held)), &last
	if f.heldX, err = f.X.Select(f.Held).Collect(ctx, f.Threads()); err == nil {
		err = f.Resume(ctx, f.Network)
	}
	if err == nil {
		_, err = f.pass(ctx, f.table.Whole.WithHeld(), pass, at)
	}
	return f.Network, err
}

// newCorrection prepares terms for every input, and for the sets of them that the column layer found.
func (f *fit) newCorrection(ctx context.Context) error {
	// A category with few rows of each level in the sample is learned here or not at all.
	var owed float64
	for _, levels := range f.table.Codes {
		if sampleRowsPerLevel*levels > f.X.Rows {
			owed += columns.CellBytes(f.Targets.Outputs()) * float64(levels+1)
		}
	}
	if owed > f.spare {
		return check.Memoryf("learning every category needs %s more than the memory limit leaves; raise %s, or leave out the largest",
			memory.Format(2*(owed-f.spare)), check.Option("MaxMemory"))
	}
	bytes := correctionShare * (f.spare - owed)
	f.spare -= owed + bytes
	rows := max(loop.LeastRows, int(min(correctionRows, bytes/columns.DesignBytes(len(f.Inputs)))))
	design, err := columns.NewDesign(ctx, f.Backend, f.X.Select(dense.Evenly(f.X.Rows, rows)), f.Inputs)
	if err != nil {
		return err
	}
	var sets [][]int
	for _, term := range f.Network.Layers[0].About().Record.Terms {
		var set []int
		for _, column := range term {
			set = append(set, slices.IndexFunc(f.Inputs, func(in columns.Input) bool { return in.Column == column }))
		}
		sets = append(sets, set)
	}
	f.correction, err = design.NewCorrection(f.Targets.Outputs(), sets, f.table.Codes, owed+bytes)
	return err
}

// pass gathers the sums of a Newton step over the whole table, and takes what the held rows bear out.
func (f *fit) pass(ctx context.Context, whole passes.Whole, number int, before checkpoint) (checkpoint, error) {
	var s *sums
	after, err := passes.Step(ctx, whole, func() (err error) {
		s, err = f.gather(ctx, whole, number)
		return err
	}, func() (checkpoint, error) {
		next, err := f.advance(ctx, s, before)
		next.Negative = s.negative[0] > 0
		return next, err
	})
	if err != nil {
		return after, err
	}
	network, err := layer.Unmarshal(after.Network, f.Serial)
	if err != nil {
		return after, err
	}
	if after.Negative {
		network.Output.NeverNegative, f.Targets.Positive = false, false
	}
	if f.correction != nil {
		f.correction.Restore(after.Correction)
	}
	return after, f.Resume(ctx, network)
}

// advance moves the network, and returns its checkpoint, or the one before if it is no better.
func (f *fit) advance(ctx context.Context, s *sums, before checkpoint) (next checkpoint, err error) {
	start, n := f.Judge.Loss, f.Network
	if err := f.stepLandmarks(ctx, s.systems); err != nil {
		return next, err
	}
	if f.correction != nil {
		if err := f.stepCorrection(ctx, s.cells); err != nil {
			return next, err
		}
		next.Correction = f.correction.Coefficients()
	}
	if before.Done = true; !(f.Judge.Loss < start) {
		return before, nil
	}
	next.Done = !f.Targets.Improves(start, f.Judge.Loss, passGain)
	f.honest.Judge.Describe(f.Backend, &n.Layers[len(n.Layers)-1].About().Record)
	if n.ColumnWeights, err = f.Importances(ctx, n); err == nil {
		next.Network, err = n.Marshal()
	}
	return next, err
}

// stepCorrection moves the correction and makes it the last layer, if any of its terms has moved.
func (f *fit) stepCorrection(ctx context.Context, cells []float64) error {
	err := f.correction.Step(ctx, cells, f.heldX, func(change blas64.General) float64 {
		f.Judge.Accept(f.Judge.Nudge(change))
		return f.Judge.Share
	})
	if model, terms := f.correction.Model(); err == nil && len(terms) > 0 {
		l, n := layer.NewColumn(layer.CorrectionKind, model, layer.Link{}, terms, f.Inputs, f.X.Cols), f.Network
		l.Join(1, 1, f.Targets.Width)
		n.Layers = append(slices.DeleteFunc(n.Layers, func(l layer.Layer) bool { return l.About().Record.Kind == layer.CorrectionKind }), l)
	}
	return err
}

// step is a change to the coefficients of a system's layer, and to the held rows' scores.
type step struct {
	*system
	coef, scores blas64.General
	merit        float64
}

// stepLandmarks takes the systems' steps, the best first. All answer one gradient, so a
// weak layer that went first would leave a strong one only a part of its step.
func (f *fit) stepLandmarks(ctx context.Context, systems []*system) error {
	var steps []step
	for _, s := range systems {
		if s.Scale() == 0 { // no row was in doubt
			continue
		}
		best, err := f.bestStep(ctx, s)
		if err != nil {
			return err
		}
		steps = append(steps, best)
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.merit, b.merit) })
	for _, s := range steps {
		if m := f.Judge.Nudge(s.scores); m.Share > 0 {
			f.Judge.Accept(m)
			floats.Add(s.layer.Coef.Data, layer.Widened(m.Share/s.reach, s.coef, f.Targets.Width).Data)
		}
	}
	return nil
}

// bestStep solves for the step under each penalty, and returns the one that the judge likes best.
func (f *fit) bestStep(ctx context.Context, s *system) (best step, err error) {
	steps, err := s.Steps(ctx, penalties)
	if err != nil {
		return best, err
	}
	changes, err := ridge.Scores(f.Serial, s.features(blocks.Held(f.heldX)), steps).Collect(ctx, f.Threads())
	if err != nil {
		return best, err
	}
	part := func(all blas64.General, k int) blas64.General {
		return dense.Slice(all, 0, all.Rows, k*f.Targets.Outputs(), (k+1)*f.Targets.Outputs())
	}
	chosen, merit := 0, math.Inf(1)
	for k := range penalties {
		m := f.Judge.Nudge(part(changes, k))
		if m.Merit < merit {
			chosen, merit = k, m.Merit
		}
	}
	return step{s, dense.Clone(part(steps, chosen)), dense.Clone(part(changes, chosen)), merit}, nil
}
