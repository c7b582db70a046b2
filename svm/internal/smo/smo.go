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
//
// A large problem whose kernel is cheap has one more level: see [NewNested].
package smo

import (
	"context"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Matrix is a symmetric kernel matrix whose rows are computed on demand.
type Matrix interface {
	// Diagonal returns the diagonal, which the solver only reads.
	Diagonal() []float64
	// Rows fills dst[i] with row indices[i].
	Rows(ctx context.Context, dst []Row, indices []int) error
	// Threads returns how many goroutines may work on the matrix for now.
	Threads() int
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
	matrix       Matrix
	diagonal     []float64
	beta         []float64
	fitted       []float64 // Kβ
	above, below []float64 // see slopeOffsets

	active           []int // in rising order, in which rows are read fastest
	newest, previous []int // this round's and the last one's, newest first
	isActive         []bool
	rising, falling  candidates

	moved   []int     // the variables that this round changed
	changes []float64 // and by how much

	cache *cache
	block block

	inner *Solver // solves the rounds of a matrix wider than the cache, which it shares
	swept int     // the place that the sweep of chooseSubset has reached
}

// New returns a solver for matrices of order at most n, which takes about the
// given number of bytes, or [MinBytes] if that is more.
func New(n int, bytes float64) *Solver { return withCache(&cache{order: n}, bytes) }

// NewSingle is [New] for matrices whose values are costly, and as exact as single precision.
func NewSingle(n int, bytes float64) *Solver { return withCache(&cache{order: n, single: true}, bytes) }

func withCache(c *cache, bytes float64) *Solver {
	c.capacity = int(min(float64(c.order), max(minRows, (bytes-workspaceBytes(c.order))/(8*float64(c.width())))))
	return &Solver{cache: c}
}

// minRows is the smallest cache with which the solver makes fair progress.
const minRows = 16

// MinBytes is the least memory that a solver of order n works in.
func MinBytes(n int) float64 { return workspaceBytes(n) + 8*minRows*float64(n) }

func workspaceBytes(n int) float64 {
	active := float64(min(n, maxActive))
	return 8*active*active + variableBytes*float64(n)
}

// variableBytes is what a solver and its problem hold for each variable.
const variableBytes = 8 * 10

// Use turns the solver to a new matrix, and to β = 0.
func (s *Solver) Use(k Matrix) {
	if s.matrix, s.diagonal = k, k.Diagonal(); !s.isNested() {
		s.cache.use(k, len(s.diagonal))
	}
	s.Reset()
}

// Reset returns to β = 0 and keeps the cached rows.
func (s *Solver) Reset() {
	n := len(s.diagonal)
	s.beta, s.fitted, s.isActive = zeroed(s.beta, n), zeroed(s.fitted, n), zeroed(s.isActive, n)
	s.above, s.below, s.newest = zeroed(s.above, n), zeroed(s.below, n), s.newest[:0]
	s.swept = 0
}

// Beta returns the current solution, which the next call overwrites.
func (s *Solver) Beta() []float64 { return s.beta }

// Fitted returns Kβ, which the next call overwrites.
func (s *Solver) Fitted() []float64 { return s.fitted }

// Solve solves p from the current β, which must lie within p's bounds.
func (s *Solver) Solve(ctx context.Context, p *Problem) (Result, error) {
	for i, beta := range s.beta {
		s.set(p, i, beta)
	}
	round, roundCost := s.solveBlock, 1
	if s.isNested() {
		round, roundCost = s.solveSubset, subsetCost
	}
	var result Result
	for spent := 0; ; {
		if err := ctx.Err(); err != nil {
			return result, err
		}
		violation := s.findViolators(p, s.fresh()/2)
		result.Gap, result.Converged = max(violation, 0), violation < p.Tolerance
		if result.Converged || spent >= p.MaxIterations {
			break
		}
		done, err := round(ctx, p, max(p.Tolerance, roundShare*violation), p.MaxIterations-spent)
		if err != nil {
			return result, err
		}
		result.Iterations += max(1, done.Iterations)
		result.Indefinite = result.Indefinite || done.Indefinite
		spent += max(roundCost, done.Iterations) // charging a round without a step guarantees an end
		if !check.IsFinite(simd.Sum(s.fitted)) {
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

// solveBlock is a round of SMO on the active variables, with their rows from the cache.
func (s *Solver) solveBlock(ctx context.Context, p *Problem, tolerance float64, limit int) (Result, error) {
	s.chooseBlock(p)
	rows, err := s.cache.fetch(ctx, s.active)
	if err != nil {
		return Result{}, err
	}
	s.block.load(s, p, rows)
	result := Result{Iterations: s.block.solve(tolerance, min(limit, 100*len(s.active)))}
	result.Indefinite = s.block.indefinite
	s.adopt(p, s.block.beta)
	if rows, err = s.cache.fetch(ctx, s.moved); err != nil {
		return result, err
	}

	const (
		stretch     = 4096    // of the gradient, which stays in cache
		threadsWork = 1 << 17 // multiply-adds that repay waking a thread
	)
	n := len(s.fitted)
	threads := min(s.matrix.Threads(), len(s.moved)*n/threadsWork)
	return result, parallel.Blocks(ctx, threads, n, stretch, func(_, lo, hi int) {
		for at, row := range rows {
			row.addTo(s.fitted, s.changes[at], lo, hi)
		}
	})
}

// adopt takes new values for the active variables, and lists those that moved.
func (s *Solver) adopt(p *Problem, beta []float64) {
	s.moved, s.changes = s.moved[:0], s.changes[:0]
	for at, i := range s.active {
		if change := beta[at] - s.beta[i]; change != 0 {
			s.moved, s.changes = append(s.moved, i), append(s.changes, change)
			s.set(p, i, beta[at])
		}
	}
}

func (s *Solver) set(p *Problem, i int, beta float64) {
	s.beta[i] = beta
	s.above[i], s.below[i] = slopeOffsets(beta, p.Lower[i], p.Upper[i], p.Epsilon)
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

func (s *Solver) isFree(p *Problem, i int) bool {
	return s.beta[i] != 0 && p.Lower[i] < s.beta[i] && s.beta[i] < p.Upper[i]
}

// findViolators gathers so many of the variables that gain most by rising, and as many
// by falling. It returns the violation of the worst pair.
func (s *Solver) findViolators(p *Problem, count int) float64 {
	s.rising.reset(count)
	s.falling.reset(count)
	n := len(s.fitted)
	y, above, below := p.Y[:n], s.above[:n], s.below[:n]
	for i, fitted := range s.fitted {
		residual := y[i] - fitted
		if gain := residual + above[i]; gain > s.rising.floor {
			s.rising.add(i, gain)
		}
		if gain := -(residual + below[i]); gain > s.falling.floor {
			s.falling.add(i, gain)
		}
	}
	return s.rising.best() + s.falling.best()
}

// fresh returns how many of the worst violators join a round. For a block they grow
// with the active set, so that easy problems compute few rows.
func (s *Solver) fresh() int {
	if s.isNested() {
		return minFresh
	}
	return min(max(minFresh, len(s.newest)/2), s.activeLimit())
}

func (s *Solver) activeLimit() int {
	if s.isNested() {
		return s.cache.order
	}
	return min(maxActive, s.cache.capacity)
}

// chooseBlock makes the active set of the violators and then of the last round's free
// variables, without which the rounds would zigzag.
func (s *Solver) chooseBlock(p *Problem) {
	s.activateViolators()
	s.activateFree(p, s.activeLimit())
	s.sortActive()
}

// activateViolators starts a new active set.
func (s *Solver) activateViolators() {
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
}

// activateFree adds the last round's free variables, newest first, up to a size.
func (s *Solver) activateFree(p *Problem, size int) {
	for _, i := range s.previous {
		if len(s.newest) < size && s.isFree(p, i) {
			s.activate(i)
		}
	}
}

func (s *Solver) sortActive() {
	s.active = append(s.active[:0], s.newest...)
	slices.Sort(s.active)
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
			sum += p.Y[i] - s.fitted[i] + s.above[i]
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
