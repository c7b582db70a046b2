package smo

import (
	"context"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Cheap is a [Matrix] whose values cost about as much to compute as to read back
// from memory.
type Cheap interface {
	Matrix
	// Subset returns the matrix of the given rising indices, valid until the next call.
	Subset(indices []int) (Matrix, error)
	// AddRows adds Σ weights[i]·(row indices[i]) to dst.
	AddRows(ctx context.Context, dst []float64, indices []int, weights []float64) error
}

const (
	// SubsetSize is the most variables in a round of a nested solver.
	SubsetSize = 2048
	// subsetCost is the least number of steps that such a round is charged.
	subsetCost = 1000
)

// NewNested is [New] for matrices that are [Cheap]. It keeps none of their rows.
// Each round hands a subset of the variables to an inner solver, whose own matrix
// is small enough to keep, and then computes the rows of those that moved straight
// into the gradient. So the many small steps near the optimum cost nothing for
// the variables that have long been at their bounds.
func NewNested(n int, bytes float64) *Solver {
	inner := New(min(n, SubsetSize), bytes-variableBytes*float64(n))
	return &Solver{cache: inner.cache, inner: inner}
}

func (s *Solver) isNested() bool { return len(s.diagonal) > s.cache.width }

// freshInSubset leaves room for the last round's free variables, in up to half of the subset.
func (s *Solver) freshInSubset(p *Problem) int {
	free := 0
	for _, i := range s.newest {
		if s.isFree(p, i) {
			free++
		}
	}
	return s.activeLimit() - min(free, s.activeLimit()/2)
}

// solveSubset is a round of the inner solver on the active variables.
func (s *Solver) solveSubset(ctx context.Context, p *Problem, tolerance float64, limit int) (Result, error) {
	k := s.matrix.(Cheap)
	subset, err := k.Subset(s.active)
	if err != nil {
		return Result{}, err
	}
	s.inner.Use(subset)
	for at, i := range s.active {
		s.inner.beta[at], s.inner.fitted[at] = s.beta[i], s.fitted[i]
	}
	result, err := s.inner.Solve(ctx, &Problem{
		Y: dense.Pick(p.Y, s.active), Lower: dense.Pick(p.Lower, s.active), Upper: dense.Pick(p.Upper, s.active),
		Epsilon: p.Epsilon, Tolerance: tolerance, MaxIterations: min(limit, 100*len(s.active)),
	})
	if err != nil {
		return result, err
	}
	s.adopt(p, s.inner.beta)
	return result, k.AddRows(ctx, s.fitted, s.moved, s.changes)
}
