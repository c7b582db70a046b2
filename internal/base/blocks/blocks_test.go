package blocks

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// counting has the rows (i, 7, i·1e-200).
func counting(n int) *Source {
	return New(n, 3, func(dst blas64.General, lo int) {
		for i := range dst.Rows {
			copy(dense.Row(dst, i), []float64{float64(lo + i), 7, float64(lo+i) * 1e-200})
		}
	})
}

// totals sums the rows of counting, and keeps the largest number in its first column.
type totals struct {
	sum     [3]float64
	largest float64
}

func (t *totals) Add(_ int, block blas64.General) {
	for _, row := range dense.Split(block) {
		t.Merge(&totals{[3]float64(row), row[0]})
	}
}

func (t *totals) Merge(other *totals) {
	floats.Add(t.sum[:], other.sum[:])
	t.largest = max(t.largest, other.largest)
}

func TestReduceSeesEachRowOnce(t *testing.T) {
	for _, n := range []int{0, 1, 255, 1000} {
		for _, keptRows := range []int{0, 300, n} {
			s := counting(n)
			if err := s.Keep(t.Context(), 2, float64(24*keptRows), new([]float64)); err != nil {
				t.Fatal(err)
			}
			got, err := Reduce(t.Context(), s, 3, 100, func() *totals { return new(totals) })
			if err != nil || got.sum[0] != float64(n*(n-1)/2) || got.sum[1] != float64(7*n) || got.largest != float64(max(0, n-1)) {
				t.Errorf("%d rows, %d kept: got %v, %v", n, keptRows, got, err)
			}
		}
	}
}

func TestSelectSliceAndMap(t *testing.T) {
	sums := counting(600).Select([]int{3, 599, 0, 4}).Slice(1, 4).Map(1, func(dst, src blas64.General) {
		for i := range dst.Rows {
			dense.Row(dst, i)[0] = floats.Sum(dense.Row(src, i))
		}
	})
	if got, err := sums.Collect(t.Context(), 2); err != nil || !slices.Equal(got.Data, []float64{606, 7, 11}) {
		t.Errorf("got %v, %v", got.Data, err)
	}
}

func TestScales(t *testing.T) {
	const n = 1000
	want := math.Sqrt((n*n - 1) / 12.0) // of the uniform distribution on n integers
	mean, deviation, err := Scales(t.Context(), counting(n))
	if err != nil || mean[0] != 499.5 || mean[1] != 7 || deviation[1] != 0 ||
		math.Abs(deviation[0]/want-1) > 1e-12 || math.Abs(deviation[2]/1e-200/want-1) > 1e-12 {
		t.Errorf("got %v, %v, %v; want the deviation %v", mean, deviation, err, want)
	}
}
