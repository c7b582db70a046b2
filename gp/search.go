package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const (
	usualIterations = 200
	usualStarts     = 4
	manyRows        = 500 // above this, only the likeliest start is followed

	startingNoise = 0.1   // of the targets' variance
	leastNoise    = 1e-10 // of the targets' variance, while searching without noise
	// reach is how far the logarithm of a parameter may move freely, about a factor
	// of 10⁷. Past it a penalty keeps the search off plateaus and singular matrices.
	reach = 16
	// periodStep slows a period: over many cycles, a small change puts it out of phase.
	periodStep = 0.01
)

// maximizeLikelihood returns the fitted kernel, and records the noise and the
// course of the search in summary.
func maximizeLikelihood[T any](ctx context.Context, p *problem[T], k kernelmat.Kernel[T], o *Options, summary *Summary) (kernelmat.Kernel[T], error) {
	spread := simd.Dot(p.y, p.y) / float64(len(p.y))
	if floats.Norm(p.y, math.Inf(1)) == 0 {
		spread = 1
	} else if spread < 1e-100 || spread > 1e100 {
		return nil, check.Inputf("the targets have a variance of %.3g, too extreme to fit; change their units", spread)
	}
	var err error
	if !o.FixKernel {
		if k, err = p.withVariances(k, spread); err != nil {
			return nil, err
		}
	}
	form := k
	if tableCount(k) > 0 {
		if form, err = p.tabulate(ctx, k); err != nil {
			return nil, err
		}
	}
	best, err := newSearch(p, form, spread, o).run(ctx)
	if err != nil {
		return nil, err
	}
	summary.TuningRows, summary.Iterations, summary.Converged = len(p.y), best.iterations, !best.limited
	if !o.Noiseless {
		summary.Noise = best.values[len(best.values)-1]
	}
	if o.FixKernel {
		return k, nil
	}
	return foldBandwidths(traits.WithValues(k, best.values)), nil
}

// search maximises the likelihood over the parameters of a kernel and the noise,
// which comes last. A point x stands for the values origin·exp(step·x), so that
// the search takes the same path whatever the units of the data.
type search[T any] struct {
	*likelihood[T]
	form       kernelmat.Kernel[T]
	origin     []traits.Setting
	step       []float64 // 0 holds a parameter
	options    *Options
	iterations int // over all starts
}

type outcome struct {
	x, values  []float64
	loss       float64
	iterations int
	limited    bool
}

func newSearch[T any](p *problem[T], k kernelmat.Kernel[T], spread float64, o *Options) *search[T] {
	s := &search[T]{likelihood: newLikelihood(p), form: k, origin: traits.Parameters(k), options: o}
	for _, p := range s.origin {
		if o.FixKernel || p.Role == traits.Period {
			s.step = append(s.step, 0)
		} else {
			s.step = append(s.step, 1)
		}
	}
	noise, step := startingNoise*spread, 1.0
	if o.Noiseless || o.Noise > 0 {
		noise, step = cmp.Or(o.Noise, leastNoise*spread), 0
	}
	s.origin, s.step = append(s.origin, traits.Setting{Value: &noise}), append(s.step, step)
	return s
}

func (s *search[T]) run(ctx context.Context) (outcome, error) {
	starts, err := s.starts(ctx)
	if err != nil {
		return outcome{}, err
	}
	best := starts[0]
	for _, start := range starts {
		if found := s.descend(ctx, start); found.loss <= best.loss {
			best = found
		}
	}
	// Periods are set free last, when the rest already explains the cycle.
	released := false
	for i, p := range s.origin {
		if p.Role == traits.Period && !s.options.FixKernel {
			s.step[i], released = periodStep, true
		}
	}
	if released {
		best = s.descend(ctx, best)
	}
	best.values = s.values(best.x)
	return best, ctx.Err()
}

// starts returns the points to descend from, the likeliest first. They differ in
// how much of the targets they put down to fine detail and how much to noise.
func (s *search[T]) starts(ctx context.Context) ([]outcome, error) {
	count := s.options.Starts
	if count == 0 {
		if count = usualStarts; len(s.y) > manyRows {
			count = 1
		}
	}
	factors := [][2]float64{{1, 1}, {0.25, 0.3}, {0.06, 0.1}, {0.015, 0.1}, {1, 0.01}, {4, 5}} // on bandwidths and noise
	var starts []outcome
	var failure error
	for i := range max(count, len(factors)) {
		x, rng := make([]float64, len(s.origin)), seed.Stream(s.seed, startStream, i)
		for j, p := range s.origin {
			switch {
			case s.step[j] == 0:
			case i >= len(factors):
				x[j] = 1.5 * rng.NormFloat64()
			case p.Role == traits.Bandwidth:
				x[j] = math.Log(factors[i][0])
			case j == len(x)-1:
				x[j] = math.Log(factors[i][1])
			}
		}
		if slices.ContainsFunc(starts, func(o outcome) bool { return slices.Equal(o.x, x) }) {
			continue
		}
		if loss, err := s.loss(ctx, x); err != nil {
			failure = err
		} else {
			starts = append(starts, outcome{x: x, loss: loss})
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(starts) == 0 {
		return nil, check.Numericalf("the likelihood cannot be computed at any starting point (%v); allow more noise, or start from another kernel", failure)
	}
	slices.SortStableFunc(starts, func(a, b outcome) int { return cmp.Compare(a.loss, b.loss) })
	return starts[:min(count, len(starts))], nil
}

func (s *search[T]) values(x []float64) []float64 {
	values := valuesOf(s.origin)
	for i, step := range s.step {
		if step != 0 {
			values[i] = traits.Clamp(values[i] * math.Exp(step*x[i]))
		}
	}
	return values
}

// excess returns by how much x is out of reach.
func excess(x float64) float64 { return x - min(max(x, -reach), reach) }

// stiffness weighs the penalty, which must hold against a pull that grows with the rows.
func (s *search[T]) stiffness() float64 { return float64(len(s.y)) }

// loss is the negative log likelihood plus the penalty, and +Inf with an error.
func (s *search[T]) loss(ctx context.Context, x []float64) (float64, error) {
	values := s.values(x)
	likelihood, err := s.value(ctx, traits.WithValues(s.form, values), values[len(values)-1])
	loss := -likelihood
	for i, v := range x {
		over := excess(s.step[i] * v)
		loss += s.stiffness() * over * over / 2
	}
	return loss, err
}

// descend runs L-BFGS and returns the best point that it met.
func (s *search[T]) descend(ctx context.Context, start outcome) outcome {
	const flatGradient = 1e-5
	// A step must gain in proportion to its cubic cost. Even the cap is a likelihood
	// ratio of 1.001, far below what tells two models apart.
	leastGain := min(1e-3, max(1e-9, 1e-13*math.Pow(float64(len(s.y)), 3)))
	best := start
	var last []float64 // where the likelihood was last evaluated, if it is finite there
	var stopped error
	loss := func(x []float64) float64 {
		last = nil
		if ctx.Err() != nil {
			return math.Inf(1)
		}
		loss, err := s.loss(ctx, x)
		if err != nil || math.IsNaN(loss) {
			return math.Inf(1)
		}
		if last = slices.Clone(x); loss < best.loss {
			best.x, best.loss = last, loss
		}
		return loss
	}
	gradient := func(dst, x []float64) {
		clear(dst)
		if !slices.Equal(x, last) && math.IsInf(loss(x), 1) {
			return
		}
		var slopes []float64
		if slopes, stopped = s.gradient(ctx); stopped != nil {
			return
		}
		for i, step := range s.step {
			if step != 0 {
				dst[i] = step * (s.stiffness()*excess(step*x[i]) - slopes[i])
			}
		}
		s.iterations++
		s.progress("maximising the likelihood", s.iterations, 0)
	}
	status := func() (optimize.Status, error) { return optimize.NotTerminated, cmp.Or(ctx.Err(), stopped) }
	// An error means cancellation, which the caller sees, or a line search that
	// rounding has stalled, which is as far as the search can go.
	result, _ := optimize.Minimize(optimize.Problem{Func: loss, Grad: gradient, Status: status}, start.x, &optimize.Settings{
		GradientThreshold: flatGradient,
		MajorIterations:   s.options.MaxIterations,
		Converger:         &optimize.FunctionConverge{Absolute: leastGain, Iterations: 2},
	}, &optimize.LBFGS{Store: 30})
	if result != nil {
		best.iterations += result.MajorIterations
		best.limited = result.Status == optimize.IterationLimit
	}
	return best
}
