package gp

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const (
	fewestTimes, mostTimes = 24, 1 << 14 // distinct values of a column that may be time
	fewestCycles           = 3
	// A season's wave explains at least this share of what a slow trend leaves, and its
	// power is this many times that of the frequencies around it.
	leastSeasonShare, leastProminence = 0.05, 20
	// The periodogram has oversampling frequencies for each cycle over a column's range.
	oversampling = 4
)

// season is a strong cycle of the targets along one column.
type season struct {
	column       int
	period, span float64
	// The targets' variance is that of a slow trend, of the cycle's wave, and the rest.
	slow, wave, rest float64
}

// findSeason returns the strongest cycle in any column, if there is one. It only
// proposes: the evidence decides.
func findSeason(p *problem[[]float64]) (best season, found bool) {
	y := p.detrended()
	for column := 0; column < p.columns && p.columns <= mostOwnScales; column++ {
		if s, ok := seasonAlong(p.be, columnOf(p.samples, column), slices.Clone(y)); ok && s.wave > best.wave {
			best, found = s, true
			best.column = column
		}
	}
	return best, found
}

// seasonAlong looks for a peak in the periodogram of y, which it overwrites. The times
// need not be evenly spaced: they are rounded to a fine grid.
func seasonAlong(be backend.Backend, times, y []float64) (s season, found bool) {
	distinct := slices.Compact(slices.Sorted(slices.Values(times)))
	if len(distinct) < fewestTimes {
		return s, false
	}
	n, first := float64(len(y)), distinct[0]
	s.span = distinct[len(distinct)-1] - first
	cubic := dense.New(4, len(y))
	for i, t := range times {
		for degree := range cubic.Rows {
			dense.Row(cubic, degree)[i] = math.Pow(2*(t-first)/s.span-1, float64(degree))
		}
	}
	total := simd.Dot(y, y) / n
	newNullSpace(cubic).remove(be, asRow(y))
	left := simd.Dot(y, y) / n

	resolved := min(len(distinct), mostTimes)
	grid := make([]float64, 4*oversampling<<bits.Len(uint(resolved)))
	for i, t := range times {
		grid[int(math.Round((t-first)/s.span*float64(len(grid)/oversampling)))] += y[i]
	}
	// The variance of the wave at each frequency, up to two times for each cycle.
	powers := make([]float64, oversampling*resolved/2)
	for f, c := range fourier.NewFFT(len(grid)).Coefficients(nil, grid)[:len(powers)] {
		powers[f] = 2 * math.Pow(cmplx.Abs(c)/n, 2)
	}
	const around = 10 * oversampling
	for f := fewestCycles * oversampling; f < len(powers)-1; f++ {
		power := powers[f]
		if power <= max(s.wave, leastSeasonShare*left, powers[f-1]) || power < powers[f+1] {
			continue
		}
		reach := min(around, f*2/3) // a wandering series has more power at every lower frequency
		if power > leastProminence*likelihood.Median(powers[f-reach:min(len(powers), f+reach)]) {
			// The peak of the parabola through three points.
			shift := (powers[f+1] - powers[f-1]) / (2 * (2*power - powers[f-1] - powers[f+1]))
			s.wave, s.period, found = power, s.span*oversampling/(float64(f)+shift), true
		}
	}
	s.slow, s.rest = max(total-left, s.wave), max(left-s.wave, s.wave/100)
	return s, found && left > 1e-20*total
}

// kernel returns a long trend, a season whose shape may drift, and irregularities of
// every length in all the columns. Several columns start at the given scales.
func (s season) kernel(columns int, scales []float64) kernelmat.Vector {
	type scaled = kernelmat.Scaled[[]float64]
	along := func(k kernelmat.Vector) kernelmat.Vector {
		if columns == 1 {
			return k
		}
		return kernelmat.On{Kernel: k, Columns: []int{s.column}}
	}
	var irregular kernelmat.Vector = kernelmat.RationalQuadratic{Sigma: s.period, Alpha: 1}
	if columns > 1 {
		irregular = kernelmat.ARD{Kernel: kernelmat.RationalQuadratic{Alpha: 1}, Scales: scales}
	}
	drift, shape := kernelmat.Gaussian{Sigma: s.span}, kernelmat.Periodic{Sigma: 1, Period: s.period}
	return kernelmat.Sum[[]float64]{
		scaled{Factor: s.slow, Kernel: along(kernelmat.Gaussian{Sigma: s.span / 2})},
		scaled{Factor: s.wave, Kernel: along(kernelmat.Product[[]float64]{drift, shape})},
		scaled{Factor: s.rest, Kernel: irregular},
	}
}
