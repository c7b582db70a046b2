// Package timeline forecasts what time does to a model's scores. A [Level] is common to
// all rows, and [Entities] are each group's own. Both are Gaussian processes whose
// variances come from the marginal likelihood, so that a clear trend goes on, a doubtful
// one is damped, and what passed within days is not carried forward.
// docs/time-and-groups.md describes them.
package timeline

import (
	"math"

	"gonum.org/v1/gonum/blas/blas64"
)

// Period is the span of the training rows' times.
type Period struct {
	First float64 `json:"first"`
	Last  float64 `json:"last"`
}

// Span returns the period of the times that are not NaN. It ends before it starts if there are none.
func Span(times []float64) Period {
	p := Period{math.Inf(1), math.Inf(-1)}
	for _, t := range times {
		if !math.IsNaN(t) {
			p = Period{min(p.First, t), max(p.Last, t)}
		}
	}
	return p
}

// Contains reports whether t is within the period.
func (p Period) Contains(t float64) bool { return t >= p.First && t <= p.Last }

// Place returns 0 at the start of the period and 1 at its end.
func (p Period) Place(t float64) float64 { return (t - p.First) / (p.Last - p.First) }

// Part returns which of so many equal parts of the period t is in, or is nearest to.
func (p Period) Part(t float64, parts int) int {
	return int(max(0, min(p.Place(t)*float64(parts), float64(parts-1))))
}

// Beyond returns how many times its own length t lies outside the period.
func (p Period) Beyond(t float64) float64 { return max(0, math.Abs(p.Place(t)-0.5)-0.5) }

// Evidence is what some rows say of an effect, under a fit of everything else.
type Evidence struct {
	Period
	// Times has each row's time. A row outside the period, or at NaN, is not used.
	Times []float64
	// Each matrix has a row for each row, and a column for each score: the effect as that
	// fit has it, and the weighted slope and curvature of the loss there.
	Effects, Slopes, Curvatures blas64.General
	// Noise is the variance of a slope, over its curvature.
	Noise float64
	// Curved says that the loss is no parabola, so that a long Newton step overshoots.
	Curved bool
}

// sums are those of some rows' evidence on one score.
type sums struct{ effect, slope, curvature float64 }

func (s *sums) add(e *Evidence, row, score int) {
	at := row*e.Slopes.Stride + score
	h := e.Curvatures.Data[at]
	s.effect, s.slope, s.curvature = s.effect+h*e.Effects.Data[at], s.slope+e.Slopes.Data[at], s.curvature+h
}

// observe returns the effect that the rows would have by themselves, and its precision.
func (e *Evidence) observe(s sums) (value, precision float64) {
	step, curvature := s.slope/s.curvature, s.curvature
	if e.Curved && math.Abs(step) > 1e-6 { // exact for a rise under a log link
		step = math.Copysign(math.Log1p(math.Abs(step)), step)
		curvature = s.slope / step
	}
	return s.effect/s.curvature + step, curvature / e.Noise
}
