package insight

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

const (
	neighbours = 5
	// mismatch is the squared distance between two categories, which is also the mean
	// one between two values of a standardised number.
	mismatch = 2
)

// storedNovelty is the test that a model of release 2 has in place of a [Detector]. A row's
// score is its mean distance from the nearest few of some reference rows, and its p-value
// the share of training rows that score as high.
//
// Distances are between points. A point has a level for each input of categories,
// which equals another or does not, and then coordinates.
type storedNovelty struct {
	categories, others []dataset.Input

	scales    []float64 // of the coordinates
	reference blas64.General
	scores    []float64 // of training rows, sorted
}

// newStoredNovelty returns a test that can make points, though not yet scaled ones.
func newStoredNovelty(inputs []dataset.Input) (n *storedNovelty, coordinates int) {
	n = new(storedNovelty)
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
func (n *storedNovelty) point(dst, row []float64) []float64 {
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

func (n *storedNovelty) scale(point []float64) {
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

func (n *storedNovelty) squaredDistance(point []float64, k int) float64 {
	other, levels := dense.Row(n.reference, k)[:len(point)], len(n.categories)
	squared := mismatches(point[:levels], other)
	for j := levels; j < len(point); j++ {
		squared += (point[j] - other[j]) * (point[j] - other[j])
	}
	return squared
}

// score sums the distances from the reference rows that are nearest by a rough measure.
func (n *storedNovelty) score(point, rough []float64) (score float64) {
	for _, k := range smallest(rough, max(1, min(neighbours, len(rough)-1))) {
		score += math.Sqrt(n.squaredDistance(point, k))
	}
	return score
}

// P returns the p-value of an encoded row.
func (n *storedNovelty) P(row []float64) float64 {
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
