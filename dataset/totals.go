package dataset

import (
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Totals finds the rows of a table that sum up the others, as a spreadsheet's totals do.
// It judges by arithmetic, whatever they are called. The zero value has seen no rows.
type Totals struct {
	above  map[string]columnSum
	passed map[string]*passedColumn
}

const (
	footerRows    = 5
	totalsColumns = 8 // enough to tell, at little cost beside reading
	// So many numbers seldom add up to another by chance.
	fewestTerms, manyTerms = 3, 8
)

// Add takes in a batch of the table that is not its last.
func (s *Totals) Add(t *Table) {
	if s.above == nil {
		s.above, s.passed = map[string]columnSum{}, map[string]*passedColumn{}
	}
	columns := t.lastNumbers()
	s.pass(t, columns)
	for _, c := range columns {
		sum := s.above[c.Name]
		sum.add(c.Numbers)
		s.above[c.Name] = sum
	}
}

// Others returns the other rows of the last batch, or of the whole table, with a note of
// those left out. It returns nil if there are no totals. It fails if earlier batches had some.
func (s *Totals) Others(t *Table) (rows []int, note fault.Message, err error) {
	found, err := s.find(t)
	if found == nil && err == nil && s.above != nil {
		s.Add(t)
		err = s.checkPassed()
	}
	if found == nil {
		return nil, note, err
	}
	rows = slices.DeleteFunc(dense.Span(0, t.n), func(row int) bool {
		_, isTotal := slices.BinarySearch(found, row)
		return isTotal
	})
	return rows, check.Notef("%s: left out %s of totals or averages", t.Locate(found[0]), cell.Count(len(found), "row")), nil
}

func (s *Totals) find(t *Table) (rows []int, err error) {
	columns := t.lastNumbers()
	if s.above == nil {
		if rows = t.subtotals(columns); rows != nil {
			return rows, nil
		}
	}
	sums, start := make([]columnSum, len(columns)), max(0, t.n-footerRows)
	for j, c := range columns {
		sums[j] = s.above[c.Name]
		sums[j].add(c.Numbers[:start])
	}
	// The data may end at any of the last rows, with averages beside the totals.
	for end := start; end < t.n; end++ {
		var means []int
		for row := end; row < t.n; row++ {
			e := weigh(columns, row, sums, 1)
			if e.proves() || len(rows)+len(means) == row-end && e.suggests() && (e.large > 1 || t.standsOut(row)) {
				rows = append(rows, row)
			} else if 2*e.means > e.numbers {
				means = append(means, row)
			} else if e = weigh(columns, row, sums, 0.5); e.proves() && e.totals > 1 {
				return nil, check.Inputf("%s holds the totals of a table with subtotals; remove all such rows", t.Locate(row))
			}
		}
		if rows != nil {
			rows = append(rows, slices.DeleteFunc(means, func(row int) bool { return !t.standsOut(row) })...)
			return slices.Sorted(slices.Values(rows)), nil
		}
		for j, c := range columns {
			sums[j].add(c.Numbers[end : end+1])
		}
	}
	// Sorting or shuffling may have moved them anywhere, but they are still the largest of a column.
	for _, sum := range sums {
		if s.above != nil || sum.nonZero <= fewestTerms {
			continue
		}
		row, others := sum.largestAt, slices.Clone(sums)
		for j, c := range columns {
			others[j].remove(c.Numbers[row], row)
		}
		if e := weigh(columns, row, others, 1); e.proves() || row == 0 && e.suggests() && t.standsOut(row) {
			return []int{row}, nil
		}
	}
	return nil, nil
}

func (t *Table) lastNumbers() (columns []Column) {
	for j := len(t.columns) - 1; j >= 0 && len(columns) < totalsColumns; j-- {
		if c := t.columns[j]; c.Numbers != nil {
			if t.rows != nil {
				c.Numbers = dense.Pick(c.Numbers, t.rows)
			}
			columns = append(columns, c)
		}
	}
	return columns
}

// standsOut reports whether some rows, given in order, have words or blanks in a column that no other row has there.
func (t *Table) standsOut(rows ...int) bool {
	for j := range t.columns {
		c, own := t.columns[j], map[string]bool{}
		alone := !slices.ContainsFunc(rows, func(row int) bool {
			own[c.Text(t.at(row))] = true
			return !math.IsNaN(c.Number(t.at(row)))
		})
		for i := 0; i < t.n && alone; i++ {
			_, among := slices.BinarySearch(rows, i)
			alone = among || !math.IsNaN(c.Number(t.at(i))) || !own[c.Text(t.at(i))]
		}
		if alone {
			return true
		}
	}
	return false
}

// subtotals returns the rows that each sum the run above them, if two columns agree on them or they stand out.
func (t *Table) subtotals(columns []Column) []int {
	var earlier [][]int
	for _, c := range columns[:min(len(columns), 4)] {
		if rows := runSums(c.Numbers); rows != nil {
			if slices.ContainsFunc(earlier, func(other []int) bool { return slices.Equal(other, rows) }) || t.standsOut(rows...) {
				return rows
			}
			earlier = append(earlier, rows)
		}
	}
	return nil
}

// runSums returns the values that sum the run above them, and their own sum, if that cuts up all the values.
func runSums(values []float64) []int {
	var r runs
	if r.add(values); !r.areCut() {
		return nil
	}
	return r.rows
}

// runs finds such values in a column that may come in batches.
type runs struct {
	rows        []int
	sum, all    float64
	terms, seen int
	distinct    map[float64]bool
}

func (r *runs) add(values []float64) {
	for i, v := range values {
		switch {
		case math.IsNaN(v):
		case r.terms > 1 && v != 0 && near(v, r.sum, 1e-9):
			if r.distinct == nil {
				r.distinct = map[float64]bool{}
			}
			r.rows, r.distinct[v], r.all, r.sum, r.terms = append(r.rows, r.seen+i), true, r.all+v, 0, 0
		case r.terms == 0 && i == len(values)-1 && r.rows != nil && near(v, r.all, 1e-9):
			r.rows = append(r.rows, r.seen+i)
		default:
			r.sum, r.terms = r.sum+v, r.terms+1
		}
	}
	r.seen += len(values)
}

func (r *runs) areCut() bool {
	return r.terms == 0 && len(r.distinct) >= 2 && 2*len(r.distinct) > len(r.rows) && r.seen >= len(r.rows)+manyTerms
}

type columnSum struct {
	sum, largest, second            float64
	rows, cells, nonZero, largestAt int
}

func (s *columnSum) add(values []float64) {
	sum, cells, nonZero := s.sum, s.cells, s.nonZero
	for i, v := range values {
		size := math.Abs(v)
		if size > 0 {
			nonZero++
		}
		if !math.IsNaN(v) {
			sum, cells = sum+v, cells+1
		}
		if size > s.largest {
			s.largest, s.second, s.largestAt = size, s.largest, s.rows+i
		} else if size > s.second {
			s.second = size
		}
	}
	s.sum, s.cells, s.nonZero = sum, cells, nonZero
	s.rows += len(values)
}

func (s *columnSum) remove(v float64, row int) {
	if math.IsNaN(v) {
		return
	}
	if s.cells--; v != 0 {
		s.sum, s.nonZero = s.sum-v, s.nonZero-1
	}
	if row == s.largestAt {
		s.largest = s.second
	}
}

// evidence counts the numbers of a row, and those that are their column's total or mean.
type evidence struct {
	numbers, totals, means int
	large                  int  // totals over twice any term
	solid                  bool // one of those has many terms
}

// weigh compares a row with a share of the sums.
func weigh(columns []Column, row int, sums []columnSum, share float64) (e evidence) {
	for j, s := range sums {
		v := columns[j].Numbers[row]
		if math.IsNaN(v) || s.nonZero < fewestTerms {
			continue
		}
		switch e.numbers++; {
		case v == 0:
		case near(v, share*s.sum, 1e-3):
			if e.totals++; math.Abs(v) > 2*share*s.largest {
				e.large, e.solid = e.large+1, e.solid || s.nonZero >= manyTerms
			}
		case near(v, s.sum/float64(s.cells), 1e-2):
			e.means++
		}
	}
	return e
}

func (e evidence) suggests() bool {
	return (e.large > 0 || e.totals > 1) && 2*(e.totals+e.means) >= e.numbers
}

func (e evidence) proves() bool {
	return e.solid && e.suggests() && (e.totals > 1 || e.totals+e.means == e.numbers)
}

func near(v, want, tolerance float64) bool { return math.Abs(v-want) <= tolerance*math.Abs(v) }
