// Package ica unmixes columns that are linear mixtures of independent sources,
// by kernel independent component analysis (Gretton et al., 2005). It whitens
// the columns, then finds the rotation under which the HSIC between every two
// components is least. HSIC sees any kind of dependence, so the sources may be
// skewed, multimodal or of zero kurtosis. The time is linear in the rows.
//
// At most one source may be Gaussian, unless the rows have neighbours: in a sequence
// ([Options.Lags]), in an image ([Options.Grid]) or in a graph ([Options.Edges]).
package ica

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/spectral"
)

const (
	defaultSigma       = 0.7
	minSigma, maxSigma = 0.05, 4
	defaultStarts      = 2
	defaultSteps       = 500

	// The starts are compared on at most searchRows rows, under a kernel so wide
	// that the contrast has few local minima.
	searchRows  = 2048
	searchSigma = 1
)

// Options are the settings of a fit. A field left zero takes its default.
type Options struct {
	// Components is the number of sources. The default is the rank of the data.
	// Fewer are sought among the leading principal components of the standardised columns.
	Components int
	// Lags adds to the contrast the dependence of each source on every other one,
	// 1 to Lags rows later. For rows in time order it separates sources that
	// differ in their autocorrelation, even Gaussian ones.
	Lags int
	// Grid does the same for the pixels of an image, with neighbours across, down and on
	// both diagonals. They are up to Lags steps away, and 1 by default.
	Grid Grid
	// Edges does the same for the nodes of an undirected graph. Each joins two rows,
	// which count from 0.
	Edges [][2]int
	// Sigma is the Gaussian kernel's bandwidth, from 0.05 to 4 standard deviations
	// of a source. The default is 0.7.
	Sigma float64
	// Starts is the number of random rotations to search from. The default is 2.
	Starts int
	// MaxIterations bounds the steps of each descent. The default is 500.
	MaxIterations int

	// Seed fixes every random choice.
	Seed uint64
	// MaxMemory is the limit in bytes, the input included. The default is a share
	// of the machine's memory.
	MaxMemory int64
	// Backend does the linear algebra and sets the number of threads.
	Backend backend.Backend
	// Progress is told of each finished start, and of each step of the final descent.
	Progress func(stage string, done, total int)
}

// withDefaults returns a copy of o, checked against n rows, with its defaults filled in.
func (o *Options) withDefaults(n int) (*Options, error) {
	r, err := check.Options(o)
	if err != nil {
		return nil, err
	}
	r.Sigma, r.Starts = cmp.Or(r.Sigma, defaultSigma), cmp.Or(r.Starts, defaultStarts)
	if r.Grid != (Grid{}) {
		r.Lags = max(r.Lags, 1)
	}
	r.MaxIterations, r.Backend = cmp.Or(r.MaxIterations, defaultSteps), auto.Or(r.Backend)
	if r.Progress == nil {
		r.Progress = func(string, int, int) {}
	}
	switch {
	case n < 4:
		return nil, check.Inputf("there are only %d rows; unmixing needs at least 4, and hundreds to be accurate", n)
	case !(minSigma <= r.Sigma && r.Sigma <= maxSigma):
		return nil, check.Optionf("sigma is %v; give %v to %v standard deviations", r.Sigma, minSigma, maxSigma)
	}
	return r, nil
}

// Fit finds the independent sources of which the columns of x are mixtures.
func Fit(ctx context.Context, x mat.Matrix, opts *Options) (*Model, error) {
	rows, err := check.Matrix("x", x)
	if err != nil {
		return nil, err
	}
	o, err := opts.withDefaults(rows.Rows)
	if err != nil {
		return nil, err
	}
	nb, structure, err := o.neighbours(rows.Rows)
	if err != nil {
		return nil, err
	}
	budget := memory.NewBudget(o.MaxMemory, memory.Floats(rows.Rows, rows.Cols)+memory.Floats(len(o.Edges), 6))
	if err := budget.Reserve(4*memory.Floats(rows.Cols, rows.Cols), "whitening", "use fewer columns"); err != nil {
		return nil, err
	}
	pca, err := newWhitening(ctx, o.Backend, rows)
	if err != nil {
		return nil, err
	}
	rank := pca.axes.Rows
	d := cmp.Or(o.Components, rank)
	if d > rank {
		return nil, check.Optionf("%d components were asked for but the columns have rank %d; ask for at most that many", d,
			rank)
	}
	features := newFactor(min(o.Sigma, searchSigma)).rank()
	need := memory.Floats(rows.Rows+nb.ends*min(nb.samples, searchRows), d+1) +
		contrastBytes(d, features, nb.ends, o.Backend.Threads())
	if err := budget.Check(need, "the contrast", "ask for fewer components or lags"); err != nil {
		return nil, err
	}
	forward, back := pca.matrices(d)
	white, err := spectral.Transform(ctx, o.Backend, rows, pca.mean, blas.Trans, forward)
	if err != nil {
		return nil, err
	}
	found, err := o.rotate(ctx, white, nb)
	if err != nil {
		return nil, err
	}
	rotation := arrange(o.Backend, found.rotation, pca)
	m := &Model{mean: pca.mean, unmixing: dense.New(d, rows.Cols), mixing: dense.New(rows.Cols, d), be: o.Backend}
	m.summary = Summary{
		Estimator: "normalized", Kernel: "gaussian", Sigma: o.Sigma, Lags: o.Lags, Structure: structure, Seed: o.Seed,
		Rank: rank, Components: d, NearGaussian: countGaussian(o.Backend, white, rotation),
		Contrast: found.contrast, Iterations: found.steps, Converged: found.converged,
	}
	o.Backend.Gemm(blas.NoTrans, blas.NoTrans, 1, rotation, forward, 0, m.unmixing)
	o.Backend.Gemm(blas.Trans, blas.Trans, 1, back, rotation, 0, m.mixing)
	return m, nil
}

// ridge is the variance below which n rows cannot be trusted to resolve a feature.
func ridge(n int) float64 { return max(2/float64(n), 1e-4) }

// rotate searches from each start on a sample of the rows, and then descends from
// the best on all rows, with each source's kernel normalised.
func (o *Options) rotate(ctx context.Context, white blas64.General, nb neighbours) (descent, error) {
	if white.Cols == 1 {
		return descent{rotation: dense.Of(1, 1, []float64{1}), converged: true}, nil
	}
	few, sample := nb.thinned(seed.Stream(o.Seed, 0), white, searchRows)
	wide, serial := newFactor(searchSigma), o.Backend.WithThreads(1)
	starts := o.Starts
	if white.Cols == 2 { // one sweep sees every rotation
		starts = 1
	}
	best := descent{contrast: math.Inf(1)}
	for done := 0; done < starts; {
		batch := make([]descent, min(o.Backend.Threads(), starts-done))
		err := parallel.Try(ctx, len(batch), len(batch), func(_, i int) (err error) {
			rotation := randomRotation(seed.Stream(o.Seed, 1, done+i), white.Cols)
			if err := sweep(ctx, serial, sample, rotation, wide, few); err != nil {
				return err
			}
			batch[i], err = descend(ctx, newContrast(serial, sample, wide, few), rotation, o.MaxIterations, func() {})
			return err
		})
		if err != nil {
			return best, err
		}
		for _, found := range batch {
			if found.contrast < best.contrast*(1-1e-4) { // the earliest, of those at one minimum
				best = found
			}
		}
		done += len(batch)
		o.Progress("starts", done, starts)
	}
	c := newContrast(o.Backend, white, newFactor(o.Sigma), nb)
	if err := c.normalise(ctx, best.rotation, ridge(white.Rows)); err != nil {
		return best, err
	}
	steps := 0
	return descend(ctx, c, best.rotation, o.MaxIterations, func() {
		steps++
		o.Progress("descent", steps, 0)
	})
}

// arrange settles what independence leaves open. It orders the sources by the
// variance that they explain in the standardised columns, and makes each one's
// strongest correlation with a column positive.
func arrange(be backend.Backend, rotation blas64.General, pca *whitening) blas64.General {
	d := rotation.Rows
	axes, correlations := dense.Clone(dense.Rows(pca.axes, 0, d)), dense.New(d, pca.axes.Cols)
	algebra.ScaleRows(axes, pca.deviation)
	be.Gemm(blas.NoTrans, blas.NoTrans, 1, rotation, axes, 0, correlations)
	explained, order := make([]float64, d), make([]int, d)
	for a := range d {
		row := dense.Row(correlations, a)
		explained[a] = floats.Norm(row, 2)
		if floats.Max(row) < -floats.Min(row) {
			floats.Scale(-1, dense.Row(rotation, a))
		}
	}
	floats.ArgsortStable(explained, order)
	slices.Reverse(order)
	return dense.Gather(rotation, order)
}

// countGaussian counts the sources that the Anderson-Darling test, at the level
// 0.01, cannot tell from Gaussian. It reads at most 20,000 evenly spaced rows.
func countGaussian(be backend.Backend, white, rotation blas64.General) (count int) {
	const critical = 1.035 // for an estimated mean and variance
	stride := (white.Rows + 19999) / 20000
	white.Rows, white.Stride = white.Rows/stride, white.Stride*stride
	source, n := make([]float64, white.Rows), float64(white.Rows)
	for a := range rotation.Rows {
		be.Gemm(blas.NoTrans, blas.Trans, 1, dense.Rows(rotation, a, a+1), white, 0, dense.Of(1, len(source), source))
		slices.Sort(source)
		mean, deviation := stat.MeanStdDev(source, nil)
		logTail := func(z float64) float64 { return math.Log(math.Erfc(z/deviation/math.Sqrt2) / 2) }
		statistic := -n
		for i, v := range source {
			statistic -= float64(2*i+1) / n * (logTail(mean-v) + logTail(source[len(source)-1-i]-mean))
		}
		if statistic < critical {
			count++
		}
	}
	return count
}
