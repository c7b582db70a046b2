// Package multiscale tests for dependence under several kernels at once.
//
// The kernels of one variable, from coarse to fine, share their eigenfunctions and
// differ only in their eigenvalues. So one cross-covariance of two variables' features
// gives HSIC under every pair of kernels, as a weighted sum of its squares. Numbers
// enter by their ranks, which no wild cell can distort.
package multiscale

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/crosscov"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Basis is features with mean 0 and variance 1 that are uncorrelated, and the
// kernels that weigh them. A constant variable has no features.
type Basis struct {
	*blocks.Source
	Scales []Scale
	// Coarse tells that the features leave out some of what the variable holds.
	Coarse bool

	levels      *Levels   // if the features are those of one column
	persistence []float64 // of each feature, once Persist is called
	discounts   []float64 // of each feature's squared covariance, once Discount is called
}

// Scale is one kernel.
type Scale struct {
	// Weights are its eigenvalues.
	Weights []float64
	// Prior is its share of a test's level. Those of a basis sum to 1.
	Prior float64
}

// The bandwidths in units of rank, where the median distance is 0.29. The first sees
// only a trend, the second a bend too, and the last about ten waves. Smooth
// dependence is the commonest, so it gets most of the level.
var rankScales = []struct{ sigma, prior float64 }{{0.5, 0.6}, {0.18, 0.28}, {0.09, 0.07}, {0.04, 0.05}}

// Features is the number that the finest of those kernels needs, and ColumnFeatures the
// number that each gets where many columns are tested.
const Features, ColumnFeatures = 24, 16

// Bases returns the basis of each column.
func Bases(columns []*Levels) (bases []*Basis) {
	for _, column := range columns {
		bases = append(bases, column.Basis())
	}
	return bases
}

// Basis returns the column's features under all its kernels.
func (l *Levels) Basis() *Basis {
	b := &Basis{Source: l.source(l.Codes), levels: l}
	switch {
	case b.Cols <= 1:
		b.Scales = powers(l.variances, 1)
	case l.frequencies[0] == 0:
		b.Scales, b.Coarse = powers(l.variances, 1, 0.25), l.Count() == MaxCategories
	default:
		for _, s := range rankScales {
			b.Scales = append(b.Scales, Scale{l.Weights(s.sigma), s.prior})
		}
	}
	return b
}

// powers raises eigenvalues to each exponent. A high one keeps the leading features,
// as a wide kernel does, and a low one gives the fine features more say.
func powers(eigenvalues []float64, exponents ...float64) (scales []Scale) {
	for _, exponent := range exponents {
		s := Scale{make([]float64, len(eigenvalues)), 1 / float64(len(exponents))}
		for j, v := range eigenvalues {
			s.Weights[j] = math.Pow(v/eigenvalues[0], exponent)
		}
		scales = append(scales, s)
	}
	return scales
}

// Joint returns a basis of at most the given rank for several columns together, from
// the Gaussian kernel on their ranks.
func Joint(ctx context.Context, be backend.Backend, columns []*Levels, rank int, from uint64) (*Basis, error) {
	x := dense.New(len(columns[0].Codes), len(columns))
	for c, column := range columns {
		ranks := column.ranks()
		for i, level := range column.Codes {
			x.Data[i*x.Stride+c] = ranks[level]
		}
	}
	k, err := kernelmat.ChooseBandwidth(nil, dense.Mat(x), 0, be)
	if err != nil {
		return nil, err
	}
	return OfSet(ctx, be, sample.Rows{Data: x, K: k}, rank, from)
}

// OfSet returns a basis of at most the given rank from a set's own kernel, which is
// its first scale.
func OfSet(ctx context.Context, be backend.Backend, set sample.Set, rank int, from uint64) (*Basis, error) {
	features, err := sample.Nystrom(ctx, set, rank, from, be)
	if err != nil {
		return nil, err
	}
	b, err := Principal(ctx, be, &features.Source, 1e-7)
	if err == nil {
		b.Scales, b.Coarse = powers(b.Scales[0].Weights, 1, 2, 0.5, 0.25), true
	}
	return b, err
}

// Plain returns b under its first kernel alone.
func (b *Basis) Plain() *Basis {
	plain := *b
	plain.Scales = []Scale{{b.Scales[0].Weights, 1}}
	return &plain
}

// Principal returns the principal components of some features, down to the given
// share of the largest variance. Their one scale has the variances as its weights.
func Principal(ctx context.Context, be backend.Backend, features *blocks.Source, least float64) (*Basis, error) {
	// Features are taken about their first row, or centring them later would cancel.
	n, width, serial := float64(features.Rows), features.Cols, be.WithThreads(1)
	origin := dense.New(1, width)
	features.Read(origin, 0)
	sums, err := blocks.Reduce(ctx, features, be.Threads(), blocks.Size, func() *scatter {
		return &scatter{be: serial, origin: origin.Data, sum: make([]float64, width), gram: dense.New(width, width)}
	})
	if err != nil {
		return nil, err
	}
	axes, mean, variances := sums.gram, sums.sum, make([]float64, width)
	floats.Scale(1/n, mean)
	be.Gram(blas.Trans, -1, dense.Of(1, width, mean), 1/n, axes)
	if be.EigenSym(axes, variances) != nil {
		return nil, crosscov.Overflow()
	}
	kept := 0
	for ; kept < width && variances[kept] > max(least*variances[0], 0); kept++ {
		floats.Scale(1/math.Sqrt(variances[kept]), dense.Row(axes, kept))
	}
	floats.Add(mean, origin.Data)
	shift := make([]float64, kept)
	for j := range shift {
		shift[j] = -simd.Dot(dense.Row(axes, j), mean)
	}
	components := features.Map(kept, func(dst, src blas64.General) {
		for i := range dst.Rows {
			copy(dense.Row(dst, i), shift)
		}
		serial.Gemm(blas.NoTrans, blas.Trans, 1, src, dense.Rows(axes, 0, kept), 1, dst)
	})
	return &Basis{Source: components, Scales: []Scale{{variances[:kept], 1}}}, nil
}

// scatter sums rows and their outer products, about an origin.
type scatter struct {
	be                  backend.Backend
	origin, sum, buffer []float64
	gram                blas64.General
}

func (s *scatter) Add(_ int, block blas64.General) {
	block = dense.Centre(&s.buffer, block, s.origin)
	for i := range block.Rows {
		simd.Axpy(1, dense.Row(block, i), s.sum)
	}
	s.be.Gram(blas.Trans, 1, block, 1, s.gram)
}

func (s *scatter) Merge(other *scatter) {
	floats.Add(s.sum, other.sum)
	floats.Add(s.gram.Data, other.gram.Data)
}

// Split returns the basis of the label that tells the first m rows from the next n.
func Split(m, n int) *Basis {
	total := float64(m + n)
	l := &Levels{Codes: make([]uint8, m+n), shares: []float64{float64(m) / total, float64(n) / total}}
	for i := range n {
		l.Codes[m+i] = 1
	}
	l.extend([]float64{1, 0}, 0)
	return l.Basis()
}

// Weigh returns Σ xⱼ·yₖ·cellsⱼₖ.
func Weigh(cells blas64.General, x, y Scale) (sum float64) {
	for j := range cells.Rows {
		sum += x.Weights[j] * simd.Dot(dense.Row(cells, j), y.Weights[:cells.Cols])
	}
	return sum
}
