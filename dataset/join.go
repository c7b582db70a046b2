package dataset

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// origin says that a table's rows before end, and after the origin before, come from a source.
type origin struct {
	end    int
	source string
}

// Join returns the rows of the tables, one table after another. Columns are matched by
// name, and where a table lacks one its cells are missing. The first table's last column
// stays last. Messages still cite each row's own file and line.
func Join(tables ...*Table) (*Table, error) {
	if len(tables) == 0 || slices.Contains(tables, nil) {
		return nil, errNoRows
	}
	if len(tables) == 1 {
		return tables[0], nil
	}
	names, total := allNames(tables), 0
	for _, t := range tables {
		total += t.n
	}
	columns := make([]Column, len(names))
	for j, name := range names {
		if columns[j] = joinColumn(tables, name, total); columns[j].isAbsent() {
			columns[j].Texts = make([]string, total)
		}
	}
	joined, err := New(columns...)
	if err != nil {
		return nil, err
	}
	if joined.sparse, err = joinSparse(tables); err != nil {
		return nil, err
	} else if joined.sparse != nil {
		joined.columns[0].Texts = nil
	}
	first := tables[0]
	joined.source, joined.reading, joined.parsed, joined.settled = first.source, first.Reading(), true, true
	for _, t := range tables {
		joined.parsed, joined.settled = joined.parsed && t.parsed, joined.settled && t.settled
		joined.reading.add(t.reading)
	}
	if !slices.ContainsFunc(tables, func(t *Table) bool { return t.lines == nil }) {
		joined.lines = make([]int, 0, total)
		for _, t := range tables {
			joined.addPlaces(t)
		}
	}
	return joined, nil
}

func allNames(tables []*Table) []string {
	names, known := tables[0].Names(), tables[0].byName
	for _, t := range tables {
		for _, c := range t.columns {
			if _, ok := known.Find(c.Name); !ok {
				names = slices.Insert(names, len(names)-1, c.Name)
				known = cell.IndexNames(names)
			}
		}
	}
	return names
}

func joinColumn(tables []*Table, name string, total int) Column {
	joined, at := Column{Name: name}, 0
	for _, t := range tables {
		var c Column
		if j, ok := t.byName.Find(name); ok {
			c = t.column(j)
		}
		if c.Numbers != nil {
			if joined.Numbers == nil {
				joined.Numbers = slices.Repeat([]float64{math.NaN()}, total)
			}
			copy(joined.Numbers[at:], c.Numbers)
		}
		if c.Texts != nil {
			if joined.Texts == nil {
				joined.Texts = make([]string, total)
			}
			copy(joined.Texts[at:], c.Texts)
		}
		for mark, cells := range c.Marks {
			joined.countMark(mark, cells)
		}
		at += t.n
	}
	return joined
}

// joinSparse returns the rows of the tables' sparse matrices, or nil if they have none.
func joinSparse(tables []*Table) (*sparseColumn, error) {
	first := tables[0].sparse
	if slices.ContainsFunc(tables, func(t *Table) bool { return t.IsSparse() != (first != nil) }) {
		return nil, check.Inputf("only some of the tables are sparse; make them all with FromSparse, or none")
	} else if first == nil {
		return nil, nil
	}
	joined := &sparseColumn{sparse.New(0), first.first}
	for _, t := range tables {
		_, width := t.sparse.rows.Dims()
		joined.rows.Widen(width)
		for i := range t.n {
			joined.rows.Append(t.sparse.rows.Row(t.at(i)))
		}
	}
	return joined, nil
}

// add takes in what further rows have shown of how they are read.
func (r *Reading) add(other Reading) {
	r.Decimal = cmp.Or(r.Decimal, other.Decimal)
	for _, word := range other.NotMissing {
		if !slices.Contains(r.NotMissing, word) {
			r.NotMissing = append(r.NotMissing, word)
		}
	}
}

// addPlaces appends the files and lines of the rows of another table.
func (t *Table) addPlaces(other *Table) {
	for i := range other.n {
		place := other.Locate(i)
		if len(t.origins) == 0 || t.origins[len(t.origins)-1].source != place.File {
			t.origins = append(t.origins, origin{source: place.File})
		}
		t.lines = append(t.lines, place.Line)
		t.origins[len(t.origins)-1].end = len(t.lines)
	}
}

// sourceOf returns the file of a position in the columns' storage.
func (t *Table) sourceOf(at int) string {
	if t.origins == nil {
		return t.source
	}
	return t.origins[sort.Search(len(t.origins), func(k int) bool { return t.origins[k].end > at })].source
}
