package refine

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

const (
	smallSlope     = 0.02 // of a log likelihood, below which a row is kept only with a chance in proportion
	longestRowStep = 4    // in logits, that one row may ask for
	keptShare      = 0.5  // of the memory that the systems leave, may hold the rows that pass the screen

	// A Hessian has hessianWork/landmarks² rows, within these bounds for each landmark.
	hessianWork, leastHessianRows, mostHessianRows = 1e11, 10, 50
	hessianBatch                                   = 2048
)

// sums are what one pass gathers.
type sums struct {
	*fit
	from     uint64 // seeds the thinning
	cells    []float64
	systems  []*system
	negative [1]float64 // counts the targets below 0
	room     float64    // bytes that the systems leave

	// The gradients are of all the rows. The Hessians, which cost landmarks² a row, are of
	// a few: a row's chance is density times its weighted curvature.
	density float64
	pending struct{ raw, weights []float64 }
}

// rows are some of a table's, as the layers and the likelihood read them.
type rows struct {
	x          blas64.General
	y, weights []float64
	numbers    []int     // in the table
	chances    []float64 // with which they passed the screen
}

func (r rows) pick(places []int) rows {
	return rows{
		dense.Gather(r.x, places), dense.Pick(r.y, places), dense.Pick(r.weights, places),
		dense.Pick(r.numbers, places), dense.Pick(r.chances, places),
	}
}

func (r rows) bytes() float64 { return memory.Floats(r.x.Rows, r.x.Cols+4) }

// system is the Newton step for the coefficients of one layer's landmarks.
type system struct {
	*ridge.Solver
	layer    *layer.Landmark
	features func(raw *blocks.Source) *blocks.Source
	reach    float64 // how much of the layer's scores the later layers carry on
}

// gather makes a pass, and adds in the sums of the other processes.
func (f *fit) gather(ctx context.Context, whole passes.Whole, pass int) (*sums, error) {
	s := &sums{fit: f, from: seed.Derive(f.Seed, pass)}
	if f.correction != nil {
		s.cells = f.correction.NewSums()
	}
	if f.screen != nil { // which passes the same rows each time
		s.from = seed.Derive(f.Seed, 0)
	}
	err := s.newSystems(ctx, pass)
	if err == nil {
		err = s.addAll(ctx, whole, fmt.Sprint("pass ", pass+1))
	}
	if err == nil {
		err = s.flush(ctx)
	}
	if err == nil {
		err = whole.Sum(ctx, s.cells)
	}
	if err == nil {
		err = whole.Sum(ctx, s.negative[:])
	}
	for i := 0; i < len(s.systems) && err == nil; i++ {
		err = s.systems[i].Share(ctx, whole)
	}
	return s, err
}

// newSystems makes systems for as many of the layers as fit in memory. Each pass starts at another.
func (s *sums) newSystems(ctx context.Context, pass int) (err error) {
	var all []*system
	for i, l := range s.Network.Layers {
		for _, earlier := range all {
			earlier.reach *= l.About().Carry
		}
		if l, ok := l.(*layer.Landmark); ok {
			features := func(raw *blocks.Source) *blocks.Source { return s.Network.Features(s.Serial, i, raw) }
			all = append(all, &system{layer: l, features: features, reach: 1})
		}
	}
	spare, landmarks := s.spare, 1.0
	for i := range all {
		next := all[(pass+i)%len(all)]
		count := next.layer.Landmarks.Rows
		if need := ridge.SolverBytes(count, s.Targets.Outputs()); next.reach != 0 && (need <= spare || s.systems == nil) {
			if next.Solver, err = next.layer.System(ctx, s.Backend, s.Targets.Outputs()); err != nil {
				return err
			}
			s.systems, spare, landmarks = append(s.systems, next), spare-need, max(landmarks, float64(count))
		}
	}
	if len(s.systems) == len(all) { // or another pass may need more
		s.room = spare
	}
	e, doubt := s.Targets.Expansion(), 1e-300
	for i, row := range s.Held {
		s.expand(e, row, dense.Row(s.Judge.Scores, i))
		doubt += s.Targets.Weights[row] * ridge.SharedCurvature(e.Curvature)
	}
	if s.systems != nil {
		count := max(leastHessianRows*landmarks, min(mostHessianRows*landmarks, hessianWork/landmarks/landmarks))
		s.density = count * s.table.HeldShare / doubt
	}
	return nil
}

// expand sets the derivatives of a row's loss, and returns the chance with which it is kept.
// Most of the rows whose class the network is sure of and right about can be left out.
func (f *fit) expand(e *likelihood.Expansion, row int, scores []float64) (chance float64) {
	if e.At(row, scores); f.Targets.Dispersed() {
		return 1
	}
	for c, slope := range e.Slope { // a confident miss would ask for a step without bound
		e.Curvature[c] = max(e.Curvature[c], math.Abs(slope)/longestRowStep)
	}
	return min(1, floats.Norm(e.Slope, math.Inf(1))/smallSlope)
}

// expandEach tells use the derivatives of each row's loss under a network, and its chance.
// Several goroutines call use.
func (f *fit) expandEach(ctx context.Context, n *layer.Network, r rows, use func(i int, e *likelihood.Expansion, chance float64)) error {
	t := f.Targets
	batch := likelihood.Rows{Likelihood: t.Likelihood, Y: r.y, Start: slices.Clone(t.Start)}
	floats.Add(batch.Start, f.Judge.Bias)
	return n.Scores(f.Serial, blocks.Held(r.x)).Each(ctx, f.Threads(), layer.BlockRows, func(_, lo int, scores blas64.General) {
		e := batch.Expansion()
		for i := lo; i < lo+scores.Rows; i++ {
			use(i, e, f.expand(e, i, dense.Row(scores, i-lo)))
		}
	})
}

// drawn returns the places of the rows that their chances keep. One draw serves the screen
// and the whole network, so a row's chance is the lesser of the two that they give it.
func (s *sums) drawn(r rows, chances []float64) []int {
	return slices.DeleteFunc(dense.Span(0, len(r.y)), func(i int) bool {
		return r.weights[i] == 0 || seed.Uniform(s.from, r.numbers[i]) >= chances[i]
	})
}

// addAll adds the rows that pass the screen. If memory allows, it keeps them for the later passes.
func (s *sums) addAll(ctx context.Context, whole passes.Whole, stage string) error {
	if s.screen != nil && s.screen.passed != nil {
		for k, r := range s.screen.passed {
			s.Progress(stage, k, len(s.screen.passed))
			if err := s.add(ctx, r); err != nil {
				return err
			}
		}
		return nil
	}
	var passed []rows
	room := keptShare * s.room
	err := whole.Each(ctx, stage, func(b passes.Batch) error {
		r, err := s.sift(ctx, b)
		if err != nil {
			return err
		}
		if room -= r.bytes(); s.screen != nil && room > 0 {
			passed = append(passed, r)
		} else {
			passed = nil
		}
		return s.add(ctx, r)
	})
	if s.screen != nil {
		s.screen.passed = passed
	}
	return err
}

// sift returns the rows of a batch that pass the screen, if there is one.
func (s *sums) sift(ctx context.Context, b passes.Batch) (r rows, err error) {
	count := len(b.Y)
	r.y, r.weights = make([]float64, count), make([]float64, count)
	r.numbers, r.chances = dense.Span(b.First, b.First+count), slices.Repeat([]float64{1}, count)
	for i, y := range b.Y {
		r.y[i], r.weights[i] = s.Targets.Observe(y), b.Weights[i]*s.table.Weigh(y)
	}
	s.negative[0] += float64(floats.Count(func(y float64) bool { return y < 0 }, b.Y))
	if r.x, err = s.Network.Raw(ctx, s.Threads(), b.X); err != nil || s.screen == nil {
		return r, err
	}
	err = s.expandEach(ctx, s.screen.first, r, func(i int, _ *likelihood.Expansion, chance float64) {
		r.chances[i] = max(chance, s.screen.floor)
	})
	return r.pick(s.drawn(r, r.chances)), err
}

// thin returns the rows that are kept, with their weighted slopes and curvatures.
func (s *sums) thin(ctx context.Context, r rows) (_ rows, slopes, curvatures blas64.General, err error) {
	slopes, curvatures = dense.New(len(r.y), s.Targets.Outputs()), dense.New(len(r.y), s.Targets.Outputs())
	chances := make([]float64, len(r.y))
	err = s.expandEach(ctx, s.Network, r, func(i int, e *likelihood.Expansion, chance float64) {
		if chances[i] = min(chance, r.chances[i]); chances[i] > 0 {
			floats.ScaleTo(dense.Row(slopes, i), r.weights[i]/chances[i], e.Slope)
			floats.ScaleTo(dense.Row(curvatures, i), r.weights[i]/chances[i], e.Curvature)
		}
	})
	kept := s.drawn(r, chances)
	return r.pick(kept), dense.Gather(slopes, kept), dense.Gather(curvatures, kept), err
}

func (s *sums) add(ctx context.Context, r rows) error {
	r, slopes, curvatures, err := s.thin(ctx, r)
	if err != nil || len(r.y) == 0 {
		return err
	}
	if s.correction != nil {
		err = s.correction.Add(ctx, s.Threads(), s.cells, r.x, slopes, curvatures)
	}
	for i := 0; i < len(s.systems) && err == nil; i++ {
		err = s.systems[i].AddSlopes(ctx, s.systems[i].features(blocks.Held(r.x)), slopes)
	}
	for i, number := range r.numbers {
		weight := ridge.SharedCurvature(dense.Row(curvatures, i))
		if chance := min(1, s.density*weight); seed.Uniform(^s.from, number) < chance {
			s.pending.raw = append(s.pending.raw, dense.Row(r.x, i)...)
			s.pending.weights = append(s.pending.weights, weight/chance)
		}
	}
	if err == nil && len(s.pending.weights) >= hessianBatch {
		err = s.flush(ctx)
	}
	return err
}

// flush adds the pending rows to the Hessians.
func (s *sums) flush(ctx context.Context) error {
	p := &s.pending
	raw := blocks.Held(dense.Of(len(p.weights), s.X.Cols, p.raw))
	for _, system := range s.systems {
		if err := system.AddCurvatures(ctx, system.features(raw), p.weights); err != nil {
			return err
		}
	}
	p.raw, p.weights = p.raw[:0], p.weights[:0]
	return nil
}
