package hsic

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const (
	// undersmoothing divides the penalty that predicts best. The two variables'
	// regressions may share their bias, which would pass for dependence, while their
	// variance can be allowed for.
	undersmoothing = 8
	// determined is the share of a variance below which a residual is only rounding.
	determined = 1e-9
)

// regression is kernel ridge regression on what a conditional test is given. Each
// target gets the bandwidth and the penalty that suit it, by generalised
// cross-validation. In the principal components of a design, ridge only shrinks
// each coefficient, so that search costs next to nothing.
type regression struct {
	be      backend.Backend
	designs []*multiscale.Basis // one for each bandwidth
	leading blas64.General      // the first components of the widest kernel
}

// tame centres values on their median, and scales them as if their bulk were standard
// normal. Far beyond the given reach they grow only as a logarithm. Unlike ranks, this
// is smooth, so it keeps a smooth function of them smooth. Two values become 0 and 1.
func tame(values []float64, reach float64) (distinct int) {
	sorted := slices.Sorted(slices.Values(values))
	n := len(sorted)
	median, spread := sorted[n/2], (sorted[3*n/4]-sorted[n/4])/1.35
	sorted = slices.Compact(sorted)
	if len(sorted) <= 2 {
		for i, v := range values {
			values[i] = float64(cmp.Compare(v, sorted[0]))
		}
		return len(sorted)
	}
	if spread == 0 {
		spread = sorted[3*len(sorted)/4] - sorted[len(sorted)/4]
	}
	for i, v := range values {
		values[i] = reach * math.Asinh(min(max((v-median)/spread, -1e100), 1e100)/reach)
	}
	return len(sorted)
}

// newRegression builds, at each bandwidth, the features of a sum of kernels: a linear
// one, a Gaussian on each numeric column, and a Gaussian on all columns together. If
// only some columns are relevant, the narrower Gaussians are on those alone, since each
// idle column would thin out their landmarks.
func (r *run) newRegression(ctx context.Context, z blas64.General, relevant []int) (_ *regression, err error) {
	n, threads := z.Rows, r.Backend.Threads()
	if err := sample.Reserve(&r.budget, n, memory.Floats(n, 12*z.Cols+4*givenGroupFeatures)); err != nil {
		return nil, err
	}
	linear, tamed := dense.Transpose(z), dense.Transpose(z)
	var numeric []int
	for c := range z.Cols {
		tame(dense.Row(linear, c), 50)
		if tame(dense.Row(tamed, c), 2) > 2 {
			numeric = append(numeric, c)
		}
	}
	all, straight := dense.Transpose(tamed), blocks.Held(dense.Transpose(linear))
	type scope struct {
		x      blas64.General
		factor float64 // of the median distance
	}
	scopes := []scope{{all, 1}, {all, 2}}
	if len(relevant) == 0 || len(relevant) == z.Cols {
		scopes = append(scopes, scope{all, 0.5}, scope{all, 0.25})
	} else {
		few := dense.Transpose(dense.Gather(tamed, relevant))
		scopes = append(scopes, scope{few, 1}, scope{few, 0.5}, scope{few, 0.25})
	}
	if len(numeric) == 1 {
		scopes = append(scopes, scope{all, 0.125})
	}
	g, median := &regression{be: r.Backend}, 0.0
	for k, s := range scopes {
		factor := s.factor
		if k == 0 || s.x.Cols != scopes[k-1].x.Cols {
			if median, err = kernelmat.MedianBandwidth(dense.Mat(s.x), 0, r.Backend); err != nil {
				return nil, err
			}
		}
		r.Progress("regressing", len(g.designs), len(scopes))
		parts := []*blocks.Source{straight}
		add := func(x blas64.General, sigma float64, rank int) error {
			set := sample.Rows{Data: x, K: kernelmat.Gaussian{Sigma: sigma}}
			features, err := sample.Nystrom(ctx, set, rank, seed.Derive(r.Seed, landmarkStream), r.Backend)
			parts = append(parts, &features.Source)
			return err
		}
		rank := min(int(4*math.Sqrt(float64(n))), 160)
		err = add(s.x, factor*median, rank)
		for i := 0; i < len(numeric) && z.Cols > 1 && len(numeric) <= rank && err == nil; i++ {
			sigma := factor
			if s.x.Cols < z.Cols && !slices.Contains(relevant, numeric[i]) {
				sigma = 2
			}
			err = add(dense.Of(n, 1, dense.Row(tamed, numeric[i])), sigma, min(24, 3*rank/len(numeric)))
		}
		if err == nil && k == 0 {
			g.leading, err = leadingComponents(ctx, r.Backend, parts[1], min(modulators, 2*z.Cols))
		}
		if err != nil {
			return nil, err
		}
		design, err := multiscale.Principal(ctx, r.Backend, blocks.Join(parts...), 1e-11)
		if err != nil {
			return nil, err
		}
		if design.Cols > 0 {
			g.designs = append(g.designs, design)
			room := min(r.budget.Free()/float64(2*len(scopes)), 128<<20)
			if err := design.Keep(ctx, threads, room, new([]float64)); err != nil {
				return nil, err
			}
		}
	}
	return g, nil
}

// relevantColumns returns the columns of z on which x or y is seen to depend.
func (r *run) relevantColumns(ctx context.Context, z blas64.General, pair []*prepared) (relevant []int, err error) {
	const mostRows, mostColumns = 4000, 8
	if z.Cols < 3 {
		return nil, nil
	}
	rows := seed.Sample(seed.Stream(r.Seed, landmarkStream), z.Rows, mostRows)
	o := &SelectOptions{Independent: true, Seed: r.Seed, Backend: r.Backend, MaxMemory: r.budget.MaxMemory()}
	for _, v := range pair {
		target := Variable{func(string) (sample.Set, error) { return v.set.Pick(rows), nil }}
		chosen, err := Select(ctx, dense.Mat(dense.Gather(z, rows)), target, min(z.Cols, mostColumns), o)
		if errors.Is(err, fault.ErrInput) { // the variable is constant
			continue
		} else if err != nil {
			return nil, err
		}
		for _, f := range chosen.Features {
			if f.Significant && !slices.Contains(relevant, f.Column) {
				relevant = append(relevant, f.Column)
			}
		}
	}
	return relevant, nil
}

func leadingComponents(ctx context.Context, be backend.Backend, features *blocks.Source, count int,
) (blas64.General, error) {
	b, err := multiscale.Principal(ctx, be, features, 1e-4)
	if err != nil || b.Cols == 0 {
		return dense.New(features.Rows, 1), err
	}
	return firstColumns(b.Source, count).Collect(ctx, be.Threads())
}

func firstColumns(s *blocks.Source, most int) *blocks.Source {
	return s.Map(min(s.Cols, most), func(dst, src blas64.General) {
		dense.Copy(dst, dense.Slice(src, 0, src.Rows, 0, dst.Cols))
	})
}

// ridgeFit is one target's regression on one design.
type ridgeFit struct {
	design       *multiscale.Basis
	score        float64   // of generalised cross-validation
	coefficients []float64 // shrunk
	taken        []float64 // the share of each component's noise that the fit takes
}

// remove replaces each column of y with its residuals, scaled to a variance of 1. If
// studentise is set, rows of high leverage get residuals as large as the rest. It
// returns the share of each column's variance that is left, and the most degrees of
// freedom that one took.
func (g *regression) remove(ctx context.Context, y blas64.General, studentise bool,
) (left []float64, freedom float64, err error) {
	n, serial := float64(y.Rows), g.be.WithThreads(1)
	algebra.CentreColumns(y)
	left = meanSquares(y)
	fits := make([]ridgeFit, y.Cols)
	for _, design := range g.designs {
		sums, err := blocks.Total(ctx, design.Source, g.be.Threads(), blocks.Size, y.Cols, design.Cols, func(own blas64.General, lo int, block blas64.General) {
			serial.Gemm(blas.Trans, blas.NoTrans, 1/n, dense.Rows(y, lo, lo+block.Rows), block, 1, own)
		})
		if err != nil {
			return nil, 0, err
		}
		for c := range fits {
			if fit := tune(design, dense.Row(sums, c), left[c]); fits[c].design == nil || fit.score < fits[c].score {
				fits[c] = fit
			}
		}
	}
	for _, design := range g.designs {
		if !slices.ContainsFunc(fits, func(fit ridgeFit) bool { return fit.design == design }) {
			continue
		}
		err := design.Each(ctx, g.be.Threads(), blocks.Size, func(_, lo int, block blas64.General) {
			for i := range block.Rows {
				for c, fit := range fits {
					if fit.design == design {
						fit.subtract(&dense.Row(y, lo+i)[c], dense.Row(block, i), studentise)
					}
				}
			}
		})
		if err != nil {
			return nil, 0, err
		}
	}
	scales := meanSquares(y)
	for c, after := range scales {
		freedom, left[c], scales[c] = max(freedom, 1+floats.Sum(fits[c].taken)), after/left[c], 0
		if left[c] >= determined {
			scales[c] = 1 / math.Sqrt(after)
		}
	}
	algebra.ScaleColumns(y, scales)
	return left, freedom, nil
}

func meanSquares(y blas64.General) []float64 {
	squares := dense.Clone(y)
	simd.Mul(squares.Data, squares.Data)
	return dense.ColumnMeans(squares)
}

func (fit *ridgeFit) subtract(y *float64, features []float64, studentise bool) {
	*y -= simd.Dot(features, fit.coefficients)
	if studentise {
		var leverage float64
		for j, v := range features {
			leverage += fit.taken[j] * v * v
		}
		*y /= math.Sqrt(max(1-leverage/float64(fit.design.Rows), 1e-3))
	}
}

// tune chooses the penalty, given a target's least-squares coefficients and its variance.
func tune(design *multiscale.Basis, coefficients []float64, variance float64) ridgeFit {
	n, eigenvalues := float64(design.Rows), design.Scales[0].Weights
	fit := ridgeFit{design, math.Inf(1), make([]float64, design.Cols), make([]float64, design.Cols)}
	shrink := func(penalty float64) (trace, residual float64) {
		trace, residual = 1, variance
		for j, c := range coefficients {
			s := eigenvalues[j] / (eigenvalues[j] + penalty)
			fit.coefficients[j], fit.taken[j] = s*c, s*(2-s)
			trace, residual = trace+s, residual-fit.taken[j]*c*c
		}
		return trace, max(residual, 0)
	}
	var best, least float64
	for penalty := 1e3 * eigenvalues[0]; penalty > 1e-14*eigenvalues[0]; penalty /= 2 {
		trace, residual := shrink(penalty)
		if trace > 0.6*n {
			break
		}
		if score := residual / ((n - trace) * (n - trace)); score < fit.score {
			fit.score, best = score, penalty
		}
		least = penalty
	}
	shrink(max(best/undersmoothing, least))
	return fit
}
