package spectral

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
)

// The search covers these powers of two times the median distance, and goes on
// down if interleaved classes have yet to come apart.
const lowestOctave, highestOctave = -9, 3

// flatShare of tr(Γ) is the change in tr(ΓK) that counts as none.
const flatShare = 0.01

// Bandwidth returns the σ that maximises tr(ΓK) on a sample of the rows, to
// about 1%. It is 1 if the sampled rows are all equal.
func Bandwidth(ctx context.Context, be backend.Backend, rows *blocks.Source, classes *Classes,
	from uint64,
) (float64, error) {
	size := min(max(200, rows.Rows/16, 8*classes.Count()), 800)
	picks := seed.Sample(seed.Stream(from), rows.Rows, size)
	slices.Sort(picks)
	sample, err := rows.Select(picks).Collect(ctx, be.Threads())
	if err != nil {
		return 0, err
	}
	class := make([]int, len(picks))
	for i := 1; i < len(picks); i++ {
		if class[i] = class[i-1]; classes.Of(picks[i]) != classes.Of(picks[i-1]) {
			class[i]++
		}
	}
	_, sampled := SortClasses(class, class[len(class)-1]+1)
	table := pairs(be, sample, sampled)
	defer release(table)
	squares, weights := dense.Row(table, 0), dense.Row(table, 1)
	median := positiveMedian(squares)
	if median < 1e-280 {
		return 1, nil
	}
	if sampled.Count() == 1 {
		return math.Sqrt(median), nil
	}
	k := make([]float64, min(len(squares), 2048))
	octave := maximise(func(octave float64) (sum float64) {
		for lo := 0; lo < len(squares); lo += len(k) {
			hi := min(len(squares), lo+len(k))
			simd.ExpScaled(k[:hi-lo], squares[lo:hi], -0.5/median*math.Exp2(-2*octave))
			sum += simd.Dot(k[:hi-lo], weights[lo:hi])
		}
		return sum
	}, flatShare*float64(sample.Rows)*(1-sampled.purity)/2)
	return math.Sqrt(median) * math.Exp2(octave), ctx.Err()
}

// pairs returns a column for each pair of rows: their squared distance, and their element of Γ.
func pairs(be backend.Backend, x blas64.General, classes *Classes) blas64.General {
	const strip = 32
	table := borrow(2, x.Rows*(x.Rows-1)/2)
	squares, weights := dense.Row(table, 0)[:0], dense.Row(table, 1)[:0]
	points, buf := pairwise.NewSet(be.WithThreads(1), x), borrow(strip, x.Rows)
	defer release(buf)
	gamma := make([]float64, x.Rows)
	for lo := 0; lo < x.Rows; lo += strip {
		hi := min(x.Rows, lo+strip)
		tile := dense.Of(hi-lo, hi, buf.Data)
		points.SquaredDistances(tile, dense.Rows(x, lo, hi), 0)
		classes.Runs(lo, hi, func(a, from, to int) {
			classes.gamma(gamma[:hi], a, 0)
			for i := from; i < to; i++ {
				squares = append(squares, dense.Row(tile, i)[:lo+i]...)
				weights = append(weights, gamma[:lo+i]...)
			}
		})
	}
	return table
}

// positiveMedian estimates the median of the elements of x that are not zero but for rounding.
func positiveMedian(x []float64) float64 {
	var sample []float64
	for _, stride := range []int{len(x)/255 + 1, 1} {
		for i := 0; i < len(x); i += stride {
			if x[i] > 0 {
				sample = append(sample, x[i])
			}
		}
		if len(sample) > 0 {
			slices.Sort(sample)
			top, _ := slices.BinarySearch(sample, 1e-24*sample[len(sample)-1])
			return sample[(top+len(sample))/2]
		}
	}
	return 0
}

// maximise returns the octave at which the sum over pairs, f, is greatest. It
// scans whole octaves, halves the step twice around the best, and ends at the
// vertex of a parabola.
//
// As σ shrinks K becomes the identity and f levels off at 0. If no σ does better
// than that by more than flat, they all tie, and it returns the widest of them.
func maximise(f func(octave float64) float64, flat float64) float64 {
	best, top, widest := 0.0, math.Inf(-1), math.NaN()
	for octave := float64(highestOctave); octave >= lowestOctave || top < -flat && octave >= 3*lowestOctave; octave-- {
		if v := f(octave); v > top {
			best, top = octave, v
		}
		if top >= -flat && math.IsNaN(widest) {
			widest = octave
		}
	}
	if math.Abs(top) <= flat {
		for step := 0.5; step > 0.01; step /= 2 {
			if f(widest+step) >= -flat {
				widest += step
			}
		}
		return widest
	}
	for step := 0.5; ; step /= 2 {
		below, above := f(best-step), f(best+step)
		switch {
		case step < 0.2:
			if bend := 2*top - below - above; bend > 0 {
				best += step * max(-1, min(1, (above-below)/(2*bend)))
			}
			return best
		case above > top && above >= below:
			best, top = best+step, above
		case below > top:
			best, top = best-step, below
		}
	}
}
