package mmd

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Reference is a sample prepared for comparison with many others, as in a check
// for drift. S is the type of a sample: mat.Matrix, or a slice.
//
// The bandwidth comes from the reference alone, so the statistics of different
// batches are on one scale. The work that is quadratic in the reference's size is
// done once, by the first test. A Reference is safe for concurrent use.
type Reference[S any] struct {
	options *Options
	sets    []sample.Set // under each kernel to be tried
	sums    []rowSumCache
	open    func(name string, s S) (sample.Set, error)
}

// NewReference prepares a copy of the rows of x.
func NewReference(ctx context.Context, x mat.Matrix, opts *Options) (*Reference[mat.Matrix], error) {
	rows, err := rowsOf("the reference", x, 0, opts)
	if err != nil {
		return nil, err
	}
	rows.Data = dense.Clone(rows.Data)
	return newReference(ctx, rows, opts, func(name string, m mat.Matrix) (sample.Set, error) {
		return rowsOf(name, m, rows.Data.Cols, nil)
	})
}

// NewReferenceOf is [NewReference] for samples of any type. Options.Kernel must be unset.
func NewReferenceOf[T any](ctx context.Context, k kernelmat.Kernel[T], x []T, opts *Options) (*Reference[[]T], error) {
	if err := checkKernelUnset(opts); err != nil {
		return nil, err
	}
	return newReference(ctx, sample.Of[T]{Data: slices.Clone(x), K: k}, opts, func(name string, s []T) (sample.Set, error) {
		if len(s) == 0 {
			return nil, check.Inputf("%s is empty; pass at least one sample", name)
		}
		return sample.Of[T]{Data: s}, nil
	})
}

func newReference[S any](ctx context.Context, x sample.Set, opts *Options,
	open func(string, S) (sample.Set, error),
) (*Reference[S], error) {
	o, err := opts.withDefaults()
	if err := cmp.Or(err, enoughRows("the reference", x)); err != nil {
		return nil, err
	}
	sets, err := candidates(ctx, x, o)
	if err != nil {
		return nil, err
	}
	return &Reference[S]{o, sets, make([]rowSumCache, len(sets)), open}, nil
}

func (r *Reference[S]) read(name string, s S) (sample.Set, error) {
	if r.open == nil {
		return nil, check.Inputf("the reference is empty; get one from NewReference")
	}
	return r.open(name, s)
}

// Test tests whether the batch comes from the reference's distribution.
func (r *Reference[S]) Test(ctx context.Context, batch S) (*Result, error) {
	y, err := r.read("the batch", batch)
	if err != nil {
		return nil, err
	}
	if err := enoughRows("the batch", y); err != nil {
		return nil, err
	}
	c, err := newComparison(r.options, r.sets[0], y)
	if err != nil {
		return nil, err
	}
	for i, x := range r.sets {
		c.pools = append(c.pools, &pool{set: x.Join(y), first: &r.sums[i]})
	}
	return c.test(ctx)
}

// Embedding returns the reference's mean embedding, mean k(xᵢ, t), at each point t.
// An adaptive reference uses the median bandwidth.
func (r *Reference[S]) Embedding(ctx context.Context, points S) ([]float64, error) {
	return r.embed(ctx, nil, points)
}

// Witness returns the reference's mean embedding minus the batch's at each point.
// It is positive where the reference is denser, and negative where the batch is.
// Its mean over the reference minus its mean over the batch is the biased MMD².
func (r *Reference[S]) Witness(ctx context.Context, batch, points S) ([]float64, error) {
	y, err := r.read("the batch", batch)
	if err != nil {
		return nil, err
	}
	witness, err := r.Embedding(ctx, points)
	if err != nil {
		return nil, err
	}
	other, err := r.embed(ctx, y, points)
	if err != nil {
		return nil, err
	}
	floats.Sub(witness, other)
	return witness, nil
}

// embed evaluates the mean embedding of a batch or, if that is nil, of the reference.
func (r *Reference[S]) embed(ctx context.Context, batch sample.Set, points S) ([]float64, error) {
	at, err := r.read("the set of points", points)
	if err != nil {
		return nil, err
	}
	x := r.sets[0]
	if batch != nil {
		x = x.Slice(0, 0).Join(batch) // which gives it the reference's kernel
	}
	_, sums, err := kernelSums(ctx, x, at, r.options.Backend)
	if err != nil {
		return nil, err
	}
	return floats.ScaleTo(sums, 1/float64(x.Len()), sums), nil
}
