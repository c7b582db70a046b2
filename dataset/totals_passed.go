package dataset

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// passedColumn is what the batches of a long table leave of a column. Only the end of the table
// proves that a row was a total, and by then it has been used.
type passedColumn struct {
	runs
	firstSubtotal fault.Place
	// largest is the row that has the column's largest number.
	largest   []Column
	largestAt fault.Place
}

// pass takes in the columns of a batch that the sums do not have yet.
func (s *Totals) pass(t *Table, columns []Column) {
	for _, c := range columns {
		p := cmp.Or(s.passed[c.Name], new(passedColumn))
		s.passed[c.Name] = p
		before, found := p.seen, len(p.rows)
		if p.add(c.Numbers); found == 0 && p.rows != nil {
			p.firstSubtotal = t.Locate(p.rows[0] - before)
		}
		row, largest := -1, s.above[c.Name].largest
		for i, v := range c.Numbers {
			if math.Abs(v) > largest {
				row, largest = i, math.Abs(v)
			}
		}
		if row >= 0 {
			p.largest, p.largestAt = nil, t.Locate(row)
			for _, other := range columns {
				p.largest = append(p.largest, Column{Name: other.Name, Numbers: []float64{other.Numbers[row]}})
			}
		}
	}
}

// checkPassed fails if rows that have been passed on were totals.
func (s *Totals) checkPassed() error {
	const remedy = "in a table that is read in batches, only totals at the foot can be left out, so remove all such rows"
	for _, name := range slices.Sorted(maps.Keys(s.passed)) {
		p := s.passed[name]
		if p.areCut() {
			return check.Inputf("%s holds subtotals; %s", p.firstSubtotal, remedy)
		}
		var others []columnSum
		for _, c := range p.largest {
			sum, row := s.above[c.Name], -1
			if math.Abs(c.Numbers[0]) == sum.largest {
				row = sum.largestAt
			}
			sum.remove(c.Numbers[0], row)
			others = append(others, sum)
		}
		if weigh(p.largest, 0, others, 1).proves() {
			return check.Inputf("%s holds the totals of the other rows; %s", p.largestAt, remedy)
		}
	}
	return nil
}
