package linear

import (
	"context"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

const (
	// A solve ends when a pass gains less than this share of the loss, or after mostPasses.
	tolerance, mostPasses = 3e-2, 25
	rowSteps              = 2 // Newton steps in one visit to a row
)

// solver fits all folds but one, by dual coordinate ascent. The coefficients are Σ dualᵢ·xᵢ,
// and a visit to a row gives it the best dual while the others stay as they are.
type solver struct {
	*design
	*Problem
	train, held []int
	rng         *rand.Rand
	coef, duals blas64.General

	// These have an element for each score.
	start, without, at, trial, step, slope, curvature []float64
}

func newSolver(d *design, p *Problem, fold int, rng *rand.Rand) *solver {
	outputs := len(p.Start)
	s := &solver{design: d, Problem: p, rng: rng, coef: dense.New(len(d.factors), outputs), duals: dense.New(len(p.Y), outputs)}
	for _, v := range []*[]float64{&s.start, &s.without, &s.at, &s.trial, &s.step, &s.slope, &s.curvature} {
		*v = make([]float64, outputs, outputs+8) // the room keeps solvers off each other's cache lines
	}
	for row, own := range p.Folds {
		if int(own) == fold {
			s.held = append(s.held, row)
		} else {
			s.train = append(s.train, row)
		}
	}
	return s
}

// solve goes on from the last solution to that for λ = 1/variance.
func (s *solver) solve(ctx context.Context, variance, tolerance float64) error {
	for range mostPasses {
		s.rng.Shuffle(len(s.train), func(i, j int) { s.train[i], s.train[j] = s.train[j], s.train[i] })
		var losses, gains float64
		for k, row := range s.train {
			if k%4096 == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			loss, gain := s.visit(row, variance)
			losses, gains = losses+s.Weights[row]*loss, gains+s.Weights[row]*gain
		}
		if gains <= tolerance*losses {
			break
		}
	}
	return nil
}

// visit moves a row's scores to the u that minimises loss(u) + ‖u − without‖²/(2·reach),
// where without is what the other rows give it. It returns that sum, and how far it fell.
func (s *solver) visit(row int, variance float64) (cost, gain float64) {
	s.score(s.start, row)
	s.Base(s.at, row)
	floats.Add(s.start, s.at)
	dual, square := dense.Row(s.duals, row), s.squares[row]
	floats.AddScaledTo(s.without, s.start, -square, dual)
	stiffness := 1 / (variance * s.Weights[row] * square)
	costAt := func(u []float64) float64 {
		distance := floats.Distance(u, s.without, 2)
		return s.Expand(s.slope, s.curvature, u, s.Y[row]) + stiffness*distance*distance/2
	}
	bound := float64(min(len(dual), 2)) // twice its diagonal bounds the Hessian of a softmax
	copy(s.at, s.start)
	cost = costAt(s.at)
	for range rowSteps {
		var promise float64
		for c, u := range s.at {
			slope := s.slope[c] - stiffness*(u-s.without[c])
			s.step[c] = slope / (bound*s.curvature[c] + stiffness)
			promise += slope * s.step[c]
		}
		if promise <= 1e-12*cost {
			break
		}
		for length := 1.0; length > 1e-6; length /= 2 {
			if lower := costAt(floats.AddScaledTo(s.trial, s.at, length, s.step)); lower <= cost-length*promise/4 {
				s.at, s.trial, cost, gain = s.trial, s.at, lower, gain+cost-lower
				break
			}
		}
	}
	if gain > 0 {
		floats.Scale(1/square, floats.SubTo(s.step, s.at, s.start))
		floats.Add(dual, s.step)
		s.move(row, s.step)
	}
	return cost, gain
}

func (s *solver) score(dst []float64, row int) {
	x := s.x.Row(row)
	if len(dst) == 1 {
		dst[0] = x.Dot(s.coef.Data)
		return
	}
	clear(dst)
	for k, j := range x.Index {
		v := x.Value[k]
		for c, coef := range s.coef.Data[int(j)*len(dst):][:len(dst)] {
			dst[c] += v * coef
		}
	}
}

// move adds a multiple of a row to each score's coefficients.
func (s *solver) move(row int, by []float64) {
	x := s.x.Row(row)
	if len(by) == 1 {
		x.AddTo(s.coef.Data, by[0])
		return
	}
	for k, j := range x.Index {
		v, coef := x.Value[k], s.coef.Data[int(j)*len(by):][:len(by)]
		for c, step := range by {
			coef[c] += v * step
		}
	}
}

// scoreHeldOut stores the scores of the fold's own rows.
func (s *solver) scoreHeldOut(scores blas64.General) {
	for _, row := range s.held {
		s.score(dense.Row(scores, row), row)
	}
}
