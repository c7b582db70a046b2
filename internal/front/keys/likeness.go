package keys

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

// chance is how often a column may show a likeness that is not there. Many columns are tried.
const chance = 1e-4

// outcome is the label as one number, and what a rough linear fit leaves of it. Most
// tables need neither, so they are computed when first asked for.
type outcome struct {
	table          *dataset.Table
	inputs         []string
	values, errors func() []float64
}

func newOutcome(t *dataset.Table, inputs []string, values []float64, labels []int) *outcome {
	y := &outcome{table: t, inputs: inputs, values: sync.OnceValue(func() []float64 {
		if labels == nil {
			return standardised(values)
		}
		return standardised(halved(labels))
	})}
	y.errors = sync.OnceValue(func() []float64 {
		errors := slices.Clone(y.values())
		for _, name := range inputs {
			if c := column(t, name); c.Numbers != nil {
				x := standardised(c.Numbers)
				if size := floats.Dot(x, x); size > 0 {
					floats.AddScaled(errors, -floats.Dot(x, errors)/size, x)
				}
			}
		}
		return errors
	})
	return y
}

// halved deals the classes into two sides of about equal size, and returns each row's side.
func halved(labels []int) []float64 {
	sizes := make([]float64, slices.Max(labels)+1)
	for _, class := range labels {
		sizes[class]++
	}
	order, sides, lead := dense.Span(0, len(sizes)), make([]float64, len(sizes)), 0.0
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	for _, class := range order {
		sides[class] = math.Copysign(1, -lead)
		lead += sides[class] * sizes[class]
	}
	return dense.Pick(sides, labels)
}

// standardised centres and scales values, with blanks at 0 and wild ones drawn in.
func standardised(values []float64) []float64 {
	const wild = 4
	mean, sd := stat.MeanStdDev(dense.WithoutNaN(values), nil)
	z := make([]float64, len(values))
	for i, v := range values {
		if v = (v - mean) / sd; !math.IsNaN(v) {
			z[i] = max(-wild, min(v, wild))
		}
	}
	return z
}

// squares returns each level's mean, and the mean squares between and within the levels.
func (g *grouping) squares(y []float64) (means []float64, between, within float64) {
	means = make([]float64, len(g.sizes))
	for row, level := range g.of {
		if level >= 0 {
			means[level] += y[row] / g.sizes[level]
		}
	}
	overall := stat.Mean(means, g.sizes)
	for row, level := range g.of {
		if level >= 0 {
			between += (means[level] - overall) * (means[level] - overall)
			within += (y[row] - means[level]) * (y[row] - means[level])
		}
	}
	count := float64(len(means))
	return means, between / (count - 1), within / (g.rows - count)
}

// exceeds is the F test of a mean square between the levels against that within them.
func (g *grouping) exceeds(between, within float64) bool {
	count := float64(len(g.sizes))
	return between > within && (within < chance*between || distuv.F{D1: count - 1, D2: g.rows - count}.Survival(between/within) < chance)
}

// likeness returns the intraclass correlation of y, and whether it is beyond chance.
func (g *grouping) likeness(y []float64) (share float64, clear bool) {
	_, between, within := g.squares(y)
	if between == 0 {
		return 0, false
	}
	return (between - within) / (between + (g.rows/float64(len(g.sizes))-1)*within), g.exceeds(between, within)
}

// hasTraits reports whether the rows of a level are alike in another input, by which a model could know them.
func (g *grouping) hasTraits(t *dataset.Table, inputs []string) bool {
	const leastTrait = 0.2
	return slices.ContainsFunc(inputs, func(name string) bool {
		c, x := column(t, name), make([]float64, t.Len())
		for row := range x {
			if x[row] = c.Number(row); math.IsNaN(x[row]) {
				k, _ := key(c, row)
				x[row] = seed.Uniform(k, 0) // any number for each word will do
			}
		}
		share, clear := g.likeness(standardised(x))
		return name != g.Name && clear && share >= leastTrait
	})
}

// isCode tells whole numbers that name something from those that measure it: the label differs
// between neighbouring codes about as much as between any two, but changes gradually along a
// measure. Rows that agree in a measure are often alike too, so codes must also be consecutive,
// lay out the table or tell much, and unless they do the first two they must have several rows each.
func (g *grouping) isCode(y []float64, laidOut bool) bool {
	means, between, within := g.squares(y)
	values := make([]float64, len(means))
	for row, level := range g.of {
		if level >= 0 {
			values[level] = g.Number(row)
		}
	}
	order, steps := make([]int, len(values)), 0.0
	floats.Argsort(values, order)
	for i, level := range order[1:] {
		step := means[level] - means[order[i]]
		steps += step * step / (1/g.sizes[level] + 1/g.sizes[order[i]]) / float64(len(order)-1)
	}
	consecutive := values[len(values)-1]-values[0] < 2*float64(len(values))
	share, _ := g.likeness(y)
	const several = 3
	if (!laidOut || !consecutive) && g.rows < several*float64(len(values)) || !consecutive && !laidOut && share < telling {
		return false
	}
	return g.exceeds(steps, within) && steps-within > 0.6*(between-within)
}
