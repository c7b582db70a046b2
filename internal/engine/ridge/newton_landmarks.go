package ridge

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
)

// Design is a regression on landmarks, wherever its rows are.
type Design struct {
	Backend backend.Backend
	// Penalty is the whole of the matrix K of a [Solver].
	Penalty blas64.General
	// Each makes a pass over this process's rows, and gives use their features a batch at a time.
	Each func(use func(z *blocks.Source, t Targets) error) error
	// Group joins the processes that share the rows.
	Group passes.Group
}

// Solution is the optimum among the functions of some landmarks.
type Solution struct {
	Optimum
	Coef []float64
	// Root is the Cholesky factor of the objective's Hessian, in the process that solved for it.
	Root blas64.General
}

// OnLandmarks minimises from the coefficients start, or from zero if they are nil.
func (n Newton) OnLandmarks(ctx context.Context, d Design, start []float64) (*Solution, error) {
	if start == nil {
		start = make([]float64, d.Penalty.Rows)
	}
	s := &coefficients{Newton: n, Design: d, ctx: ctx}
	o, err := n.minimize(s, start)
	return &Solution{o, o.point, s.root}, err
}

// coefficients is the space of a [Design], for the length of one call.
type coefficients struct {
	Newton
	Design
	ctx  context.Context
	root blas64.General
}

func (s *coefficients) penalty(coef []float64) float64 {
	pulls := algebra.Product(s.Backend, blas.NoTrans, blas.NoTrans, dense.Of(1, len(coef), coef), s.Penalty)
	return s.Lambda / 2 * simd.Dot(pulls.Data, coef)
}

// scores returns a row of scores for each of the points.
func (s *coefficients) scores(z *blocks.Source, points ...[]float64) (blas64.General, error) {
	coef := dense.Transpose(dense.Stack(points))
	if floats.Norm(coef.Data, 1) == 0 { // a plain regression then reads the features only once
		return dense.New(len(points), z.Rows), nil
	}
	scores, err := Scores(s.Backend, z, coef).Collect(s.ctx, s.Backend.Threads())
	return dense.Transpose(scores), err
}

// pass makes one step of the group, which adds up the totals that use has made.
func pass[S any](s *coefficients, use func(*blocks.Source, Targets) error, totals [][]float64,
	decide func() (S, error),
) (S, error) {
	return passes.Step(s.ctx, s.Group, func() error {
		err := s.Each(use)
		for i := 0; i < len(totals) && err == nil; i++ {
			err = s.Group.Sum(s.ctx, totals[i])
		}
		return err
	}, decide)
}

func (s *coefficients) regress(from []float64) (step, error) {
	solver, lossAndWeight := NewSolver(s.Backend, s.Penalty, 1), make([]float64, 2)
	return pass(s, func(z *blocks.Source, t Targets) error {
		scores, err := s.scores(z, from)
		if err != nil {
			return err
		}
		loss, working := s.expand(t, scores.Data)
		floats.Add(lossAndWeight, []float64{loss, t.totalWeight()})
		return solver.Add(s.ctx, z, blocks.Held(dense.Of(z.Rows, 1, working.Y)), working.Weights)
	}, [][]float64{solver.zz.Data, solver.zy.Data, lossAndWeight}, func() (step, error) {
		fit, err := solver.Factor(s.ctx, s.Lambda, len(from))
		if err != nil {
			return step{}, err
		}
		change := floats.SubTo(slices.Clone(from), fit.Coef.Data, from)
		whitened := algebra.Product(s.Backend, blas.NoTrans, blas.NoTrans, dense.Of(1, len(change), change), fit.Root).Data
		if s.root = fit.Root; check.Vector("the solution", change) != nil {
			return step{}, ErrOverflow
		}
		return step{fit.Coef.Data, lossAndWeight[0] + s.penalty(from), simd.Dot(whitened, whitened), lossAndWeight[1]}, nil
	})
}

// ErrOverflow tells of coefficients that are not finite.
var ErrOverflow = check.Numericalf("the solution on landmarks overflows; scale the data and the targets")

func (s *coefficients) along(from, to, lengths []float64) ([]float64, error) {
	objectives := make([]float64, len(lengths))
	return pass(s, func(z *blocks.Source, t Targets) error {
		ends, err := s.scores(z, from, to)
		for k := 0; k < len(lengths) && err == nil; k++ {
			objectives[k] += s.loss(t, between(dense.Row(ends, 0), dense.Row(ends, 1), lengths[k]))
		}
		return err
	}, [][]float64{objectives}, func() ([]float64, error) {
		for k, length := range lengths {
			objectives[k] += s.penalty(between(from, to, length))
		}
		return objectives, nil
	})
}
