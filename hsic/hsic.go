// Package hsic measures and tests statistical dependence with the
// Hilbert-Schmidt Independence Criterion.
//
// With kernel matrices K and L of two variables and the centring matrix H, HSIC
// is tr(KHLH)/(n−1)². Under a kernel such as the Gaussian it tends to zero only
// if the variables are independent, so it finds what correlation misses.
//
// A [Variable] holds numbers, labels, or samples of any type with a kernel.
// [Test] estimates HSIC and its p-value, [TestJoint] takes three or more
// variables, [TestPairs] tests every pair, and [TestGiven] tests for dependence
// beyond what other columns explain. [Select] and [Screen] find the columns on which a
// target depends. All allow for serial correlation among the rows, unless
// Options.Independent is set.
package hsic

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/crosscov"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
)

// Estimates are the estimators of HSIC between two variables.
type Estimates struct {
	// Biased is tr(KHLH)/(n−1)².
	Biased float64
	// Unbiased is the U-statistic of Song et al. (2012). It may be negative.
	Unbiased float64
	// Normalized is HSIC(x,y)/√(HSIC(x,x)·HSIC(y,y)) for the biased estimator,
	// between 0 and 1. It is also called H*, or centred kernel alignment.
	Normalized float64
	// NormalizedUnbiased is the same ratio for the unbiased estimator.
	NormalizedUnbiased float64
}

// Kernel says which kernel compared the observations of a variable.
type Kernel struct {
	// Name is the kernel as an expression, with its parameters.
	Name string
	// Bandwidth is its σ, or 0 if it has none.
	Bandwidth float64
}

// Calibration says where a p-value came from: how a test, of this package or of package
// mmd, found what its statistic would be if there were no effect.
type Calibration struct {
	Null Null `json:"null"`
	// Permutations counts the random arrangements or, if Exhaustive, all of them.
	Permutations int  `json:"permutations"`
	Exhaustive   bool `json:"exhaustive"`
	// Approximate tells that the statistic, too, is of the low-rank kernels of [Linear].
	Approximate bool `json:"approximate"`
	// Robust tells that the p-value is that of several kernels, as Options.Robust asks.
	Robust bool `json:"robust"`
	// Block is how many neighbouring rows counted as one. It is 0 for independent rows.
	Block int `json:"block,omitempty"`
	// Seed is that of the options.
	Seed uint64 `json:"seed"`
}

// Result is the outcome of a test of independence.
type Result struct {
	// Statistic is Estimates.Biased for two variables. For more it is dHSIC, the
	// V-statistic of Pfister et al. (2018), and Estimates is zero.
	Statistic float64
	Estimates Estimates
	// PValue is the chance of so large a statistic under independence. It is never 0.
	PValue float64

	Calibration

	Rows    int
	Kernels []Kernel // one for each variable
	// Notes tell of anything that limits the result, such as a constant variable.
	Notes []string
}

// Test tests whether x and y are independent.
func Test(ctx context.Context, x, y Variable, opts *Options) (*Result, error) {
	return TestJoint(ctx, []Variable{x, y}, opts)
}

// TestJoint tests whether the variables are jointly independent, which is more
// than independence of each pair. For two variables it is [Test].
func TestJoint(ctx context.Context, variables []Variable, opts *Options) (*Result, error) {
	r, all, err := begin(ctx, variables, nil, opts)
	if err != nil {
		return nil, err
	}
	r.Robust = r.Robust && len(all) == 2
	if err := cmp.Or(r.findOrders(ctx, all), r.expand(ctx, all)); err != nil {
		return nil, err
	}
	if len(all) == 2 {
		err = r.factoriseFor(ctx, all)
	} else if r.Null == Linear {
		err = check.Optionf("the linear null is for two variables; "+
			"test %d jointly with the gamma or the permutation null", len(all))
	}
	if err != nil {
		return nil, err
	}
	if r.Null == "" {
		if r.Null = Gamma; r.cost(all)*permute.Default <= permute.Affordable {
			r.Null = Permutation
		}
	}
	if r.Null == Linear {
		if err := r.approximate(ctx, all); err != nil {
			return nil, err
		}
	}
	return r.test(ctx, all)
}

const (
	// maxExactRows is the most rows for which the default statistic is exact.
	maxExactRows = 100_000
	// largeRows is the number from which permutations are no nearer the level than the linear null.
	largeRows = 30_000
)

// factoriseFor settles on the linear null if the rows are too many for any other, or are
// many and it would cut nothing from the kernels. It looks
// for exact factors unless that null has no use for them.
func (r *run) factoriseFor(ctx context.Context, all []*prepared) error {
	n := all[0].set.Len()
	if r.Null == "" && n > maxExactRows {
		r.Null = Linear
	}
	if r.Null == Linear && n > sample.PoolRows {
		return nil
	}
	err := r.factorise(ctx, all)
	cut := func(v *prepared) bool { return !v.factored() || v.factor.Cols > r.Rank }
	if r.Null == "" && n > largeRows && !slices.ContainsFunc(all, cut) {
		r.Null = Linear
	}
	return err
}

func (r *run) newResult(all []*prepared) *Result {
	res := &Result{PValue: 1, Calibration: Calibration{Null: r.Null, Robust: r.Robust, Seed: r.Seed}, Rows: all[0].set.Len()}
	for _, v := range all {
		name, bandwidth := sample.Describe(v.set)
		res.Kernels = append(res.Kernels, Kernel{name, bandwidth})
		if v.constant {
			res.Notes = append(res.Notes, fmt.Sprintf("%s is constant, and so independent of everything", v.name))
		}
	}
	return res
}

// test runs the test whose null has been settled.
func (r *run) test(ctx context.Context, all []*prepared) (*Result, error) {
	res := r.newResult(all)
	varying := len(all) - len(res.Notes)
	if least := 4*len(all) - 2; r.Null == Gamma && res.Rows < least {
		return nil, check.Inputf("%d rows are too few for the gamma null, which needs %d for %d variables; "+
			"use the permutation null", res.Rows, least, len(all))
	}
	if r.Serial {
		res.Block = 1
	}
	if varying < 2 {
		return res, nil
	}
	if standIn := r.standIn(res, all); standIn != nil {
		return res, r.testStandIn(ctx, res, all, standIn)
	}
	err := r.measure(ctx, res, all)
	if err == nil && r.Robust && r.Null != Permutation {
		err = r.joinInLinearTime(ctx, res, all)
	}
	return res, err
}

// testAnew is test for variables that have no more than their samples and their order.
func (r run) testAnew(ctx context.Context, all []*prepared) (_ *Result, err error) {
	for _, v := range all {
		if v.set, v.source, err = sample.Prepare(ctx, v.set, r.Backend); err != nil {
			return nil, err
		}
		v.constant = sample.Constant(v.source)
	}
	if err = r.expand(ctx, all); err == nil && len(all) == 2 {
		err = r.factoriseFor(ctx, all)
	}
	if err == nil && r.Null == Linear {
		err = r.approximate(ctx, all)
	}
	if err != nil {
		return nil, err
	}
	return r.test(ctx, all)
}

// measure sets the statistic, and its p-value under the null.
func (r *run) measure(ctx context.Context, res *Result, all []*prepared) error {
	if r.Null != Linear {
		return r.testExact(ctx, res, all)
	}
	x, y := all[0].features, all[1].features
	covariance, p, err := multiscale.Linear(ctx, r.Backend, x, y)
	if err == nil {
		res.Estimates = estimates(&covariance.Summary)
		res.Statistic, res.PValue, res.Approximate = res.Estimates.Biased, p, !x.Exact || !y.Exact
	}
	return err
}

func (r *run) testExact(ctx context.Context, res *Result, all []*prepared) error {
	var moments moments
	var scale float64 // bounds the statistic of any arrangement, times n²
	if len(all) == 2 {
		summary, err := r.summarise(ctx, all)
		if err != nil {
			return err
		}
		res.Estimates = estimates(summary)
		res.Statistic = res.Estimates.Biased
		if r.Null == Gamma && summary.Degenerate() {
			return nil
		}
		moments, scale = centredMoments(summary), math.Sqrt(summary.Inner[0][0])*math.Sqrt(summary.Inner[1][1])
	} else {
		sums, err := r.stream(ctx, sources(all))
		if err != nil {
			return err
		}
		moments = sums.moments()
		res.Statistic, scale = max(moments.statistic, 0), math.Abs(sums.product)/100
	}
	if r.Null == Gamma {
		res.PValue = moments.gammaPValue()
		return nil
	}
	plan := permute.Orders(res.Rows, len(all)-1, r.Permutations, r.Seed).InBlocks(res.Block)
	res.Permutations, res.Exhaustive = plan.Permutations(), plan.Exhaustive
	route, _ := r.cheapestRoute(all)
	statistics, err := route(ctx, plan, all)
	if err != nil {
		return err
	}
	var joint permute.Joint
	if joint.Add(statistics, ownShare, 1e-10*scale); r.Robust {
		products, fixed := permute.Products{Backend: r.Backend, Progress: r.Progress}, []*multiscale.Basis{all[0].basis}
		err = multiscale.Permute(ctx, products, plan, r.budget, fixed, all[1].basis, &joint, 1-ownShare)
	}
	if res.PValue = joint.PValue(); r.Robust && !plan.Exhaustive {
		res.PValue = joint.MidPValue()
	}
	return err
}

// summarise returns the exact sums of two variables.
func (r *run) summarise(ctx context.Context, pair []*prepared) (*crosscov.Summary, error) {
	if x, y := pair[0], pair[1]; x.factored() && y.factored() {
		covariance, err := crosscov.OfFeatures(ctx, r.Backend, sample.Held(x.factor), sample.Held(y.factor))
		if err != nil {
			return nil, err
		}
		return &covariance.Summary, nil
	}
	sums, err := r.stream(ctx, sources(pair))
	if err != nil {
		return nil, err
	}
	return sums.summary(), nil
}

func estimates(s *crosscov.Summary) Estimates {
	n := s.Rows
	biased, unbiased := max(s.Inner[0][1], 0), s.UCentred(0, 1)
	e := Estimates{Biased: biased / ((n - 1) * (n - 1)), Unbiased: unbiased / (n * (n - 3))}
	if s.Inner[0][0] > 0 && s.Inner[1][1] > 0 {
		e.Normalized = min(biased/math.Sqrt(s.Inner[0][0])/math.Sqrt(s.Inner[1][1]), 1)
	}
	// A matrix that is constant off its diagonal leaves only rounding here.
	if x, y := s.UCentred(0, 0), s.UCentred(1, 1); x > 1e-12*s.Inner[0][0] && y > 1e-12*s.Inner[1][1] && min(x, y) > 0 {
		e.NormalizedUnbiased = unbiased / math.Sqrt(x) / math.Sqrt(y)
	}
	return e
}
