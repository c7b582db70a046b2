package sparse

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Index compares rows with those of a fixed matrix y. It holds y by column, so a
// comparison costs only as much as the columns that two rows share, and its memory
// does not depend on y's width. It is safe for concurrent use, and its methods do
// not allocate.
type Index struct {
	y     *Matrix
	norms []float64 // squared, of y's rows

	// Row lists[j] of columns is column j of y, if that has any values.
	lists   map[int32]int32
	columns Matrix
}

// IndexBytes returns about the most memory that the index of y takes.
func IndexBytes(y *Matrix) float64 {
	const perColumn = 32
	return float64(y.Bytes()) + perColumn*float64(min(y.Entries(), y.columns))
}

// NewIndex prepares y, which must not change while the index is in use.
func NewIndex(y *Matrix) *Index {
	x := &Index{y: y, norms: make([]float64, len(y.ends)), lists: map[int32]int32{}}
	listOf := make([]int32, len(y.index))
	var next []int // each list's length, then its first free place, and at last its end
	for k, j := range y.index {
		list, seen := x.lists[j]
		if !seen {
			list = int32(len(next))
			x.lists[j], next = list, append(next, 0)
		}
		listOf[k] = list
		next[list]++
	}
	start := 0
	for list, length := range next {
		next[list], start = start, start+length
	}
	x.columns = Matrix{columns: len(y.ends), ends: next, index: make([]int32, start), value: make([]float64, start)}
	for i := range y.ends {
		values := y.Row(i).Value
		x.norms[i] = simd.Dot(values, values)
		for k, list := range listOf[:len(values)] {
			x.columns.index[next[list]], x.columns.value[next[list]] = int32(i), values[k]
			next[list]++
		}
		listOf = listOf[len(values):]
	}
	return x
}

// Overlap returns the mean number of columns in which two rows of y both have a value.
func (x *Index) Overlap() (mean float64) {
	for list := range x.columns.ends {
		share := float64(len(x.columns.Row(list).Index)) / float64(len(x.norms))
		mean += share * share
	}
	return mean
}

// Dots fills dst with r·y_{from+j}.
func (x *Index) Dots(dst []float64, r Row, from int) {
	clear(dst)
	for k, j := range r.Index {
		list, ok := x.lists[j]
		if !ok {
			continue
		}
		column, v := x.columns.Row(int(list)), r.Value[k]
		first, _ := slices.BinarySearch(column.Index, int32(from))
		values := column.Value[first:]
		for at, i := range column.Index[first:] {
			if int(i)-from >= len(dst) {
				break
			}
			dst[int(i)-from] += v * values[at]
		}
	}
}

// SquaredDistances fills dst with ‖r − y_{from+j}‖². It takes ‖r‖² + ‖y‖² − 2r·y,
// and sums differences where that cancels, so equal rows are at distance 0.
func (x *Index) SquaredDistances(dst []float64, r Row, from int) {
	const tolerance = 0x1p-10 // of ‖r‖² + ‖y‖², below which too many digits are lost
	x.Dots(dst, r, from)
	floats.Scale(-2, dst)
	if !simd.FinishDistances(dst, x.norms[from:], simd.Dot(r.Value, r.Value), tolerance) {
		return
	}
	for j, d := range dst {
		if d < 0 {
			dst[j] = r.squaredDistance(x.y.Row(from + j))
		}
	}
}

func (r Row) squaredDistance(s Row) (sum float64) {
	a, b := 0, 0
	for a < len(r.Index) && b < len(s.Index) {
		var difference float64
		i, j := r.Index[a], s.Index[b]
		if i <= j {
			difference, a = r.Value[a], a+1
		}
		if j <= i {
			difference, b = difference-s.Value[b], b+1
		}
		sum += difference * difference
	}
	return sum + simd.Dot(r.Value[a:], r.Value[a:]) + simd.Dot(s.Value[b:], s.Value[b:])
}

// Combine returns Σ weights[i]·(row rows[i]).
func (m *Matrix) Combine(rows []int, weights []float64) Row {
	sums := map[int32]float64{}
	for at, i := range rows {
		r := m.Row(i)
		for k, j := range r.Index {
			sums[j] += weights[at] * r.Value[k]
		}
	}
	sum := Row{Index: slices.Sorted(maps.Keys(sums)), Value: make([]float64, len(sums))}
	for k, j := range sum.Index {
		sum.Value[k] = sums[j]
	}
	return sum
}
