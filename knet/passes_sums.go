package knet

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
)

// passSums is what one pass gathers.
type passSums struct {
	f       *passFit
	from    uint64 // seeds the thinning
	cells   []float64
	systems []*passSystem

	// The gradients are of all the rows. The Hessians, which cost landmarks² a row, are of
	// a few: a row's chance is density times its weighted curvature.
	density float64
	pending struct{ raw, weights []float64 }
}

func (f *passFit) newSums(ctx context.Context, pass int) (s *passSums, err error) {
	s = &passSums{f: f, from: seed.Derive(f.options.Seed, pass)}
	if f.correction != nil {
		s.cells = f.correction.NewSums()
	}
	if s.systems, err = f.newSystems(ctx, pass); err != nil {
		return nil, err
	}
	var landmarks float64
	for _, system := range s.systems {
		landmarks = max(landmarks, float64(system.layer.landmarks.Rows))
	}
	if landmarks > 0 {
		rows := max(leastHessianRows*landmarks, min(mostHessianRows*landmarks, hessianWork/landmarks/landmarks))
		s.density = rows * f.sample.HeldShare / (f.newJudge().doubt + 1e-300)
	}
	return s, nil
}

// expansion holds rows with the weighted slopes and curvatures of their losses.
type expansion struct {
	raw, slopes, curvatures blas64.General
	numbers                 []int // of the rows, in the whole table
}

// expand leaves out most of the rows that the network is sure of and right about, and
// weights the rest to make up for them.
func (s *passSums) expand(ctx context.Context, b passes.Batch) (e expansion, err error) {
	f := s.f
	x, err := f.model.rawRows(ctx, b.X)
	if err != nil {
		return e, err
	}
	free := freeScores(f.targets.columns())
	slopes, curvatures, kept := dense.New(x.Rows, free), dense.New(x.Rows, free), make([]bool, x.Rows)
	err = f.scoresOf(blocks.Held(x)).Each(ctx, f.be.Threads(), blockRows, func(_, lo int, scores blas64.General) {
		l := newRowLoss(f.model.output)
		for i := lo; i < lo+scores.Rows; i++ {
			y, weight, chance := b.Y[i], b.Weights[i], 1.0
			if f.targets.class == nil {
				l.expand(dense.Row(scores, i-lo), f.model.output.score(y))
				weight *= f.classWeights[0]
			} else {
				l.expand(dense.Row(scores, i-lo), y)
				weight, chance = weight*f.classWeights[int(y)], min(1, floats.Norm(l.slope, math.Inf(1))/smallSlope)
			}
			if kept[i] = weight > 0 && seed.Uniform(s.from, b.First+i) < chance; kept[i] {
				floats.ScaleTo(dense.Row(slopes, i), weight/chance, l.slope)
				floats.ScaleTo(dense.Row(curvatures, i), weight/chance, l.curvature)
			}
		}
	})
	var rows []int
	for i := range kept {
		if kept[i] {
			rows, e.numbers = append(rows, i), append(e.numbers, b.First+i)
		}
	}
	e.raw, e.slopes, e.curvatures = dense.Gather(x, rows), dense.Gather(slopes, rows), dense.Gather(curvatures, rows)
	return e, err
}

func (s *passSums) add(ctx context.Context, b passes.Batch) error {
	e, err := s.expand(ctx, b)
	if err != nil || e.raw.Rows == 0 {
		return err
	}
	if s.f.correction != nil {
		err = s.f.correction.Add(ctx, s.f.be.Threads(), s.cells, e.raw, e.slopes, e.curvatures)
	}
	for i := 0; i < len(s.systems) && err == nil; i++ {
		err = s.systems[i].addGradient(ctx, e)
	}
	for i, number := range e.numbers {
		weight := sharedCurvature(dense.Row(e.curvatures, i))
		if chance := min(1, s.density*weight); seed.Uniform(^s.from, number) < chance {
			s.pending.raw = append(s.pending.raw, dense.Row(e.raw, i)...)
			s.pending.weights = append(s.pending.weights, weight/chance)
		}
	}
	if err == nil && len(s.pending.weights) >= hessianBatch {
		err = s.flush(ctx)
	}
	return err
}

// flush adds the pending rows to the Hessians.
func (s *passSums) flush(ctx context.Context) error {
	p := &s.pending
	raw := blocks.Held(dense.Of(len(p.weights), s.f.x.Cols, p.raw))
	for _, system := range s.systems {
		if err := system.addHessian(ctx, raw, p.weights); err != nil {
			return err
		}
	}
	p.raw, p.weights = p.raw[:0], p.weights[:0]
	return nil
}

// reduce adds in the sums of the other processes.
func (s *passSums) reduce(ctx context.Context, whole passes.Whole) error {
	all := [][]float64{s.cells}
	for _, system := range s.systems {
		hessian, gradient := system.Sums()
		all = append(all, hessian.Data, gradient.Data)
	}
	err := s.flush(ctx)
	for i := 0; i < len(all) && err == nil; i++ {
		err = whole.Sum(ctx, all[i])
	}
	return err
}
