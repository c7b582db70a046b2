package metric

import (
	"context"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/order"
)

// role is what a code says of its input. Codes of one role share a part of their stretch.
type role int

const (
	amount role = iota // softly clipped
	rank
	ramp // rises across one range of ranks, so that squared distances between ramps add up like |u − v|
	flag
	effect // of a level on the target
	roles
)

const (
	mostRamps   = 8
	evenKnots   = 64
	spikeShare  = 0.03 // of the rows, with which a number's commonest value gets a flag
	softClip    = 4    // deviations
	mostFlags   = 32   // of a category
	leastLevel  = 2    // rows that a level needs for a code of its own
	badgeWidth  = 16   // signs that stand for a level, where flags would be too many
	mostBadges  = 4096
	effectPrior = 5 // rows of no effect, which each level is given
	effectFolds = 10
	mostEffects = 4 // of a category, for so many of the scores
)

// design is the codebook of a fit.
type design struct {
	book    layer.Codebook
	owners  []int // for each code, the number of its input
	roles   []role
	inputs  int
	tallies []tally
}

// tally is a coder whose values come from other rows of the same level: their number, or their mean slope.
type tally struct {
	coder  int
	output int     // or −1 for the number
	levels []int32 // of each row
}

// code is one code at each of a coder's knots.
type code struct {
	role   role
	values []float64
}

// add centres the codes on the sample's values, and makes them the table of a new coder.
func (d *design) add(c layer.Coder, sample []float64, codes []code) {
	if len(codes) == 0 {
		return
	}
	shares := make([]float64, len(c.Knots))
	for _, v := range sample {
		shares[int(c.Place(v)+0.5)] += 1 / float64(len(sample))
	}
	c.Table = dense.New(len(c.Knots), len(codes))
	for j, own := range codes {
		mean := floats.Dot(shares, own.values)
		for k, v := range own.values {
			dense.Row(c.Table, k)[j] = v - mean
		}
		d.owners, d.roles = append(d.owners, d.inputs), append(d.roles, own.role)
	}
	d.book = append(d.book, c)
}

func tabulate(r role, knots []float64, of func(v float64) float64) code {
	values := make([]float64, len(knots))
	for k, v := range knots {
		values[k] = of(v)
	}
	return code{r, values}
}

func flagOf(knots []float64, at, height float64) code {
	c := code{flag, make([]float64, len(knots))}
	c.values[slices.Index(knots, at)] = height
	return c
}

// quantiles returns the distinct values that cut the sorted ones into about so many even ranges.
func quantiles(sorted []float64, ranges int) []float64 {
	if distinct := slices.Compact(slices.Clone(sorted)); len(distinct) <= ranges+1 {
		return distinct
	}
	cuts := make([]float64, ranges+1)
	for k := range cuts {
		cuts[k] = sorted[k*(len(sorted)-1)/ranges]
	}
	return slices.Compact(cuts)
}

// numberCodes returns the knots and codes of a number with the given sorted values.
func numberCodes(in columns.Input, sorted []float64, ramps int) (knots []float64, codes []code) {
	n := len(sorted)
	if knots = quantiles(sorted, evenKnots); len(knots) == 1 {
		return nil, nil
	} else if distinct := quantiles(sorted, n); len(distinct) == 2 {
		return knots, []code{flagOf(knots, knots[1], 2)}
	}
	below := func(v float64) int { return sort.SearchFloat64s(sorted, v) }
	upTo := func(v float64) int { return sort.Search(n, func(i int) bool { return sorted[i] > v }) }
	rankOf := func(v float64) float64 { return float64(below(v)+upTo(v)) / float64(2*n) }

	cuts, spike := quantiles(sorted, max(1, ramps)), knots[0]
	for _, v := range knots {
		if upTo(v)-below(v) > upTo(spike)-below(spike) {
			spike = v
		}
	}
	spiked := ramps > 0 && len(knots) > 2*mostRamps && float64(upTo(spike)-below(spike)) > max(spikeShare*float64(n), 4*float64(n/len(knots)))
	for tail := n / evenKnots / 2; tail > 0; tail /= 2 {
		knots = append(knots, sorted[tail], sorted[n-1-tail])
	}
	knots = append(knots, sorted[max(0, below(spike)-1)], sorted[min(n-1, upTo(spike))], min(in.Low, sorted[0]), max(in.High, sorted[n-1]))
	knots = slices.Compact(slices.Sorted(slices.Values(append(knots, cuts...))))

	spread := (sorted[n*9/10]/2 - sorted[n/10]/2) / 1.28 // a normal's deviation
	if spread == 0 {
		spread = (sorted[n-1]/2 - sorted[0]/2) / softClip
	}
	clipped := func(v float64) float64 { return math.Sin(math.Atan2(v/2-sorted[n/2]/2, spread*softClip/2)) }
	deviation := max(stat.PopStdDev(tabulate(amount, sorted, clipped).values, nil), 1e-3)
	codes = append(codes, tabulate(amount, knots, func(v float64) float64 { return clipped(v) / deviation }))
	if ramps == 0 {
		return knots, codes
	}
	codes = append(codes, tabulate(rank, knots, func(v float64) float64 { return math.Sqrt(12) * rankOf(v) }))
	for k := 1; k < len(cuts) && len(cuts) > 2; k++ {
		low, high, height := rankOf(cuts[k-1]), rankOf(cuts[k]), 2/math.Sqrt(float64(len(cuts)-1))
		codes = append(codes, tabulate(ramp, knots, func(v float64) float64 { return height * max(0, min(1, (rankOf(v)-low)/(high-low))) }))
	}
	if spiked {
		codes = append(codes, flagOf(knots, spike, 1))
	}
	return knots, codes
}

// addNumber codes the values of an input, which it sorts.
func (d *design) addNumber(c layer.Coder, values []float64, ramps int) {
	slices.Sort(values)
	knots, codes := numberCodes(c.Input, values, ramps)
	c.Knots = knots
	d.add(c, values, codes)
}

// addCategory gives each common level a flag or, of many, a badge of random signs. Either way two
// levels are about equally far apart, so the kernel has a term for every cross of categories.
// Many levels also get tallies.
func (f *fit) addCategory(in columns.Input, values []float64) {
	c := layer.Coder{Input: in, Levels: slices.Compact(slices.Sorted(slices.Values(dense.Pick(values, f.rows))))}
	counts, levels := make([]float64, len(c.Levels)+1), make([]int32, len(values))
	for _, row := range f.rows {
		levels[row] = int32(sort.SearchFloat64s(c.Levels, values[row]))
		counts[levels[row]]++
	}
	common := slices.DeleteFunc(order.LargestFirst(counts), func(k int) bool { return counts[k] < leastLevel })
	if len(common) == 0 || len(c.Levels) == 1 {
		return
	}
	many, own := len(common) > mostFlags, c
	common = common[:min(len(common), mostBadges)]
	slices.Sort(common)
	own.Levels = dense.Pick(c.Levels, common)
	slots := make([]float64, len(counts))
	for k := range len(common) + 1 {
		own.Knots = append(own.Knots, float64(k))
	}
	floats.AddConst(float64(len(common)), slots)
	for k, level := range common {
		slots[level] = float64(k)
	}
	own.Values = own.Knots
	var codes []code
	switch rng := seed.Stream(f.seed, in.Column); {
	case many:
		for range badgeWidth {
			signs := tabulate(flag, own.Knots, func(float64) float64 { return float64(2*rng.IntN(2)-1) * math.Sqrt(2.0/badgeWidth) })
			signs.values[len(common)] = 0
			codes = append(codes, signs)
		}
	case len(c.Levels) == 2:
		codes = append(codes, flagOf(own.Knots, 0, 2))
	default:
		for _, k := range own.Knots[:len(common)] {
			codes = append(codes, flagOf(own.Knots, k, math.Sqrt2))
		}
	}
	sample := make([]float64, len(f.rows))
	for i, row := range f.rows {
		sample[i] = slots[levels[row]]
	}
	f.add(own, sample, codes)
	for output := -1; many && output < min(f.Targets.Outputs(), mostEffects); output++ {
		t := tally{len(f.book), output, levels}
		_, each := f.count(t, len(c.Levels), f.rows)
		if f.addNumber(c, dense.Pick(each, f.rows), 0); len(f.book) > t.coder {
			f.tallies, f.roles[len(f.roles)-1] = append(f.tallies, t), effect
			f.inputs++ // a tally may matter where the level itself does not
			f.owners[len(f.owners)-1] = f.inputs
		}
	}
}

// count returns a tally's value for each level, as the given rows have it, and that for each of
// the fit's rows. One of the given rows reads only the other folds, as it will never be new.
func (f *fit) count(t tally, levels int, rows []int) (values, each []float64) {
	const all = effectFolds
	sums, weights := dense.New(levels+1, all+1), dense.New(levels+1, all+1)
	e, curvature := f.Targets.Expansion(), 0.0
	for _, row := range rows {
		slope, weight := 1.0, 0.0
		if t.output >= 0 {
			e.At(row, nil)
			slope, weight = f.Targets.Weights[row]*e.Slope[t.output], f.Targets.Weights[row]*e.Curvature[t.output]
		}
		for _, fold := range []int{int(f.folds[row]), all} {
			dense.Row(sums, int(t.levels[row]))[fold] += slope
			dense.Row(weights, int(t.levels[row]))[fold] += weight
		}
		curvature += weight / float64(len(rows))
	}
	value := func(sum, weight float64) float64 {
		if t.output < 0 {
			return math.Log1p(sum)
		}
		return sum / (weight + effectPrior*curvature + 1e-300)
	}
	values, each = make([]float64, levels+1), make([]float64, f.X.Rows)
	for k := range values { // shrunk as far as a training row's
		const seen = 1 - 1.0/effectFolds
		values[k] = value(seen*dense.Row(sums, k)[all], seen*dense.Row(weights, k)[all])
	}
	for _, row := range f.rows {
		each[row] = values[t.levels[row]]
	}
	for _, row := range rows {
		sum, weight, fold := dense.Row(sums, int(t.levels[row])), dense.Row(weights, int(t.levels[row])), f.folds[row]
		each[row] = value(sum[all]-sum[fold], weight[all]-weight[fold])
	}
	return values, each
}

// newDesign codes the inputs, with as many ramps as the plan has room for.
func (f *fit) newDesign(ctx context.Context, inputs []columns.Input) error {
	f.folds, _ = f.CrossFit(f.rows, effectFolds, seed.Stream(f.seed))
	values := dense.New(len(inputs), f.X.Rows)
	err := f.X.Each(ctx, f.Threads(), blocks.Size, func(_, lo int, block blas64.General) {
		for i := range block.Rows {
			for g, in := range inputs {
				v := in.Value(dense.Row(block, i))
				if !in.Category {
					v = max(in.Low, min(v, in.High))
				}
				dense.Row(values, g)[lo+i] = v
			}
		}
	})
	ramps := f.ramps(len(inputs))
	for g := 0; g < len(inputs) && err == nil && len(f.owners) < 2*f.codes; g++ {
		if in := inputs[g]; in.Category {
			f.addCategory(in, dense.Row(values, g))
		} else {
			f.addNumber(layer.Coder{Input: in}, dense.Pick(dense.Row(values, g), f.rows[:min(len(f.rows), poolRows)]), ramps)
		}
		if len(f.owners) > 0 {
			f.inputs = f.owners[len(f.owners)-1] + 1
		}
		err = ctx.Err()
	}
	return err
}

// table is the fit's rows as a codebook reads them.
type table struct {
	book   layer.Codebook
	places []float32
}

func (t table) codes(rows []int) blas64.General { return t.book.Gather(t.places, rows) }

// read returns the table whose tallies know only the given rows.
func (f *fit) read(ctx context.Context, threads int, known []int) (table, error) {
	t := table{slices.Clone(f.book), make([]float32, f.X.Rows*len(f.book))}
	each := make([][]float64, len(f.tallies))
	for k, tally := range f.tallies {
		c := &t.book[tally.coder]
		c.Values, each[k] = f.count(tally, len(c.Levels), known)
	}
	return t, f.X.Each(ctx, threads, blocks.Size, func(_, lo int, block blas64.General) {
		for i := range block.Rows {
			places := t.places[(lo+i)*len(t.book):]
			t.book.Read(places, dense.Row(block, i))
			for k, tally := range f.tallies {
				places[tally.coder] = t.book[tally.coder].Place(each[k][lo+i])
			}
		}
	})
}
