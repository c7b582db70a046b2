package knet

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/spectral"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/rff"
)

// paperFit is the state of training by the published method. Rows are sorted by class.
type paperFit struct {
	*Options
	classes *spectral.Classes
	solver  spectral.Solver
	spare   float64 // the bytes for each of: a layer's projected rows, and its features

	// input describes the next layer's input. Its features lie in featureBuffer,
	// which the layer's output may overwrite once the projected rows are kept.
	input         *spectral.Moments
	featureBuffer []float64
}

// fitPaper trains a network by the published method on the raw rows x, whose
// classes run from 0 to count-1. docs/knet-paper.md describes it.
func fitPaper(ctx context.Context, x *blocks.Source, class []int, count int, o *Options) (*network, error) {
	var n network
	var err error
	if n.scaling, err = newScaling(ctx, x, o.NoScale); err != nil {
		return nil, err
	}
	if floats.Max(n.scaling.factor) == 0 {
		return nil, check.Inputf("every column is constant, so nothing tells the classes apart; pass columns that vary")
	}
	order, classes := spectral.SortClasses(class, count)
	f, err := newPaperFit(x, classes, o)
	if err != nil {
		return nil, err
	}
	rows := n.of(x.Select(order), false)
	if f.input, err = spectral.Measure(ctx, o.Backend, rows, classes); err != nil {
		return nil, err
	}
	var l *fourierLayer
	var sample scoreSample
	for reached := math.Inf(-1); n.stop == ""; reached = l.record.HSIC {
		previous := l
		if l, rows, err = f.addLayer(ctx, rows, len(n.layers)); err != nil {
			return nil, err
		}
		if l.record.HSIC <= reached {
			n.stop = NoGain
			break
		}
		if sample, err = f.fitCentres(ctx, l, rows); err != nil {
			return nil, err
		}
		if previous == nil {
			n.columnWeights = columnShares(l.projection, n.scaling)
		} else { // only the last layer scores
			previous.coef, previous.bias = blas64.General{}, nil
		}
		n.layers = append(n.layers, l)
		n.stop = f.stop(len(n.layers), l.record.HSIC, reached)
		o.Progress("layers", len(n.layers), o.Depth)
	}
	n.output = calibrateGain(sample.scores, sample.class)
	return &n, nil
}

func newPaperFit(x *blocks.Source, classes *spectral.Classes, o *Options) (*paperFit, error) {
	widest := max(x.Cols, cmp.Or(o.Features, paperFeatures))
	need := spectral.Workspace(x.Rows, widest, classes.Count(), o.Backend.Threads())
	budget := memory.NewBudget(o.MaxMemory, x.Bytes())
	err := budget.Reserve(need, "fitting "+string(Paper), "raise the limit, or use fewer columns or features")
	spare := spectral.Spare(budget)
	return &paperFit{Options: o, classes: classes, spare: spare / 12, solver: spectral.Solver{
		Backend:   o.Backend,
		Sigma:     o.Sigma,
		Width:     o.Width,
		CountNull: true,
		Discard:   spectral.ExactRank,
		Tolerance: spectral.DefaultTolerance,
		MaxSteps:  spectral.DefaultSteps,
		Spare:     spare * 9 / 12, // the rest is for two layers' projected rows and one's features
	}}, err
}

// stop says why the network is complete, or nothing if it is not.
func (f *paperFit) stop(depth int, hsic, before float64) Stop {
	switch {
	case depth == f.Depth:
		return Converged
	case f.Depth > 0:
		return ""
	case hsic > paperGoal:
		return Converged
	case hsic-before < paperLeastGain:
		return NoGain
	case depth == paperMaxDepth:
		return AtLimit
	}
	return ""
}

// addLayer trains the layer that reads rows, and returns it with its output.
func (f *paperFit) addLayer(ctx context.Context, rows *blocks.Source, depth int) (
	*fourierLayer, *blocks.Source, error,
) {
	f.solver.Seed = seed.Derive(f.Seed, depth, 0)
	found, err := f.solver.Solve(ctx, f.input)
	if err != nil {
		return nil, nil, err
	}
	f.input.Release()
	f.solver.Discard = paperDiscard
	features, err := rff.New(kernelmat.Gaussian{Sigma: found.Sigma}, found.Directions.Rows, &rff.Options{
		Features: cmp.Or(f.Features, paperFeatures), Seed: seed.Derive(f.Seed, depth, 1),
		MaxMemory: f.MaxMemory, Backend: f.Backend,
	})
	if err != nil {
		return nil, nil, err
	}
	l := &fourierLayer{
		projection: projection{w: dense.Transpose(found.Directions)},
		omega:      features.Frequencies().RawMatrix(),
		phase:      features.Phases(),
	}
	if rows, err = f.output(ctx, l, spectral.Project(f.Backend, rows, found.Directions)); err != nil {
		return nil, nil, err
	}
	if f.input, err = spectral.Measure(ctx, f.Backend, rows, f.classes); err != nil {
		return nil, nil, err
	}
	l.record = Layer{
		Kernel:      string(gaussian),
		Sigma:       found.Sigma,
		Width:       l.w.Cols,
		Features:    len(l.phase),
		Iterations:  found.Steps,
		Stop:        Stop(found.Stop),
		HSIC:        f.input.Alignment(),
		CosineRatio: f.input.CosineRatio(),
		Spectrum:    found.Spectrum,
	}
	return l, rows, nil
}

// output returns the features of the projected rows. Those are few, and keeping
// them makes the features cheap to recompute. If even they do not fit, each
// block is recomputed from the last layer that did.
func (f *paperFit) output(ctx context.Context, l *fourierLayer, projected *blocks.Source) (*blocks.Source, error) {
	serial := f.Backend.WithThreads(1)
	features := projected.Map(l.outputs(), func(dst, p blas64.General) { l.features(serial, dst, p) })
	if projected.Bytes() > f.spare {
		return features, nil
	}
	if err := projected.Keep(ctx, f.Backend.Threads(), f.spare, new([]float64)); err != nil {
		return nil, err
	}
	return features, features.Keep(ctx, f.Backend.Threads(), min(f.spare, paperKeptFeatures), &f.featureBuffer)
}

// scoreSample holds the scores and classes of evenly spaced rows.
type scoreSample struct {
	scores blas64.General
	class  []int
}

// fitCentres makes l, whose output is rows, score each class by the nearness of
// its centre c: −‖f − c‖² is 2f·c − ‖c‖² but for a term that all classes share.
func (f *paperFit) fitCentres(ctx context.Context, l *fourierLayer, rows *blocks.Source) (scoreSample, error) {
	centres := f.input.Centres
	l.coef, l.bias = dense.Transpose(centres), make([]float64, centres.Rows)
	floats.Scale(2, l.coef.Data)
	for c := range l.bias {
		l.bias[c] = -simd.Dot(dense.Row(centres, c), dense.Row(centres, c))
	}
	stride := (rows.Rows + paperCalibrationRows - 1) / paperCalibrationRows
	size := (rows.Rows + stride - 1) / stride
	sample := scoreSample{dense.New(size, centres.Rows), make([]int, size)}
	serial, threads := f.Backend.WithThreads(1), f.Backend.Threads()
	right, buffers := make([]float64, threads), make([][]float64, threads)
	err := rows.Each(ctx, threads, blocks.Size, func(worker, lo int, block blas64.General) {
		scores := dense.Resize(&buffers[worker], block.Rows, centres.Rows)
		serial.Gemm(blas.NoTrans, blas.Trans, 2, block, centres, 0, scores)
		f.classes.Runs(lo, lo+block.Rows, func(c, from, to int) {
			for i := from; i < to; i++ {
				row := dense.Row(scores, i)
				if floats.Add(row, l.bias); floats.MaxIdx(row) == c {
					right[worker]++
				}
				if (lo+i)%stride == 0 {
					copy(dense.Row(sample.scores, (lo+i)/stride), row)
					sample.class[(lo+i)/stride] = c
				}
			}
		})
	})
	l.record.Score = floats.Sum(right) / float64(rows.Rows)
	return sample, err
}

// columnShares returns each column's share of the squares of W. A constant column has none.
func columnShares(p projection, s scaling) []float64 {
	shares := p.gains()
	for j, factor := range s.factor {
		if factor == 0 {
			shares[j] = 0
		}
	}
	if total := floats.Sum(shares); total > 0 {
		floats.Scale(1/total, shares)
	}
	return shares
}

// calibrateGain returns the output of least log loss that keeps the arg-max of
// the scores, which have a row for each entry of class.
func calibrateGain(scores blas64.General, class []int) output {
	out := output{offset: make([]float64, scores.Cols)}
	logits := make([]float64, scores.Cols)
	// As in Platt scaling, one imagined miss keeps the gain finite on separable rows.
	doubt := 1 / float64(len(class)+2)
	loss := func(logGain []float64) (sum float64) {
		out.gain = math.Exp(max(-5, min(logGain[0], 10)))
		for i, c := range class {
			copy(logits, dense.Row(scores, i))
			out.apply(logits)
			sum -= (1-doubt)*logits[c] + doubt*floats.Sum(logits)/float64(len(logits))
			sum += likelihood.Softmax(logits)
		}
		return sum / float64(len(class))
	}
	best := []float64{1}
	result, _ := optimize.Minimize(optimize.Problem{Func: loss}, best,
		&optimize.Settings{FuncEvaluations: 24}, &optimize.NelderMead{SimplexSize: 1})
	if result != nil {
		best = result.X
	}
	loss(best)
	return out
}
