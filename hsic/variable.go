package hsic

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Variable is the observations of one random variable, with the kernel that
// compares them. It refers to its data, which must not change while it is in use.
type Variable struct {
	open func(name string) (sample.Set, error)
}

// Numeric returns the variable whose observations are the rows of x. A nil kernel
// means the Gaussian whose σ is the median distance between distinct rows.
// Columns are not scaled, so standardise those that differ in units.
func Numeric(x mat.Matrix, k kernelmat.Vector) Variable {
	return Variable{func(name string) (sample.Set, error) {
		data, err := check.Matrix(name, x)
		return sample.Rows{Data: data, K: k}.Centred(), err
	}}
}

// Column is [Numeric] for one number per observation, with the default kernel.
func Column(values []float64) Variable {
	return Numeric(dense.Mat(dense.Of(len(values), 1, values)), nil)
}

// Categorical returns a variable of unordered labels, with the delta kernel.
func Categorical[T comparable](labels []T) Variable {
	return Variable{func(name string) (sample.Set, error) {
		codes, seen := dense.New(len(labels), 1), map[T]float64{}
		for i, label := range labels {
			if _, ok := seen[label]; !ok {
				seen[label] = float64(len(seen))
			}
			code, ok := seen[label]
			if !ok {
				return nil, check.Inputf("%s has %v at position %d; replace it with a label, or drop the row",
					name, label, i+1)
			}
			codes.Data[i] = code
		}
		return sample.Rows{Data: codes, K: kernelmat.Delta{}}, nil
	}}
}

// Samples returns a variable of any type, such as strings or graphs.
func Samples[T any](x []T, k kernelmat.Kernel[T]) Variable {
	return Variable{func(name string) (sample.Set, error) {
		if k == nil {
			return nil, check.Optionf("%s has no kernel; pass one that compares its samples", name)
		}
		return sample.Of[T]{Data: x, K: k}, nil
	}}
}

// minRows is the fewest observations for which the unbiased estimator exists.
const minRows = 4

// prepared is a checked variable with all that does not depend on its partner.
type prepared struct {
	name     string
	set      sample.Set
	source   *kernelmat.Source
	constant bool
	rows     []int // in which it was observed; nil for all
	// factor is centred, and F·Fᵀ = HKH to rounding. It has no columns if the rank is high.
	factor blas64.General
	// features serve the linear-time test, once approximate has been called.
	features sample.Features
	basis    *multiscale.Basis // of a robust test
	order    multiscale.Order
	// ownKernel tells that the caller chose the kernel.
	ownKernel bool
}

func (v *prepared) factored() bool { return v.factor.Cols > 0 }

// begin checks the options and the variables, and fixes their kernels. Unless rows is
// nil, it lists the rows in which each variable was observed.
func begin(ctx context.Context, variables []Variable, rows [][]int, opts *Options) (*run, []*prepared, error) {
	r, err := opts.withDefaults()
	switch {
	case err != nil:
		return nil, nil, err
	case len(variables) < 2:
		return nil, nil, check.Inputf("independence is between two or more variables, but %d given", len(variables))
	case rows != nil && len(rows) != len(variables):
		return nil, nil, check.Inputf("there are %d variables and %d lists of rows; pass a list for each",
			len(variables), len(rows))
	}
	all := make([]*prepared, len(variables))
	for i, variable := range variables {
		v := &prepared{name: fmt.Sprintf("variable %d", i+1)}
		if len(variables) == 2 {
			v.name = []string{"x", "y"}[i]
		}
		all[i] = v
		if err := r.openOne(ctx, v, variable); err != nil {
			return nil, nil, err
		}
		if n, first := v.set.Len(), all[0].set.Len(); rows == nil && n != first {
			return nil, nil, check.Inputf("%s has %d rows but %s has %d; pass observations that are paired row by row",
				all[0].name, first, v.name, n)
		} else if rows != nil {
			if v.rows = rows[i]; len(v.rows) != n || !slices.IsSorted(v.rows) {
				return nil, nil, check.Inputf("%s has %d observations; list as many rows, in rising order", v.name, n)
			}
		}
	}
	return r, all, nil
}

func (r *run) openOne(ctx context.Context, v *prepared, variable Variable) (err error) {
	if variable.open == nil {
		return check.Inputf("%s is unset; make it with Numeric, Column, Categorical or Samples", v.name)
	}
	if v.set, err = variable.open(v.name); err != nil {
		return err
	}
	if n := v.set.Len(); n < minRows {
		return check.Inputf("%s has too few rows (%d); HSIC needs at least %d", v.name, n, minRows)
	}
	v.ownKernel = v.set.Kernel() != nil && !isCategorical(v.set)
	if err := sample.Reserve(&r.budget, v.set.Len(), v.set.Bytes()); err != nil {
		return err
	}
	if v.set, v.source, err = sample.Prepare(ctx, v.set, r.Backend); err != nil {
		return fmt.Errorf("%s: %w", v.name, err)
	}
	v.constant = sample.Constant(v.source)
	return nil
}

// factorise looks for exact factors, up to the rank at which they stop paying.
func (r *run) factorise(ctx context.Context, all []*prepared) (err error) {
	n := all[0].set.Len()
	room := r.budget.Free() / 4 / memory.Floats(n, len(all))
	rank := int(min(2.5*math.Sqrt(float64(n))+4, 128, room))
	for _, v := range all {
		if v.constant {
			continue
		}
		if v.factor, err = sample.ExactFactor(ctx, v.set, rank, r.MaxMemory, r.Backend); err != nil {
			return err
		}
	}
	return nil
}

// approximate gives each variable features for the linear-time test.
func (r *run) approximate(ctx context.Context, all []*prepared) (err error) {
	for i, v := range all {
		switch {
		case v.constant:
		case v.factored() && v.factor.Cols <= r.Rank:
			v.features = sample.Held(v.factor)
		default:
			// Landmarks shared between variables would make their features dependent.
			from := seed.Derive(r.Seed, landmarkStream, i)
			if v.features, err = sample.Nystrom(ctx, v.set, r.Rank, from, r.Backend); err != nil {
				return err
			}
		}
	}
	return nil
}

// landmarkStream is apart from the streams of the permutations, which count from 0.
const landmarkStream = -1
