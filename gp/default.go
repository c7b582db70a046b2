package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const (
	mostOwnScales = 64
	// pilotRows is the most rows on which candidates for the default kernel are compared.
	pilotRows = 400
	// strongEvidence, a Bayes factor of 150 (Kass and Raftery, 1995), is what it takes to
	// give each column its own scale. That search has many ways to fit an accident.
	strongEvidence = 5
)

// smoothnesses are the default's candidates, of which the first compares the shapes.
var smoothnesses = []func(sigma float64) kernelmat.Vector{
	func(sigma float64) kernelmat.Vector { return kernelmat.Matern52{Sigma: sigma} },
	func(sigma float64) kernelmat.Vector { return kernelmat.Gaussian{Sigma: sigma} },
	func(sigma float64) kernelmat.Vector { return kernelmat.Matern32{Sigma: sigma} },
	func(sigma float64) kernelmat.Vector { return kernelmat.Matern12{Sigma: sigma} },
}

func checkUnits(units []float64, columns int) error {
	unusable := func(v float64) bool { return v != traits.Clamp(v) }
	if units != nil && (len(units) != columns || slices.ContainsFunc(units, unusable)) {
		return check.Optionf("%s must hold a positive number for each of the %d columns", check.Option("Units"), columns)
	}
	return nil
}

// candidate is a kernel that was fitted to the pilot rows.
type candidate struct {
	tuned[[]float64]
	tied bool
	// Its score is the Bayesian information criterion: its likelihood on the tuning rows,
	// less a cost of ½·log n for each parameter.
	likelihood, cost float64
}

// contest compares candidates for the default kernel.
type contest struct {
	pilot, sample *problem[[]float64]
	options       *Options
	entries       []candidate
	failure       error
}

func (c candidate) score() float64 { return c.likelihood - c.cost }

func (c *contest) best() candidate {
	return slices.MaxFunc(c.entries, func(a, b candidate) int { return cmp.Compare(a.score(), b.score()) })
}

// enter fits k to the pilot rows, and scales its likelihood up to the tuning rows.
func (c *contest) enter(ctx context.Context, k kernelmat.Vector, how plan) {
	how.prior = true
	k, err := kernelmat.ChooseBandwidth(k, dense.Mat(dense.Stack(c.pilot.samples)), c.pilot.seed, c.pilot.be)
	var found tuned[[]float64]
	if err == nil {
		found, err = c.pilot.maximize(ctx, k, c.options, how)
	}
	if err != nil {
		c.failure = cmp.Or(c.failure, err)
		return
	}
	var free, scales float64
	for _, p := range traits.Parameters(found.kernel) {
		if p.Role == traits.ColumnScale {
			scales++
		} else {
			free++
		}
	}
	rows := float64(len(c.sample.y))
	entry := candidate{found, how.tied, -found.loss * rows / float64(len(c.pilot.y)), free * math.Log(rows) / 2}
	if !how.tied && scales > 0 { // the bandwidth is one of them
		entry.cost += (scales-1)*math.Log(rows)/2 + strongEvidence
	}
	c.entries = append(c.entries, entry)
}

// rescore takes each likelihood on all the tuning rows, which show a roughness that
// the pilot's few cannot.
func (c *contest) rescore(ctx context.Context) {
	l := newEvidence(c.sample, false)
	for i, entry := range c.entries {
		c.entries[i].likelihood, _ = l.value(ctx, entry.kernel, entry.noise) // a failure is −∞
	}
}

// chooseKernel is the [tuner] of the default kernel. It settles in turn how the columns
// are measured, how smooth the function is, and whether it has a season. The kernel k
// has a scale for each column, if they are to have their own.
func chooseKernel(ctx context.Context, p, sample *problem[[]float64], k kernelmat.Vector,
	o *Options) (tuned[[]float64], error) {
	once := *o
	once.Starts = cmp.Or(o.Starts, 1)
	c := &contest{pilot: sample.subset(pilotRows+p.trend.size(), pilotStream), sample: sample, options: &once}
	first := smoothnesses[0](0)
	standard, hasScales := k.(kernelmat.ARD)
	if hasScales {
		c.enter(ctx, kernelmat.ARD{Kernel: first, Scales: standard.Scales}, plan{tied: true})
		if original := originalScales(o.Units, p.columns); !proportional(original, standard.Scales) {
			c.enter(ctx, kernelmat.ARD{Kernel: first, Scales: original}, plan{tied: true})
		}
		first = kernelmat.ARD{Kernel: first, Scales: standard.Scales}
	}
	if c.enter(ctx, first, plan{}); c.entries == nil {
		return tuned[[]float64]{}, c.failure
	}
	shape := c.best()
	c.entries = []candidate{shape}
	for _, smooth := range smoothnesses[1:] {
		c.enter(ctx, withLeaf(shape.kernel, smooth), plan{tied: shape.tied, noise: shape.noise})
	}
	s, found := findSeason(p)
	if found {
		c.enter(ctx, s.kernel(p.columns, standard.Scales), plan{tied: shape.tied, noise: s.rest / 4})
	}
	best, err := c.best().tuned, ctx.Err()
	if err == nil && c.pilot != sample {
		c.rescore(ctx)
		best = c.best().tuned
		best, err = sample.maximize(ctx, revived(best.kernel, standard.Scales, shape.tied), &once,
			plan{tied: shape.tied, noise: best.noise, prior: true})
	}
	if err != nil {
		return best, err
	}
	best.kernel = foldBandwidths(best.kernel)
	for _, parameter := range traits.Parameters(best.kernel) {
		if parameter.Role == traits.Period {
			best.season = season{column: s.column, period: *parameter.Value / originalScales(o.Units, p.columns)[s.column]}
		}
	}
	return best, nil
}

// originalScales returns the scales that undo the columns' rescaling.
func originalScales(units []float64, columns int) []float64 {
	scales := slices.Repeat([]float64{1}, columns)
	for c, unit := range units {
		scales[c] = 1 / unit
	}
	return scales
}

func proportional(a, b []float64) bool {
	ratios := floats.DivTo(make([]float64, len(a)), a, b)
	return floats.Max(ratios) < 1.01*floats.Min(ratios)
}

// withLeaf returns k with another kernel of the same bandwidth at its heart.
func withLeaf(k kernelmat.Vector, leaf func(sigma float64) kernelmat.Vector) kernelmat.Vector {
	t := traits.Of(k)
	if t.Parts == nil {
		return leaf(t.Sigma())
	}
	return traits.MapParts(t, func(part kernelmat.Vector) kernelmat.Vector { return withLeaf(part, leaf) })
}

// revived shortens the scales of the columns that the pilot found useless. On the
// plateau where they lie, more rows could not bring them back.
func revived(k kernelmat.Vector, deviations []float64, tied bool) kernelmat.Vector {
	const farthest = 30 // times the column's standard deviation, or the shortest scale in those
	return traits.Edit(k, func(t traits.Traits) {
		if ard, ok := t.Self.(*kernelmat.ARD); ok && !tied {
			shortest := floats.Min(floats.DivTo(make([]float64, len(deviations)), ard.Scales, deviations))
			for c, deviation := range deviations {
				ard.Scales[c] = min(ard.Scales[c], max(farthest*shortest, farthest/traits.Of(ard.Kernel).Sigma())*deviation)
			}
		}
	})
}
