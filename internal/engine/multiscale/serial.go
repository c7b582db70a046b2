package multiscale

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
)

// The persistence of a series is the coefficient φ of the AR(1) process whose mean is
// as uncertain as its own: 0 for independent rows, and near 1 for a random walk. The
// product of two independent series has the product of their persistences.

// SeriesRows is the most rows from which a persistence is estimated.
const SeriesRows = 10_000

const maxPersistence = 0.999

// Inflation is how many times a persistence multiplies the variance of a long sum.
func Inflation(persistence float64) float64 { return (1 + persistence) / (1 - persistence) }

// Persistence estimates it for a series, which it centres. That is the larger of the
// correlation of neighbours and of what the clear correlations at all lags imply.
func Persistence(series []float64) float64 {
	n := float64(len(series))
	floats.AddConst(-simd.Sum(series)/n, series)
	total := simd.Dot(series, series)
	if total < 1e-12*n {
		return maxPersistence
	}
	correlation := func(lag int) float64 { return math.Abs(simd.Dot(series[lag:], series[:len(series)-lag])) / total }
	inflation := 1.0
	for lag := 1; lag < len(series)/4; lag++ {
		r := correlation(lag)
		if r < 2/math.Sqrt(n) {
			break
		}
		inflation += 2 * r
	}
	phi := max(correlation(1), (inflation-1)/(inflation+1))
	return min(phi*(1+4/n), maxPersistence) // a short series understates it
}

// Persist makes [PValue] allow for serial correlation, as it shows in rows lo to hi-1.
func (b *Basis) Persist(lo, hi int) {
	if b.Cols == 0 {
		return
	}
	rows := dense.New(min(hi-lo, SeriesRows), b.Cols)
	b.Read(rows, lo)
	series := dense.Transpose(rows)
	b.persistence = make([]float64, b.Cols)
	for j := range b.persistence {
		b.persistence[j] = Persistence(dense.Row(series, j))
	}
}

// eachSeries visits the trend and the bend of the ranks of each column's first rows.
func eachSeries(x blas64.General, visit func(column int, series []float64)) {
	x = dense.Rows(x, 0, min(x.Rows, SeriesRows))
	for c := range x.Cols {
		values := dense.Clone(dense.Slice(x, 0, x.Rows, c, c+1)).Data
		levels := Ranked(values, 2)
		for _, feature := range levels.Table {
			for i, level := range levels.Codes {
				values[i] = feature[level]
			}
			visit(c, values)
		}
	}
}

// PersistenceOf returns the largest persistence among the columns of a set or, if it
// is not of rows, among a few features of its kernel.
func PersistenceOf(ctx context.Context, be backend.Backend, set sample.Set) (float64, error) {
	set = set.Slice(0, min(set.Len(), SeriesRows))
	rows, numeric := set.(sample.Rows)
	if !numeric {
		features, err := sample.Nystrom(ctx, set, 8, 0, be)
		if err == nil {
			rows.Data, err = features.Collect(ctx, be.Threads())
		}
		if err != nil {
			return 0, err
		}
	}
	return MostPersistent(rows.Data), nil
}

// MostPersistent returns the largest persistence among the columns of x.
func MostPersistent(x blas64.General) (most float64) {
	eachSeries(x, func(_ int, series []float64) { most = max(most, Persistence(series)) })
	return most
}

// Neighbours returns the column of x whose neighbouring rows are the most correlated,
// and that correlation. It is 0 unless it is large, and far beyond chance.
func Neighbours(x blas64.General) (column int, correlation float64) {
	eachSeries(x, func(c int, series []float64) {
		var sum, squares float64
		for i, v := range series[1:] {
			product := v * series[i]
			sum, squares = sum+product, squares+product*product
		}
		if r := sum / float64(len(series)); r > max(0.2, correlation) && sum > 4.5*math.Sqrt(squares) {
			column, correlation = c, r
		}
	})
	return column, correlation
}

// TooPersistent is the note for blocks that are shorter than they should be.
const TooPersistent = "the rows are so persistent, as those of a trend or a random walk are, that the p-value " +
	"may be too small; test their changes from row to row, or a longer stretch"

// BlockLength returns how many neighbouring rows of n must stay together.
//
// Blocks of length ℓ lose the share G/ℓ of a sum's variance, where G = 2φ/(1−φ²), and
// leave n/ℓ to be shuffled. √(G·n) balances the two. Enough is false if that leaves
// so few that the blocks had to be cut far shorter.
func BlockLength(persistence float64, n int) (length int, enough bool) {
	const fewestBlocks = 8
	rows := float64(n)
	wanted := math.Sqrt(2 * persistence / (1 - persistence*persistence) * rows)
	return max(1, int(min(max(wanted, math.Cbrt(rows)), rows/fewestBlocks))), wanted < 2*rows/fewestBlocks
}
