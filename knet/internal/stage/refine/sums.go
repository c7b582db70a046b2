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
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

const (
	smallSlope     = 0.02 // of a log likelihood, below which a row is kept only with a chance in proportion
	longestRowStep = 4    // in logits, that one row may ask for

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

	// The gradients are of all the rows. The Hessians, which cost landmarks² a row, are of
	// a few: a row's chance is density times its weighted curvature.
	density float64
	pending struct{ raw, weights []float64 }
}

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
	err := s.newSystems(ctx, pass)
	if err == nil {
		err = whole.Each(ctx, fmt.Sprint("pass ", pass+1), func(b passes.Batch) error { return s.add(ctx, b) })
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
	e, doubt := s.Targets.Expansion(), 1e-300
	for i, row := range s.Held {
		s.expand(e, row, dense.Row(s.Judge.Scores, i))
		doubt += s.Targets.Weights[row] * ridge.SharedCurvature(e.Curvature)
	}
	if s.systems != nil {
		rows := max(leastHessianRows*landmarks, min(mostHessianRows*landmarks, hessianWork/landmarks/landmarks))
		s.density = rows * s.table.HeldShare / doubt
	}
	return nil
}

// expand sets the derivatives of a row's loss, and returns the chance with which it is kept.
// Most of the rows whose class the network is sure of and right about can be left out.
func (s *sums) expand(e *likelihood.Expansion, row int, scores []float64) (chance float64) {
	if e.At(row, scores); s.Targets.Dispersed() {
		return 1
	}
	for c, slope := range e.Slope { // a confident miss would ask for a step without bound
		e.Curvature[c] = max(e.Curvature[c], math.Abs(slope)/longestRowStep)
	}
	return min(1, floats.Norm(e.Slope, math.Inf(1))/smallSlope)
}

// thin returns the rows of x that are kept, with their weighted slopes and curvatures.
func (s *sums) thin(ctx context.Context, x blas64.General, b passes.Batch) (rows []int, slopes, curvatures blas64.General, err error) {
	t := s.Targets
	batch := likelihood.Rows{Likelihood: t.Likelihood, Y: make([]float64, x.Rows), Start: slices.Clone(t.Start)}
	floats.Add(batch.Start, s.Judge.Bias)
	slopes, curvatures = dense.New(x.Rows, t.Outputs()), dense.New(x.Rows, t.Outputs())
	kept := make([]bool, x.Rows)
	err = s.Network.Scores(s.Serial, blocks.Held(x)).Each(ctx, s.Threads(), layer.BlockRows, func(_, lo int, scores blas64.General) {
		e := batch.Expansion()
		for i := lo; i < lo+scores.Rows; i++ {
			batch.Y[i] = t.Observe(b.Y[i])
			chance, weight := s.expand(e, i, dense.Row(scores, i-lo)), b.Weights[i]*s.table.Weigh(b.Y[i])
			if kept[i] = weight > 0 && seed.Uniform(s.from, b.First+i) < chance; kept[i] {
				floats.ScaleTo(dense.Row(slopes, i), weight/chance, e.Slope)
				floats.ScaleTo(dense.Row(curvatures, i), weight/chance, e.Curvature)
			}
		}
	})
	rows = slices.DeleteFunc(dense.Span(0, x.Rows), func(i int) bool { return !kept[i] })
	return rows, dense.Gather(slopes, rows), dense.Gather(curvatures, rows), err
}

func (s *sums) add(ctx context.Context, b passes.Batch) error {
	s.negative[0] += float64(floats.Count(func(y float64) bool { return y < 0 }, b.Y))
	x, err := s.Network.Raw(ctx, s.Threads(), b.X)
	if err != nil {
		return err
	}
	rows, slopes, curvatures, err := s.thin(ctx, x, b)
	if err != nil || len(rows) == 0 {
		return err
	}
	if x = dense.Gather(x, rows); s.correction != nil {
		err = s.correction.Add(ctx, s.Threads(), s.cells, x, slopes, curvatures)
	}
	for i := 0; i < len(s.systems) && err == nil; i++ {
		err = s.systems[i].AddSlopes(ctx, s.systems[i].features(blocks.Held(x)), slopes)
	}
	for i, row := range rows {
		weight := ridge.SharedCurvature(dense.Row(curvatures, i))
		if chance := min(1, s.density*weight); seed.Uniform(^s.from, b.First+row) < chance {
			s.pending.raw = append(s.pending.raw, dense.Row(x, i)...)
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
