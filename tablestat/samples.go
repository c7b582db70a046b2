package tablestat

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/internal/structured"
)

// Sample is a table with the name by which results call it.
type Sample struct {
	Name  string
	Table *dataset.Table
}

// samples are the rows of all the samples in one frame. They are encoded together,
// blind to which sample a row is in.
type samples struct {
	*frame
	tables []*dataset.Table // as they were given
	names  []string
	rows   [][]int        // of each sample
	marks  map[string]int // the encoded column that marks a column's missing cells
}

// stacked returns the number that a row of the frame had before any was dropped.
func (s *samples) stacked(row int) int {
	if s.kept == nil {
		return row
	}
	return s.kept[row]
}

// origin returns the table that a row of the stack came from, and its number there.
func (s *samples) origin(row int) (table, original int) {
	for ; row >= s.tables[table].Len(); table++ {
		row -= s.tables[table].Len()
	}
	return table, row
}

// locate gives the place of a row of the stack.
func (s *samples) locate(row int) fault.Place {
	table, original := s.origin(row)
	return s.named(table, s.tables[table].Locate(original))
}

// named makes a place in a table from no file go by the name of its sample.
func (s *samples) named(table int, place fault.Place) fault.Place {
	if place.File == "" && len(s.tables) > 1 {
		place.File = s.names[table]
	}
	return place
}

// relocate makes a message that begins with a row of the stack cite the row's own table.
func (s *samples) relocate(m fault.Message) fault.Message {
	if m.Place.Row == 0 || m.Place.File != "" {
		return m
	}
	return moved(m, s.locate(m.Place.Row-1))
}

// moved makes a message that begins with its place begin with another.
func moved(m fault.Message, to fault.Place) fault.Message {
	cited := m.Place.String()
	if !strings.HasPrefix(m.Text, cited) {
		return m
	}
	rest := fault.Message{Text: m.Text[len(cited):], Place: fault.Place{Column: m.Place.Column}}
	for _, o := range m.Options {
		o.Start, o.End = o.Start-len(cited), o.End-len(cited)
		rest.Options = append(rest.Options, o)
	}
	return check.Notef("%s%s", to, rest)
}

// open stacks and encodes the tables. The sample of a row is that of its table, unless
// sampleOf gives it.
func (s *samples) open(opts *Options, sampleOf []int, by string) error {
	o, err := opts.withDefaults()
	if err != nil {
		return err
	}
	if len(o.Given) > 0 {
		return errGiven
	}
	names, err := s.comparedColumns(o, by)
	if err != nil {
		return err
	}
	rows, held := 0, 0.0
	for _, t := range s.tables {
		rows, held = rows+t.Len(), held+bytesOf(t)
	}
	s.frame = &frame{Options: o, budget: memory.NewBudget(o.MaxMemory, held)}
	// There is room for the stack only if there is for the test's copies of it too.
	const copies, perRow = 8, 3
	if err := sample.Reserve(new(s.budget), rows, held+memory.Floats(rows, copies*len(names)+perRow)); err != nil {
		return err
	}
	if s.table, err = s.stack(names); err != nil {
		return err
	}
	if note := o.Note; note != nil {
		o.Note = func(m fault.Message) { note(s.relocate(m)) }
	}
	s.noteTotals()
	if err = sample.Reserve(&s.budget, rows, bytesOf(s.table)); err == nil {
		err = s.encodeSamples(names)
	}
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		return &fault.Error{Kind: failure.Kind, Message: s.relocate(failure.Message), Err: failure.Err}
	} else if err != nil {
		return err
	}
	s.rows = make([][]int, len(s.names))
	for row := range s.table.Len() {
		which, original := s.origin(s.stacked(row))
		if sampleOf != nil {
			which = sampleOf[original]
		}
		s.rows[which] = append(s.rows[which], row)
	}
	for i, rows := range s.rows {
		if len(rows) < 2 {
			return check.Inputf("%s has too few complete rows (%d); each sample needs at least 2", s.names[i], len(rows))
		}
	}
	return nil
}

// noteTotals looks for a row of totals in each table, as the encoder sees only the stack.
func (s *samples) noteTotals() {
	if len(s.tables) == 1 {
		return
	}
	for i, t := range s.tables {
		if note, ok := t.TotalsNote(); ok {
			s.notef("%v", moved(note, s.named(i, note.Place)))
		}
	}
}

func (s *samples) encodeSamples(names []string) error {
	absent := func(name string) bool { _, err := s.spelled([]string{name}); return err != nil }
	s.Ignore = nil
	s.Categorical = slices.DeleteFunc(slices.Clone(s.Categorical), absent)
	s.Numeric = slices.DeleteFunc(slices.Clone(s.Numeric), absent)
	if s.Kernel == nil {
		s.Kernel = s.defaultKernel(names)
	}
	switch {
	case structured.IsKernel(s.Kernel) && len(names) > 1:
		return check.Optionf("the kernel %v compares one column, not %d; name one with %s",
			s.Kernel, len(names), check.Option("Columns"))
	case structured.IsKernel(s.Kernel):
		return s.encodeComplete(nil, names)
	case s.Columns == nil:
		names = nil // which leaves out IDs and dates
	}
	if !s.robust() {
		return s.encodeComplete(names, nil)
	}
	if _, err := s.encode(names); err != nil {
		return err
	}
	s.centreOnMedians(s.table)
	return s.addBlankColumns()
}

// comparedColumns returns the named columns, or else all that are not ignored, each as
// the first table that has it spells it.
func (s *samples) comparedColumns(o *Options, by string) ([]string, error) {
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
	index := cell.IndexNames(all)
	chosen := slices.Repeat([]bool{o.Columns == nil}, len(all))
	for list, names := range [][]string{o.Columns, o.Ignore, o.Categorical, o.Numeric} {
		for _, name := range names {
			i, ok := index.Find(name)
			if !ok {
				return nil, check.Inputf("no sample has a column %s; their columns are %s",
					check.Column(name), cell.List(all))
			}
			chosen[i] = list == 0 || list > 1 && chosen[i]
		}
	}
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
