package gp

import (
	"context"

	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// valuesOf returns the values of some parameters.
func valuesOf(parameters []traits.Setting) []float64 {
	values := make([]float64, len(parameters))
	for i, p := range parameters {
		values[i] = *p.Value
	}
	return values
}

// withVariances gives each term of k that has no variance an equal share of total.
func (p *problem[T]) withVariances(ctx context.Context, k kernelmat.Kernel[T],
	total float64) (_ kernelmat.Kernel[T], err error) {
	t := traits.Of(k)
	if terms, isSum := t.Kernel().(kernelmat.Sum[T]); isSum {
		for i := 0; i < len(terms) && err == nil; i++ {
			terms[i], err = p.withVariances(ctx, terms[i], total/float64(len(terms)))
		}
		return terms, err
	}
	if isVariance(t) {
		return k, nil
	}
	size, err := p.size(ctx, k)
	return kernelmat.Scaled[T]{Factor: traits.Clamp(total / size), Kernel: k}, err
}

func isVariance(t traits.Traits) bool {
	return len(t.Settings) > 0 && t.Settings[0].Role == traits.Variance
}

// isLeaf reports whether a kernel is neither a combination nor a constant.
func isLeaf(t traits.Traits) bool { return t.Parts == nil && !isVariance(t) }

func countLeaves[K any](k K) (count int) {
	traits.Edit(k, func(t traits.Traits) {
		if isLeaf(t) {
			count++
		}
	})
	return count
}

// foldBandwidths moves the one bandwidth inside each ARD into its scales, which
// can then be read as lengths.
func foldBandwidths[T any](k kernelmat.Kernel[T]) kernelmat.Kernel[T] {
	return traits.Edit(k, func(t traits.Traits) {
		ard, ok := t.Self.(*kernelmat.ARD)
		if !ok || countLeaves(ard.Kernel) != 1 {
			return
		}
		inner := traits.Parameters(ard.Kernel)
		if values := valuesOf(inner); len(inner) > 0 && inner[0].Role == traits.Bandwidth {
			for c, scale := range ard.Scales {
				ard.Scales[c] = traits.Clamp(values[0] * scale)
			}
			values[0] = 1
			ard.Kernel = traits.WithValues(ard.Kernel, values)
		}
	})
}

// tableCount returns how many tables a search for the parameters of k holds.
func tableCount[T any](k kernelmat.Kernel[T]) int {
	if _, onRows := k.(kernelmat.Vector); onRows {
		return 0
	}
	return countLeaves(k)
}

// tabulate computes the leaves of a kernel on samples other than rows, which have
// no parameters, once for a whole search.
func (p *problem[T]) tabulate(ctx context.Context, k kernelmat.Kernel[T]) (_ kernelmat.Kernel[T], err error) {
	t := traits.Of(k)
	if isLeaf(t) {
		values, err := p.dense(ctx, k)
		return traits.Table[T]{Kernel: k.Eval, Values: values}, err
	}
	k = traits.MapParts(t, func(part kernelmat.Kernel[T]) kernelmat.Kernel[T] {
		if err == nil {
			part, err = p.tabulate(ctx, part)
		}
		return part
	})
	return k, err
}
