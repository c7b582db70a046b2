package multiscale

import (
	"context"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
)

// The persistence of a series is the coefficient φ of the AR(1) process whose mean is
// as uncertain as its own: 0 for independent rows, and near 1 for a random walk. The
// product of two independent series has the product of their persistences.

const (
	// The order of more than seriesRows rows is judged from that many, in runs of runRows.
	seriesRows, runRows = 5000, 100
	// Fewer rows than this cannot show that they are in order.
	fewestSeriesRows = 12
	maxPersistence   = 0.999
)

// Suspicion returns the p-value up to which neighbouring rows count as alike, which is any
// if they are declared serial. Independent rows that are taken for a series lose a little
// power, and correlation that passes unseen at this level does a test little harm.
func Suspicion(serial bool) float64 {
	if serial {
		return 1
	}
	return 0.03
}

// Inflation is how many times a persistence multiplies the variance of a long sum.
func Inflation(persistence float64) float64 { return (1 + persistence) / (1 - persistence) }

func persistenceAt(inflation float64) float64 { return (inflation - 1) / (inflation + 1) }

// centre subtracts its mean from a series, and returns the sum of its squares.
func centre(series []float64) float64 {
	floats.AddConst(-simd.Sum(series)/float64(len(series)), series)
	return simd.Dot(series, series)
}

func lagged(series []float64, lag int) float64 {
	return simd.Dot(series[lag:], series[:len(series)-lag])
}

// Persistence estimates it for a series, which it centres. That is the larger of the
// correlation of neighbours and of what the clear correlations at all lags imply.
func Persistence(series []float64) float64 {
	n, total := float64(len(series)), centre(series)
	if total < 1e-12*n {
		return 0
	}
	inflation := 1.0
	for lag := 1; lag < len(series)/4; lag++ {
		r := lagged(series, lag) / total
		if r < 2/math.Sqrt(n) {
			break
		}
		inflation += 2 * r
	}
	const alternation = 0.7 // beyond which rows take turns by design
	first := lagged(series, 1) / total
	phi := max(first, min(-first, alternation), persistenceAt(inflation))
	return min(phi*(1+4/n), maxPersistence) // a short series understates it
}

// Persist finds the persistence of each feature, which [PValue] needs for serial rows.
func (b *Basis) Persist() {
	if b.Cols == 0 {
		return
	}
	rows := dense.New(min(b.Rows, seriesRows), b.Cols)
	for lo, spread := 0, Spread(b.Rows); lo < rows.Rows; lo += runRows {
		b.Read(dense.Rows(rows, lo, min(lo+runRows, rows.Rows)), spread[lo])
	}
	b.persistence = nil
	for _, series := range dense.Split(dense.Transpose(rows)) {
		b.persistence = append(b.persistence, Persistence(series))
	}
}

// Spread returns the rows, of n, from which their order is judged: all, or runs of
// neighbours from start to end.
func Spread(n int) []int {
	rows := dense.Span(0, min(n, seriesRows))
	for i := 0; i < len(rows) && n > seriesRows; i++ {
		rows[i] = i/runRows*n/(seriesRows/runRows) + i%runRows
	}
	return rows
}

// SeriesOf returns the columns of a set or, if it is not of rows, a few features of its kernel.
func SeriesOf(ctx context.Context, be backend.Backend, set sample.Set) (blas64.General, error) {
	if rows, numeric := set.(sample.Rows); numeric {
		return rows.Data, nil
	}
	features, err := sample.Nystrom(ctx, set, 4, 0, be)
	if err != nil {
		return blas64.General{}, err
	}
	return features.Collect(ctx, be.Threads())
}

// series returns the column's first two features in each row: the trend and the bend of
// its ranks.
func (l *Levels) series() (all [][]float64) {
	for _, feature := range l.Table[:min(len(l.Table), 2)] {
		series := make([]float64, len(l.Codes))
		for i, level := range l.Codes {
			series[i] = feature[level]
		}
		all = append(all, series)
	}
	return all
}

// waves returns the coefficients of a series on its slowest cosines. For independent
// values, each has their variance.
func waves(series []float64, count int) []float64 {
	n := len(series)
	bins := make([]float64, min(n, 8*count))
	if n < 4*len(bins) { // bins so small would differ too much in size
		bins = series
	} else {
		for i := range bins {
			bins[i] = simd.Sum(series[i*n/len(bins) : (i+1)*n/len(bins)])
		}
	}
	coefficients := make([]float64, count)
	for k := range coefficients {
		wave := cmplx.Rect(1, math.Pi*float64(k+1)/float64(2*len(bins)))
		step := wave * wave
		for _, sum := range bins {
			coefficients[k] += sum * real(wave)
			wave *= step
		}
	}
	return floats.ScaleTo(coefficients, math.Sqrt(2/float64(n)), coefficients)
}

// slowWaves is how many waves of n rows count as slow. More would measure the variance
// of a long sum less noisily, but miss more of what is slower still.
func slowWaves(n int) int { return min(int(math.Round(math.Cbrt(float64(n)))), n/4) }

// disorder returns the p-value of the hypothesis that the values within each stretch are
// independent, from their neighbours and their slow waves. It centres the stretches.
func disorder(stretches ...[]float64) float64 {
	var n, total, products, squares, slow, freedom float64
	for _, series := range stretches {
		own := centre(series)
		for i, v := range series[1:] {
			product := v * series[i]
			products, squares = products+product, squares+product*product
		}
		w := waves(series, slowWaves(len(series)))
		products += own / float64(len(series)) // what centring takes
		n, total, slow, freedom = n+float64(len(series)), total+own, slow+simd.Dot(w, w), freedom+float64(len(w))
	}
	if n < fewestSeriesRows || total < 1e-12*n {
		return 1
	}
	variance := total / n
	neighbours := products * products / (total * variance) * Deviance(squares/(total*variance))
	return min(math.Erfc(math.Sqrt(neighbours/2))/0.75, distuv.ChiSquared{K: freedom}.Survival(slow/variance)/0.25, 1)
}

// disorder is the function of that name for the column's rows between the given cuts.
// The trend has most of the level.
func (l *Levels) disorder(cuts ...int) float64 {
	p := 1.0
	for j, series := range l.series() {
		var stretches [][]float64
		for i, hi := range cuts[1:] {
			stretches = append(stretches, series[cuts[i]:hi])
		}
		p = min(p, disorder(stretches...)/[]float64{0.8, 0.2}[j])
	}
	return p
}

// BlockLength returns how many neighbouring rows of n must stay together.
//
// Blocks of length ℓ lose the share G/ℓ of a sum's variance, where G = 2φ/(1−φ²), and
// leave n/ℓ to be shuffled. √(G·n) balances the two, with G taken half as large again,
// since noise makes a series' memory look shorter. Enough is false if that leaves too few
// blocks, or if the series remembers more than the runs of [Spread] can show.
func BlockLength(persistence float64, n int) (length int, enough bool) {
	const fewestBlocks = 6
	rows, memory := float64(n), 2*persistence/(1-persistence*persistence)
	wanted := math.Sqrt(1.5 * memory * rows)
	enough = wanted < rows/fewestBlocks && (n <= seriesRows || memory < runRows/4)
	return max(1, int(min(max(wanted, math.Cbrt(rows)), rows/fewestBlocks))), enough
}

// ByChanges is the note of a test on [Changes].
const ByChanges = "the series wander too slowly for their levels to be tested, so the p-value is that of their changes"

// Changes returns each row of x less an earlier one. The changes of independent series are
// independent too, and forget their past even if the series never do. A lag of several
// rows lets a slow change stand out from noise.
func Changes(x blas64.General) blas64.General {
	lag := min(max(x.Rows/50, 1), 8)
	changes := dense.Clone(dense.Rows(x, lag, x.Rows))
	for i := range changes.Rows {
		floats.Sub(dense.Row(changes, i), dense.Row(x, i))
	}
	return changes
}
