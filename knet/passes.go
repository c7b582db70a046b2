package knet

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
)

// passState is a network after some passes.
type passState struct {
	Model      []byte
	Correction []float64 // the coefficients of its correction layer
	Done       bool
}

// passFit improves a network that was fitted to a sample, by Newton steps over the
// whole table. Its trainer has the sample's rows. docs/large-data.md describes the method.
type passFit struct {
	*trainer
	sample       *passes.Sample
	model        *Model
	heldX        blas64.General
	classWeights []float64           // by which a row's own is multiplied; one for a numeric target
	correction   *columns.Correction // nil if the options leave no room for one
	spare        float64             // bytes for the landmarks' systems
}

// fitInPasses fits the sample's rows that are not held, whose targets are the first of y,
// and then makes passes while they pay. Labels must run from 0 without gaps.
func fitInPasses[Y int | float64](ctx context.Context, s *passes.Sample, y []Y, o *Options, fit fitter[Y]) (*Model, error) {
	state, err := passes.Step(ctx, s.Whole, nil, func() (state passState, err error) {
		m, err := fitSample(heldout.Ask(ctx, nil), s, y[:len(y)-s.Held], *o, fit)
		if err == nil {
			state.Model, err = m.MarshalBinary()
		}
		return state, err
	})
	f := &passFit{sample: s}
	if err == nil {
		err = f.start(ctx, state, asNumbers(y), o)
	}
	for pass := 0; err == nil && !state.Done && pass < o.Effort+extraPasses && f.model.output.gain != 0; pass++ {
		if state, err = f.pass(ctx, pass, state); err == nil {
			err = f.restore(ctx, state)
		}
	}
	if err != nil {
		return nil, err
	}
	if p := heldout.Wanted(ctx); p != nil { // as many as a fit in memory gives
		picks := evenly(len(f.held), maxHeldRows)
		p.Rows, p.Values = dense.Pick(f.held, picks), dense.Gather(f.blend.answers(), picks)
	}
	return f.model, nil
}

// fitSample fits the first rows of the sample. A rare class, weighted down to its true share,
// would be lost in the penalties. So its rows count in full, and the odds are put right afterwards.
func fitSample[Y int | float64](ctx context.Context, s *passes.Sample, y []Y, o Options, fit fitter[Y]) (*Model, error) {
	if o.Weights != nil {
		o.Weights = o.Weights[:len(y)]
	}
	labels, classifies := any(y).([]int)
	if !classifies || s.Rarity == nil || o.Balanced {
		return fit(ctx, s.Unheld(), y, &o)
	}
	due := o.Weights
	o.Weights = floats.DivTo(make([]float64, len(y)), due, s.Rarity[:len(y)])
	m, err := fit(ctx, s.Unheld(), y, &o)
	if err != nil {
		return nil, err
	}
	dueTotals, totals := make([]float64, len(m.classes)), make([]float64, len(m.classes))
	for i, class := range labels {
		dueTotals[class], totals[class] = dueTotals[class]+due[i], totals[class]+o.Weights[i]
	}
	for class, total := range totals {
		m.output.offset[class] += math.Log(dueTotals[class] / total)
	}
	return m, nil
}

// fitter is [Fit] or [FitRegression].
type fitter[Y any] func(context.Context, mat.Matrix, []Y, *Options) (*Model, error)

func asNumbers[Y int | float64](y []Y) []float64 {
	numbers := make([]float64, len(y))
	for i, v := range y {
		numbers[i] = float64(v)
	}
	return numbers
}

// evenly returns at most count of the numbers below n, evenly spaced.
func evenly(n, count int) []int {
	picks := make([]int, min(n, count))
	for i := range picks {
		picks[i] = int(float64(i) * float64(n) / float64(len(picks)))
	}
	return picks
}

// start prepares for the passes, from the sample's fit and targets.
func (f *passFit) start(ctx context.Context, state passState, y []float64, o *Options) error {
	if err := f.load(state, o); err != nil {
		return err
	}
	x, err := f.model.rawRows(ctx, f.sample.Matrix)
	if err != nil {
		return err
	}
	codes := map[int]int{}
	given := o.Categories
	if f.model.front != nil {
		o = f.model.front.renumbered(o)
	}
	for k, c := range o.Categories {
		codes[c.Column] = f.sample.Codes[given[k].Column]
	}
	t, err := f.newTargets(y, o)
	if err != nil {
		return err
	}
	e := &examples{x: blocks.Held(x), bytes: memory.Floats(x.Rows, x.Cols)}
	if f.trainer, err = newTrainer(ctx, e, t, o); err != nil {
		return err
	}
	f.held, f.heldX = dense.Span(x.Rows-f.sample.Held, x.Rows), dense.Rows(x, x.Rows-f.sample.Held, x.Rows)
	judging := memory.Floats(len(f.held), (len(passPenalties)+6)*t.columns())
	f.spare = memory.NewBudget(o.MaxMemory, e.bytes+memory.Floats(x.Rows, 14)+judging).Free() * 2 / 3
	if !o.projectsOnly() && o.Depth == 0 {
		if err := f.newCorrection(ctx, codes, f.spare*correctionShare); err != nil {
			return err
		}
		f.spare *= 1 - correctionShare
	}
	return f.restore(ctx, state)
}

// rawRows returns the rows of x as the layers read them.
func (m *Model) rawRows(ctx context.Context, x mat.Matrix) (blas64.General, error) {
	rows, err := m.checkRows(x)
	if err != nil || m.front == nil && rows.sparse == nil {
		return rows.dense, err
	}
	raw, err := m.mapRows(ctx, x, len(m.scaling.mean), func(raw blas64.General, _ *signals) blas64.General { return raw })
	if err != nil {
		return blas64.General{}, err
	}
	return raw.RawMatrix(), nil
}

// newTargets returns the sample's targets in the units of the network's scores, and sets the weights of the classes.
func (f *passFit) newTargets(y []float64, o *Options) (*targets, error) {
	given := o.Weights
	if given == nil {
		given = slices.Repeat([]float64{1}, len(y))
	}
	weights, class := slices.Clone(given), make([]int, len(y))
	t := &targets{units: f.model.output, weights: weights, mean: []float64{0}}
	if classes := f.model.classes; classes == nil {
		for _, v := range y {
			t.values = append(t.values, f.model.output.score(v))
		}
		floats.Scale(float64(len(y))/floats.Sum(weights), weights)
	} else {
		for i, v := range y {
			class[i] = int(v)
		}
		if err := o.weighClasses(weights, classes, class); err != nil {
			return nil, err
		}
		t = classTargets(class, len(classes), weights)
	}
	f.classWeights = make([]float64, t.columns())
	for i, c := range class {
		f.classWeights[c] = weights[i] / given[i]
	}
	return t, nil
}

// newCorrection prepares terms for every input, and for the sets of them that the column layer found.
func (f *passFit) newCorrection(ctx context.Context, codes map[int]int, bytes float64) error {
	rows := max(leastRows, int(min(correctionRows, bytes/columns.DesignBytes(len(f.groups)))))
	design, err := columns.NewDesign(ctx, f.be, f.x.Select(evenly(f.x.Rows, rows)), f.groups)
	if err != nil {
		return err
	}
	var sets [][]int
	for _, term := range f.model.layers[0].describe().Terms {
		var set []int
		for _, column := range term {
			set = append(set, slices.IndexFunc(f.groups, func(in columns.Input) bool { return in.Column == column }))
		}
		sets = append(sets, set)
	}
	f.correction, err = design.NewCorrection(freeScores(f.targets.columns()), sets, codes, bytes)
	return err
}

func (f *passFit) load(state passState, o *Options) error {
	m := new(Model)
	if err := m.UnmarshalBinary(state.Model); err != nil {
		return err
	}
	m.maxMemory = o.MaxMemory
	f.model = m.WithBackend(o.Backend)
	return nil
}

// restore takes on a state, and scores the held rows by it.
func (f *passFit) restore(ctx context.Context, state passState) (err error) {
	if err := f.load(state, f.options); err != nil {
		return err
	}
	if f.inputs = f.model.inputs; f.correction != nil {
		f.correction.Restore(state.Correction)
	}
	f.blend = newBlend(f.targets, f.held)
	if f.targets.class != nil {
		floats.SubTo(f.blend.tilt, f.model.output.offset, f.targets.logMean)
	}
	f.blend.scores, err = f.scoresOf(blocks.Held(f.heldX)).Collect(ctx, f.be.Threads())
	return err
}

// scoresOf returns the network's scores for raw rows.
func (f *passFit) scoresOf(x *blocks.Source) *blocks.Source {
	return x.Map(f.targets.columns(), func(dst, raw blas64.General) {
		s := signalsPool.Get().(*signals)
		defer signalsPool.Put(s)
		dense.Copy(dst, f.model.forward(f.model.serial, raw, len(f.model.layers), s))
	})
}

// pass gathers the sums of a Newton step over the whole table, and takes what the held rows bear out.
func (f *passFit) pass(ctx context.Context, number int, before passState) (passState, error) {
	var sums *passSums
	whole := f.sample.Whole
	return passes.Step(ctx, whole, func() (err error) {
		if sums, err = f.newSums(ctx, number); err != nil {
			return err
		}
		if err = whole.Each(ctx, fmt.Sprint("pass ", number+1), func(b passes.Batch) error { return sums.add(ctx, b) }); err != nil {
			return err
		}
		return sums.reduce(ctx, whole)
	}, func() (passState, error) { return f.advance(ctx, sums, before) })
}

// advance moves the model, and returns its state, or the one before if it is no better.
func (f *passFit) advance(ctx context.Context, sums *passSums, before passState) (next passState, err error) {
	j, m := f.newJudge(), f.model
	start := j.loss
	for _, system := range sums.systems {
		if err := f.stepLandmarks(ctx, system, j); err != nil {
			return next, solveError(err)
		}
	}
	if f.correction != nil {
		if err := f.correction.Step(ctx, sums.cells, f.heldX, j.take); err != nil {
			return next, err
		}
		next.Correction = f.correction.Coefficients()
		f.setCorrection()
	}
	if before.Done = true; !(j.loss < start) {
		return before, nil
	}
	next.Done = !f.targets.improves(start, j.loss, passGain)
	f.blend.loss, f.layers = j.loss, m.layers
	f.blend.describe(f.be, recordOf(m.layers[len(m.layers)-1]))
	if m.columnWeights, err = f.importances(ctx, &m.network); err == nil {
		next.Model, err = m.MarshalBinary()
	}
	return next, err
}

// setCorrection makes the correction the model's last layer, if any of its terms has moved.
func (f *passFit) setCorrection() {
	model, terms := f.correction.Model()
	if len(terms) == 0 {
		return
	}
	l := f.newColumnLayer(model, link{}, terms)
	l.gain, l.record.Kind = 1, CorrectionLayer
	others := slices.DeleteFunc(f.model.layers, func(l layer) bool { return l.describe().Kind == CorrectionLayer })
	f.model.layers = append(others, correctionLayer{l})
}

// recordOf returns the record of a layer that a pass may have changed, or else a copy.
func recordOf(l layer) *Layer {
	switch l := l.(type) {
	case correctionLayer:
		return &l.record
	case *jointLayer:
		return &l.record
	case *landmarkLayer:
		return &l.record
	}
	return new(l.describe())
}
