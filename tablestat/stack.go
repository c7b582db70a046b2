package tablestat

import (
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// allColumns returns the columns of any table, each as the first that has it spells it.
func (s *samples) allColumns() []string {
	var all []string
	for _, t := range s.tables {
		known, own := cell.IndexNames(all), cell.IndexNames(t.Names())
		for j, name := range t.Names() {
			// A table with both Price and price brings a second column.
			if i, ok := known.Find(name); !ok {
				all = append(all, name)
			} else if match, _ := own.Find(all[i]); match != j {
				all = append(all, name)
			}
		}
	}
	return all
}

// comparedColumns returns the named columns, or else all that are not ignored.
func (s *samples) comparedColumns(o *Options, by string) ([]string, error) {
	all := s.allColumns()
	index := cell.IndexNames(all)
	for _, name := range slices.Concat(o.Columns, o.Ignore, o.Categorical, o.Numeric) {
		if _, ok := index.Find(name); !ok {
			return nil, check.Inputf("no sample has a column %s; their columns are %s", check.Column(name), cell.List(all))
		}
	}
	chosen := slices.Repeat([]bool{o.Columns == nil}, len(all))
	mark := func(names []string, use bool) {
		for _, name := range names {
			i, _ := index.Find(name)
			chosen[i] = use
		}
	}
	mark(o.Columns, true)
	mark(o.Ignore, false)
	var names []string
	for i, name := range all {
		if chosen[i] && name != by {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil, check.Inputf("no column is left to compare; name some with %s", check.Option("Columns"))
	}
	for i, t := range s.tables {
		own, taken := cell.IndexNames(t.Names()), map[int]bool{}
		for _, name := range names {
			j, ok := own.Find(name)
			if !ok || taken[j] {
				return nil, check.Inputf("%s has no column %s, which another sample has; columns are matched by name, "+
					"so rename it or give %s %q", s.names[i], check.Column(name), check.Option("Ignore"), name)
			}
			taken[j] = true
		}
	}
	return names, nil
}

// stack returns the named columns of the tables, one above the other.
func (s *samples) stack(names []string) (*dataset.Table, error) {
	rows := 0
	for _, t := range s.tables {
		rows += t.Len()
	}
	stacked := make([]dataset.Column, len(names))
	for c, name := range names {
		column, at := dataset.Column{Name: name, Numbers: slices.Repeat([]float64{math.NaN()}, rows)}, 0
		for _, t := range s.tables {
			part, err := t.Column(name)
			if err != nil {
				return nil, err
			}
			for row, v := range part.Numbers {
				if math.Abs(v) > check.MaxMagnitude {
					return nil, check.Inputf("%s has %v in column %s; "+
						"replace it with a finite number below 1e150 in size, or drop the row",
						s.locate(at+row), v, check.Column(name))
				}
			}
			copy(column.Numbers[at:], part.Numbers)
			if part.Texts != nil {
				if column.Texts == nil {
					column.Texts = make([]string, rows)
				}
				copy(column.Texts[at:], part.Texts)
			}
			at += t.Len()
		}
		stacked[c] = column
	}
	t, err := dataset.New(stacked...)
	if err != nil {
		return nil, err
	}
	return t.WithReading(s.tables[0].Reading()), nil
}
