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
	"github.com/kernelnet/kernelnet/internal/engine/spectral"
	"github.com/kernelnet/kernelnet/kernelmat"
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

// fitPaper trains m on the raw rows x, whose classes are indices into m.classes.
func (m *Model) fitPaper(ctx context.Context, x blas64.General, class []int, o *Options) error {
	if floats.Max(m.scaling.factor) == 0 {
		return check.Inputf("every column is constant, so nothing tells the classes apart; pass columns that vary")
	}
	order, classes := spectral.SortClasses(class, len(m.classes))
	f, err := newPaperFit(x, classes, o)
	if err != nil {
		return err
	}
	rows := blocks.New(x.Rows, x.Cols, func(dst blas64.General, lo int) {
		for i, row := range order[lo : lo+dst.Rows] {
			m.scaling.apply(dense.Rows(dst, i, i+1), dense.Rows(x, row, row+1))
		}
	})
	if f.input, err = spectral.Measure(ctx, o.Backend, rows, classes); err != nil {
		return err
	}
	var sample scoreSample
	for reached := math.Inf(-1); m.depthStop == ""; {
		var l *layer
		if l, rows, err = f.addLayer(ctx, rows, len(m.layers)); err != nil {
			return err
		}
		if l.record.HSIC <= reached {
			m.depthStop = NoGain
			break
		}
		if sample, err = f.fitCentres(ctx, l, rows); err != nil {
			return err
		}
		m.layers = append(m.layers, l)
		m.depthStop = f.stop(len(m.layers), l.record.HSIC, reached)
		reached = l.record.HSIC
		o.Progress("layers", len(m.layers), o.Depth)
	}
	for _, l := range m.layers[:len(m.layers)-1] {
		l.coef, l.bias = blas64.General{}, nil
	}
	m.output = calibrateGain(sample.scores, sample.class)
	m.columnWeights = rowShares(m.layers[0].w, m.scaling.factor)
	return nil
}

func newPaperFit(x blas64.General, classes *spectral.Classes, o *Options) (*paperFit, error) {
	features, threads := cmp.Or(o.Features, paperFeatures), o.Backend.Threads()
	need := memory.Floats(x.Rows, x.Cols) + spectral.Workspace(x.Rows, max(x.Cols, features), classes.Count(), threads)
	if err := memory.Check(need, o.MaxMemory, "fitting "+string(Paper), "raise the limit, or use fewer columns or features"); err != nil {
		return nil, err
	}
	spare := spectral.Spare(memory.NewBudget(o.MaxMemory, need))
	return &paperFit{Options: o, classes: classes, spare: spare / 12, solver: spectral.Solver{
		Backend:   o.Backend,
		Sigma:     o.Sigma,
		Width:     o.Width,
		CountNull: true,
		Discard:   spectral.ExactRank,
		Tolerance: spectral.DefaultTolerance,
		MaxSteps:  spectral.DefaultSteps,
		Spare:     spare * 9 / 12, // the rest is for two layers' projected rows and one's features
	}}, nil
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
func (f *paperFit) addLayer(ctx context.Context, rows *blocks.Source, depth int) (*layer, *blocks.Source, error) {
	f.solver.Seed = seed.Derive(f.Seed, depth, 0)
	found, err := f.solver.Solve(ctx, f.input)
	if err != nil {
		return nil, nil, err
	}
	f.input.Release()
	f.solver.Discard = paperDiscard
	features, err := rff.New(kernelmat.Gaussian{Sigma: found.Sigma}, found.Directions.Rows, &rff.Options{
		Features: cmp.Or(f.Features, paperFeatures), Seed: seed.Derive(f.Seed, depth, 1), MaxMemory: f.MaxMemory, Backend: f.Backend,
	})
	if err != nil {
		return nil, nil, err
	}
	l := &layer{projection: projection{w: dense.Transpose(found.Directions)}, omega: features.Frequencies().RawMatrix(), phase: features.Phases()}
	if rows, err = f.output(ctx, l, spectral.Project(f.Backend, rows, found.Directions)); err != nil {
		return nil, nil, err
	}
	if f.input, err = spectral.Measure(ctx, f.Backend, rows, f.classes); err != nil {
		return nil, nil, err
	}
	l.record = Layer{
		Kernel:      "gaussian",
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
func (f *paperFit) output(ctx context.Context, l *layer, projected *blocks.Source) (*blocks.Source, error) {
	serial, scale := f.Backend.WithThreads(1), math.Sqrt(2/float64(len(l.phase)))
	features := projected.Map(len(l.phase), func(dst, p blas64.General) {
		serial.Gemm(blas.NoTrans, blas.NoTrans, 1, p, l.omega, 0, dst)
		for i := range dst.Rows {
			simd.CosShifted(dense.Row(dst, i), l.phase, scale)
		}
	})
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
func (f *paperFit) fitCentres(ctx context.Context, l *layer, rows *blocks.Source) (scoreSample, error) {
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

// rowShares returns each row's share of the squares of w. A constant column,
// whose factor is 0, has none.
func rowShares(w blas64.General, factor []float64) []float64 {
	shares := make([]float64, w.Rows)
	for j := range shares {
		if factor[j] != 0 {
			shares[j] = simd.Dot(dense.Row(w, j), dense.Row(w, j))
		}
	}
	if slices.Max(shares) > 0 {
		floats.Scale(1/floats.Sum(shares), shares)
	}
	return shares
}
