package cli

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/mmd"
)

// comparer runs the library on lists of rows, whatever the type of a sample.
type comparer interface {
	// test compares the first sample with each of the others.
	test(ctx context.Context, samples [][]int, o mmd.Options) ([]*mmd.Result, error)
	// witness evaluates the witness of x against y under a kernel's expression.
	witness(ctx context.Context, kernel string, x, y, points []int, o mmd.Options) ([]float64, error)
}

// typedComparer is the comparer for samples of type S.
type typedComparer[S any] struct {
	pick func(rows []int) S
	pair func(ctx context.Context, x, y S, o mmd.Options) (*mmd.Result, error)
	// reference takes the chosen kernel if the expression is empty.
	reference func(ctx context.Context, kernel string, x S, o mmd.Options) (*mmd.Reference[S], error)
}

func (c typedComparer[S]) test(ctx context.Context, samples [][]int, o mmd.Options) ([]*mmd.Result, error) {
	if len(samples) == 2 {
		res, err := c.pair(ctx, c.pick(samples[0]), c.pick(samples[1]), o)
		return []*mmd.Result{res}, err
	}
	reference, err := c.reference(ctx, "", c.pick(samples[0]), o)
	if err != nil {
		return nil, err
	}
	results := make([]*mmd.Result, len(samples)-1)
	for i, batch := range samples[1:] {
		if results[i], err = reference.Test(ctx, c.pick(batch)); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (c typedComparer[S]) witness(ctx context.Context, kernel string, x, y, points []int, o mmd.Options) ([]float64, error) {
	reference, err := c.reference(ctx, kernel, c.pick(x), o)
	if err != nil {
		return nil, err
	}
	return reference.Witness(ctx, c.pick(y), c.pick(points))
}

func compareMatrix(x *mat.Dense, k kernelmat.Vector) comparer {
	return typedComparer[mat.Matrix]{
		pick: func(rows []int) mat.Matrix { return dense.Mat(dense.Gather(x.RawMatrix(), rows)) },
		pair: func(ctx context.Context, x, y mat.Matrix, o mmd.Options) (*mmd.Result, error) {
			o.Kernel = k
			return mmd.Test(ctx, x, y, &o)
		},
		reference: func(ctx context.Context, kernel string, x mat.Matrix, o mmd.Options) (_ *mmd.Reference[mat.Matrix], err error) {
			if o.Kernel = k; kernel != "" {
				if o.Kernel, err = kernelmat.Parse(kernel); err != nil {
					return nil, err
				}
			}
			return mmd.NewReference(ctx, x, &o)
		},
	}
}

func compareSlice[T any](all []T, k kernelmat.Kernel[T]) comparer {
	return typedComparer[[]T]{
		pick: func(rows []int) []T { return elementsAt(all, rows) },
		pair: func(ctx context.Context, x, y []T, o mmd.Options) (*mmd.Result, error) {
			return mmd.TestOf(ctx, k, x, y, &o)
		},
		reference: func(ctx context.Context, _ string, x []T, o mmd.Options) (*mmd.Reference[[]T], error) {
			return mmd.NewReferenceOf(ctx, k, x, &o)
		},
	}
}

func elementsAt[T any](all []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = all[index]
	}
	return picked
}
