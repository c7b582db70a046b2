package dataset

import (
	"math"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// TotalsNote returns a note if one of the last rows of t, or the first, holds the
// sums of the others, as a spreadsheet's totals do. It judges by arithmetic alone.
func (t *Table) TotalsNote() (note fault.Message, found bool) {
	const footer, enough, mostColumns = 5, 3, 32
	var columns [][]float64
	for j := len(t.columns) - 1; j >= 0 && len(columns) < mostColumns; j-- {
		if t.columns[j].Numbers != nil {
			columns = append(columns, t.column(j).Numbers)
		}
	}
	if t.n <= enough {
		return note, false
	}
	noteOf := func(row int) fault.Message {
		return check.Notef("%s holds the sums of the other rows, and was used like them; "+
			"if it is a row of totals, remove it and any other summary", t.Locate(row))
	}
	start := max(enough, t.n-footer)
	sums := make([]columnSum, len(columns))
	for j, values := range columns {
		sums[j].add(values[:start])
	}
	// The data may end at any of the last rows, with an average between it and the totals.
	for end := start; end < t.n; end++ {
		for row := end; row < t.n; row++ {
			if holdsSums(columns, row, sums) {
				return noteOf(row), true
			}
		}
		for j, values := range columns {
			sums[j].add(values[end : end+1])
		}
	}
	for j, values := range columns {
		sums[j] = columnSum{}
		sums[j].add(values[1:])
	}
	if holdsSums(columns, 0, sums) {
		return noteOf(0), true
	}
	return note, false
}

type columnSum struct {
	sum, largest   float64
	cells, nonZero int
}

func (s *columnSum) add(values []float64) {
	for _, v := range values {
		if math.IsNaN(v) {
			continue
		}
		if s.cells++; v != 0 {
			s.sum, s.largest, s.nonZero = s.sum+v, max(s.largest, math.Abs(v)), s.nonZero+1
		}
	}
}

// holdsSums reports whether a row has sums where chance would not put them, and
// sums or means in at least half of its numbers.
func holdsSums(columns [][]float64, row int, sums []columnSum) bool {
	near := func(v, want, tolerance float64) bool { return math.Abs(v-want) <= tolerance*math.Abs(v) }
	var numbers, totals, means, evidence int
	for j, s := range sums {
		v := columns[j][row]
		if math.IsNaN(v) || s.nonZero < 3 {
			continue
		}
		switch numbers++; {
		case v == 0:
		case near(v, s.sum, 1e-3), s.cells > 10 && near(v, s.sum/2, 1e-3): // the latter below subtotals
			totals++
			evidence++
			if math.Abs(v) > 2*s.largest {
				evidence++
			}
		case near(v, s.sum/float64(s.cells), 1e-2):
			means++
		}
	}
	return evidence >= 2 && 2*(totals+means) >= numbers
}
