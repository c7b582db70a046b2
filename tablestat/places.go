package tablestat

import (
	"strings"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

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
