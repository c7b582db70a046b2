package gp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const (
	processTuningRows = 2000
	mostOwnScales     = 64
	approximateRoute  = "use ridge regression on landmarks (the Nyström method), fewer rows or a higher limit"
)

// Fit fits a Gaussian process to the rows of x and their targets y.
func Fit(ctx context.Context, x mat.Matrix, y []float64, opts *Options) (*Model, error) {
	o := *cmp.Or(opts, &Options{})
	rows, err := check.Matrix("the data", x)
	if err != nil {
		return nil, err
	}
	if o.Kernel == nil && rows.Cols > 1 && rows.Cols <= mostOwnScales {
		o.Kernel = kernelmat.ARD{Kernel: kernelmat.Gaussian{}}
	}
	k, err := kernelmat.ChooseBandwidth(o.Kernel, dense.Mat(rows), o.Seed, o.Backend)
	if err != nil {
		return nil, err
	}
	fit, err := fitProcess(ctx, k, split(rows), y, &o)
	if err != nil {
		return nil, err
	}
	return newModel(fit, o.Backend)
}

// FitOf fits a Gaussian process to samples of any type. It fits the variances of
// the kernel's terms and the noise, and holds settings such as a string length.
// The model refers to the samples, so they must not change.
func FitOf[T any](ctx context.Context, k kernelmat.Kernel[T], samples []T, y []float64, opts *Options) (*ModelOf[T], error) {
	o := cmp.Or(opts, &Options{})
	if o.Kernel != nil {
		return nil, errTwoKernels
	}
	fit, err := fitProcess(ctx, k, samples, y, o)
	if err != nil {
		return nil, err
	}
	return newModelOf(fit, o.Backend)
}

var errTwoKernels = check.Optionf("the kernel is an argument of this function; leave the option Kernel unset")

func fitProcess[T any](ctx context.Context, k kernelmat.Kernel[T], samples []T, y []float64, o *Options) (*expansion[T], error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	p, err := newProblem(samples, y, o.ZeroMean, o.Backend, o.Seed, o.Progress)
	if err != nil {
		return nil, err
	}
	n := len(samples)
	if err := memory.Check(exactBytes(n), o.MaxMemory, fmt.Sprintf("an exact Gaussian process on %d rows", n), approximateRoute); err != nil {
		return nil, err
	}
	if err := p.requireMercer(ctx, k); err != nil {
		return nil, err
	}
	summary := Summary{Rows: n, Mean: p.mean, Noise: o.Noise, Converged: true}
	if !o.FixKernel || o.Noise == 0 && !o.Noiseless {
		subset, err := p.tuningSubset(o.TuningRows, processTuningRows, likelihoodCopies+tableCount(k), o.MaxMemory)
		if err != nil {
			return nil, err
		}
		if k, err = maximizeLikelihood(ctx, subset, k, o, &summary); err != nil {
			return nil, err
		}
	}
	fit, err := p.solve(ctx, k, &summary)
	if err != nil {
		return nil, err
	}
	if summary.LogLikelihood = logLikelihood(fit, p.y); math.IsInf(summary.LogLikelihood, 0) || math.IsNaN(summary.LogLikelihood) {
		return nil, check.Numericalf("the likelihood overflows; give the kernel a variance near that of the targets")
	}
	return &expansion[T]{kernel: k, samples: slices.Clone(samples), coef: fit.Coef.Data, summary: summary, root: &lazyRoot{root: fit.Root}}, nil
}

// problem is checked training data.
type problem[T any] struct {
	samples  []T
	y        []float64 // less the mean
	mean     float64
	be       backend.Backend
	seed     uint64
	progress func(stage string, done, total int)
}

// The random streams of a fit.
const (
	mercerStream = iota
	tuningStream
	landmarkStream
	startStream
)

func newProblem[T any](samples []T, y []float64, zeroMean bool, be backend.Backend, seed uint64, progress func(string, int, int)) (*problem[T], error) {
	if len(samples) == 0 {
		return nil, check.Inputf("there are no samples; pass at least one")
	}
	if err := check.Targets(y, len(samples)); err != nil {
		return nil, err
	}
	if progress == nil {
		progress = func(string, int, int) {}
	}
	p := &problem[T]{samples: samples, y: slices.Clone(y), be: auto.Or(be), seed: seed, progress: progress}
	if !zeroMean {
		// Averaging about one target makes the mean of equal targets exact.
		floats.AddConst(-y[0], p.y)
		shift := floats.Sum(p.y) / float64(len(y))
		floats.AddConst(-shift, p.y)
		p.mean = y[0] + shift
	}
	return p, nil
}

// subset returns at most n of the samples, in their order.
func (p *problem[T]) subset(n, stream int) *problem[T] {
	if n >= len(p.samples) {
		return p
	}
	picks := seed.Sample(seed.Stream(p.seed, stream), len(p.samples), n)
	slices.Sort(picks)
	s := *p
	s.samples, s.y = make([]T, n), make([]float64, n)
	for i, pick := range picks {
		s.samples[i], s.y[i] = p.samples[pick], p.y[pick]
	}
	return &s
}

// tuningSubset returns the samples for a search that holds the given number of
// kernel matrices. Unless the user has set their number, it yields to the limit.
func (p *problem[T]) tuningSubset(asked, usual, copies int, maxMemory int64) (*problem[T], error) {
	const fewest = 100
	affordable := int(math.Sqrt(float64(memory.Limit(maxMemory)) / memory.Floats(copies, 1)))
	n := min(len(p.samples), cmp.Or(asked, min(usual, max(affordable, fewest))))
	what := fmt.Sprintf("choosing the parameters on %d rows", n)
	if err := memory.Check(float64(copies)*memory.Floats(n, n), maxMemory, what, "use fewer tuning rows or a higher limit"); err != nil {
		return nil, err
	}
	return p.subset(n, tuningStream), nil
}

// requireMercer refuses a kernel that is plainly not a covariance. A failed
// factorisation would not show that, as enough noise hides a negative eigenvalue.
func (p *problem[T]) requireMercer(ctx context.Context, k kernelmat.Kernel[T]) error {
	const rows = 128
	if _, err := p.source(k); err != nil { // names a bad sample by its place among all
		return err
	}
	src, err := p.subset(rows, mercerStream).source(k)
	if err != nil {
		return err
	}
	mercer, err := kernelmat.CheckMercer(ctx, src, 0)
	if err != nil {
		return err
	}
	return mercer.Err()
}

func (p *problem[T]) source(k kernelmat.Kernel[T]) (*kernelmat.Source, error) {
	return kernelmat.NewSourceOf(k, p.samples, nil, p.be)
}

// split returns views of the rows of a.
func split(a blas64.General) [][]float64 {
	rows := make([][]float64, a.Rows)
	for i := range rows {
		rows[i] = dense.Row(a, i)
	}
	return rows
}

// stack returns a copy of rows as a matrix.
func stack(rows [][]float64) blas64.General {
	return dense.Of(len(rows), len(rows[0]), slices.Concat(rows...))
}
