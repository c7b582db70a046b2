package smo

import (
	"context"
	"math"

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
	SubsetSize = 1440
	// subsetCost is the least number of steps that such a round is charged.
	subsetCost = 1000
)

// NewNested is [New] for matrices that are [Cheap]. It keeps none of their rows.
// Each round hands a subset of the variables to an inner solver, whose own matrix
// is small enough to keep, and then computes the rows of those that moved straight
// into the gradient. So the many small steps near the optimum cost nothing for
// the variables that have long been at their bounds.
func NewNested(n int, bytes float64) *Solver {
	return around(New(min(n, SubsetSize), bytes-variableBytes*float64(n)))
}

func around(inner *Solver) *Solver { return &Solver{cache: inner.cache, inner: inner} }

func (s *Solver) isNested() bool { return len(s.diagonal) > s.cache.order }

// chooseSubset makes the active set of a few of the worst violators, the last round's
// free variables, and the next violators of a sweep over all. The worst alone would not
// do: they lie close together, so a few steps satisfy them all. If there is still room,
// it goes to those that are nearest to violating, which cost little until they move.
func (s *Solver) chooseSubset(p *Problem) {
	n, size, intercept := len(s.beta), s.activeLimit(), s.intercept(p)
	s.activateViolators()
	s.activateFree(p, size/2)
	// A stride of the golden ratio spreads any stretch of the sweep over both classes,
	// and over rows that came sorted.
	stride := int(float64(n) / math.Phi)
	for !coprime(stride, n) {
		stride++
	}
	for visited := 0; visited < n && len(s.newest) < size; visited++ {
		s.swept = (s.swept + stride) % n
		i := s.swept
		if miss := p.Y[i] - s.fitted[i] - intercept; miss+s.above[i] > p.Tolerance/2 || miss+s.below[i] < -p.Tolerance/2 {
			s.activate(i)
		}
	}
	if len(s.newest) < size {
		s.findViolators(p, size/2)
		for rank := range size / 2 {
			for _, list := range [][]candidate{s.rising.list, s.falling.list} {
				if rank < len(list) {
					s.activate(list[rank].index)
				}
			}
		}
	}
	s.sortActive()
}

func coprime(a, b int) bool {
	for b != 0 {
		a, b = b, a%b
	}
	return a == 1
}

// solveSubset is a round of the inner solver on the active variables.
func (s *Solver) solveSubset(ctx context.Context, p *Problem, tolerance float64, limit int) (Result, error) {
	s.chooseSubset(p)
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
