package reduce

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const (
	ccaLandmarks = 128
	ccaFewest    = 12  // rows, of which two quarters are held out
	mercerRows   = 256 // on which a kernel is checked to be positive semidefinite
)

// CCA finds pairs of functions, one of the first columns of x and one of the second, that are most
// correlated. A row's coordinates are those of the first set and then those of the second, each
// with a variance of 1 over the training rows.
//
// Without a penalty any two sets would correlate perfectly. Half of the rows try each penalty, a quarter
// choose among them, and the last quarter give [Summary.Correlations]. The model then learns from all.
func CCA(ctx context.Context, x mat.Matrix, first, second []int, opts *Options) (*Model, error) {
	rows, o, err := prepare(x, opts)
	if err != nil {
		return nil, err
	}
	both := slices.Sorted(slices.Values(slices.Concat(first, second)))
	switch {
	case len(first) == 0 || len(second) == 0 || both[0] < 0 || both[len(both)-1] >= rows.Cols || len(slices.Compact(both)) < len(both):
		return nil, check.Optionf("kernel CCA needs two sets among the %d columns, with none in both", rows.Cols)
	case rows.Rows < ccaFewest:
		return nil, check.Inputf("kernel CCA needs at least %d rows, and there are %d", ccaFewest, rows.Rows)
	}
	n := rows.Rows
	rows = dense.Gather(rows, seed.Stream(o.Seed, 4).Perm(n))
	var p pair
	for side, columns := range [2][]int{first, second} {
		if p[side], err = sideOf(ctx, rows, columns, o); err != nil {
			return nil, err
		}
	}
	var summary Summary
	best, half := math.Inf(-1), p.moments(o.Backend, n/2)
	for _, penalty := range []float64{1e-1, 1e-2, 1e-3, 1e-4, 1e-5} {
		if err := p.solve(ctx, half, penalty, o); err != nil {
			return nil, err
		}
		if sum := floats.Sum(p.correlations(o.Backend, n/2, n*3/4)); sum > best {
			best, summary = sum, Summary{Penalty: penalty, Correlations: p.correlations(o.Backend, n*3/4, n)}
		}
	}
	if err := p.solve(ctx, p.moments(o.Backend, n), summary.Penalty, o); err != nil {
		return nil, err
	}
	summary.Correlations = append(summary.Correlations, make([]float64, o.Components)...)[:p[0].weights.Rows]
	var z [2]blas64.General
	for side, f := range p {
		if z[side], err = f.settle(ctx, o.Backend, rows); err != nil {
			return nil, err
		}
	}
	for c := range z[0].Rows {
		for side, f := range p {
			f.scale(c, sign(dense.Row(z[0], c))/stat.PopStdDev(dense.Row(z[side], c), nil))
		}
	}
	return &Model{rows.Cols, []part{p[0].part, p[1].part}, summary, o.Backend}, nil
}

func sideOf(ctx context.Context, rows blas64.General, columns []int, o *Options) (f *features, err error) {
	p := part{columns: slices.Clone(columns)}
	own := p.gather(dense.New(rows.Rows, len(columns)), rows)
	if p.kernel, err = kernelmat.ChooseBandwidth(o.Kernel, dense.Mat(own), o.Seed, o.Backend); err != nil {
		return nil, err
	}
	if err := checkMercer(ctx, dense.Rows(own, 0, min(own.Rows, mercerRows)), p.kernel, o); err != nil {
		return nil, err
	}
	return newFeatures(ctx, own, p, ccaLandmarks, o)
}

// A pair is the features of the two sets of columns.
type pair [2]*features

// moments are the products of a pair's features, each with itself and the first with the second.
type moments struct {
	own   [2]blas64.General
	cross blas64.General
}

func (p pair) moments(be backend.Backend, rows int) moments {
	return moments{[2]blas64.General{p[0].products(be, p[0], 0, rows), p[1].products(be, p[1], 0, rows)}, p[0].products(be, p[1], 0, rows)}
}

// solve sets the weights from the singular vectors of R₀⁻¹·C₀₁·R₁⁻ᵀ, where R·Rᵀ = C + penalty·tr(C)·I.
func (p pair) solve(ctx context.Context, m moments, penalty float64, o *Options) error {
	const rounding = 1e-10
	be := o.Backend
	var roots [2]blas64.General
	for side, c := range m.own {
		roots[side] = dense.Clone(c)
		trace := dense.Mat(c).Trace()
		if trace <= rounding*p[side].trace {
			return errConstant
		}
		for j := range c.Rows {
			dense.Row(roots[side], j)[j] += penalty * trace
		}
		if err := be.Cholesky(roots[side]); err != nil {
			return err
		}
	}
	t := dense.Clone(m.cross)
	be.SolveTriangular(blas.Left, blas.NoTrans, roots[0], t)
	be.SolveTriangular(blas.Right, blas.Trans, roots[1], t)
	left := algebra.Product(be, blas.NoTrans, blas.Trans, t, t)
	values, err := parallel.EigenSym(ctx, be, left)
	if err != nil {
		return err
	}
	count := min(o.Components, floats.Count(func(v float64) bool { return v > rounding }, values))
	if count == 0 {
		return check.Inputf("no function of one set of columns correlates with the other set at all; choose other columns")
	}
	left = dense.Rows(left, 0, count)
	for side, directions := range [2]blas64.General{left, algebra.Product(be, blas.NoTrans, blas.NoTrans, left, t)} {
		be.SolveTriangular(blas.Right, blas.NoTrans, roots[side], directions)
		p[side].along(be, directions)
	}
	return nil
}

// correlations returns that of each pair of coordinates over the rows from lo to hi-1.
func (p pair) correlations(be backend.Backend, lo, hi int) []float64 {
	var z [2]blas64.General
	for side, f := range p {
		z[side] = algebra.Product(be, blas.NoTrans, blas.Trans, f.weights, dense.Rows(f.kernel, lo, hi))
	}
	all := make([]float64, z[0].Rows)
	for c := range all {
		if r := stat.Correlation(dense.Row(z[0], c), dense.Row(z[1], c), nil); check.IsFinite(r) {
			all[c] = r
		}
	}
	return all
}
