// Package smo solves the dual of a support vector machine,
//
//	maximise  y·β − ε‖β‖₁ − ½βᵀKβ  subject to  Σβ = 0,  lower ≤ β ≤ upper,
//
// by sequential minimal optimisation with the second-order choice of Fan, Chen
// and Lin (2005). Classification is the case y = ±1, ε = 0 and β = yα.
//
// The problem is shrunk from the start. Each round takes the variables that
// violate optimality most, joins them to the free variables of the last round,
// and runs SMO on those alone. So kernel rows are asked for in batches, which
// are matrix products, and the whole gradient is updated once a round.
package smo

import (
	"context"
	"math"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Matrix is a symmetric kernel matrix whose rows are computed on demand.
type Matrix interface {
	// Diagonal returns the diagonal, which the solver only reads.
	Diagonal() []float64
	// Rows fills dst[i] with row indices[i].
	Rows(ctx context.Context, dst [][]float64, indices []int) error
}

// Problem holds the terms of the dual. A variable whose bounds are both zero is
// held out: it takes no part, yet [Solver.Fitted] gives the model's value there.
type Problem struct {
	Y, Lower, Upper []float64
	Epsilon         float64
	Tolerance       float64 // on the largest violation of optimality by a pair
	MaxIterations   int
}

// Result describes a solution.
type Result struct {
	Intercept  float64
	Objective  float64 // as a minimum: ½βᵀKβ + ε‖β‖₁ − y·β
	Gap        float64 // the largest violation of optimality that is left
	Iterations int
	Converged  bool
	Indefinite bool // a direction of negative curvature was met
}

const (
	maxActive = 512 // the active block, 2 MiB at most, stays near the processor
	minFresh  = 32  // fewer rows make a poor matrix product
	// A round ends at this share of the violation it began with, since variables
	// outside the active set matter more by then.
	roundShare = 0.1
)

// Solver solves problems one after another, reusing its memory. Problems on one
// matrix share the cached rows, and each starts from the solution before it.
type Solver struct {
	cache    cache
	diagonal []float64
	beta     []float64
	fitted   []float64 // Kβ

	active           []int // in rising order, in which rows are read fastest
	newest, previous []int // this round's and the last one's, newest first
	isActive         []bool
	rising, falling  candidates
	block            block
}

// New returns a solver for matrices of order at most n, which takes about the
// given number of bytes, or [MinBytes] if that is more.
func New(n int, bytes float64) *Solver {
	rows := min(float64(n), max(minRows, (bytes-workspaceBytes(n))/(8*float64(n))))
	return &Solver{cache: cache{width: n, capacity: int(rows)}}
}

// minRows is the smallest cache with which the solver makes fair progress.
const minRows = 16

// MinBytes is the least memory that a solver of order n works in.
func MinBytes(n int) float64 { return workspaceBytes(n) + 8*minRows*float64(n) }

func workspaceBytes(n int) float64 {
	active := float64(min(n, maxActive))
	return 8 * (active*active + 8*float64(n))
}

// Use turns the solver to a new matrix, and to β = 0.
func (s *Solver) Use(k Matrix) {
	s.diagonal = k.Diagonal()
	s.cache.use(k, len(s.diagonal))
	s.Reset()
}

// Reset returns to β = 0 and keeps the cached rows.
func (s *Solver) Reset() {
	n := len(s.diagonal)
	s.beta, s.fitted, s.isActive = zeroed(s.beta, n), zeroed(s.fitted, n), zeroed(s.isActive, n)
	s.newest = s.newest[:0]
}

// Beta returns the current solution, which the next call overwrites.
func (s *Solver) Beta() []float64 { return s.beta }

// Fitted returns Kβ, which the next call overwrites.
func (s *Solver) Fitted() []float64 { return s.fitted }

// Solve solves p from the current β, which must lie within p's bounds.
func (s *Solver) Solve(ctx context.Context, p *Problem) (Result, error) {
	var result Result
	for {
		if err := ctx.Err(); err != nil {
			return result, err
		}
		violation := s.findViolators(p)
		result.Gap, result.Converged = max(violation, 0), violation < p.Tolerance
		if result.Converged || result.Iterations >= p.MaxIterations {
			break
		}
		s.chooseActive(p)
		rows, err := s.cache.fetch(ctx, s.active)
		if err != nil {
			return result, err
		}
		s.block.load(s, p, rows)
		limit := min(p.MaxIterations-result.Iterations, 100*len(s.active))
		// Counting a round without a step guarantees an end.
		result.Iterations += max(1, s.block.solve(max(p.Tolerance, roundShare*violation), limit))
		result.Indefinite = result.Indefinite || s.block.indefinite
		for at, i := range s.active {
			if change := s.block.beta[at] - s.beta[i]; change != 0 {
				simd.Axpy(change, rows[at], s.fitted)
				s.beta[i] = s.block.beta[at]
			}
		}
		if sum := simd.Sum(s.fitted); math.IsNaN(sum) || math.IsInf(sum, 0) {
			return result, check.Numericalf("the kernel's values overflow in the SVM solver; " +
				"standardise the columns, or lower C or the kernel's degree")
		}
	}
	result.Intercept = s.intercept(p)
	for i, beta := range s.beta {
		result.Objective += beta*(s.fitted[i]/2-p.Y[i]) + p.Epsilon*math.Abs(beta)
	}
	return result, nil
}

// slopeOffsets returns what to add to y − Kβ for the objective's slope just above
// and just below beta. They are −∞ and +∞ where a bound bars the way. At the
// optimum no slope above one variable exceeds the slope below another.
func slopeOffsets(beta, lower, upper, epsilon float64) (above, below float64) {
	above, below = -epsilon, epsilon
	if beta < 0 {
		above = epsilon
	} else if beta > 0 {
		below = -epsilon
	}
	if beta >= upper {
		above = math.Inf(-1)
	}
	if beta <= lower {
		below = math.Inf(1)
	}
	return above, below
}

func (s *Solver) slopes(p *Problem, i int) (above, below float64) {
	above, below = slopeOffsets(s.beta[i], p.Lower[i], p.Upper[i], p.Epsilon)
	residual := p.Y[i] - s.fitted[i]
	return residual + above, residual + below
}

func (s *Solver) isFree(p *Problem, i int) bool {
	return s.beta[i] != 0 && p.Lower[i] < s.beta[i] && s.beta[i] < p.Upper[i]
}

// findViolators gathers the variables that gain most by rising and by falling,
// and returns the violation of the worst pair.
func (s *Solver) findViolators(p *Problem) float64 {
	// The batch grows with the active set, so easy problems compute few rows.
	fresh := min(max(minFresh, len(s.newest)/2), s.activeLimit())
	s.rising.reset(fresh / 2)
	s.falling.reset(fresh / 2)
	for i := range s.beta {
		above, below := s.slopes(p, i)
		if above > s.rising.floor {
			s.rising.add(i, above)
		}
		if -below > s.falling.floor {
			s.falling.add(i, -below)
		}
	}
	return s.rising.best() + s.falling.best()
}

func (s *Solver) activeLimit() int { return min(maxActive, s.cache.capacity) }

// chooseActive makes the active set of the violators and then, newest first, of
// the last round's free variables, without which the rounds would zigzag.
func (s *Solver) chooseActive(p *Problem) {
	s.previous, s.newest = s.newest, s.previous[:0]
	for _, i := range s.previous {
		s.isActive[i] = false
	}
	for _, c := range s.rising.list {
		if c.gain+s.falling.best() > 0 {
			s.activate(c.index)
		}
	}
	for _, c := range s.falling.list {
		if c.gain+s.rising.best() > 0 {
			s.activate(c.index)
		}
	}
	for _, i := range s.previous {
		if s.isFree(p, i) {
			s.activate(i)
		}
	}
	s.active = s.active[:0]
	for i, isActive := range s.isActive {
		if isActive {
			s.active = append(s.active, i)
		}
	}
}

func (s *Solver) activate(i int) {
	if !s.isActive[i] && len(s.newest) < s.activeLimit() {
		s.isActive[i] = true
		s.newest = append(s.newest, i)
	}
}

// intercept is the mean slope of the free variables or, if there are none, the
// middle of the interval that optimality allows.
func (s *Solver) intercept(p *Problem) float64 {
	var sum, free float64
	for i := range s.beta {
		if s.isFree(p, i) {
			slope, _ := s.slopes(p, i)
			sum += slope
			free++
		}
	}
	least, most := s.rising.best(), -s.falling.best()
	switch {
	case free > 0:
		return sum / free
	case len(s.rising.list) == 0 && len(s.falling.list) == 0:
		return 0
	case len(s.rising.list) == 0:
		return most
	case len(s.falling.list) == 0:
		return least
	}
	return (least + most) / 2
}

// zeroed returns n zeros, in the storage of s if that is large enough.
func zeroed[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	clear(s[:n])
	return s[:n]
}
