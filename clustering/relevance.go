package clustering

import (
	"context"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

const (
	testRows   = 2000 // on which dependence is tested
	mostBins   = 8
	partners   = 200  // the most variables that each is tested against
	falseAlarm = 0.01 // the chance that independent variables show any dependence
)

// A variable is a column of numbers, or the columns of a category.
type variable struct {
	columns  []column
	category bool
}

// relevance returns a weight for each variable. It is 0 for one that has a single mode and depends
// on no other, since that cannot tell clusters apart. A category always has gaps between its levels,
// so for it only dependence counts.
func relevance(ctx context.Context, x blas64.General, variables []variable) ([]float64, error) {
	x = dense.Rows(x, 0, min(x.Rows, testRows))
	n := len(variables)
	binned, strongest := make([][]int, n), make([]float64, n)
	for i, v := range variables {
		binned[i] = v.bins(x)
	}
	level := falseAlarm / max(1, float64(n*min(n-1, partners))/2)
	for i := range n {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for j := i + 1; j < min(n, i+1+partners); j++ {
			d := dependence(binned[i], binned[j], level)
			strongest[i], strongest[j] = max(strongest[i], d), max(strongest[j], d)
		}
	}
	for i, v := range variables {
		strongest[i] = math.Pow(strongest[i], 0.25) // a weak dependence still counts for much
		if strongest[i] == 0 && !v.category && hasModes(v.columns[0].known(x)) {
			strongest[i] = 1
		}
	}
	return strongest, nil
}

// bins returns each row's bin, which is −1 for a blank. Rare levels share the last.
func (v *variable) bins(x blas64.General) []int {
	values := make([]float64, x.Rows)
	if !v.category {
		for i := range values {
			values[i] = v.columns[0].of(dense.Row(x, i))
		}
		return quantileBins(values)
	}
	bins, counts := slices.Repeat([]int{-1}, x.Rows), make([]float64, len(v.columns))
	for i := range bins {
		for level := range v.columns {
			if v.columns[level].of(dense.Row(x, i)) == 1 {
				bins[i] = level
				counts[level]--
			}
		}
	}
	order, rank := make([]int, len(counts)), make([]int, len(counts))
	floats.ArgsortStable(counts, order)
	for place, level := range order {
		rank[level] = min(place, mostBins-1)
	}
	for i, level := range bins {
		if level >= 0 {
			bins[i] = rank[level]
		}
	}
	return bins
}

// quantileBins cuts values into bins so few that a table of two has some rows in each cell.
func quantileBins(values []float64) []int {
	sorted := slices.DeleteFunc(slices.Clone(values), isBlank)
	slices.Sort(sorted)
	count := max(2, min(mostBins, int(math.Sqrt(float64(len(sorted))/8))))
	bins := slices.Repeat([]int{-1}, len(values))
	for i, v := range values {
		if !isBlank(v) {
			bins[i] = (sort.SearchFloat64s(sorted, v) + sort.SearchFloat64s(sorted, math.Nextafter(v, math.Inf(1)))) * count / (2*len(sorted) + 1)
		}
	}
	return bins
}

// dependence returns the normalised HSIC of two binned variables under delta kernels, which is χ²/n,
// less its mean under independence and at most 1. It is 0 unless its p-value is below level.
func dependence(a, b []int, level float64) float64 {
	var joint [mostBins][mostBins]float64
	var left, right [mostBins]float64
	var n float64
	for i, u := range a {
		if v := b[i]; u >= 0 && v >= 0 {
			joint[u][v]++
			left[u]++
			right[v]++
			n++
		}
	}
	var chi float64
	for u := range joint {
		for v, seen := range joint[u] {
			expected := left[u] * right[v] / max(n, 1)
			chi += (seen - expected) * (seen - expected) / max(expected, 2) // a rare cell proves nothing
		}
	}
	used := func(counts []float64) float64 {
		return float64(floats.Count(func(c float64) bool { return c > 0 }, counts))
	}
	freedom := (used(left[:]) - 1) * (used(right[:]) - 1)
	if n == 0 || freedom == 0 || (distuv.ChiSquared{K: freedom}).Survival(chi) > level {
		return 0
	}
	return min(1, (chi-freedom)/n)
}

// hasModes reports whether sorted values have a valley. Those of a few levels, such as counts, have none.
func hasModes(sorted []float64) bool {
	const fewLevels, sure = 10, 4
	shares := []float64{0.01, 0.025, 0.05, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95, 0.975, 0.99}
	levels := slices.Compact(slices.Clone(sorted))
	if len(levels) <= fewLevels {
		return false
	}
	gaps := floats.SubTo(make([]float64, len(levels)-1), levels[1:], levels[:len(levels)-1])
	slices.Sort(gaps)
	at := func(step int) float64 { return sorted[int(shares[step]*float64(len(sorted)))] }
	for i := range shares {
		for j := i + 1; j < len(shares); j++ {
			// A window must hold several levels, or rounding would make valleys.
			if at(j)-at(i) > 12*gaps[len(gaps)/2] && valley(sorted, at(i), at(j)) > sure {
				return true
			}
		}
	}
	return false
}

// valley returns by how many standard errors sorted values are sparser somewhere between a and b
// than at both. Under a density with one mode they are nowhere sparser, but for chance.
// A valley must also be a quarter deep, as many rows would make any ripple significant.
func valley(sorted []float64, a, b float64) float64 {
	const windows = 3
	half := (b - a) / (2 * windows)
	near := func(v float64) float64 {
		return float64(sort.SearchFloat64s(sorted, v+half) - sort.SearchFloat64s(sorted, v-half))
	}
	peak, low := min(near(a), near(b)), math.Inf(1)
	for _, share := range []float64{1. / 3, 0.5, 2. / 3} {
		low = min(low, near(a+share*(b-a)))
	}
	if low >= 0.75*peak {
		return 0
	}
	return (peak - low) / math.Sqrt(peak+low)
}
