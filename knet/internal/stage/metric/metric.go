// Package metric is the stage that codes each input, learns a metric over the codes by their
// likelihood, and solves the Gaussian process on it exactly: as a whole, or in local experts.
package metric

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/judge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/order"
	"github.com/kernelnet/kernelnet/knet/internal/stage/column"
)

// The first layer is expected to take evenShare of the scores, and the second secondShare.
const evenShare, secondShare = 0.5, 0.25

// The share of the rows left out in the objective of the first layer's search, and of the second's.
const firstLeftOut, secondLeftOut = 0.5, 1

// A classifier with outclassed times the network's loss is no fair model.
const outclassed = 2

const guessDoubt = 1 // is the variance of a column layer's logit

// A row whose slope is below easySlope is kept with a chance in proportion. That is at least
// leastChance, and what would keep the plan's easyRows.
const easySlope, leastChance = 0.15, 0.1

// On over manyRows, classes whose loss is below solvedShare of a constant's leave too little to
// gain for so dear a layer.
const manyRows, solvedShare = 50_000, 0.015

// Under a log link, the sites' likelihood would take a long tail of noise for fine detail, and the layer
// would predict too little for new rows and too much for its own. So its noise stays within mildNoise
// of that in the network's errors.
const mildNoise = 0.1

var (
	// someSignal is what a layer must gain over a constant to count as a fair model.
	someSignal = judge.Gain{OfLoss: 0.02}
	// thriftyGain is what a layer must bring where quick predictions come first.
	thriftyGain = judge.Gain{OfLoss: 0.01}
	// A network that leaves less than someNoise has found a formula, which a blend would bend beyond the rows.
	someNoise = judge.Gain{OfVariance: 1e-3}
	// If the first layer, the network before it and their blend are closer than designsDiffer, the
	// loss is the labels' noise, and a second layer is not worth its time.
	designsDiffer = judge.Gain{OfLoss: 0.02}
)

// Stage proposes layers of experts, to be blended with the network.
type Stage struct {
	// After is the column stage, whose effects say which of very many inputs to read.
	After *column.Stage
}

// Propose implements [loop.Stage]. The plan may have a second layer, which makes
// other errors: it is tuned on the rows left out alone, and fits classes by squared error.
func (stage Stage) Propose(ctx context.Context, s *loop.State) error {
	if s.X.Rows > manyRows && s.Targets.Classes != nil && s.Judge.Loss < solvedShare*s.Judge.Baseline() {
		return nil
	}
	// A blend would weaken the trend, which only a forecast's column layer carries on. The judge's
	// rows lie too soon after the rest to show that.
	if stage.After.Clock != nil && !s.Judge.Empty() {
		return nil
	}
	inputs, err := stage.inputs(ctx, s)
	if err != nil || len(inputs) == 0 {
		return err
	}
	f := newFit(s, inputs)
	if f == nil {
		return nil
	}
	if err := f.newDesign(ctx, inputs); err != nil || len(f.book) == 0 {
		return err
	}
	s.Progress("learning a metric", 0, 2)
	defer s.Progress("learning a metric", 2, 2)
	f.follow(stage.After)
	before := s.Judge.Loss
	alone, err := f.offer(ctx, s, evenShare)
	if err != nil || !f.always && (!f.second || !s.Targets.Improves(max(before, alone), s.Judge.Loss, designsDiffer)) {
		return unlessNumerical(err)
	}
	s.Progress("learning a metric", 1, 2)
	f.leftOut, f.seed = secondLeftOut, s.Rand.Uint64()
	// Squared error would spend its experts on the easy rows, of a table that has little else.
	if !f.loss.Dispersed() && 2*len(f.learned) > len(f.rows) {
		f.loss, f.learned, f.guesses = newSquares(f.Targets.Rows, f.Targets.Width), f.rows, blas64.General{}
	} else if !f.always {
		return nil
	}
	_, err = f.offer(ctx, s, secondShare)
	return unlessNumerical(err)
}

// unlessNumerical lets the network do without a layer whose kernel matrix could not be factored.
func unlessNumerical(err error) error {
	if errors.Is(err, fault.ErrNumerical) {
		return nil
	}
	return err
}

// follow sets the loss, with the link of any column layer, and takes that layer's sums for guesses.
func (f *fit) follow(first *column.Stage) {
	f.loss, f.learned, f.leftOut = new(f.Targets.Rows), f.rows, firstLeftOut
	if first.Layer == nil {
		return
	}
	if f.guesses = dense.Gather(first.Sums, f.origins); first.Layer.Link.Unit != 0 {
		*f.loss, f.link = first.Rows.Pick(f.origins), first.Layer.Link
	}
	if !f.loss.Dispersed() && len(f.rows) > f.easyRows {
		f.thin()
	}
}

// thin drops most of the rows whose class the guesses are sure of and right about, and weights the
// rest to make up for them. An expert then reaches farther.
func (f *fit) thin() {
	loss, e, least := f.loss, f.loss.Expansion(), max(leastChance, float64(f.easyRows)/float64(len(f.rows)))
	loss.Weights = slices.Clone(loss.Weights)
	f.learned = slices.DeleteFunc(slices.Clone(f.rows), func(row int) bool {
		e.At(row, dense.Row(f.guesses, row))
		chance := max(least, min(1, floats.Norm(e.Slope, math.Inf(1))/easySlope))
		loss.Weights[row] /= chance
		return seed.Uniform(f.seed, row) >= chance
	})
}

// inputs returns those that the layer may read, the most telling first.
func (stage Stage) inputs(ctx context.Context, s *loop.State) ([]columns.Input, error) {
	if s.ProjectsOnly() || s.Depth > 0 || s.X.Rows < leastRows || len(s.Inputs)*s.Targets.Outputs() > column.ManyEffects {
		return nil, nil
	}
	inputs := slices.Clone(s.Inputs)
	if stage.After.Layer != nil {
		variances, err := stage.After.Variances(ctx, s)
		if err != nil {
			return nil, err
		}
		inputs = dense.Pick(inputs, order.LargestFirst(stage.After.ByInput(variances)))
	}
	inputs = slices.DeleteFunc(inputs, func(in columns.Input) bool { return slices.Contains(s.Muted, in.Column) })
	return inputs[:min(len(inputs), efforts[s.Effort].codes/2)], nil
}

// offer finishes the layer only if the judge of s wants it. It returns the layer's loss alone.
func (f *fit) offer(ctx context.Context, s *loop.State, usual float64) (loss float64, err error) {
	first := f.firstSites()
	if !(f.signal > 0 && f.noise > 0) { // the target is constant
		return 0, nil
	}
	if s.Targets.Unit != 0 || f.link.Unit != 0 {
		f.leastNoise = max(0, s.Judge.Dispersion()-mildNoise)
		f.noise = max(f.noise, f.leastNoise)
	}
	trials, scores, err := f.try(ctx, first)
	if err != nil {
		return 0, err
	}
	shift := f.throughLink(scores)
	asMix := s.Judge.Alone
	if _, squared := f.loss.Likelihood.(squares); squared {
		asMix = s.Judge.Ridge
	}
	alone := asMix(scores)
	m := s.Judge.Blend(alone, usual)
	if !f.wanted(s.Judge, alone, m, usual == evenShare) {
		return alone.Loss, nil
	}
	l, err := f.finish(ctx, trials)
	if err == nil {
		for _, e := range l.Each {
			floats.AddConst(shift, e.Bias.Data)
		}
		s.Offer(loop.Proposal{Layer: l, Mix: m, Insist: true})
	}
	return alone.Loss, err
}

// wanted reports whether the network should take a layer, given its mix alone and its blend.
func (f *fit) wanted(j *judge.Judge, alone, blend judge.Mix, first bool) bool {
	t, folded := j.Targets, len(f.Trials) > 1
	if f.thrifty && !folded && !j.Empty() && !t.Improves(j.Loss, blend.Loss, thriftyGain) {
		return false
	}
	if j.Gains(blend) {
		return true
	}
	// A blend of two fair models nearly always brings a small gain, which a few shuffled rows cannot
	// show, and which one wild number among many can hide.
	fair := f.Split == split.Shuffled && blend.Share > 0 && (t.Dispersed() || alone.Loss < outclassed*j.Loss) &&
		t.Improves(j.Baseline(), alone.Loss, someSignal) && t.Improves(j.Loss, 0, someNoise)
	return fair && (folded || first && (blend.Loss < j.Loss || t.Dispersed()))
}

// throughLink turns the sums of the judge's rows into scores. Under a log link a long tail of noise
// makes them too low, so it first shifts them to the labels' total, and returns that shift.
func (f *fit) throughLink(sums blas64.General) (shift float64) {
	if f.link.Unit == 0 {
		return 0
	}
	var total, predicted float64
	row := 0
	for _, trial := range f.Trials {
		for _, held := range trial.Held {
			w := f.loss.Weights[held]
			total, predicted = total+w*f.loss.Y[held], predicted+w*math.Exp(min(sums.Data[row], f.link.Limit))
			row++
		}
	}
	if total > 0 && predicted > 0 {
		shift = math.Log(total / predicted)
	}
	for _, sum := range dense.Split(sums) {
		sum[0] += shift
		f.link.Answer(sum)
	}
	return shift
}

// fit is the state of a [Stage].
type fit struct {
	*loop.State
	plan
	design
	origins       []int // of the rows, among those of the whole problem
	learned       []int // those of the rows that the loss counts
	loss          *likelihood.Rows
	link          layer.Link     // from that loss's scores to the network's
	guesses       blas64.General // if set, of each row's scores under that loss
	leftOut       float64
	rows          []int   // that the layer learns from, shuffled
	folds         []uint8 // of each row, for the tallies
	signal, noise float64 // the variances to start from
	leastNoise    float64
	seed          uint64
}

func (f *fit) constant() float64 { return min(f.signal, 1) }

// firstSites returns the sites of all the rows before anything is learned, and sets the variances to start from.
func (f *fit) firstSites() sites {
	s := sites{dense.Span(0, f.X.Rows), make([]site, f.X.Rows), dense.New(f.X.Rows, f.Targets.Outputs())}
	m := newMatcher(f.loss)
	var squares, precisions float64
	for _, row := range f.rows {
		m.start(s, row, nil, 1)
		squares, precisions = squares+s.each[row].precision*floats.Dot(m.at, m.at)/s.each[row].freedom, precisions+s.each[row].precision
		if f.guesses.Rows > 0 {
			m.start(s, row, dense.Row(f.guesses, row), guessDoubt)
		}
	}
	if f.signal, f.noise = math.E, 1; m.Dispersed() {
		f.signal, f.noise = min(1, squares/precisions), 0.2*squares/float64(len(f.rows))
	}
	return s
}

// trial is what one of the state's trials found.
type trial struct {
	parameters
	*solution
}

// try searches and solves once for each trial, and returns the scores of the judge's rows.
func (f *fit) try(ctx context.Context, first sites) (trials []trial, scores blas64.General, err error) {
	trials = make([]trial, len(f.Trials))
	err = parallel.Teams(ctx, f.Threads(), f.atOnce, len(trials), func(i, threads int) error {
		train := order.Without(f.rows, order.Without(f.rows, f.Trials[i].Train))
		t, err := f.read(ctx, threads, train)
		s := first.pick(first.rows)
		if err == nil {
			train = order.Without(f.learned, order.Without(f.rows, train))
			trials[i].parameters, err = f.search(ctx, t, s, train, seed.Derive(f.seed, i))
		}
		if err != nil {
			return err
		}
		k := f.kernel(trials[i].parameters, f.constant())
		f.prune(k, t.codes(train[:min(len(train), f.batch)]))
		trials[i].solution, err = f.solve(ctx, threads, t, k, s, train, f.Trials[i].Held)
		return err
	})
	for i := 0; i < len(trials) && err == nil; i++ {
		scores.Data = append(scores.Data, trials[i].scores.Data...)
	}
	return trials, dense.Of(len(scores.Data)/first.targets.Cols, first.targets.Cols, scores.Data), err
}

// finish returns the layer of all the rows, on the mean of the trials' kernels.
func (f *fit) finish(ctx context.Context, trials []trial) (*layer.Experts, error) {
	t, err := f.read(ctx, f.Threads(), f.rows)
	if err != nil {
		return nil, err
	}
	var all []parameters
	for _, trial := range trials {
		all = append(all, trial.parameters)
	}
	k, sample := f.kernel(f.mean(all), f.constant()), t.codes(f.rows[:min(len(f.rows), f.batch)])
	f.prune(k, sample)
	r, err := f.solve(ctx, f.Threads(), t, k, trials[len(trials)-1].sites, f.learned, nil)
	if err != nil {
		return nil, err
	}
	l := &layer.Experts{Codebook: t.book, Metric: k.Metric, Link: f.link, Centres: r.centres, Each: r.experts}
	f.keepMembers(l, t)
	f.describe(l, k, sample)
	l.Prepare(f.Serial)
	return l, nil
}

// keepMembers gives the layer the places of its members, and numbers those anew.
func (f *fit) keepMembers(l *layer.Experts, t table) {
	kept := slices.Repeat([]int{-1}, f.X.Rows)
	for _, e := range l.Each {
		for i, row := range e.Members {
			if kept[row] < 0 {
				kept[row], l.Places = l.Record.Features, append(l.Places, t.places[row*len(t.book):][:len(t.book)]...)
				l.Record.Features++
			}
			e.Members[i] = kept[row]
		}
	}
}

// describe records the layer's kernel, and how far it spreads a sample's codes along each input.
func (f *fit) describe(l *layer.Experts, k *kernel, sample blas64.General) {
	l.Diagonal = make([]float64, f.X.Cols)
	variances, code := algebra.ColumnVariances(sample), 0
	var spectrum []float64
	for _, c := range l.Codebook {
		total := 1e-100
		for range c.Table.Cols {
			total += variances[code] * k.Stretches[code] * k.Stretches[code]
			code++
		}
		for j := range c.Input.Width {
			l.Diagonal[c.Input.Column+j] = math.Hypot(l.Diagonal[c.Input.Column+j], math.Sqrt(total/float64(c.Input.Width)))
		}
		spectrum = append(spectrum, total)
	}
	l.Record = layer.Record{
		Kind: layer.MetricKind, Kernel: "matern", Sigma: 1, Lambda: k.noise / k.Profile[0], Width: l.Width(),
		Features: l.Record.Features, Iterations: f.steps, Stop: layer.AtLimit, Spectrum: order.Descending(spectrum),
	}
}
