package sparse_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

func TestRows(t *testing.T) {
	m := sparse.New(2)
	m.Append(sparse.Row{Index: []int32{0, 1, 3}, Value: []float64{1, 0, 2}})
	m.Append(sparse.Row{})
	m.AppendDense([]float64{0, -3})
	want := mat.NewDense(3, 4, []float64{1, 0, 0, 2, 0, 0, 0, 0, 0, -3, 0, 0})
	if !mat.Equal(m, want) || !mat.Equal(m.T(), want.T()) || m.Entries() != 3 {
		t.Errorf("got %v in %d entries", mat.Formatted(m), m.Entries())
	}
	dirty := slices.Repeat([]float64{9}, 8)
	if got := dense.Mat(m.Dense(&dirty, 1, 3)); !mat.Equal(got, want.Slice(1, 3, 0, 4)) {
		t.Errorf("the last two rows are %v", mat.Formatted(got))
	}
	if got := m.Pick([]int{2, 0}); !mat.Equal(got, dense.Mat(dense.Gather(want.RawMatrix(), []int{2, 0}))) {
		t.Errorf("picked %v", mat.Formatted(got))
	}
	if got := m.Row(0).Dot([]float64{1, 10, 100, 1000}); got != 2001 {
		t.Errorf("the product is %v, want 2001", got)
	}
}

// triplets is a matrix of one row and three columns, in which repeats add up.
type triplets sparse.Row

func (triplets) Dims() (int, int) { return 1, 3 }
func (c triplets) T() mat.Matrix  { return mat.Transpose{Matrix: c} }

func (c triplets) At(_, j int) (sum float64) {
	for k, v := range c.Value {
		if int(c.Index[k]) == j {
			sum += v
		}
	}
	return sum
}

func (c triplets) DoRowNonZero(i int, fn func(i, j int, v float64)) {
	for k, v := range c.Value {
		fn(i, int(c.Index[k]), v)
	}
}

func TestFromAgreesWithAt(t *testing.T) {
	v := []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}
	for _, x := range []mat.Matrix{
		triplets{Index: []int32{2, 0, 2}, Value: v[:3]},
		mat.NewBandDense(6, 3, 1, 1, v),
		mat.NewSymBandDense(4, 2, v),
		mat.NewTriDense(3, mat.Lower, v[:9]),
		mat.NewTriBandDense(4, 2, mat.Upper, v),
		mat.NewTriBandDense(4, 2, mat.Lower, v),
		mat.NewTridiag(3, v[:2], v[2:5], v[5:7]),
	} {
		if got, err := sparse.From("x", x); err != nil || !mat.Equal(got, x) {
			t.Errorf("%T: got %v, %v", x, got, err)
		}
	}
}

func TestFromRefuses(t *testing.T) {
	unordered := sparse.New(3)
	unordered.Append(sparse.Row{Index: []int32{1, 1}, Value: []float64{1, 2}})
	for want, x := range map[string]mat.Matrix{
		"is nil":                 (*sparse.Matrix)(nil),
		"is empty":               sparse.New(3),
		"out of order in row 1":  unordered,
		"index 3 in row 1":       triplets{Index: []int32{3}, Value: []float64{1}},
		"NaN in row 1, column 3": triplets{Index: []int32{2}, Value: []float64{math.NaN()}},
	} {
		if _, err := sparse.From("x", x); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestIndexAgreesWithDenseSums(t *testing.T) {
	// The last two rows are near each other and far from the origin.
	rows := [][]float64{{1, 0, 2, 0}, {0, 0, 0, 0}, {0, -3, 2, 0}, {1e9, 0, 1, 0}, {1e9, 2, 0, 5}}
	m := sparse.New(4)
	for _, row := range rows {
		m.AppendDense(row)
	}
	index, dots, distances := sparse.NewIndex(m), make([]float64, 3), make([]float64, 3)
	for i, a := range rows {
		for from := range 3 {
			index.Dots(dots, m.Row(i), from)
			index.SquaredDistances(distances, m.Row(i), from)
			for j, b := range rows[from : from+3] {
				if dots[j] != floats.Dot(a, b) || !scalar.EqualWithinRel(math.Sqrt(distances[j]), floats.Distance(a, b, 2), 1e-14) {
					t.Errorf("%v and %v have the product %v and the squared distance %v", a, b, dots[j], distances[j])
				}
			}
		}
	}
	if got := m.Combine([]int{2, 0}, []float64{1, 10}); !slices.Equal(got.Index, []int32{0, 1, 2}) || !slices.Equal(got.Value, []float64{10, -3, 22}) {
		t.Errorf("the combination is %v", got)
	}
}

func TestLoadChecksShapes(t *testing.T) {
	m := sparse.New(3)
	m.AppendDense([]float64{1, 0, 2})
	m.AppendDense([]float64{0, 3, 0})
	for name, change := range map[string]func(*sparse.Saved){
		"":                 func(*sparse.Saved) {},
		"too narrow":       func(s *sparse.Saved) { s.Columns = 2 },
		"a row is missing": func(s *sparse.Saved) { s.Lengths.Length = 4 },
		"an index too":     func(s *sparse.Saved) { s.Indices.Length = 8 },
		"and its value":    func(s *sparse.Saved) { s.Indices.Length, s.Values.Cols = 8, 2 },
		"out of order":     func(s *sparse.Saved) { s.Indices.Offset = 0 },
	} {
		var w container.Writer
		saved := m.Save(&w)
		change(saved)
		data, _ := w.Finish("test", saved)
		r, err := container.Open(data, "test", saved)
		if err != nil {
			t.Fatal(err)
		}
		if got := saved.Load(r); (r.Err() == nil) != (name == "") || name == "" && !mat.Equal(got, m) {
			t.Errorf("%q: got %v with the error %v", name, got, r.Err())
		}
	}
}
