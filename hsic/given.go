package hsic

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
)

const (
	givenFeatures      = 6  // of a single number
	givenGroupFeatures = 16 // of any other variable
)

// TestGiven tests whether x and y are independent given the columns of z, in time
// linear in the rows. Categories in z must be one-hot encoded; its scale does not matter.
//
// It regresses the features of x and of y on z, and measures the covariance of what is
// left, which is a kernel form of the generalised covariance measure. The null is
// [Bootstrap], with Options.Permutations draws. Numbers without a kernel are first
// replaced by their own residuals, and compared by rank at several bandwidths.
//
// The statistic is the squared norm of that covariance under the widest kernels. No such
// test can keep its level for every law: this one needs z's effect on at least one of
// the variables to be smooth enough to learn from the rows.
func TestGiven(ctx context.Context, x, y Variable, z mat.Matrix, opts *Options) (*Result, error) {
	o := *cmp.Or(opts, &Options{})
	if o.Null != "" && o.Null != Bootstrap {
		return nil, check.Optionf("a conditional test has only the bootstrap null; leave %s unset", check.Option("Null"))
	}
	o.Null = ""
	r, pair, err := begin(ctx, []Variable{x, y}, nil, &o)
	if err != nil {
		return nil, err
	}
	given, err := check.Matrix("what is given", z)
	if err != nil {
		return nil, err
	}
	const fewestRows = 20
	switch n := pair[0].set.Len(); {
	case given.Rows != n:
		return nil, check.Inputf("x has %d rows but what is given has %d; pass observations that are paired row by row",
			n, given.Rows)
	case n < fewestRows:
		return nil, check.Inputf("there are too few rows (%d); a conditional test needs at least %d", n, fewestRows)
	}
	return r.testGiven(ctx, pair, given)
}

func (r *run) testGiven(ctx context.Context, pair []*prepared, given blas64.General) (*Result, error) {
	relevant, err := r.relevantColumns(ctx, given, pair)
	if err != nil {
		return nil, err
	}
	fit, err := r.newRegression(ctx, given, relevant)
	if err != nil {
		return nil, err
	}
	res := &Result{PValue: 1, Calibration: Calibration{Null: Bootstrap, Seed: r.Seed}, Rows: given.Rows}
	if r.Serial {
		res.Block = 1
	}
	var sides [2]*unexplained
	for i, v := range pair {
		if sides[i], err = r.unexplainedOf(ctx, fit, v, i); err != nil {
			return nil, err
		}
		res.Kernels = append(res.Kernels, sides[i].kernel)
		if sides[i].features.Cols == 0 {
			res.Notes = append(res.Notes, v.name+" is constant once the other columns are given, and so independent")
		}
	}
	if res.Notes != nil {
		return res, nil
	}
	if persistence := r.residualPersistence(sides); persistence > 0 && !r.Independent {
		var enough bool
		if res.Block, enough = multiscale.BlockLength(persistence, res.Rows); !enough && !r.changed {
			return r.testChangesGiven(ctx, pair, given)
		}
	}
	res.Robust = len(sides[0].scales)*len(sides[1].scales) > 1
	return res, r.bootstrap(ctx, res, sides[0], sides[1], fit.leading)
}

// unexplained is the part of a variable's features that a regression leaves.
type unexplained struct {
	features blas64.General
	scales   []multiscale.Scale
	kernel   Kernel
	// freedom is the most degrees of freedom that a regression took.
	freedom float64
}

func (r *run) unexplainedOf(ctx context.Context, fit *regression, v *prepared, i int) (_ *unexplained, err error) {
	u, set := &unexplained{}, v.set
	u.kernel.Name, u.kernel.Bandwidth = sample.Describe(set)
	var basis *multiscale.Basis
	if v.ownKernel {
		if basis, err = multiscale.OfSet(ctx, r.Backend, set, r.Rank, seed.Derive(r.Seed, landmarkStream, i)); err != nil {
			return nil, err
		}
		basis = basis.Plain()
	} else {
		if !isCategorical(set) {
			if set, err = u.removeLocation(ctx, fit, set.(sample.Rows)); err != nil {
				return nil, err
			}
		}
		if basis, err = r.basisOf(ctx, set, i); err != nil {
			return nil, err
		}
	}
	width := min(basis.Cols, givenGroupFeatures)
	if rows, ok := set.(sample.Rows); ok && rows.Data.Cols == 1 && !isCategorical(set) {
		width = min(width, givenFeatures)
	}
	if width == 0 {
		return u, nil
	}
	if u.features, err = firstColumns(basis.Source, width).Collect(ctx, r.Backend.Threads()); err != nil {
		return nil, err
	}
	left, freedom, err := fit.remove(ctx, u.features, false)
	if u.scales, u.freedom = basis.Scales, max(u.freedom, freedom); err == nil && slices.Max(left) < determined {
		u.features = blas64.General{}
	}
	return u, err
}

// removeLocation replaces measurements with their residuals. The ranks of a number
// that follows z closely would say little but what z is. The residuals are a function
// of the variable and z, so they are as independent of the other as it is.
func (u *unexplained) removeLocation(ctx context.Context, fit *regression, rows sample.Rows) (sample.Set, error) {
	const fewestLevels = 12
	u.kernel = Kernel{Name: "ranks of residuals"}
	x := dense.Clone(rows.Data)
	for c := range x.Cols {
		column := dense.Clone(dense.Slice(x, 0, x.Rows, c, c+1))
		if multiscale.Ranked(column.Data, 0).Count() < fewestLevels {
			continue
		}
		tame(column.Data, 50)
		left, freedom, err := fit.remove(ctx, column, true)
		if err != nil {
			return nil, err
		}
		if left[0] < determined {
			clear(column.Data)
		}
		u.freedom = max(u.freedom, freedom)
		dense.Copy(dense.Slice(x, 0, x.Rows, c, c+1), column)
	}
	return sample.Rows{Data: x}, nil
}
