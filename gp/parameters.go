package gp

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// parameter is a positive number in a kernel that can be fitted.
type parameter struct {
	value float64
	role  role
}

type role int

const (
	variance    role = iota // a factor or a constant
	bandwidth               // a Sigma that is a distance
	columnScale             // one of an ARD's scales
	period
	shape // any other
)

// clamp keeps v in the range that kernels accept.
func clamp(v float64) float64 { return min(max(v, 1/check.MaxMagnitude), check.MaxMagnitude) }

func parameters[T any](k kernelmat.Kernel[T]) []parameter {
	var all []parameter
	mapParameters(k, func(p parameter) float64 {
		all = append(all, p)
		return p.value
	})
	return all
}

func withValues[T any](k kernelmat.Kernel[T], values []float64) kernelmat.Kernel[T] {
	next := 0
	return mapParameters(k, func(parameter) float64 {
		next++
		return values[next-1]
	})
}

// mapParameters returns k with each parameter replaced. It meets a kernel's own
// parameters before those of its parts, the order in which gradients list them.
func mapParameters[T any](k kernelmat.Kernel[T], f func(parameter) float64) kernelmat.Kernel[T] {
	recur := func(k kernelmat.Kernel[T]) kernelmat.Kernel[T] { return mapParameters(k, f) }
	switch k := k.(type) {
	case kernelmat.Sum[T]:
		return kernelmat.Sum[T](mapSlice(k, recur))
	case kernelmat.Product[T]:
		return kernelmat.Product[T](mapSlice(k, recur))
	case kernelmat.Scaled[T]:
		return kernelmat.Scaled[T]{Factor: f(parameter{k.Factor, variance}), Kernel: recur(k.Kernel)}
	case kernelmat.Constant[T]:
		return kernelmat.Constant[T]{Value: f(parameter{k.Value, variance})}
	case kernelmat.Normalized[T]:
		return kernelmat.Normalized[T]{Kernel: recur(k.Kernel)}
	}
	if vector, ok := any(k).(kernelmat.Vector); ok {
		return mapVectorParameters(vector, f).(kernelmat.Kernel[T])
	}
	return k
}

func mapVectorParameters(k kernelmat.Vector, f func(parameter) float64) kernelmat.Vector {
	sigma := func(v float64) float64 { return f(parameter{v, bandwidth}) }
	switch k := k.(type) {
	case kernelmat.Gaussian:
		return kernelmat.Gaussian{Sigma: sigma(k.Sigma)}
	case kernelmat.Laplacian:
		return kernelmat.Laplacian{Sigma: sigma(k.Sigma)}
	case kernelmat.Matern12:
		return kernelmat.Matern12{Sigma: sigma(k.Sigma)}
	case kernelmat.Matern32:
		return kernelmat.Matern32{Sigma: sigma(k.Sigma)}
	case kernelmat.Matern52:
		return kernelmat.Matern52{Sigma: sigma(k.Sigma)}
	case kernelmat.RationalQuadratic:
		return kernelmat.RationalQuadratic{Sigma: sigma(k.Sigma), Alpha: f(parameter{k.Alpha, shape})}
	case kernelmat.Periodic:
		return kernelmat.Periodic{Sigma: f(parameter{k.Sigma, shape}), Period: f(parameter{k.Period, period})}
	case kernelmat.Polynomial:
		if k.Coef0 > 0 { // Gamma would add only a second variance
			k.Coef0 = f(parameter{k.Coef0, shape})
		}
		return k
	case kernelmat.ARD:
		if differentiable(k.Kernel) {
			k.Scales = mapSlice(k.Scales, func(v float64) float64 { return f(parameter{v, columnScale}) })
		}
		k.Kernel = mapParameters(k.Kernel, f)
		return k
	}
	return k
}

// differentiable reports whether the slope of k in the scale of a column is known.
func differentiable(k kernelmat.Vector) bool {
	return !slices.ContainsFunc(leaves(k), func(k kernelmat.Vector) bool {
		switch k := k.(type) {
		case kernelmat.Gaussian, kernelmat.Laplacian, kernelmat.Matern12, kernelmat.Matern32, kernelmat.Matern52,
			kernelmat.RationalQuadratic, kernelmat.Periodic, kernelmat.Linear, kernelmat.Polynomial, kernelmat.Delta:
			return false
		case kernelmat.ARD:
			return !differentiable(k.Kernel)
		}
		return true
	})
}

// leaves returns the kernels that k combines, constants aside.
func leaves[T any](k kernelmat.Kernel[T]) []kernelmat.Kernel[T] {
	var found []kernelmat.Kernel[T]
	mapLeaves(k, func(leaf kernelmat.Kernel[T]) kernelmat.Kernel[T] {
		found = append(found, leaf)
		return leaf
	})
	return found
}

// mapLeaves returns the same combination as k of other kernels.
func mapLeaves[T, U any](k kernelmat.Kernel[T], f func(kernelmat.Kernel[T]) kernelmat.Kernel[U]) kernelmat.Kernel[U] {
	recur := func(k kernelmat.Kernel[T]) kernelmat.Kernel[U] { return mapLeaves(k, f) }
	switch k := k.(type) {
	case kernelmat.Sum[T]:
		return kernelmat.Sum[U](mapSlice(k, recur))
	case kernelmat.Product[T]:
		return kernelmat.Product[U](mapSlice(k, recur))
	case kernelmat.Scaled[T]:
		return kernelmat.Scaled[U]{Factor: k.Factor, Kernel: recur(k.Kernel)}
	case kernelmat.Constant[T]:
		return kernelmat.Constant[U](k)
	case kernelmat.Normalized[T]:
		return kernelmat.Normalized[U]{Kernel: recur(k.Kernel)}
	}
	return f(k)
}

func mapSlice[T, U any](s []T, f func(T) U) []U {
	out := make([]U, len(s))
	for i, v := range s {
		out[i] = f(v)
	}
	return out
}

// withVariances gives each term of k that has no variance an equal share of total.
func (p *problem[T]) withVariances(k kernelmat.Kernel[T], total float64) (kernelmat.Kernel[T], error) {
	terms, isSum := k.(kernelmat.Sum[T])
	if isSum {
		terms = slices.Clone(terms)
		for i, term := range terms {
			var err error
			if terms[i], err = p.withVariances(term, total/float64(len(terms))); err != nil {
				return nil, err
			}
		}
		return terms, nil
	}
	switch k.(type) {
	case kernelmat.Scaled[T], kernelmat.Constant[T]:
		return k, nil
	}
	src, err := p.source(k)
	if err != nil {
		return nil, err
	}
	return kernelmat.Scaled[T]{Factor: clamp(total / meanDiagonal(src)), Kernel: k}, nil
}

// foldBandwidths moves the one bandwidth inside each ARD into its scales, which
// can then be read as lengths.
func foldBandwidths[T any](k kernelmat.Kernel[T]) kernelmat.Kernel[T] {
	return mapLeaves(k, func(leaf kernelmat.Kernel[T]) kernelmat.Kernel[T] {
		ard, ok := any(leaf).(kernelmat.ARD)
		if !ok {
			return leaf
		}
		inner := parameters(ard.Kernel)
		if len(leaves(ard.Kernel)) != 1 || len(inner) == 0 || inner[0].role != bandwidth {
			return leaf
		}
		values := mapSlice(inner, func(p parameter) float64 { return p.value })
		scales := floats.ScaleTo(make([]float64, len(ard.Scales)), values[0], ard.Scales)
		values[0] = 1
		return any(kernelmat.ARD{Kernel: withValues(ard.Kernel, values), Scales: mapSlice(scales, clamp)}).(kernelmat.Kernel[T])
	})
}

// table is a kernel on sample numbers whose values were computed beforehand.
type table blas64.General

func (t *table) Eval(i, j int) float64 { return t.Data[i*t.Stride+j] }

// tableCount returns how many tables a search for the parameters of k holds.
func tableCount[T any](k kernelmat.Kernel[T]) int {
	if _, onRows := any(k).(kernelmat.Vector); onRows {
		return 0
	}
	return len(leaves(k))
}

// tabulate restates a problem on samples other than rows as one on their numbers.
// The leaves of such a kernel have no parameters, so each is computed only once.
func (p *problem[T]) tabulate(ctx context.Context, k kernelmat.Kernel[T]) (*problem[int], kernelmat.Kernel[int], error) {
	numbers := make([]int, len(p.samples))
	for i := range numbers {
		numbers[i] = i
	}
	var err error
	tables := mapLeaves(k, func(leaf kernelmat.Kernel[T]) kernelmat.Kernel[int] {
		var values blas64.General
		if err == nil {
			values, err = p.dense(ctx, leaf)
		}
		return (*table)(&values)
	})
	return &problem[int]{numbers, p.y, p.mean, p.be, p.seed, p.progress}, tables, err
}
