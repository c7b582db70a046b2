// Package joint is the stage that reads what the column layer learned, and corrects its sums
// by one Newton step: a ridge regression of slope/curvature, with the curvatures as weights.
package joint

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/order"
	"github.com/kernelnet/kernelnet/knet/internal/stage/column"
)

// plan is how much work the stage may do.
type plan struct {
	steps  int     // of its search
	sample int     // rows that the search draws neighbourhoods from
	rows   int     // about the most that the layer is fitted to
	work   float64 // those rows times landmarks², which sets the landmarks
}

var efforts = [loop.MaxEffort + 1]plan{
	2: {20, 10_000, 40_000, 1.5e10},
	3: {40, 20_000, 60_000, 4e10},
	4: {60, 30_000, 150_000, 2e11},
	5: {80, 50_000, 400_000, 1e12},
}

const (
	leastRows      = 400  // below which there is no such layer
	leastCurvature = 1e-3 // keeps the response of a confident miss finite

	// The layer reads at most so many effects, each with at least leastEffect of the largest
	// one's variance, and so many ranked columns, but no category of over mostLevels.
	mostEffects, leastEffect, MostColumns, mostLevels = 24, 1e-3, 64, 12
)

// Stage proposes a joint layer. It must come straight after the stage whose layer it reads.
type Stage struct{ Of *column.Stage }

// fit is the state of a [Stage].
type fit struct {
	*loop.State
	plan
	first     *column.Stage
	landmarks int
	seed      uint64
	responses blas64.General   // slope over curvature, for each row
	weights   []float64        // with a mean of 1
	start     layer.Projection // picks the values to read, and scales them
}

// Propose implements [loop.Stage]. The layer is searched and fitted once for each trial.
func (stage Stage) Propose(ctx context.Context, s *loop.State) error {
	j := &fit{State: s, plan: efforts[s.Effort], first: stage.Of}
	if j.first.Layer == nil || j.steps == 0 || s.Full() || s.X.Rows < leastRows ||
		len(s.Inputs)*s.Targets.Outputs() > column.ManyEffects {
		return nil
	}
	variances, err := j.first.Variances(ctx, s)
	if err != nil {
		return err
	}
	j.start, j.seed = j.chooseInputs(variances), s.Rand.Uint64()
	j.size()
	j.respond()
	metrics, rounds := make([]metric, len(s.Trials)), make([]*round, len(s.Trials))
	corrections := make([][]float64, len(s.Trials))
	err = parallel.Teams(ctx, s.Threads(), len(s.Trials), len(s.Trials), func(k, threads int) (err error) {
		trial := s.Trials[k]
		if metrics[k], err = j.search(ctx, threads, trial.Train, seed.Derive(j.seed, k)); err == nil {
			rounds[k], err = j.solve(ctx, threads, metrics[k], trial.Train)
		}
		if err == nil {
			corrections[k], err = j.correct(ctx, threads, rounds[k].layer, trial.Held)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer s.Progress("fitting columns", 2, 2)
	m := s.Judge.Step(dense.Of(len(s.Judge.Rows), j.responses.Cols, slices.Concat(corrections...)))
	if !s.Judge.Gains(m) {
		return nil
	}
	r := rounds[0]
	if len(rounds) > 1 {
		r, err = j.solve(ctx, s.Threads(), meanMetric(metrics), dense.Span(0, s.X.Rows))
	} else {
		err = j.addRows(ctx, r, s.Judge.Rows)
	}
	if err == nil {
		r.layer.Record.Spectrum = order.Descending(algebra.ColumnVariances(r.layer.Landmarks))
		s.Offer(loop.Proposal{Layer: r.layer, Mix: m})
	}
	return err
}

// size cuts the plan to the spare bytes.
func (j *fit) size() {
	outputs, systems := j.Targets.Outputs(), 1 // held at once
	if len(j.Trials) > 1 {
		systems += len(j.Trials)
	}
	spare := max(0, j.Spare-memory.Floats(j.X.Rows, 2*outputs+4))
	j.sample = loop.Largest(loop.LeastRows, j.sample, func(r int) bool {
		return 4*memory.Floats(r, MostColumns+mostEffects+outputs) <= spare/4
	})
	most := min(int(math.Sqrt(j.work/float64(min(j.X.Rows, j.rows)))), j.Landmarks/3, j.X.Rows)
	j.landmarks = loop.Largest(loop.LeastRows, most, func(m int) bool {
		return float64(systems)*ridge.SolverBytes(m, outputs) <= spare/2
	})
}

func (j *fit) respond() {
	j.responses, j.weights = dense.New(j.X.Rows, j.Targets.Outputs()), make([]float64, j.X.Rows)
	e := j.first.Rows.Expansion()
	for row, w := range j.Targets.Weights {
		e.At(row, dense.Row(j.first.Sums, row))
		j.weights[row] = w * ridge.Respond(e.Slope, e.Curvature, leastCurvature)
		copy(dense.Row(j.responses, row), e.Slope)
	}
	floats.Scale(float64(j.X.Rows)/floats.Sum(j.weights), j.weights)
}

// chooseInputs returns the first W of the layer. It reads the column layer's sums, that
// layer's largest effects, and the ranks of the columns, in the order of their effects.
func (j *fit) chooseInputs(variances []float64) layer.Projection {
	outputs, byInput := j.Targets.Outputs(), j.first.ByInput(variances)
	diagonal := make([]float64, j.X.Cols+len(variances))
	sums, effects := diagonal[j.X.Cols:][:outputs], diagonal[j.X.Cols+outputs:]
	for c := range sums {
		if variances[c] > 1e-12 {
			sums[c] = 1 / math.Sqrt(variances[c])
		}
	}
	variances = variances[outputs:]
	largest := order.LargestFirst(variances)[:min(len(variances), mostEffects)]
	usual := floats.Sum(dense.Pick(variances, largest)) / float64(len(largest))
	for _, k := range largest {
		if variances[k] > max(leastEffect*variances[largest[0]], 1e-12) {
			effects[k] = 1 / math.Sqrt(usual)
		}
	}
	room := MostColumns
	for _, g := range order.LargestFirst(byInput) {
		in := j.Inputs[g]
		if in.Width > min(room, mostLevels) || in.Coded() {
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
	return layer.Projection{Diagonal: diagonal}
}

// projected returns the rows as the layer reads them, times W.
func (j *fit) projected(w layer.Projection, rows []int) *blocks.Source {
	return blocks.Join(j.Source(rows, layer.Ranks), j.first.Learned(j.X, rows)).
		Map(w.Width(), func(dst, joined blas64.General) { w.ApplyTo(nil, dst, joined) })
}

// round is a layer with its normal equations.
type round struct {
	layer  *layer.Landmark
	system *ridge.Solver
}

// solve fits a layer to the rows. Its landmarks go where they weigh most.
func (j *fit) solve(ctx context.Context, threads int, m metric, rows []int) (*round, error) {
	w := j.start.Stretched(m.stretches)
	l := &layer.Landmark{Link: j.first.Layer.Link, Head: layer.Head{Input: layer.Learned, Projection: w, Record: layer.Record{
		Kind: layer.JointKind, Kernel: string(layer.Matern32), Sigma: 1, Lambda: m.lambda,
		Width: w.Width(), Iterations: j.steps, Stop: layer.AtLimit,
	}}}
	chosen := sample.Draw(rows, func(row int) float64 { return j.weights[row] }, j.landmarks, j.seed)
	landmarks, err := j.projected(w, chosen).Collect(ctx, threads)
	if err != nil {
		return nil, err
	}
	l.SetLandmarks(j.Serial, landmarks)
	r := &round{layer: l}
	if r.system, err = l.System(ctx, j.Backend.WithThreads(threads), j.responses.Cols); err != nil {
		return nil, err
	}
	return r, j.addRows(ctx, r, rows)
}

// addRows adds the rows to the normal equations, and solves them. It drops some of the rows
// that the column layer is sure of and right about, and weights the rest to make up for them.
func (j *fit) addRows(ctx context.Context, r *round, rows []int) (err error) {
	density, l := float64(j.rows)/float64(j.X.Rows), r.layer
	var kept []int
	var weights []float64
	for _, row := range order.Sorted(rows, j.X.Rows) {
		surprise := 1.0
		if !j.Targets.Dispersed() { // else a response has no natural size
			surprise = max(1, floats.Norm(dense.Row(j.responses, row), math.Inf(1)))
		}
		if chance := min(1, density*j.weights[row]*surprise); seed.Uniform(^j.seed, row) < chance {
			kept, weights = append(kept, row), append(weights, j.weights[row]/chance)
		}
	}
	err = r.system.Add(ctx, l.Features(j.projected(l.Projection, kept)), blocks.Held(j.responses).Select(kept), weights)
	if err == nil {
		l.Coef, err = r.system.Solve(ctx, l.Record.Lambda, l.Landmarks.Rows)
	}
	return err
}

// correct returns the change that l makes to the scores of the rows.
func (j *fit) correct(ctx context.Context, threads int, l *layer.Landmark, rows []int) ([]float64, error) {
	steps, err := ridge.Scores(j.Serial, l.Features(j.projected(l.Projection, rows)), l.Coef).Collect(ctx, threads)
	for i, row := range rows {
		floats.Scale(l.Link.Slope(dense.Row(j.first.Sums, row)), dense.Row(steps, i))
	}
	return steps.Data, err
}

// lossAt returns the loss of a row whose sums have moved by step, and stores its downward slope.
func (j *fit) lossAt(e *likelihood.Expansion, slope, step []float64, row int) float64 {
	link, sums, weight := j.first.Layer.Link, dense.Row(j.first.Sums, row), j.Targets.Weights[row]
	link.Score(slope, sums)
	floats.AddScaled(slope, link.Slope(sums), step)
	loss := e.At(row, slope)
	floats.ScaleTo(slope, weight*link.Slope(sums), e.Slope)
	return weight * loss
}
