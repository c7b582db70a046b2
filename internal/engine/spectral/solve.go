package spectral

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// Stop is the reason why the iteration ended.
type Stop string

// The public packages give these texts to their users.
const (
	Converged Stop = "converged"
	NoGain    Stop = "no gain"
	AtLimit   Stop = "limit"
)

// The published settings.
const (
	DefaultTolerance = 0.01
	DefaultSteps     = 50
)

// ExactRank is the Solver.Discard that drops only what rounding leaves.
const ExactRank = 1e-12

const (
	// patience is how many steps in a row may fail to match the best objective.
	patience = 3
	// cycleShare is the share of its last move within which the spectrum must
	// come back for the iteration to count as swinging between two points.
	cycleShare = 0.02
)

// Solver holds the settings of ISM, and a buffer that successive solves share.
type Solver struct {
	Backend backend.Backend
	// Sigma is the bandwidth, or 0 for that of maximal HSIC.
	Sigma float64
	// Width is the number of directions, or 0 for a rule: that of the spectrum if
	// BySpectrum, and otherwise that of the variance.
	Width      int
	BySpectrum bool
	// CountNull lets directions in which the rows do not vary count towards the
	// width. Their eigenvalue, 0, outranks the negative ones. They are left out of
	// the solution unless Width is set.
	CountNull bool
	// Discard is the share of the variance that the solver may ignore.
	Discard float64
	// Tolerance is the relative change of the spectrum that counts as convergence.
	Tolerance float64
	MaxSteps  int
	Route     Route
	Seed      uint64
	// Spare is the memory, in bytes, in which rows may be kept.
	Spare float64
	// Stepped, if not nil, is called after each step.
	Stepped func(steps int)

	kept []float64
}

// Solution is the best iterate of a solve.
type Solution struct {
	// Directions is Wᵀ.
	Directions blas64.General
	Sigma      float64
	// Spectrum holds the eigenvalues of Q within the span of the rows, largest first.
	Spectrum []float64
	// Objective is tr(ΓK).
	Objective float64
	// Residual is the mean error on the diagonal of K: 0 by the exact route.
	Residual float64
	Steps    int
	Stop     Stop
}

// Workspace returns the bytes that measuring and solving n×cols rows need,
// apart from the rows that are kept.
func Workspace(n, cols, classes, threads int) float64 {
	rank, landmarks, sample := min(n, cols), min(n, maxLandmarks), min(n, candidateRows)
	threads = blocks.Workers(threads, n)
	perWorker := memory.Floats(min(n, scatterRows), 2*cols) +
		memory.Floats(min(n, blocks.Size)+min(rank, landmarks), cols+landmarks)
	return memory.Floats(n, 5) +
		memory.Floats(rank, cols)*float64(6+threads) +
		memory.Floats(classes, cols+landmarks)*float64(2+threads) +
		memory.Floats(sample, ExactCopies*rank+2*landmarks) +
		perWorker*float64(threads)
}

// ExactCopies is how many matrices the size of its rows the exact route holds.
const ExactCopies = 4

// Spare returns the bytes in which rows may be kept. It is half of what is free,
// as the heap grows to twice its live size between garbage collections.
func Spare(budget memory.Budget) float64 { return budget.Free() / 2 }

// Solve runs ISM on the rows that m describes. Q depends only on differences of
// rows, so the iteration runs in the coordinates of their principal directions.
// It uses up m's second moments. After an error s may not be used again.
func (s *Solver) Solve(ctx context.Context, m *Moments) (*Solution, error) {
	var found *Solution
	err := parallel.Abandonable(ctx, func() (err error) {
		found, err = s.solve(ctx, m)
		return err
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

func (s *Solver) solve(ctx context.Context, m *Moments) (*Solution, error) {
	be := s.Backend
	classes, cols := m.classes.Count(), m.rows.Cols
	space, err := m.principal(ctx, be, s.Discard, func(singular []float64) bool {
		return s.widthRule(singular, classes, cols).least == 1 // or the start may need those of least variance
	})
	if err != nil {
		return nil, err
	}
	defer space.release()
	rows, spare := space.rows, s.Spare
	if s.Route == Exact || rows.Rows <= candidateRows { // Workspace allows for that many
		spare = math.Inf(1)
	}
	if err := rows.Keep(ctx, be.Threads(), spare, &s.kept); err != nil {
		return nil, err
	}
	steps := stepper{
		be: be, rows: rows, classes: m.classes,
		sigma: s.Sigma, route: s.Route, seed: s.Seed, spare: spare,
	}
	if s.Sigma == 0 {
		if steps.sigma, err = Bandwidth(ctx, be, rows, m.classes, seed.Derive(s.Seed, 2)); err != nil {
			return nil, err
		}
	}
	rule := s.widthRule(space.singular, classes, cols)
	w, err := start(be, space.contrasts, rule)
	if err != nil {
		return nil, err
	}
	best, err := s.iterate(ctx, &steps, w, rule)
	if err != nil {
		return nil, err
	}
	best.Directions = space.directions(be, best.Directions)
	if found, width := best.Directions, min(s.Width, cols); found.Rows < width {
		best.Directions = dense.New(width, cols)
		dense.Copy(best.Directions, found)
		complete(dense.Rows(best.Directions, found.Rows, width), space.directions(be, dense.Identity(rows.Cols)))
	}
	return best, normalise(be, best.Directions)
}

// iterate steps from w. The objective need not rise, so it keeps the best iterate.
func (s *Solver) iterate(ctx context.Context, steps *stepper, w blas64.General, rule widthRule) (*Solution, error) {
	var best Solution
	var previous, earlier []float64
	for count := 1; ; count++ {
		at, err := steps.at(ctx, w)
		if err != nil {
			return nil, err
		}
		values := make([]float64, at.q.Rows)
		next, err := backend.EigenTop(s.Backend, at.q, values, rule.width)
		if err != nil {
			return nil, err
		}
		if s.Stepped != nil && ctx.Err() == nil {
			s.Stepped(count)
		}
		next, width := dense.Clone(next), next.Rows
		release(at.q)
		// Every basis of the whole space gives the same kernel.
		whole := w.Rows == w.Cols && width == w.Cols
		if whole && floats.Norm(values, 1) > 0 {
			w = next
		}
		moved := func(from []float64) float64 { return floats.Distance(values[:width], from[:width], 2) }
		converged := whole || count > 1 && moved(previous) <= s.Tolerance*floats.Norm(previous[:width], 2)
		cycling := count > 2 && moved(earlier) < cycleShare*moved(previous)
		objective, slack := floats.Sum(at.degree), 1e-12
		if converged { // a fixed point is preferred to an iterate that is barely better
			slack += s.Tolerance
		}
		if count == 1 || objective >= best.Objective-slack*math.Abs(best.Objective) {
			best = Solution{
				Directions: w, Sigma: steps.sigma, Spectrum: values,
				Objective: objective, Residual: at.residual, Steps: count,
			}
		}
		switch {
		case converged && best.Steps == count:
			best.Stop = Converged
		case converged || cycling || count-best.Steps >= patience:
			best.Stop = NoGain
		case count >= s.MaxSteps:
			best.Stop = AtLimit
		default:
			w, previous, earlier = next, values, previous
			continue
		}
		best.Steps = count
		return &best, nil
	}
}
