package knet

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/spectral"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/rff"
)

const (
	paperGoal      = 0.99  // the H* at which the network is deep enough
	paperLeastGain = 0.002 // the rise in H* below which it has reached a plateau
	paperMaxDepth  = 30
	paperFeatures  = 300

	// paperDiscard is the share of the random features' variance that ISM ignores.
	paperDiscard = 1e-4
	// paperKeptFeatures bounds, in bytes, the features worth keeping: beyond the
	// processor's cache, recomputing them costs little more than fetching them.
	paperKeptFeatures = 16 << 20
	// paperCalibrationRows bounds the rows on which probabilities are calibrated.
	paperCalibrationRows = 256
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
func fitPaper(ctx context.Context, x *blocks.Source, class []int, count int, o *Options) (*layer.Network, error) {
	n := layer.Network{Method: layer.PaperMethod}
	var err error
	if n.Inputs, err = layer.Standardise(ctx, x, o.NoScale); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(dense.Span(0, x.Cols), n.Varies) {
		return nil, check.Inputf("every column is constant, so nothing tells the classes apart; pass columns that vary")
	}
	order, classes := spectral.SortClasses(class, count)
	f, err := newPaperFit(x, classes, o)
	if err != nil {
		return nil, err
	}
	rows := n.Of(x.Select(order), layer.Scaled)
	if f.input, err = spectral.Measure(ctx, o.Backend, rows, classes); err != nil {
		return nil, err
	}
	var l *layer.Fourier
	var sample scoreSample
	for reached := math.Inf(-1); n.Stop == ""; reached = l.Record.HSIC {
		previous := l
		if l, rows, err = f.addLayer(ctx, rows, len(n.Layers)); err != nil {
			return nil, err
		}
		if l.Record.HSIC <= reached {
			n.Stop = NoGain
			break
		}
		if sample, err = f.fitCentres(ctx, l, rows); err != nil {
			return nil, err
		}
		if previous == nil {
			n.ColumnWeights = columnShares(l.Projection, n.Inputs)
		} else { // only the last layer scores
			previous.Coef, previous.Bias = blas64.General{}, nil
		}
		n.Layers = append(n.Layers, l)
		n.Stop = f.stop(len(n.Layers), l.Record.HSIC, reached)
		o.Progress("layers", len(n.Layers), o.Depth)
	}
	n.Output = sample.calibrated()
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
	*layer.Fourier, *blocks.Source, error,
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
	l := &layer.Fourier{
		Head:  layer.Head{Input: layer.Previous, Projection: layer.Projection{W: dense.Transpose(found.Directions)}},
		Omega: features.Frequencies().RawMatrix(),
		Phase: features.Phases(),
	}
	if rows, err = f.output(ctx, l, spectral.Project(f.Backend, rows, found.Directions)); err != nil {
		return nil, nil, err
	}
	if f.input, err = spectral.Measure(ctx, f.Backend, rows, f.classes); err != nil {
		return nil, nil, err
	}
	l.Record = layer.Record{
		Kernel:      string(layer.Gaussian),
		Sigma:       found.Sigma,
		Width:       l.W.Cols,
		Features:    len(l.Phase),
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
func (f *paperFit) output(ctx context.Context, l *layer.Fourier, projected *blocks.Source) (*blocks.Source, error) {
	serial := f.Backend.WithThreads(1)
	features := projected.Map(l.Outputs(), func(dst, p blas64.General) { l.Features(serial, dst, p) })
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
	class  []float64
}

// fitCentres makes l, whose output is rows, score each class by the nearness of
// its centre c: −‖f − c‖² is 2f·c − ‖c‖² but for a term that all classes share.
func (f *paperFit) fitCentres(ctx context.Context, l *layer.Fourier, rows *blocks.Source) (scoreSample, error) {
	centres := f.input.Centres
	l.Coef, l.Bias = dense.Transpose(centres), make([]float64, centres.Rows)
	floats.Scale(2, l.Coef.Data)
	for c := range l.Bias {
		l.Bias[c] = -simd.Dot(dense.Row(centres, c), dense.Row(centres, c))
	}
	stride := (rows.Rows + paperCalibrationRows - 1) / paperCalibrationRows
	size := (rows.Rows + stride - 1) / stride
	sample := scoreSample{dense.New(size, centres.Rows), make([]float64, size)}
	serial, threads := f.Backend.WithThreads(1), f.Backend.Threads()
	right, buffers := make([]float64, threads), make([][]float64, threads)
	err := rows.Each(ctx, threads, blocks.Size, func(worker, lo int, block blas64.General) {
		scores := dense.Resize(&buffers[worker], block.Rows, centres.Rows)
		serial.Gemm(blas.NoTrans, blas.Trans, 2, block, centres, 0, scores)
		f.classes.Runs(lo, lo+block.Rows, func(c, from, to int) {
			for i := from; i < to; i++ {
				row := dense.Row(scores, i)
				if floats.Add(row, l.Bias); floats.MaxIdx(row) == c {
					right[worker]++
				}
				if (lo+i)%stride == 0 {
					copy(dense.Row(sample.scores, (lo+i)/stride), row)
					sample.class[(lo+i)/stride] = float64(c)
				}
			}
		})
	})
	l.Record.Score = floats.Sum(right) / float64(rows.Rows)
	return sample, err
}

// columnShares returns each column's share of the squares of W. A constant column has none.
func columnShares(p layer.Projection, in layer.Inputs) []float64 {
	shares := p.Gains()
	for j := range shares {
		if !in.Varies(j) {
			shares[j] = 0
		}
	}
	if total := floats.Sum(shares); total > 0 {
		floats.Scale(1/total, shares)
	}
	return shares
}

// calibrated returns the output of least log loss that keeps the arg-max of the scores.
func (s scoreSample) calibrated() layer.Output {
	const leastGain = 0.01
	even, l := make([]float64, s.scores.Cols), likelihood.Multinomial{}
	c := likelihood.Calibrator{
		Rows:  likelihood.Rows{Likelihood: l, Y: s.class, Weights: slices.Repeat([]float64{1}, len(s.class)), Start: even},
		Along: even, Doubt: 1 / float64(len(s.class)+2), Tolerance: 1e-9,
	}
	return layer.Output{Gain: max(c.Fit(s.scores, 1).Gain, leastGain), Offset: even, Likelihood: l}
}
