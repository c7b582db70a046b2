// Package check validates arguments where they enter the library. Its messages
// count rows and columns from 1.
package check

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// MaxMagnitude bounds the inputs, so that sums of their squares stay finite.
const MaxMagnitude = 1e150

// Matrix returns the elements of m, which must be present and usable. The
// result shares the storage of a *mat.Dense, so it must not be written to.
func Matrix(name string, m mat.Matrix) (blas64.General, error) {
	d, isDense := m.(*mat.Dense)
	if m == nil || isDense && d == nil {
		return blas64.General{}, Inputf("%s is nil; pass a matrix with one row per sample", name)
	}
	if r, c := m.Dims(); r == 0 || c == 0 {
		return blas64.General{}, Inputf("%s is empty; pass at least one row and one column", name)
	}
	if !isDense {
		d = mat.DenseCopyOf(m)
	}
	a := d.RawMatrix()
	for i := range a.Rows {
		if j := firstUnusable(dense.Row(a, i)); j >= 0 {
			place := fault.Place{Row: i + 1, Column: strconv.Itoa(j + 1)}
			return blas64.General{}, Inputf("%s has %v in %s, column %d; %s", name, d.At(i, j), place, j+1, remedy)
		}
	}
	return a, nil
}

// IsFinite reports whether v is neither NaN nor infinite.
func IsFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// Vector checks that every element of v is usable.
func Vector(name string, v []float64) error {
	if i := firstUnusable(v); i >= 0 {
		return Inputf("%s has %v at position %d; %s", name, v[i], i+1, remedy)
	}
	return nil
}

const remedy = "replace it with a finite number below 1e150 in size, or drop the row"

func firstUnusable(v []float64) int {
	if len(v) >= 16 && floats.Dot(v, v) < MaxMagnitude { // several times as fast, and nearly always enough
		return -1
	}
	for i, x := range v {
		if !(math.Abs(x) <= MaxMagnitude) {
			return i
		}
	}
	return -1
}

// Columns checks that the rows given to a model are as wide as its training rows.
func Columns(got, want int) error {
	if want == 0 {
		return ErrEmptyModel
	}
	if got != want {
		return Inputf("the rows have %d columns but the model was fitted on %d; pass the same columns in the same order", got, want)
	}
	return nil
}

// Targets checks that y holds one usable number for each of n rows.
func Targets(y []float64, n int) error {
	if len(y) != n {
		return Inputf("there are %d rows but %d targets; pass one target per row", n, len(y))
	}
	return Vector("the target", y)
}

// Labels checks that there is a label for each of n rows, of two classes or
// more. It returns the sorted classes and each row's index among them.
func Labels(labels []int, n int) (classes, index []int, err error) {
	if len(labels) != n {
		return nil, nil, Inputf("there are %d rows but %d labels; pass one label per row", n, len(labels))
	}
	classes = slices.Clone(slices.Compact(slices.Sorted(slices.Values(labels))))
	if len(classes) < 2 {
		return nil, nil, Inputf("all rows are of one class; classification needs at least two")
	}
	index = make([]int, n)
	for i, label := range labels {
		index[i], _ = slices.BinarySearch(classes, label)
	}
	return classes, index, nil
}

// NonNegative checks a setting for which zero means automatic. Its name is a
// string or an [Option].
func NonNegative[T int | int64 | float64](name any, v T) error {
	if f := float64(v); !(f >= 0) || math.IsInf(f, 0) {
		return Optionf("%s is %v; give a positive number, or leave it unset", name, v)
	}
	return nil
}
