// Package mmd tests whether two samples come from one distribution, with the
// maximum mean discrepancy.
//
// The mean embedding of a sample is the function μ(t) = mean k(xᵢ, t). MMD is the
// distance between two embeddings in the kernel's feature space. Under a kernel
// such as the Gaussian it tends to zero only if the distributions are equal.
//
// [Test] compares two matrices, and [TestOf] samples of any type. A [Reference]
// prepares one sample to be compared with many, and evaluates its embedding and
// the witness function, which shows where two samples differ. A [Monitor] watches
// a stream for a change. All allow for serial correlation among the rows, unless
// they are told that the rows are independent.
package mmd

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Estimates are the estimators of MMD².
type Estimates struct {
	// Biased is mean(Kxx) + mean(Kyy) − 2·mean(Kxy), the squared distance between
	// the two mean embeddings.
	Biased float64
	// Unbiased leaves the diagonals out of Kxx and Kyy (Gretton et al., 2012,
	// equation 3). For samples that are alike it is often negative.
	Unbiased float64
}

// Result is the outcome of a two-sample test.
type Result struct {
	// Statistic is Estimates.Unbiased.
	Statistic float64
	Estimates Estimates
	// PValue is the chance of so large a statistic from one distribution. It is never 0.
	PValue float64

	hsic.Calibration

	// Kernel is the kernel as an expression, and Bandwidth its σ or 0. In an adaptive
	// test, they and the statistic are of the bandwidth with the strongest evidence.
	Kernel    string
	Bandwidth float64
	// Bandwidths are those that an adaptive test tried.
	Bandwidths []float64

	RowsX, RowsY int
	// Notes tell of anything that limits the result.
	Notes []string
}

// Test tests whether the rows of x and of y come from one distribution.
func Test(ctx context.Context, x, y mat.Matrix, opts *Options) (*Result, error) {
	first, err := rowsOf("the first sample", x, 0, opts)
	if err != nil {
		return nil, err
	}
	second, err := rowsOf("the second sample", y, first.Data.Cols, opts)
	if err != nil {
		return nil, err
	}
	return compare(ctx, first, second, opts)
}

// TestOf is [Test] for samples of any type. Options.Kernel must be unset.
func TestOf[T any](ctx context.Context, k kernelmat.Kernel[T], x, y []T, opts *Options) (*Result, error) {
	if err := checkKernelUnset(opts); err != nil {
		return nil, err
	}
	return compare(ctx, sample.Of[T]{Data: x, K: k}, sample.Of[T]{Data: y}, opts)
}

// rowsOf checks a matrix, and its width unless that is 0.
func rowsOf(name string, m mat.Matrix, width int, opts *Options) (sample.Rows, error) {
	data, err := check.Matrix(name, m)
	if err == nil && width > 0 && data.Cols != width {
		err = check.Inputf("%s has %d columns but the first sample has %d; pass the same columns in the same order",
			name, data.Cols, width)
	}
	return sample.Rows{Data: data, K: cmp.Or(opts, &Options{}).Kernel}, err
}

// compare takes the bandwidth from both samples, blind to which a row is in, so
// that the permutation test is exact.
func compare(ctx context.Context, x, y sample.Set, opts *Options) (*Result, error) {
	o, err := opts.withDefaults()
	if err := cmp.Or(err, enoughRows("the first sample", x), enoughRows("the second sample", y)); err != nil {
		return nil, err
	}
	c, err := newComparison(o, x, y)
	if err != nil {
		return nil, err
	}
	both := x.Join(y)
	if rows, ok := both.(sample.Rows); ok {
		both = rows.Centred()
	}
	sets, err := candidates(ctx, both, o)
	if err != nil {
		return nil, err
	}
	for _, set := range sets {
		c.pools = append(c.pools, &pool{set: set, first: &rowSumCache{}})
	}
	return c.test(ctx)
}

func enoughRows(name string, s sample.Set) error {
	if s.Len() < 2 {
		return check.Inputf("%s has too few rows (%d); MMD needs at least 2 in each sample", name, s.Len())
	}
	return nil
}

// candidates returns the samples under each kernel to be tried, the default first.
func candidates(ctx context.Context, s sample.Set, o *Options) ([]sample.Set, error) {
	chosen, _, err := sample.Prepare(ctx, s, o.Backend)
	if err != nil || !o.Adaptive {
		return []sample.Set{chosen}, err
	}
	rows, numeric := s.(sample.Rows)
	name, median := sample.Describe(chosen)
	if !numeric || !kernelmat.NeedsBandwidth(rows.K) || median == 0 {
		return nil, check.Optionf("the adaptive test chooses a bandwidth, which %s does not leave open; "+
			"use a kernel such as gaussian, without sigma or gamma", name)
	}
	var sets []sample.Set
	for _, factor := range []float64{1, 2, 0.5, 0.25, 0.125} {
		sets = append(sets, sample.Rows{Data: rows.Data, K: kernelmat.WithBandwidth(rows.K, factor*median)})
	}
	return sets, nil
}
