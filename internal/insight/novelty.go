package insight

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat"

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
func newNovelty(e *dataset.Encoder) (n *Novelty, coordinates int) {
	n = new(Novelty)
	for _, in := range e.Inputs() {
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

// learnNovelty takes rows in random order.
func learnNovelty(e *dataset.Encoder, x blas64.General) *Novelty {
	n, coordinates := newNovelty(e)
	width := len(n.categories) + coordinates
	data := make([]float64, 0, x.Rows*width)
	for i := range x.Rows {
		data = n.point(data, dense.Row(x, i))
	}
	points := dense.Of(x.Rows, width, data)
	var values []float64
	for j := len(n.categories); j < width; j++ {
		values = column(values, points, j)
		n.scales = append(n.scales, spread(values))
	}
	for i := range points.Rows {
		n.scale(dense.Row(points, i))
	}
	size := min(x.Rows, mostReference, max(leastReference, referenceCells/width))
	n.reference = dense.Clone(dense.Rows(points, 0, size))
	for i := range points.Rows {
		n.scores = append(n.scores, n.score(dense.Row(points, i), i))
	}
	slices.Sort(n.scores)
	return n
}

// spread is the standard deviation of normal values. It ignores the wildest values,
// and is larger for a long tail, which would otherwise drown the other columns.
func spread(values []float64) float64 {
	const tail, normalRange = 0.005, 5.15 // the width of the middle 99% of a normal
	slices.Sort(values)
	cut := int(tail * float64(len(values)))
	middle := values[cut : len(values)-cut]
	if width := middle[len(middle)-1] - middle[0]; width > 0 {
		return max(width/normalRange, stat.PopStdDev(middle, nil))
	}
	return cmp.Or(values[len(values)-1]-values[0], 1) / normalRange
}

func (n *Novelty) scale(point []float64) {
	const limit = 1e100 // keeps squares finite
	coordinates := point[len(n.categories):]
	for j, v := range coordinates {
		coordinates[j] = max(-limit, min(v/n.scales[j], limit))
	}
}

// score leaves out the reference row whose index is self.
func (n *Novelty) score(point []float64, self int) (score float64) {
	var nearest [neighbours]float64 // squared distances, ascending
	for k := range nearest {
		nearest[k] = math.Inf(1)
	}
	levels := len(n.categories)
	for i := range n.reference.Rows {
		other, squared := dense.Row(n.reference, i)[:len(point)], 0.0
		for j, v := range point[:levels] {
			if v != other[j] {
				squared += mismatch
			}
		}
		for j := levels; j < len(point); j++ {
			squared += (point[j] - other[j]) * (point[j] - other[j])
		}
		for k := neighbours - 1; i != self && k >= 0 && squared < nearest[k]; k-- {
			if k+1 < neighbours {
				nearest[k+1] = nearest[k]
			}
			nearest[k] = squared
		}
	}
	for _, squared := range nearest[:min(neighbours, n.reference.Rows-1)] {
		score += math.Sqrt(squared)
	}
	return score
}

// P returns the p-value of an encoded row.
func (n *Novelty) P(row []float64) float64 {
	point := n.point(make([]float64, 0, n.reference.Cols), row)
	n.scale(point)
	const tie = 1 - 1e-12 // rounding must not separate equal scores
	below, _ := slices.BinarySearch(n.scores, tie*n.score(point, -1))
	return float64(1+len(n.scores)-below) / float64(1+len(n.scores))
}
