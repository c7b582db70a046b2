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
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/repeats"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/internal/engine/support"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// data is samples with their targets. Columns is 0 unless they came as a matrix.
type data[T any] struct {
	samples []T
	columns int
	y       []float64
	weights []float64 // nil for weights of 1
	keys    split.Keys
}

// pick returns some of the samples.
func (d data[T]) pick(rows []int) data[T] {
	d.weights, d.keys = dense.Pick(d.weights, rows), d.keys.Select(rows)
	d.samples, d.y = dense.Pick(d.samples, rows), dense.Pick(d.y, rows)
	return d
}

// checked validates the targets and the weights, and leaves out the rows of weight 0.
func (d data[T]) checked() (data[T], error) {
	d.keys.N = len(d.samples)
	kept, err := check.Weights(d.weights, len(d.samples))
	if err = cmp.Or(check.Targets(d.y, len(d.samples)), err, d.keys.Check()); err == nil && kept != nil {
		d = d.pick(kept)
	}
	return d, err
}

func (d data[T]) weight(row int) float64 {
	if d.weights == nil {
		return 1
	}
	return d.weights[row]
}

func (d data[T]) totalWeight() float64 { return cmp.Or(floats.Sum(d.weights), float64(len(d.y))) }

// merged returns each row that has copies once, with the weight of them all.
func (d data[T]) merged() data[T] {
	first := repeats.InSamples(d.samples, d.y)
	if first == nil {
		return d
	}
	var distinct []int
	totals := make([]float64, len(first))
	for row, f := range first {
		totals[f] += d.weight(row)
		if f == row {
			distinct = append(distinct, row)
		}
	}
	d.weights = totals
	return d.pick(distinct)
}

// matrix returns the samples, which are rows, as a matrix. It reuses whole if none is left out.
func matrix(d data[[]float64], whole blas64.General) mat.Matrix {
	if len(d.samples) < whole.Rows {
		whole = dense.Stack(d.samples)
	}
	return dense.Mat(whole)
}

// run is the options that every fit has.
type run struct {
	be       backend.Backend
	seed     uint64
	progress func(stage string, done, total int)
}

// problem is checked training data, with the mean taken from its targets.
type problem[T any] struct {
	data[T]
	run
	mean   float64
	trend  *trend
	budget memory.Budget
	// If it was thinned, these are the shares of the zeros and of all the rows that were dropped.
	lostZeros, lostRows float64
}

// The random streams of a fit.
const (
	mercerStream = iota
	tuningStream
	landmarkStream
	startStream
	pilotStream
	foldStream
	thinningStream
)

// newProblem takes data that has been checked.
func newProblem[T any](d data[T], zeroMean bool, r run, maxMemory int64) *problem[T] {
	y := d.y
	if r.be = auto.Or(r.be); r.progress == nil {
		r.progress = func(string, int, int) {}
	}
	d.y = slices.Clone(y)
	p := &problem[T]{data: d, run: r, budget: memory.NewBudget(maxMemory, memory.Floats(len(y), d.columns))}
	if !zeroMean {
		// Averaging about one target makes the mean of equal targets exact.
		floats.AddConst(-y[0], p.y)
		shift := stat.Mean(p.y, p.weights)
		floats.AddConst(-shift, p.y)
		p.mean = y[0] + shift
	}
	return p
}

// subset returns at most n of the samples, in their order.
func (p *problem[T]) subset(n, stream int) *problem[T] {
	if n >= len(p.samples) {
		return p
	}
	picks := seed.Sample(seed.Stream(p.seed, stream), len(p.samples), n)
	slices.Sort(picks)
	s := *p
	s.data = p.pick(picks)
	return &s
}

// tuningSubset returns the samples for a search that holds the given number of
// kernel matrices. Unless the user has set their number, it yields to the limit.
func (p *problem[T]) tuningSubset(asked, usual, copies int) (*problem[T], error) {
	const fewest = 100
	affordable := int(math.Sqrt(p.budget.Free() / memory.Floats(copies, 1)))
	n := min(len(p.samples), cmp.Or(asked, min(usual, max(affordable, fewest))))
	what := fmt.Sprintf("choosing the parameters on %d rows", n)
	if err := p.budget.Check(memory.Floats(copies*n, n), what, "use fewer tuning rows or a higher limit"); err != nil {
		return nil, err
	}
	pool := *p
	if p.keys.Groups != nil {
		pool.data = p.pick(p.keys.Pool(n, seed.Stream(p.seed, foldStream)))
	}
	return pool.subset(n, tuningStream), nil
}

// admit sets the trend, and refuses a kernel that is plainly not a covariance. A failed
// factorisation would not show that, as enough noise hides a negative eigenvalue.
func (p *problem[T]) admit(ctx context.Context, k kernelmat.Kernel[T], asked *Trend) (err error) {
	if _, err := p.source(k); err != nil { // names a bad sample by its place among all
		return err
	}
	inDoubt := func(t traits.Traits) bool { return t.Parts == nil && !t.Definite }
	if p.trend, err = newTrend(asked, k, p.samples); err != nil || !traits.Any(k, inDoubt) {
		return err
	}
	gram, _, err := p.glimpse(ctx, k)
	if err != nil {
		return err
	}
	_, err = mercerEigen(ctx, p.be, gram)
	return err
}

// glimpse returns the kernel matrix of a few samples. That of a spline is taken outside its trend.
func (p *problem[T]) glimpse(ctx context.Context, k kernelmat.Kernel[T]) (gram blas64.General, f frame, err error) {
	const rows = 128
	few := p.subset(rows+p.trend.size(), mercerStream).with(nil, nil)
	if gram, err = few.dense(ctx, k); err == nil && needsTrend(k) {
		f, _, _ = few.enter(gram)
	}
	return gram, f, err
}

// mercerEigen decomposes a kernel matrix, and refuses one with a negative eigenvalue.
func mercerEigen(ctx context.Context, be backend.Backend, gram blas64.General) ([]float64, error) {
	values, err := parallel.EigenSym(ctx, be, gram)
	if err != nil {
		return nil, err
	}
	return values, kernelmat.Mercer{Smallest: values[len(values)-1], Largest: values[0]}.Err()
}

// with returns the problem with other targets and weights. Nil targets are zeros.
func (p *problem[T]) with(y, weights []float64) *problem[T] {
	other := *p
	if other.y, other.weights = y, weights; y == nil {
		other.y = make([]float64, len(p.samples))
	}
	return &other
}

func (p *problem[T]) nullSpace() *nullSpace {
	return newNullSpace(dense.Transpose(basisOf(p.trend, p.samples)))
}

// detrended returns the targets less their least-squares trend.
func (p *problem[T]) detrended() []float64 {
	y := slices.Clone(p.y)
	if p.trend != nil {
		p.nullSpace().remove(p.be, asRow(y))
	}
	return y
}

// dense returns the kernel matrix, whose memory the caller has checked.
func (p *problem[T]) dense(ctx context.Context, k kernelmat.Kernel[T]) (blas64.General, error) {
	src, err := p.source(k)
	if err != nil {
		return blas64.General{}, err
	}
	gram, err := src.Dense(ctx, math.MaxInt64)
	if err != nil {
		return blas64.General{}, err
	}
	return gram.RawMatrix(), nil
}

func (p *problem[T]) source(k kernelmat.Kernel[T]) (*kernelmat.Source, error) {
	return kernelmat.NewSourceOf(k, p.samples, nil, p.be)
}

// model completes e, whose coefficients are those of the problem's samples.
func (p *problem[T]) model(k kernelmat.Kernel[T], e expansion[T], fit *system) (_ *ModelOf[T], err error) {
	if e.trend, e.factored = p.trend, new(lazySystem); !e.summary.Ridge {
		e.factored.system = fit
	}
	e.support, err = support.New(k, slices.Clone(p.samples), p.columns, p.be)
	return &ModelOf[T]{e}, err
}
