package metric

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/knet/internal/order"
)

const (
	poolRows    = 20_000 // that a search draws its batches from
	firstRate   = 0.25   // the first step in a logarithm; later ones fall in a line
	mostTrust   = 8      // batches' worth of evidence, is the most that is set against the priors
	quietShare  = 0.3    // of a group's mean squared gradient, which is added to each member's
	randomEvery = 4      // steps, a batch is not of neighbours
	poolSteps   = 8      // pass before the pool is measured anew
)

// habits holds the precision of each group's prior, which is centred on the start, and its share of the rate.
var habits = [groups]struct{ prior, rate float64 }{
	stretchOfAll: {0.05, 1}, stretchOfInput: {1, 1}, stretchOfRole: {0.5, 1}, stretchOfCode: {4, 0.5},
	weightOfAll: {0.05, 1}, weightOfInput: {1, 1}, weightOfRole: {0.5, 1}, weightOfCode: {4, 0.5},
	amplitudes: {1, 1}, noise: {0.05, 1}, mix: {8, 0.25},
}

// search raises the objective of batches of the rows, whose sites it revises as it goes. Of
// many rows, most batches are of neighbours: they are as dense as the table, and so show
// structure that a sample of their size would miss.
func (f *fit) search(ctx context.Context, t table, s sites, rows []int, from uint64) (parameters, error) {
	rng, be := seed.Stream(from), f.Serial
	size, pool := min(len(rows), f.batch), rows[:min(len(rows), f.pool)]
	codes := t.codes(pool)
	start := f.start(f.signal, f.noise, seed.Stream(f.seed))
	walk, w := newAscent(start), f.newWorkspace(size)
	var points blas64.General
	for step := range f.steps {
		k := f.kernel(walk.at, f.constant())
		picks := dense.Span(0, size)
		switch {
		case len(rows) > 3*size && step%randomEvery > 0 && step > f.steps/6:
			if points.Rows == 0 || step%poolSteps == 1 {
				points = k.Points(be, codes, &points.Data)
			}
			picks = f.neighbours(points, rng.IntN(len(pool)), size)
		case len(rows) > size:
			picks = seed.Sample(rng, len(pool), size)
		}
		own, revisions := s.pick(dense.Pick(pool, picks)), 0
		if len(rows) > 2*size || step == 0 { // the sites were suited to other rows, if to any
			revisions = 1
		}
		g, err := w.differentiate(ctx, walk.at, k, dense.Gather(codes, picks), own, revisions)
		if err != nil {
			return start, err
		}
		for i, row := range own.rows {
			s.put(row, own, i)
		}
		walk.move(g, min(float64(len(rows))/float64(size), mostTrust), firstRate*(1.04-float64(step)/float64(f.steps)))
		walk.at[noise][0] = max(walk.at[noise][0], math.Log(f.leastNoise))
	}
	return walk.at, nil
}

// neighbours returns the count points that are nearest to one of them.
func (f *fit) neighbours(points blas64.General, centre, count int) []int {
	distances := dense.New(points.Rows, 1)
	pairwise.NewSet(f.Serial, dense.Rows(points, centre, centre+1)).SquaredDistances(distances, points, 0)
	return order.Least(points.Rows, count, func(i int) float32 { return float32(distances.Data[i]) })
}

// ascent is Adam, with a scale that the members of a group partly share.
type ascent struct {
	start, at, first, second parameters
	steps                    float64
}

func newAscent(start parameters) *ascent {
	a := &ascent{start: start}
	for g, values := range start {
		a.at[g], a.first[g], a.second[g] = slices.Clone(values), make([]float64, len(values)), make([]float64, len(values))
	}
	return a
}

// move takes a step up the log posterior, in which the likelihood with that gradient counts trust times.
func (a *ascent) move(gradient parameters, trust, rate float64) {
	const momentum, memory = 0.7, 0.95
	a.steps++
	for g, habit := range habits {
		at, first, second := a.at[g], a.first[g], a.second[g]
		for k, v := range gradient[g] {
			v = trust*v - habit.prior*(at[k]-a.start[g][k])
			first[k], second[k] = momentum*first[k]+(1-momentum)*v, memory*second[k]+(1-memory)*v*v
		}
		quiet := quietShare * floats.Sum(second) / float64(len(second))
		length := rate * habit.rate * math.Sqrt(1-math.Pow(memory, a.steps)) / (1 - math.Pow(momentum, a.steps))
		for k := range at {
			at[k] += length * first[k] / (math.Sqrt(second[k]+quiet) + 1e-6)
		}
	}
}
