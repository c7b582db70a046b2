package spectral

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// Route is a way of computing a step.
type Route int

const (
	// Cheapest picks a route at each step. Beyond exactRows it is always LowRank.
	Cheapest Route = iota
	// Exact visits every pair of rows, which must all be kept.
	Exact
	// LowRank approximates K through landmarks.
	LowRank
)

const (
	exactRows     = 8192 // the most rows for which Cheapest spends quadratic time
	candidateRows = 2048 // the rows from which landmarks are drawn
	maxLandmarks  = 512
)

// stepper computes Q for one set of rows and changing projections.
type stepper struct {
	be      backend.Backend
	rows    *blocks.Source
	classes *Classes
	sigma   float64
	route   Route
	seed    uint64
	spare   float64 // the bytes that Cheapest may spend on the exact route

	candidates blas64.General
}

// step is the state of the objective at one projection.
type step struct {
	q        blas64.General // borrowed
	degree   []float64      // Ψ1, whose sum is the objective
	residual float64        // the mean error on the diagonal of K
}

// at returns the step for the directions in the rows of w.
func (s *stepper) at(ctx context.Context, w blas64.General) (out step, err error) {
	w = dense.Clone(w)
	floats.Scale(1/s.sigma, w.Data)
	if s.route != Exact {
		limit, mayQuit := maxLandmarks, s.route == Cheapest && s.affordsExact()
		if mayQuit {
			limit = min(limit, s.rows.Rows/8) // where the routes cost about the same
		}
		if limit >= 8 {
			if err := s.drawCandidates(ctx); err != nil {
				return out, err
			}
			// The same draws at every step keep the approximation from jittering.
			p := s.project(s.candidates, w)
			defer release(p)
			if k := chooseLandmarks(ctx, s.be, p, limit, mayQuit, seed.Stream(s.seed, 1)); k != nil {
				defer release(k.l)
				out.residual = k.residual
				out.q, out.degree, err = (&lowRankStep{k, s.be, s.be.WithThreads(1), s.rows, s.classes, w}).run(ctx)
				return out, err
			}
		}
	}
	if err := ctx.Err(); err != nil {
		return out, err
	}
	all, _ := s.rows.Matrix()
	p := s.project(all, w)
	defer release(p)
	out.q, out.degree, err = exact(ctx, s.be, all, p, s.classes.weigh)
	return out, err
}

func (s *stepper) affordsExact() bool {
	all, whole := s.rows.Matrix()
	return whole && all.Rows <= exactRows && (all.Rows <= candidateRows || ExactCopies*s.rows.Bytes() <= s.spare)
}

func (s *stepper) drawCandidates(ctx context.Context) (err error) {
	switch all, whole := s.rows.Matrix(); {
	case s.candidates.Rows > 0:
	case whole && all.Rows <= candidateRows:
		s.candidates = all
	default:
		picks := seed.Sample(seed.Stream(s.seed, 0), s.rows.Rows, candidateRows)
		s.candidates, err = s.rows.Select(picks).Collect(ctx, s.be.Threads())
	}
	return err
}

func (s *stepper) project(r, w blas64.General) blas64.General {
	p := borrow(r.Rows, w.Rows)
	s.be.Gemm(blas.NoTrans, blas.Trans, 1, r, w, 0, p)
	return p
}

// Penalties returns D = Ψ1/σ² for the projected rows p, whose classes run from 0 to count-1.
func Penalties(ctx context.Context, be backend.Backend, p blas64.General, class []int, count int,
	sigma float64,
) ([]float64, error) {
	order, classes := SortClasses(class, count)
	s := stepper{be: be, rows: blocks.Held(dense.Gather(p, order)), classes: classes, sigma: sigma, spare: math.Inf(1)}
	at, err := s.at(ctx, dense.Identity(p.Cols))
	if err != nil {
		return nil, err
	}
	penalties := make([]float64, p.Rows)
	for i, row := range order {
		penalties[row] = at.degree[i] * (1 / (sigma * sigma))
	}
	return penalties, nil
}
