package knet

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
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
)

// jointFit fits a joint layer: one Newton step from the column layer's sums, which is
// a ridge regression of the responses with the curvatures as weights.
type jointFit struct {
	n         *trainer
	first     *crossFit
	responses blas64.General // slope over curvature, for each row
	weights   []float64      // with a mean of 1
	start     projection     // picks the values to read, and scales them
}

// fitJoint returns the layer, and the correction that it makes to the scores of the
// rows of each held-out set in turn, when it is searched and fitted without that set.
func (n *trainer) fitJoint(ctx context.Context, first *crossFit, heldSets [][]int) (
	*jointLayer, blas64.General, error,
) {
	j := newJointFit(n, first)
	all := n.rng.Perm(n.x.Rows)
	metrics, fits := make([]metric, len(heldSets)), make([]*round, len(heldSets))
	from := n.rng.Uint64()
	err := parallel.Teams(ctx, n.be.Threads(), len(heldSets), len(heldSets), func(k, threads int) (err error) {
		train := without(all, heldSets[k])
		if metrics[k], err = j.search(ctx, threads, train, seed.Derive(from, k)); err != nil {
			return err
		}
		fits[k], err = j.fit(ctx, threads, metrics[k], train, heldSets[k], from)
		return err
	})
	if err != nil {
		return nil, blas64.General{}, err
	}
	var corrections []float64
	for _, r := range fits {
		corrections = append(corrections, r.scores.Data...)
	}

	r := fits[0]
	if len(fits) > 1 {
		r, err = j.fit(ctx, n.be.Threads(), meanMetric(metrics), all, nil, from)
	} else if err = j.addRows(ctx, r, heldSets[0], from); err == nil {
		r.layer.coef, err = r.system.Solve(ctx, r.setting.lambda, r.layer.landmarks.Rows)
	}
	if err != nil {
		return nil, blas64.General{}, err
	}
	l, scores := r.layer, n.targets.columns()
	l.coef = widened(l.coef, scores)
	l.record = Layer{
		Kind: JointLayer, Kernel: string(matern32), Sigma: 1, Lambda: r.setting.lambda, Stop: AtLimit,
		Width: l.width(), Features: l.landmarks.Rows, Iterations: n.plan.jointSteps,
		Spectrum: slices.SortedFunc(slices.Values(algebra.ColumnVariances(l.landmarks)), descending),
	}
	return &jointLayer{l, first.layer.link}, dense.Of(len(corrections)/scores, scores, corrections), nil
}

func newJointFit(n *trainer, first *crossFit) *jointFit {
	p, outputs := first.problem, first.sums.Cols
	j := &jointFit{n: n, first: first, responses: dense.New(n.x.Rows, outputs), weights: make([]float64, n.x.Rows)}
	sums, curvatures := make([]float64, outputs), make([]float64, outputs)
	for row, y := range p.Y {
		floats.AddTo(sums, p.Start, dense.Row(first.sums, row))
		response := dense.Row(j.responses, row)
		p.Likelihood.Expand(response, curvatures, sums, y)
		// The classes share one curvature, and so one factorisation: that of those in doubt.
		curvature := max(floats.Dot(curvatures, curvatures)/(floats.Sum(curvatures)+1e-300), leastCurvature)
		floats.Scale(1/curvature, response)
		j.weights[row] = curvature * p.Weights[row]
	}
	floats.Scale(float64(n.x.Rows)/floats.Sum(j.weights), j.weights)
	j.start = j.chooseInputs()
	return j
}

// chooseInputs returns the first W of the layer. It reads the column layer's sums, that
// layer's largest effects, and the ranks of the columns, in the order of their effects.
func (j *jointFit) chooseInputs() projection {
	n, outputs := j.n, j.first.sums.Cols
	variances := j.first.variances
	diagonal := make([]float64, n.x.Cols+len(variances))
	sums, effects := diagonal[n.x.Cols:][:outputs], diagonal[n.x.Cols+outputs:]
	for c := range sums {
		if variances[c] > 1e-12 {
			sums[c] = 1 / math.Sqrt(variances[c])
		}
	}
	variances = variances[outputs:]
	largest := largestFirst(variances)[:min(len(variances), jointEffects)]
	usual := floats.Sum(dense.Pick(variances, largest)) / float64(len(largest))
	for _, k := range largest {
		if variances[k] > max(leastEffect*variances[largest[0]], 1e-12) {
			effects[k] = 1 / math.Sqrt(usual)
		}
	}
	room := jointColumns
	for _, g := range largestFirst(j.first.inputVariances()) {
		in := n.groups[g]
		if in.Width > min(room, jointLevels) || in.Coded() {
			continue
		}
		room -= in.Width
		for k := range in.Width {
			// Even ranks have a variance of 1/12, and an indicator's two ranks differ by ½.
			if diagonal[in.Column+k] = math.Sqrt(12); in.Category {
				diagonal[in.Column+k] = 2
			}
		}
	}
	if floats.Max(diagonal) == 0 {
		sums[0] = 1
	}
	return projection{diagonal: diagonal}
}

// largestFirst returns the positions of the values, from the largest to the smallest.
func largestFirst(values []float64) []int {
	order := dense.Span(0, len(values))
	slices.SortStableFunc(order, func(a, b int) int { return descending(values[a], values[b]) })
	return order
}

// projected returns the rows as the layer reads them, times W.
func (j *jointFit) projected(w projection, rows []int) *blocks.Source {
	ranks, learned := j.n.source(rows, true), j.first.learned(j.n.x, rows)
	return blocks.New(len(rows), ranks.Cols+learned.Cols, func(dst blas64.General, lo int) {
		ranks.Read(dense.Slice(dst, 0, dst.Rows, 0, ranks.Cols), lo)
		learned.Read(dense.Slice(dst, 0, dst.Rows, ranks.Cols, dst.Cols), lo)
	}).Map(w.width(), func(dst, joined blas64.General) { w.applyTo(nil, dst, joined) })
}

// fit solves the layer on the rows train, and finds its corrections for the rows held.
func (j *jointFit) fit(ctx context.Context, threads int, m metric, train, held []int, from uint64) (*round, error) {
	be := j.n.be.WithThreads(threads)
	l := &landmarkLayer{projection: j.start.stretched(m.stretches), record: Layer{Kernel: string(matern32)}}
	keys := make([]float64, len(train))
	for i, row := range train { // landmarks go where the rows weigh most
		keys[i] = -math.Log(seed.Uniform(from, row)) / j.weights[row]
	}
	chosen := dense.Pick(train, ascending(keys)[:min(len(train), j.n.plan.jointLandmarks)])
	var err error
	if l.landmarks, err = j.projected(l.projection, chosen).Collect(ctx, threads); err != nil {
		return nil, err
	}
	l.points = pairwise.NewSet(be.WithThreads(1), l.landmarks)
	k := dense.New(len(chosen), len(chosen))
	if err := j.n.landmarkKernel(ctx, k, l, 1); err != nil {
		return nil, err
	}
	r := &round{layer: l, system: ridge.NewNystrom(be, k, j.responses.Cols), setting: setting{1, m.lambda}}
	if err := j.addRows(ctx, r, train, from); err != nil {
		return nil, err
	}
	if l.coef, err = r.system.Solve(ctx, m.lambda, len(chosen)); err != nil {
		return nil, err
	}
	steps, err := j.features(l, held).Map(l.coef.Cols, func(dst, k blas64.General) {
		dense.Copy(dst, algebra.Product(be.WithThreads(1), blas.NoTrans, blas.NoTrans, k, l.coef))
	}).Collect(ctx, threads)
	r.scores = widened(steps, j.n.targets.columns())
	for i, row := range held {
		_, slope := j.first.layer.link.apply(dense.Row(j.first.sums, row)[0])
		floats.Scale(slope, dense.Row(r.scores, i))
	}
	return r, err
}

// features returns the kernel between the rows and l's landmarks.
func (j *jointFit) features(l *landmarkLayer, rows []int) *blocks.Source {
	return j.projected(l.projection, rows).Map(l.landmarks.Rows, func(dst, p blas64.General) { l.kernel(dst, p, 0, 1) })
}

// addRows adds the rows to the normal equations. It drops some of the rows that the
// column layer is sure of and right about, and weights the rest to make up for them.
func (j *jointFit) addRows(ctx context.Context, r *round, rows []int, from uint64) error {
	density := float64(j.n.plan.jointRows) / float64(j.n.x.Rows)
	var kept []int
	var weights []float64
	for _, row := range inOrder(rows, j.n.x.Rows) {
		surprise := 1.0
		if j.n.targets.class != nil {
			surprise = max(1, floats.Norm(dense.Row(j.responses, row), math.Inf(1)))
		}
		if chance := min(1, density*j.weights[row]*surprise); seed.Uniform(^from, row) < chance {
			kept, weights = append(kept, row), append(weights, j.weights[row]/chance)
		}
	}
	return r.system.Add(ctx, j.features(r.layer, kept), blocks.Held(j.responses).Select(kept), weights)
}

// lossAt returns the loss of a row whose sums have moved by step, and stores its downward slope.
// It overwrites step.
func (j *jointFit) lossAt(slope, step []float64, row int) float64 {
	p, sums := j.first.problem, dense.Row(j.first.sums, row)
	if j.n.targets.class == nil {
		score, rate := j.first.layer.link.apply(sums[0])
		miss := j.n.targets.values[row] - score - rate*step[0]
		slope[0] = p.Weights[row] * miss * rate
		return p.Weights[row] * miss * miss / 2
	}
	for c := range step {
		step[c] += p.Start[c] + sums[c]
	}
	loss := p.Likelihood.Expand(slope, make([]float64, len(step)), step, p.Y[row])
	floats.Scale(p.Weights[row], slope)
	return p.Weights[row] * loss
}
