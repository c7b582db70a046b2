package gp

import (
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
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/internal/engine/ridge"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const (
	usualLandmarks, fewestLandmarks = 1000, 50
	// poolRatio is how many rows compete for each landmark of a process.
	poolRatio = 3
	// landmarkJitter, as a share of the kernel's size, lets close landmarks be factored.
	landmarkJitter = 1e-8
)

// landmarkBytes is the memory of a fit to n rows through [features].
func landmarkBytes(n, landmarks int, t *trend) float64 {
	m := landmarks + t.size()
	return ridge.SolverBytes(m, 1) + memory.Floats(m, (2*poolRatio+1)*m) + memory.Floats(n, 16)
}

// features restates a problem as a linear one. The function is v·w + h·b, where h holds the trend's
// terms and v the kernel against the landmarks. For a process or a spline, v is whitened by
// [system.explain], which doubles the cost, and the penalty ‖f‖² is then ‖w‖².
type features[T any] struct {
	*problem[T]
	kernel    kernelmat.Kernel[T]
	landmarks *problem[T]
	inner     *system // that whitens, or nil
	penalty   blas64.General
}

// draw returns the numbers of at most count random samples.
func (p *problem[T]) draw(count int) []int {
	return sample.Draw(dense.Span(0, len(p.y)), nil, count, seed.Derive(p.seed, landmarkStream))
}

// landmarkSystem factors the kernel matrix of a problem's samples. Only a spline has
// its trend projected out.
func (p *problem[T]) landmarkSystem(ctx context.Context, k kernelmat.Kernel[T]) (*system, error) {
	own := p.with(nil, nil)
	if !needsTrend(k) {
		own.trend = nil
	}
	own.seed, own.progress = 0, func(string, int, int) {} // a loaded model must find the same factor
	size, err := own.size(ctx, k)
	if err != nil {
		return nil, err
	}
	return own.solve(ctx, k, &Summary{Noise: landmarkJitter * size})
}

func (p *problem[T]) features(ctx context.Context, k kernelmat.Kernel[T], landmarks []int,
	whiten bool) (_ *features[T], err error) {
	m, own := len(landmarks), *p
	own.data = p.pick(landmarks)
	f := &features[T]{problem: p, kernel: k, landmarks: &own, penalty: dense.Identity(m + p.trend.size())}
	if clear(f.penalty.Data[m*f.penalty.Stride:]); whiten {
		f.inner, err = own.landmarkSystem(ctx, k)
		return f, err
	}
	src, err := own.source(k)
	if err != nil {
		return nil, err
	}
	return f, src.Tiles(ctx, func(_, i, j int, tile blas64.General) { mirrorTile(f.penalty, i, j, tile) })
}

// of returns the features of some samples. Unless unexplained is nil, reading a row
// stores there its prior variance given the landmarks.
func (f *features[T]) of(samples []T, unexplained []float64) (*blocks.Source, error) {
	cross, err := kernelmat.NewSourceOf(f.kernel, samples, f.landmarks.samples, f.be)
	if err != nil {
		return nil, err
	}
	var priors []float64
	if unexplained != nil {
		priors = cross.Diagonal()
	}
	m, serial := len(f.landmarks.y), f.be.WithThreads(1)
	return blocks.New(len(samples), f.penalty.Cols, func(dst blas64.General, lo int) {
		x, h := explained{v: dense.Slice(dst, 0, dst.Rows, 0, m)}, basisOf(f.trend, samples[lo:lo+dst.Rows])
		if cross.Block(x.v, lo, 0); f.inner != nil {
			x.g, x.e = f.inner.explain(serial, x.v, h)
		}
		for i := range dst.Rows {
			if copy(dense.Row(dst, i)[m:], h.Data[i*h.Cols:]); priors != nil {
				unexplained[lo+i] = priors[lo+i] - x.variance(i)
			}
		}
	}), nil
}

// minimize takes the objectives in turn, on the problem's own rows.
func (f *features[T]) minimize(ctx context.Context, objectives ...ridge.Newton) (*ridge.Solution, error) {
	const batchRows = 1 << 14 // between reports of progress
	z, err := f.of(f.samples, nil)
	if err == nil && !math.IsInf(objectives[0].Tolerance, 1) { // several steps will read the features
		spare := f.budget.Free() - landmarkBytes(len(f.y), len(f.landmarks.y), f.trend)
		err = z.Keep(ctx, f.be.Threads(), spare/3, new([]float64))
	}
	d := ridge.Design{Backend: f.be, Penalty: f.penalty, Group: passes.Alone{}}
	d.Each = func(use func(*blocks.Source, ridge.Targets) error) error {
		for rows := range slices.Chunk(dense.Span(0, z.Rows), batchRows) {
			f.progress("solving", rows[0], z.Rows)
			t := ridge.Targets{Y: dense.Pick(f.y, rows), Weights: dense.Pick(f.weights, rows)}
			if err := use(z.Slice(rows[0], rows[0]+len(rows)), t); err != nil {
				return err
			}
		}
		f.progress("solving", z.Rows, z.Rows)
		return nil
	}
	fit := new(ridge.Solution)
	for i := 0; i < len(objectives) && err == nil; i++ {
		fit, err = objectives[i].OnLandmarks(ctx, d, fit.Coef)
	}
	return fit, err
}

// model turns the features' coefficients into those of the landmarks and the trend. A process
// gives the Cholesky factor of its posterior precision.
func (f *features[T]) model(coef []float64, precision blas64.General, s Summary) (*ModelOf[T], error) {
	m := len(f.landmarks.y)
	if check.Vector("the solution", coef) != nil {
		return nil, ridge.ErrOverflow
	}
	e := expansion[T]{coef: coef[:m], trendCoef: coef[m:], summary: s, precision: precision}
	if f.inner != nil {
		f.be.SolveTriangular(blas.Right, blas.NoTrans, f.inner.root, asRow(e.coef))
		if null := f.inner.null; null != nil {
			null.remove(f.be, asRow(e.coef))
			floats.Add(e.trendCoef, null.coefficients(f.be, dense.New(1, null.q.Rows), e.coef))
		}
	}
	return f.landmarks.model(f.kernel, e, f.inner)
}
