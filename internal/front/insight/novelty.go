package insight

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

const (
	neighbours = 5
	// The reference rows bound the time of one test and the size of the model file.
	mostReference, leastReference = 256, 32
	referenceCells                = 1 << 13
	// mismatch is the squared distance between two categories, which is also the mean
	// one between two values of a standardised number.
	mismatch = 2
)

// Novelty is a conformal test of whether a row is like the training rows. A row's score
// is its mean distance from the nearest few of some reference rows, and its p-value
// the share of training rows that score as high.
//
// Distances are between points. A point has a level for each input of categories,
// which equals another or does not, and then coordinates.
type Novelty struct {
	categories, others []dataset.Input

	scales    []float64 // of the coordinates
	reference blas64.General
	scores    []float64 // of training rows, sorted
}

// newNovelty returns a test that can make points, though not yet scaled ones.
func newNovelty(inputs []dataset.Input) (n *Novelty, coordinates int) {
	n = new(Novelty)
	for _, in := range inputs {
		if in.Categories != nil {
			n.categories = append(n.categories, in)
			coordinates++
		} else {
			n.others = append(n.others, in)
			coordinates += in.Width
		}
	}
	return n, coordinates
}

// level numbers the category of an input, and is −1 for one that training did not have.
func level(row []float64, in dataset.Input) float64 {
	if in.Width == 1 { // a code, or the only category
		return row[in.Offset]
	}
	return float64(slices.Index(row[in.Offset:][:in.Width], 1))
}

// point appends the point of an encoded row, before scaling. An input of categories has
// a coordinate too, which marks the unknown ones.
func (n *Novelty) point(dst, row []float64) []float64 {
	for _, in := range n.categories {
		dst = append(dst, level(row, in))
	}
	for _, v := range dst[len(dst)-len(n.categories):] {
		dst = append(dst, min(v, 0))
	}
	for _, in := range n.others {
		dst = append(dst, row[in.Offset:][:in.Width]...)
	}
	return dst
}

// forgetLoneLevels marks as unknown each level of the samples that only one of all the
// rows has. Without that row it would be unknown, as new rows' levels are about as often.
func forgetLoneLevels(inputs []dataset.Input, all blas64.General, samples ...blas64.General) {
	for _, in := range inputs {
		if len(in.Categories) < 2 {
			continue
		}
		counts := make([]int, len(in.Categories)+2) // from the level −1 to that of missing cells
		for i := range all.Rows {
			counts[1+int(level(dense.Row(all, i), in))]++
		}
		for _, sample := range samples {
			for _, row := range dense.Split(sample) {
				if counts[1+int(level(row, in))] == 1 {
					clear(row[in.Offset:][:in.Width])
					row[in.Offset] = -1
				}
			}
		}
	}
}

// clocks names the time, and the dates that move with it. New rows come later than the
// training rows, and are no stranger for that.
func clocks(inputs []dataset.Input, x blas64.General, time string) (names []string) {
	at := slices.IndexFunc(inputs, func(in dataset.Input) bool { return in.Name == time })
	if at < 0 {
		return nil
	}
	const together = 0.9
	times := column(nil, x, inputs[at].Offset)
	for k, in := range inputs {
		if k == at || in.Kind == dataset.Date && stat.Correlation(times, column(nil, x, in.Offset), nil) > together {
			names = append(names, in.Name)
		}
	}
	return names
}

// learnNovelty takes rows in random order, and the first of them as they may be kept.
// The muted inputs get a scale at which they do not count.
func learnNovelty(inputs []dataset.Input, x, kept blas64.General, muted []string, be backend.Backend) *Novelty {
	n, coordinates := newNovelty(inputs)
	width := len(n.categories) + coordinates
	pointsOf := func(x blas64.General) blas64.General {
		data := make([]float64, 0, x.Rows*width)
		for i := range x.Rows {
			data = n.point(data, dense.Row(x, i))
		}
		return dense.Of(x.Rows, width, data)
	}
	size := min(x.Rows, mostReference, max(leastReference, referenceCells/width))
	points := pointsOf(x)
	n.reference = pointsOf(dense.Rows(kept, 0, size))
	isMuted := make([]bool, 2*len(n.categories), width)
	for _, in := range n.others {
		isMuted = append(isMuted, slices.Repeat([]bool{slices.Contains(muted, in.Name)}, in.Width)...)
	}
	var values, centres []float64
	for j := len(n.categories); j < width; j++ {
		values = column(values, points, j)
		centre, scale := spread(values)
		if isMuted[j] {
			scale = 1e100
		}
		centres, n.scales = append(centres, limited(centre/scale)), append(n.scales, scale)
	}
	for _, point := range append(dense.Split(points), dense.Split(n.reference)...) {
		n.scale(point)
	}
	n.calibrate(points, centres, be)
	return n
}

// calibrate scores the points, of which the first gave the reference and leave themselves
// out. A matrix product finds their neighbours. It rounds too much to give the distances.
func (n *Novelty) calibrate(points blas64.General, centres []float64, be backend.Backend) {
	const blockRows = 128
	levels := len(n.categories)
	centred := dense.Centre(new([]float64), dense.Slice(points, 0, points.Rows, levels, points.Cols), centres)
	reference := dense.Centre(new([]float64), dense.Slice(n.reference, 0, n.reference.Rows, levels, points.Cols), centres)
	norms, products := make([]float64, reference.Rows), dense.New(blockRows, reference.Rows)
	for k, row := range dense.Split(reference) {
		norms[k] = floats.Dot(row, row)
	}
	for i, point := range dense.Split(points) {
		if i%blockRows == 0 {
			block := dense.Rows(centred, i, min(i+blockRows, points.Rows))
			be.Gemm(blas.NoTrans, blas.Trans, -2, block, reference, 0, dense.Rows(products, 0, block.Rows))
		}
		rough := dense.Row(products, i%blockRows) // the squared distances, less a constant
		floats.Add(rough, norms)
		for k := 0; levels > 0 && k < len(rough); k++ {
			rough[k] += mismatches(point[:levels], dense.Row(n.reference, k))
		}
		if i < len(rough) {
			rough[i] = math.Inf(1)
		}
		n.scores = append(n.scores, n.score(point, rough))
	}
	slices.Sort(n.scores)
}

// spread returns the mean and the standard deviation of normal values, which it
// overwrites. It ignores the wildest values, and the scale is larger for a long tail,
// which would otherwise drown the other columns.
func spread(values []float64) (centre, scale float64) {
	const tail, normalRange = 0.005, 5.15 // the width of the middle 99% of a normal
	cut := 1 + int(tail*float64(len(values)))
	low := values[smallest(values, cut)[cut-1]]
	floats.Scale(-1, values)
	high, whole := -values[smallest(values, cut)[cut-1]], floats.Max(values)-floats.Min(values)
	if low == high {
		return low, max(cmp.Or(whole, 1)/normalRange, math.SmallestNonzeroFloat64)
	}
	for i, v := range values {
		values[i] = max(low, min(-v, high))
	}
	centre, sd := stat.PopMeanStdDev(values, nil)
	return centre, max((high-low)/normalRange, sd, math.SmallestNonzeroFloat64)
}

// smallest returns the places of the k smallest values, from the smallest up.
func smallest(values []float64, k int) []int {
	places, worst := make([]int, 0, k+1), math.Inf(1)
	for i, v := range values {
		if v < worst {
			at := len(places)
			for places = append(places, i); at > 0 && values[places[at-1]] > v; at-- {
				places[at] = places[at-1]
			}
			if places[at] = i; len(places) >= k {
				places, worst = places[:k], values[places[k-1]]
			}
		}
	}
	return places
}

func (n *Novelty) scale(point []float64) {
	coordinates := point[len(n.categories):]
	for j, v := range coordinates {
		coordinates[j] = limited(v / n.scales[j])
	}
}

// limited keeps the square of a coordinate finite.
func limited(v float64) float64 { return max(-1e100, min(v, 1e100)) }

func mismatches(levels, other []float64) (squared float64) {
	for j, v := range levels {
		if v != other[j] {
			squared += mismatch
		}
	}
	return squared
}

func (n *Novelty) squaredDistance(point []float64, k int) float64 {
	other, levels := dense.Row(n.reference, k)[:len(point)], len(n.categories)
	squared := mismatches(point[:levels], other)
	for j := levels; j < len(point); j++ {
		squared += (point[j] - other[j]) * (point[j] - other[j])
	}
	return squared
}

// score sums the distances from the reference rows that are nearest by a rough measure.
func (n *Novelty) score(point, rough []float64) (score float64) {
	for _, k := range smallest(rough, max(1, min(neighbours, len(rough)-1))) {
		score += math.Sqrt(n.squaredDistance(point, k))
	}
	return score
}

// P returns the p-value of an encoded row.
func (n *Novelty) P(row []float64) float64 {
	point := n.point(make([]float64, 0, n.reference.Cols), row)
	n.scale(point)
	squared := make([]float64, n.reference.Rows)
	for k := range squared {
		squared[k] = n.squaredDistance(point, k)
	}
	const tie = 1 - 1e-12 // rounding must not separate equal scores
	below, _ := slices.BinarySearch(n.scores, tie*n.score(point, squared))
	return float64(1+len(n.scores)-below) / float64(1+len(n.scores))
}
