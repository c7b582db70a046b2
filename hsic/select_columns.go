package hsic

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// The kernel of a numeric column is a Gaussian on its ranks u, scaled to (0, 1)
// and reflected at both ends. Its eigenfunctions are cos(πju), with eigenvalues
// exp(−(πjσ)²/2), so no column needs a factorisation.
const (
	rankSigma     = 0.15
	rankFeatures  = 6
	rankLevels    = 64
	maxCategories = 32 // the rarest share one level
)

// column is a column's kernel in a byte for each row. Its features are functions
// of the row's level, with mean 0 and variance 1, and uncorrelated.
type column struct {
	levels  []uint8
	table   [][]float64 // each feature's value at each level
	weights []float64   // the kernel's eigenvalues
}

func rankColumns(ctx context.Context, x blas64.General, categorical []int, threads int) ([]column, error) {
	unordered := make([]bool, x.Cols)
	for _, c := range categorical {
		if c < 0 || c >= x.Cols {
			return nil, check.Optionf("there is no column %d to be categorical; give indices from 0 to %d", c, x.Cols-1)
		}
		unordered[c] = true
	}
	columns := make([]column, x.Cols)
	const cacheLine = 8
	return columns, parallel.Blocks(ctx, threads, x.Cols, cacheLine, func(_, lo, hi int) {
		values := dense.Transpose(dense.Slice(x, 0, x.Rows, lo, hi))
		for c := lo; c < hi && ctx.Err() == nil; c++ {
			if unordered[c] {
				columns[c] = categoryColumn(dense.Row(values, c-lo))
			} else {
				columns[c] = rankColumn(dense.Row(values, c-lo))
			}
		}
	})
}

func rankColumn(values []float64) column {
	sorted, n := slices.Clone(values), len(values)
	slices.Sort(sorted)
	var tops, shares []float64 // each level's largest value and share of the rows
	for lo, hi, last := 0, 0, -1; lo < n; lo = hi {
		for hi < n && sorted[hi] == sorted[lo] {
			hi++
		}
		if bin := int(float64(lo+hi) / 2 / float64(n) * rankLevels); bin != last {
			tops, shares, last = append(tops, 0), append(shares, 0), bin
		}
		tops[len(tops)-1] = sorted[lo]
		shares[len(shares)-1] += float64(hi-lo) / float64(n)
	}
	c := column{levels: make([]uint8, n)}
	for i, v := range values {
		c.levels[i] = uint8(sort.SearchFloat64s(tops, v))
	}
	for j := 1.0; j <= rankFeatures; j++ {
		feature, below := make([]float64, len(shares)), 0.0
		for level, share := range shares {
			feature[level] = math.Cos(math.Pi * j * (below + share/2))
			below += share
		}
		frequency := math.Pi * j * rankSigma
		c.extend(feature, shares, math.Exp(-frequency*frequency/2))
	}
	return c
}

// categoryColumn has an indicator for each level, the commonest first.
func categoryColumn(values []float64) column {
	counts := map[float64]int{}
	var codes []float64
	for _, v := range values {
		if counts[v]++; counts[v] == 1 {
			codes = append(codes, v)
		}
	}
	slices.SortStableFunc(codes, func(a, b float64) int { return cmp.Compare(counts[b], counts[a]) })
	shares, levelOf := make([]float64, min(len(codes), maxCategories)), map[float64]uint8{}
	for rank, code := range codes {
		level := min(rank, maxCategories-1)
		levelOf[code] = uint8(level)
		shares[level] += float64(counts[code]) / float64(len(values))
	}
	c := column{levels: make([]uint8, len(values))}
	for i, v := range values {
		c.levels[i] = levelOf[v]
	}
	for level := range shares {
		feature := make([]float64, len(shares))
		feature[level] = 1
		c.extend(feature, shares, 1)
	}
	return c
}

// extend adds what is new in a feature, if anything is. Ties make features repeat.
func (c *column) extend(feature, shares []float64, weight float64) {
	weighted := make([]float64, len(shares))
	floats.AddConst(-floats.Dot(feature, shares), feature)
	for _, known := range c.table {
		floats.AddScaled(feature, -floats.Dot(floats.MulTo(weighted, feature, shares), known), known)
	}
	if variance := floats.Dot(floats.MulTo(weighted, feature, shares), feature); variance > 1e-12 {
		floats.Scale(1/math.Sqrt(variance), feature)
		c.table, c.weights = append(c.table, feature), append(c.weights, weight*variance)
	}
}

// expand writes feature j of the rows from lo on.
func (c *column) expand(dst []float64, j, lo int) {
	table := c.table[j]
	for i, level := range c.levels[lo : lo+len(dst)] {
		dst[i] = table[level]
	}
}

// features returns up to count of the first features as rows, each scaled by the
// root of its eigenvalue.
func (c *column) features(count int) blas64.General {
	f := dense.New(min(count, len(c.weights)), len(c.levels))
	for j := range f.Rows {
		c.expand(dense.Row(f, j), j, 0)
		floats.Scale(math.Sqrt(c.weights[j]), dense.Row(f, j))
	}
	return f
}

func (c *column) spectrum() spectrum {
	return spectrum{floats.Sum(c.weights), floats.Dot(c.weights, c.weights)}
}

// alignment is the normalised HSIC between two columns that are not constant.
func (c *column) alignment(other *column) float64 {
	inner := meanProducts(c.features(maxCategories), other.features(maxCategories))
	return inner / math.Sqrt(c.spectrum().squares*other.spectrum().squares)
}

// meanProducts returns ‖A·Bᵀ/n‖², which for centred features in rows is their HSIC.
func meanProducts(a, b blas64.General) float64 {
	var sum float64
	for i := range a.Rows {
		for j := range b.Rows {
			mean := simd.Dot(dense.Row(a, i), dense.Row(b, j)) / float64(a.Cols)
			sum += mean * mean
		}
	}
	return sum
}

// products returns the centred product of each row of a with each row of b.
func products(a, b blas64.General) blas64.General {
	p := dense.New(a.Rows*b.Rows, a.Cols)
	for i := range p.Rows {
		row := floats.MulTo(dense.Row(p, i), dense.Row(a, i/b.Rows), dense.Row(b, i%b.Rows))
		floats.AddConst(-simd.Sum(row)/float64(len(row)), row)
	}
	return p
}

// spectrum is the sum of a covariance's eigenvalues, and the sum of their squares.
type spectrum struct{ sum, squares float64 }

func spectrumOf(features blas64.General) spectrum {
	s := spectrum{squares: meanProducts(features, features)}
	for i := range features.Rows {
		s.sum += simd.Dot(dense.Row(features, i), dense.Row(features, i)) / float64(features.Cols)
	}
	return s
}

// evidence puts values of n·HSIC for different kernels on one scale. It is minus
// the logarithm of the Chernoff bound on the p-value under the gamma null, and is
// negative below that null's mean.
func evidence(statistic float64, a, b spectrum) float64 {
	mean, variance := a.sum*b.sum, 2*a.squares*b.squares
	if !(variance > 0) {
		return 0
	}
	ratio := max(statistic/mean, 1e-9)
	return math.Copysign(mean*mean/variance*(ratio-1-math.Log(ratio)), ratio-1)
}
