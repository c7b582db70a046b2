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

// tuned is a fitted kernel and noise.
type tuned[T any] struct {
	kernel kernelmat.Kernel[T]
	noise  float64
	season season // the zero value if there is none
	outcome
}

// plan says how a search differs from one for all of a given kernel's parameters.
type plan struct {
	// tied holds the scales of the columns, so that only their common bandwidth moves.
	tied bool
	// noise, if set, starts the search there and at the kernel as it is, and nowhere else.
	noise float64
	// prior gives the noise an exponential prior, whose mean is the targets' variance.
	// The likelihood alone often peaks at no noise, and the fit is then overconfident.
	prior bool
}

// maximizeLikelihood is the [tuner] of a given kernel.
func maximizeLikelihood[T any](ctx context.Context, _, sample *problem[T], k kernelmat.Kernel[T],
	o *Options) (tuned[T], error) {
	best, err := sample.maximize(ctx, k, o, plan{})
	if err == nil && !o.FixKernel {
		best.kernel = foldBandwidths(best.kernel)
	}
	return best, err
}

// spread returns the variance that a process has to explain.
func (p *problem[T]) spread(o *Options) (float64, error) {
	const logOddsVariance = 4
	misses := p.detrended()
	for i, w := range p.weights {
		misses[i] *= math.Sqrt(w)
	}
	spread := math.Pow(floats.Norm(misses, 2), 2) / float64(len(p.y))
	switch {
	case o.Classify:
		return logOddsVariance, nil
	case floats.Norm(p.y, math.Inf(1)) == 0:
		return 1, nil
	}
	// A trend may leave nothing but rounding.
	if spread = max(spread, 1e-20*simd.Dot(p.y, p.y)/float64(len(p.y))); spread < 1e-100 || spread > 1e100 {
		return 0, check.Inputf("the targets have a variance of %.3g, too extreme to fit; change their units", spread)
	}
	return spread, nil
}

func (p *problem[T]) maximize(ctx context.Context, k kernelmat.Kernel[T], o *Options, how plan) (best tuned[T],
	err error) {
	spread, err := p.spread(o)
	if err == nil && !o.FixKernel {
		k, err = p.withVariances(ctx, k, spread)
	}
	form := k
	if err == nil && tableCount(k) > 0 {
		form, err = p.tabulate(ctx, k)
	}
	if err == nil {
		best.outcome, err = newSearch(p, form, spread, o, how).run(ctx)
	}
	if err == nil {
		best.kernel, best.noise = traits.WithValues(k, best.values), best.values[len(best.values)-1]
	}
	return best, err
}

// search maximises the likelihood over the parameters of a kernel and the noise,
// which comes last. A point x stands for the values origin·exp(step·x), so that
// the search takes the same path whatever the units of the data.
type search[T any] struct {
	*evidence[T]
	plan
	quick      bool // for a candidate of the default kernel
	spread     float64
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

func newSearch[T any](p *problem[T], k kernelmat.Kernel[T], spread float64, o *Options, how plan) *search[T] {
	s := &search[T]{plan: how, quick: how.prior, spread: spread, form: k, options: o}
	s.evidence = newEvidence(p, o.Classify)
	s.origin, s.prior = traits.Parameters(k), how.prior && o.fitsNoise()
	for _, p := range s.origin {
		if o.FixKernel || p.Role == traits.Period || how.tied && p.Role == traits.ColumnScale {
			s.step = append(s.step, 0)
		} else {
			s.step = append(s.step, 1)
		}
	}
	noise, step := cmp.Or(how.noise, startingNoise*spread), 1.0
	if !o.fitsNoise() {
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
	// The factors are on the bandwidths and on the noise.
	factors := [][2]float64{{1, 1}, {0.25, 0.3}, {0.06, 0.1}, {0.015, 0.1}, {1, 0.01}, {4, 5}}
	if s.noise > 0 {
		// More rows than that noise was fitted to may need more of it to be factored.
		count, factors = 1, [][2]float64{{1, 1}, {1, 1e3}, {1, 1e6}}
	}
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
		if s.noise > 0 && len(starts) > 0 {
			break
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
		return nil, check.Numericalf("the likelihood cannot be computed at any starting point (%v); "+
			"allow more noise, or start from another kernel", failure)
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
	if share := values[len(values)-1] / s.spread; s.prior {
		loss += share - math.Log(share) // the density is of the noise's logarithm
	}
	for i, v := range x {
		over := excess(s.step[i] * v)
		loss += s.stiffness() * over * over / 2
	}
	return loss, err
}

// descend runs L-BFGS and returns the best point that it met.
func (s *search[T]) descend(ctx context.Context, start outcome) outcome {
	const flatGradient, gainPerRow = 1e-5, 2e-4
	// A step must gain in proportion to its cubic cost. Even the cap is a likelihood
	// ratio of 1.001, far below what tells two models apart.
	leastGain := min(1e-3, max(1e-9, 1e-13*math.Pow(float64(len(s.y)), 3)))
	if s.quick { // the default tries many kernels, and stops where held-out rows would see no gain
		leastGain = gainPerRow * float64(len(s.y))
	}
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
		if s.prior {
			slopes[len(x)-1] += 1 - s.values(x)[len(x)-1]/s.spread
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
	problem := optimize.Problem{Func: loss, Grad: gradient, Status: status}
	result, _ := optimize.Minimize(problem, start.x, &optimize.Settings{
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
