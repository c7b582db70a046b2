package multiscale

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Serial returns which columns of x are series within its first m rows and within the
// rest, given their levels. It returns nil unless one is beyond the suspicion.
func Serial(x blas64.General, columns []*Levels, m int, suspicion float64) []bool {
	const eachSuspicion = 0.1
	samples := [][2]int{{0, m}, {m, x.Rows}}
	keys := [2][][]float64{Keys(dense.Rows(x, 0, m)), Keys(dense.Rows(x, m, x.Rows))}
	serial, found := make([]bool, len(columns)), suspicion >= 1
	for c, column := range columns {
		p := column.disorder(0, m, x.Rows)
		serial[c] = p <= eachSuspicion && !column.calmIn(m)
		for i, rows := range samples {
			if own := (&Levels{Codes: column.Codes[rows[0]:rows[1]], Table: column.Table}); serial[c] && keys[i] != nil {
				order := own.order(keys[i])
				serial[c] = !order.Sorted || !order.Independent() || 4*len(own.Codes) < x.Rows
			}
		}
		found = found || serial[c] && p <= suspicion/float64(len(columns))
	}
	if !found {
		return nil
	}
	return serial
}

// calmIn reports whether the first m rows are plainly independent. If the rest are not,
// that is a difference, such as a drift that sets in among them, and no excuse for one.
func (l *Levels) calmIn(m int) bool {
	const fewestRows, fewestEvents = 100, 30
	trend := l.series()[0][:m]
	total := centre(trend)
	simd.Mul(trend, trend)
	return m >= fewestRows && total*total > fewestEvents*simd.Dot(trend, trend) && l.disorder(0, m) > 0.2
}

// Discount makes tests of the first m rows against the rest allow for serial correlation.
// It returns how many rows count as one, under the first kernel.
//
// The variance of each feature's difference in means is measured by its slow waves within
// the samples. That gives a t statistic, whose square is then cut to that of an equally
// rare normal one.
func (b *Basis) Discount(ctx context.Context, m int) (float64, error) {
	const mostBins = 4096
	sizes := [2]int{m, b.Rows - m}
	width := 1 + max(sizes[0], sizes[1])/mostBins
	var bins [2][][]float64 // for each feature, its sums over runs of width rows
	difference := make([]float64, b.Cols)
	for s := 0; s < 2 && b.Cols > 0; s++ {
		sums := dense.New(sizes[s]/width+1, b.Cols)
		err := b.Slice(s*m, s*m+sizes[s]).Each(ctx, 1, blocks.Size, func(_, lo int, block blas64.General) {
			for i := range block.Rows {
				simd.Axpy(1, dense.Row(block, i), dense.Row(sums, (lo+i)/width))
			}
		})
		if err != nil {
			return 0, err
		}
		floats.AddScaled(difference, float64((1-2*s)*sums.Rows)/float64(sizes[s]), dense.ColumnMeans(sums))
		bins[s] = dense.Split(dense.Transpose(sums))
	}
	b.discounts = slices.Repeat([]float64{1}, b.Cols)
	var inflation float64
	for j := range b.discounts {
		variance, freedom := differenceVariance([2][]float64{bins[0][j], bins[1][j]}, sizes, width)
		independent := 1/float64(sizes[0]) + 1/float64(sizes[1])
		if square := difference[j] * difference[j]; square > 0 && variance > 0 {
			wallace := (8*freedom + 1) / (8*freedom + 3)
			b.discounts[j] = min(1, freedom*math.Log1p(square/variance/freedom)*wallace*wallace/(square/independent))
		}
		inflation += b.Scales[0].Weights[j] / floats.Sum(b.Scales[0].Weights) * variance / independent
	}
	return max(inflation, 1), nil
}

// differenceVariance estimates the variance of the difference of two samples' means, with
// its degrees of freedom, from their sums over runs of rows. The last sum of each is of
// the rows left over. An AR(1) process gives the spectrum's shape, and the waves its height.
func differenceVariance(bins [2][]float64, sizes [2]int, width int) (variance, freedom float64) {
	var total float64
	for s := range bins {
		if bins[s] = bins[s][:len(bins[s])-1]; len(bins[s]) > 0 {
			total += centre(bins[s])
		}
	}
	if total < 1e-12 {
		return 0, 0
	}
	// Noise hides a slow series from its neighbours, but not from longer runs.
	longest := max(len(bins[0]), len(bins[1]))
	rate, run := forgetting(bins, 1), longest/(6*max(1, slowWaves(longest*width)))
	rate = min(rate, forgetting(bins, max(1, run)), forgetting(bins, max(1, 2*run)))
	rate = max(rate, 2/float64(max(longest, 4)))
	var height float64
	for s, series := range bins {
		for k, w := range waves(series, min(slowWaves(sizes[s]), len(series)/4)) {
			frequency := math.Pi * float64(k+1) / float64(len(series))
			height, freedom = height+w*w*(1+frequency*frequency/(rate*rate))/float64(width), freedom+1
		}
		span := rate * float64(sizes[s]) / float64(width)
		variance += (1 + math.Expm1(-span)/span) / float64(sizes[s])
	}
	return variance * height / max(freedom, 1), freedom
}

// forgetting returns −log φ for centred series, from the correlation of the sums of
// neighbouring runs of the given length.
func forgetting(all [2][]float64, length int) float64 {
	var total, products, count float64
	for _, series := range all {
		sums := make([]float64, len(series)/length+1)
		for i, v := range series {
			sums[i/length] += v
		}
		total, products, count = total+simd.Dot(sums, sums), products+lagged(sums, 1), max(count, float64(len(sums)))
	}
	if !(products > 0) {
		return 1e3
	}
	return -math.Log(products/total*(1+4/count)) / float64(length) // a short series understates φ
}

// DiscountEach discounts the bases that are serial, and returns the most rows that count as one.
func DiscountEach(ctx context.Context, threads int, bases []*Basis, serial []bool, m int) (int, error) {
	inflations := make([]float64, len(serial)+1)
	err := parallel.Try(ctx, threads, len(serial), func(_, i int) (err error) {
		if serial[i] {
			inflations[i], err = bases[i].Discount(ctx, m)
		}
		return err
	})
	return max(1, int(math.Round(slices.Max(inflations)))), err
}

// Differences tests each basis for a difference between its first m rows and the rest.
func Differences(ctx context.Context, be backend.Backend, bases []*Basis, m int) ([]float64, error) {
	each := be.WithThreads(max(1, be.Threads()/len(bases)))
	label, pValues := Split(m, bases[0].Rows-m), make([]float64, len(bases))
	return pValues, parallel.Try(ctx, be.Threads(), len(bases), func(_, i int) (err error) {
		pValues[i], err = PValue(ctx, each, bases[i], label, 0)
		return err
	})
}
