package metric

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/order"
)

const (
	overlap     = 2.0 // experts that a row is a member of, on average
	lloydSteps  = 8
	rowsPerMean = 200  // that place each centre
	negligible  = 0.01 // of the points' variance, may be dropped with their weakest directions
	polishes    = 3
)

// prune drops the directions that add next to nothing to any distance among rows with these codes.
func (f *fit) prune(k *kernel, codes blas64.General) {
	variances := algebra.ColumnVariances(k.Points(f.Serial, codes, new([]float64)))
	room := negligible * floats.Sum(variances)
	weakest := order.LargestFirst(variances[:codes.Cols])[1:]
	for _, j := range slices.Backward(weakest) {
		if room -= variances[j]; room >= 0 {
			k.Stretches[j] = 0
		}
	}
}

// centres returns the k-means of some shuffled rows' points, as many as there are to be experts.
func (f *fit) centres(ctx context.Context, t table, k *kernel, rows []int) blas64.General {
	count := 1
	if len(rows) > f.whole {
		count = int(math.Ceil(overlap * float64(len(rows)) / float64(f.expertRows(len(rows)))))
	}
	points := k.Points(f.Serial, t.codes(rows[:min(len(rows), rowsPerMean*count, f.pool)]), new([]float64))
	count = min(count, points.Rows)
	centres, distances := dense.Clone(dense.Rows(points, 0, count)), dense.New(points.Rows, count)
	for step := 0; step < lloydSteps && ctx.Err() == nil; step++ {
		pairwise.NewSet(f.Serial, centres).SquaredDistances(distances, points, 0)
		sizes := make([]float64, count)
		for i, row := range dense.Split(distances) {
			c := floats.MinIdx(row)
			sizes[c]++
			floats.Scale(1-1/sizes[c], dense.Row(centres, c))
			floats.AddScaled(dense.Row(centres, c), 1/sizes[c], dense.Row(points, i))
		}
	}
	return centres
}

// margins returns the nearest centre to each of the rows and, for each centre, how much farther it is from each.
func (f *fit) margins(ctx context.Context, threads int, t table, k *kernel, centres blas64.General, rows []int) (homes []int, margins []float32, err error) {
	homes, margins = make([]int, len(rows)), make([]float32, centres.Rows*len(rows))
	set := pairwise.NewSet(f.Serial, centres)
	return homes, margins, parallel.Blocks(ctx, threads, len(rows), blocks.Size, func(_, lo, hi int) {
		distances := dense.New(hi-lo, centres.Rows)
		set.SquaredDistances(distances, k.Points(f.Serial, t.codes(rows[lo:hi]), new([]float64)), 0)
		for i, row := range dense.Split(distances) {
			homes[lo+i] = floats.MinIdx(row)
			for c, d := range row {
				margins[c*len(rows)+lo+i] = float32(d - row[homes[lo+i]])
			}
		}
	})
}

// solution is experts on some rows, with their scores for others.
type solution struct {
	centres blas64.General
	experts []layer.Expert
	scores  blas64.General
	sites   sites // of all the rows, as their own experts left them
}

// solve fits an expert to the training rows nearest to each centre. It starts from the sites
// s. The held rows get sites that suit their scores.
func (f *fit) solve(ctx context.Context, threads int, t table, k *kernel, s sites, train, held []int) (*solution, error) {
	revisions := 0 // for classes, polishing does as well in a fifth of the time
	if f.loss.Dispersed() {
		revisions = 1
	}
	r := &solution{centres: f.centres(ctx, t, k, train), scores: dense.New(len(held), s.targets.Cols), sites: s.pick(s.rows)}
	rows, size := slices.Concat(train, held), f.expertRows(len(train))
	homes, margins, err := f.margins(ctx, threads, t, k, r.centres, rows)
	if err != nil {
		return nil, err
	}
	r.experts = make([]layer.Expert, r.centres.Rows)
	workers := make([]*posterior, min(threads, f.atOnce, len(r.experts)))
	return r, parallel.Try(ctx, len(workers), len(r.experts), func(worker, c int) error {
		if workers[worker] == nil {
			be := f.Backend.WithThreads(threads / len(workers))
			workers[worker] = &posterior{matcher: newMatcher(f.loss), be: be, k: square(size), root: square(size), scale: k.noise}
		}
		p, near := workers[worker], order.Least(len(train), size, func(i int) float32 { return margins[c*len(rows)+i] })
		p.sites = s.pick(dense.Pick(train, near))
		b := k.batch(f.Serial, t.codes(p.rows))
		k.fill(p.be, p.k, p.root, b)
		if err := p.settle(ctx, revisions); err != nil {
			return err
		}
		p.polish(polishes)
		r.experts[c] = f.newExpert(k, b, p)

		var doubt float64
		for i, place := range near {
			if doubt += p.each[i].doubt / float64(size); homes[place] == c {
				r.sites.put(train[place], p.sites, i)
			}
		}
		own := slices.DeleteFunc(dense.Span(0, len(held)), func(i int) bool { return homes[len(train)+i] != c })
		if len(own) == 0 {
			return nil
		}
		scores := r.experts[c].Scores(f.Serial, &k.Metric, b.set, t.codes(dense.Pick(held, own)))
		for i, place := range own {
			copy(dense.Row(r.scores, place), dense.Row(scores, i))
			p.start(r.sites, held[place], dense.Row(scores, i), doubt)
		}
		return nil
	})
}

// newExpert sums the constant and linear kernels over the members, once for all.
func (f *fit) newExpert(k *kernel, b batch, p *posterior) layer.Expert {
	e := layer.Expert{Members: p.rows, Coef: p.coef, Linear: algebra.Product(f.Serial, blas.Trans, blas.NoTrans, b.weighted, p.coef)}
	for j, weight := range k.weights {
		floats.Scale(weight, dense.Row(e.Linear, j))
	}
	e.Bias = dense.Of(1, p.coef.Cols, dense.ColumnMeans(p.coef))
	floats.Scale(k.constant*float64(p.coef.Rows), e.Bias.Data)
	return e
}
