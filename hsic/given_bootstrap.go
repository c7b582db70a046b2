package hsic

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
)

const (
	// Dependence that changes sign with what is given shows only in products with the
	// features of that. So many of each variable's, and at most so many of those, are tried.
	modulatedFeatures, modulators = 2, 8
	modulatedShare                = 0.2
	// maxTerms bounds the signs of one draw. Beyond it, neighbouring rows share one.
	maxTerms = 2048
	// A mean square below lowRatio is more than noise.
	lowRatio = 0.7
)

// terms returns sums over runs of rows of the products of the two variables' features,
// and after them, the leading products times each column of z. It also returns each
// product's mean square, which is about 1 if its factors are independent.
func terms(f, g, z blas64.General, runs int) (sums blas64.General, ratios []float64) {
	p, q := min(f.Cols, modulatedFeatures), min(g.Cols, modulatedFeatures)
	width := f.Cols*g.Cols + p*q*z.Cols
	sums, ratios = dense.New(runs, width), make([]float64, width)
	row := make([]float64, width)
	for i := range f.Rows {
		for j, v := range dense.Row(f, i) {
			floats.ScaleTo(row[j*g.Cols:(j+1)*g.Cols], v, dense.Row(g, i))
		}
		for cell := range p * q {
			floats.ScaleTo(row[f.Cols*g.Cols+cell*z.Cols:][:z.Cols], row[cell/q*g.Cols+cell%q], dense.Row(z, i))
		}
		simd.Axpy(1, row, dense.Row(sums, i*runs/f.Rows))
		simd.Mul(row, row)
		simd.Axpy(1/float64(f.Rows), row, ratios)
	}
	return sums, ratios
}

// weighing is one statistic of the squared sums of the terms.
type weighing struct {
	share float64 // of the level
	of    func(squares []float64) float64
	draws []float64
}

// weighings has one for each pair of kernels, the widest first, and two for the products
// with the columns of z: of the two trends alone, and of all.
func weighings(x, y *unexplained, z blas64.General) (all []weighing) {
	p, q := x.features.Cols, y.features.Cols
	for _, a := range x.scales {
		for _, b := range y.scales {
			all = append(all, weighing{share: (1 - modulatedShare) * a.Prior * b.Prior, of: func(squares []float64) float64 {
				return multiscale.Weigh(dense.Of(p, q, squares), a, b)
			}})
		}
	}
	return append(all,
		weighing{share: modulatedShare / 2, of: func(s []float64) float64 { return simd.Sum(s[p*q:][:z.Cols]) }},
		weighing{share: modulatedShare / 2, of: func(s []float64) float64 { return simd.Sum(s[p*q:]) }})
}

// bootstrap compares the sums of the products with sums under random signs.
func (r *run) bootstrap(ctx context.Context, res *Result, x, y *unexplained, z blas64.General) error {
	n, runs := float64(res.Rows), min(res.Rows/max(res.Block, 1), maxTerms)
	plan, all := permute.Plan{Count: cmp.Or(r.Permutations, permute.Default) + 1}, weighings(x, y, z)
	if err := r.budget.Check(memory.Floats(plan.Count, len(all)+2), "the bootstrap", "ask for fewer draws"); err != nil {
		return err
	}
	for i := range all {
		all[i].draws = make([]float64, plan.Count)
	}
	sums, ratios := terms(x.features, y.features, z, runs)
	serial := r.Backend.WithThreads(1)
	err := plan.Run(ctx, r.Backend.Threads(), 64, r.Progress, func(_, lo, hi int) error {
		signs, squares := dense.New(hi-lo, runs), dense.New(hi-lo, sums.Cols)
		for b := range hi - lo {
			rng := seed.Stream(r.Seed, lo+b)
			for i := range runs {
				signs.Data[b*runs+i] = float64(rng.Uint64()&2) - 1
			}
		}
		serial.Gemm(blas.NoTrans, blas.NoTrans, 1, signs, sums, 0, squares)
		simd.Mul(squares.Data, squares.Data)
		for _, w := range all {
			for b := range hi - lo {
				w.draws[lo+b] = w.of(dense.Row(squares, b))
			}
		}
		return nil
	})

	observed := dense.ColumnMeans(sums)
	floats.Scale(float64(runs), observed)
	simd.Mul(observed, observed)
	res.Statistic, res.Permutations = all[0].of(observed)/(n*n), plan.Permutations()
	// The draws understate a sum's variance where rare values have not met, and since
	// fitted residuals are a little correlated. The observed sums are shrunk to match.
	for c, ratio := range ratios {
		observed[c] *= min(ratio/lowRatio, 1) * (1 - min(x.freedom, y.freedom)/n)
	}
	var joint permute.Joint
	for _, w := range all {
		w.draws[0] = w.of(observed)
		joint.Add(w.draws, w.share, 1e-9*n)
	}
	res.PValue = joint.PValue()
	return err
}
