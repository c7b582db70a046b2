package multiscale

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

const (
	rankLevels = 64
	// MaxCategories bounds the levels of a column of categories. The rarest share one.
	MaxCategories = 32
)

// Levels is a column in a byte for each row. Its features are functions of the
// row's level, with mean 0 and variance 1, and uncorrelated.
//
// The kernel of a numeric column is a Gaussian on its ranks u, scaled to (0, 1) and
// reflected at both ends. At every bandwidth σ its eigenfunctions are cos(πju), with
// eigenvalues exp(−(πjσ)²/2), so no column needs a factorisation.
type Levels struct {
	Codes []uint8
	Table [][]float64 // each feature's value at each level
	Tops  []float64   // each level's largest value, if they are of numbers

	shares      []float64 // of the rows, in each level
	frequencies []float64 // πj for each feature, or 0 for categories
	variances   []float64 // of what was new in each feature
}

// Ranked cuts numbers into levels of about equal size, with at most so many features.
func Ranked(values []float64, features int) *Levels {
	sorted, n := slices.Clone(values), len(values)
	slices.Sort(sorted)
	l := &Levels{Codes: make([]uint8, n)}
	for lo, hi, last := 0, 0, -1; lo < n; lo = hi {
		for hi < n && sorted[hi] == sorted[lo] {
			hi++
		}
		if bin := int(float64(lo+hi) / 2 / float64(n) * rankLevels); bin != last {
			l.Tops, l.shares, last = append(l.Tops, 0), append(l.shares, 0), bin
		}
		l.Tops[len(l.Tops)-1] = sorted[lo]
		l.shares[len(l.Tops)-1] += float64(hi-lo) / float64(n)
	}
	for i, v := range values {
		l.Codes[i] = uint8(sort.SearchFloat64s(l.Tops, v))
	}
	ranks := l.ranks()
	for j := 1; j <= features && len(l.Table) < len(l.Tops)-1; j++ {
		frequency, feature := math.Pi*float64(j), make([]float64, len(ranks))
		simd.Cos(floats.ScaleTo(feature, frequency, ranks))
		l.extend(feature, frequency)
	}
	return l
}

// ranks returns the middle rank of each level, from 0 to 1.
func (l *Levels) ranks() []float64 {
	ranks := floats.CumSum(make([]float64, len(l.shares)), l.shares)
	return floats.AddScaledTo(ranks, ranks, -0.5, l.shares)
}

// Categories has an indicator for each level, the commonest first.
func Categories(values []float64) *Levels {
	counts := map[float64]int{}
	var codes []float64
	for _, v := range values {
		counts[v]++
		if counts[v] == 1 {
			codes = append(codes, v)
		}
	}
	slices.SortStableFunc(codes, func(a, b float64) int { return cmp.Compare(counts[b], counts[a]) })
	l := &Levels{Codes: make([]uint8, len(values)), shares: make([]float64, min(len(codes), MaxCategories))}
	levelOf := map[float64]uint8{}
	for rank, code := range codes {
		level := min(rank, MaxCategories-1)
		levelOf[code] = uint8(level)
		l.shares[level] += float64(counts[code]) / float64(len(values))
	}
	for i, v := range values {
		l.Codes[i] = levelOf[v]
	}
	for level := range l.shares {
		feature := make([]float64, len(l.shares))
		feature[level] = 1
		l.extend(feature, 0)
	}
	return l
}

// Columns returns the levels of each column of x. Those listed are categories.
func Columns(ctx context.Context, threads int, x blas64.General, features int, categorical []int) ([]*Levels, error) {
	unordered := make([]bool, x.Cols)
	for _, c := range categorical {
		if c < 0 || c >= x.Cols {
			return nil, check.Optionf("there is no column %d to be categorical; give indices from 0 to %d", c, x.Cols-1)
		}
		unordered[c] = true
	}
	columns := make([]*Levels, x.Cols)
	together := min(8, 1+x.Cols/8) // a cache line, where the copy is small beside x
	return columns, parallel.Blocks(ctx, threads, x.Cols, together, func(_, lo, hi int) {
		values := dense.Transpose(dense.Slice(x, 0, x.Rows, lo, hi))
		for c := lo; c < hi && ctx.Err() == nil; c++ {
			if unordered[c] {
				columns[c] = Categories(dense.Row(values, c-lo))
			} else {
				columns[c] = Ranked(dense.Row(values, c-lo), features)
			}
		}
	})
}

// extend adds what is new in a feature, if anything is. Ties make features repeat.
func (l *Levels) extend(feature []float64, frequency float64) {
	weighted := make([]float64, len(feature))
	for range 2 { // once leaves too much rounding in a feature that is nearly known
		floats.AddConst(-floats.Dot(feature, l.shares), feature)
		floats.MulTo(weighted, feature, l.shares)
		for _, known := range l.Table {
			simd.Axpy(-simd.Dot(weighted, known), known, feature)
		}
	}
	if variance := floats.Dot(floats.MulTo(weighted, feature, l.shares), feature); variance > 1e-10 {
		floats.Scale(1/math.Sqrt(variance), feature)
		l.Table = append(l.Table, feature)
		l.frequencies, l.variances = append(l.frequencies, frequency), append(l.variances, variance)
	}
}

// Count returns the number of levels.
func (l *Levels) Count() int { return len(l.shares) }

// Weights returns the eigenvalue of each feature, at a bandwidth in units of rank.
// Those of categories are the delta kernel's.
func (l *Levels) Weights(sigma float64) []float64 {
	weights := slices.Clone(l.variances)
	for j, frequency := range l.frequencies {
		weights[j] *= math.Exp(-frequency * frequency * sigma * sigma / 2)
	}
	return weights
}

// source returns the features of rows that have the given levels.
func (l *Levels) source(codes []uint8) *blocks.Source {
	byLevel := dense.Transpose(dense.Of(len(l.Table), l.Count(), slices.Concat(l.Table...)))
	return blocks.New(len(codes), len(l.Table), func(dst blas64.General, lo int) {
		for i, level := range codes[lo : lo+dst.Rows] {
			copy(dense.Row(dst, i), dense.Row(byLevel, int(level)))
		}
	})
}
