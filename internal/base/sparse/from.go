package sparse

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Is reports whether x can list the nonzero values of its rows, as [From] needs.
// gonum's band and triangular matrices can, however full they are.
func Is(x mat.Matrix) bool {
	_, ok := x.(mat.RowNonZeroDoer)
	return ok
}

// From is [check.Matrix] for a matrix of which [Is] holds. A *Matrix is checked
// and returned, not copied.
//
// A [mat.RowNonZeroDoer] promises no order, so each row is sorted. If it lists
// a column twice, some formats mean the sum and others the first; x.At decides.
func From(name string, x mat.Matrix) (*Matrix, error) {
	m, own := x.(*Matrix)
	if x == nil || own && m == nil {
		return nil, check.Inputf("%s is nil; pass a matrix with one row per sample", name)
	}
	rows, columns := x.Dims()
	if rows <= 0 || columns <= 0 {
		return nil, check.Inputf("%s is empty; pass at least one row and one column", name)
	}
	if columns > MaxColumns {
		return nil, check.Inputf("%s has %d columns, and a sparse matrix may have %d; hash them into fewer", name, columns, MaxColumns)
	}
	if !own {
		var err error
		if m, err = collect(name, x); err != nil {
			return nil, err
		}
	}
	return m, m.check(name)
}

func collect(name string, x mat.Matrix) (*Matrix, error) {
	rows, columns := x.Dims()
	m := New(columns)
	var row Row
	var outside []int
	add := func(_, j int, v float64) {
		if j < 0 || j >= columns {
			outside = append(outside, j)
		}
		row.Add(j, v)
	}
	for i := range rows {
		row.Reset()
		x.(mat.RowNonZeroDoer).DoRowNonZero(i, add)
		if outside != nil {
			return nil, check.Inputf("%s lists a value at index %d in %s, but has %d columns; give indices from 0 to %d",
				name, outside[0], fault.Place{Row: i + 1}, columns, columns-1)
		}
		if !row.rises() {
			slices.Sort(row.Index)
			row.Index = slices.Compact(row.Index)
			for k, j := range row.Index {
				row.Value[k] = x.At(i, int(j))
			}
		}
		m.Append(row)
	}
	return m, nil
}

func (r Row) rises() bool {
	last := int32(-1)
	for _, j := range r.Index {
		if j <= last {
			return false
		}
		last = j
	}
	return true
}

func (m *Matrix) check(name string) error {
	for i := range m.ends {
		row := m.Row(i)
		if !row.rises() {
			return check.Inputf("%s has indices out of order in %s; list each column once, from left to right", name, fault.Place{Row: i + 1})
		}
		for k, v := range row.Value {
			if !(math.Abs(v) <= check.MaxMagnitude) {
				column := int(row.Index[k]) + 1
				return check.Inputf("%s has %v in %s, column %d; replace it with a finite number below 1e150 in size, or drop the row",
					name, v, fault.Place{Row: i + 1, Column: strconv.Itoa(column)}, column)
			}
		}
	}
	return nil
}
