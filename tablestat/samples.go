package tablestat

import (
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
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
	rows   [][]int // of each sample
}

// place locates a row of the frame in the table that it came from.
func (s *samples) place(row int) string {
	row, i := s.kept[row], 0
	for ; row >= s.tables[i].Len(); i++ {
		row -= s.tables[i].Len()
	}
	return s.tables[i].Place(row)
}

// open stacks and encodes the tables, whose row i is in the sample sampleOf[i].
func (s *samples) open(o *Options, sampleOf []int, by string) error {
	names, err := s.comparedColumns(o, by)
	if err != nil {
		return err
	}
	t, err := stack(s.tables, names)
	if err != nil {
		return err
	}
	absent := func(name string) bool { return !slices.Contains(names, name) }
	o.Ignore = nil
	o.Categorical = slices.DeleteFunc(slices.Clone(o.Categorical), absent)
	o.Numeric = slices.DeleteFunc(slices.Clone(o.Numeric), absent)
	if o.Kernel == nil {
		o.Kernel = o.defaultKernel(t, names)
	}
	var encode, asIs []string
	switch {
	case structured.IsKernel(o.Kernel) && len(names) > 1:
		return check.Optionf("the kernel %v compares one column, not %d; name one with %s",
			o.Kernel, len(names), check.Option("Columns"))
	case structured.IsKernel(o.Kernel):
		asIs = names
	case o.Columns != nil:
		encode = names
	}
	if s.frame, err = newFrame(t, o, encode, asIs); err != nil {
		return err
	}
	s.rows = make([][]int, len(s.names))
	for row, original := range s.kept {
		s.rows[sampleOf[original]] = append(s.rows[sampleOf[original]], row)
	}
	for i, rows := range s.rows {
		if len(rows) < 2 {
			return check.Inputf("%s has too few complete rows (%d); each sample needs at least 2", s.names[i], len(rows))
		}
	}
	return sample.Reserve(&s.budget, t.Len(), memory.Floats(t.Len(), len(s.tables[0].Names()))) // as they were given
}

// comparedColumns returns the named columns, or else all that are not ignored.
func (s *samples) comparedColumns(o *Options, by string) ([]string, error) {
	var all []string
	holders := map[string]int{}
	for _, t := range s.tables {
		for _, name := range t.Names() {
			if holders[name]++; holders[name] == 1 {
				all = append(all, name)
			}
		}
	}
	for _, name := range slices.Concat(o.Columns, o.Ignore, o.Categorical, o.Numeric) {
		if _, err := s.tables[0].Column(name); err != nil && holders[name] == 0 {
			return nil, err
		}
	}
	names := slices.DeleteFunc(all, func(name string) bool {
		return name == by || slices.Contains(o.Ignore, name) || o.Columns != nil && !slices.Contains(o.Columns, name)
	})
	if len(names) == 0 {
		return nil, check.Inputf("no column is left to compare; name some with %s", check.Option("Columns"))
	}
	for _, name := range names {
		for i := 0; i < len(s.tables) && holders[name] < len(s.tables); i++ {
			if !slices.Contains(s.tables[i].Names(), name) {
				return nil, check.Inputf("%s has no column %s, which another sample has; columns are matched by name, "+
					"so rename it or give %s %q", s.names[i], check.Column(name), check.Option("Ignore"), name)
			}
		}
	}
	return names, nil
}

// stack returns the named columns of the tables, one above the other.
func stack(tables []*dataset.Table, names []string) (*dataset.Table, error) {
	rows := 0
	for _, t := range tables {
		rows += t.Len()
	}
	stacked := make([]dataset.Column, len(names))
	for c, name := range names {
		column, at := dataset.Column{Name: name, Numbers: slices.Repeat([]float64{math.NaN()}, rows)}, 0
		for _, t := range tables {
			part, err := t.Column(name)
			if err != nil {
				return nil, err
			}
			for row, v := range part.Numbers {
				if math.Abs(v) > check.MaxMagnitude {
					return nil, check.Inputf("%s has %v in column %s; replace it with a finite number below 1e150 in size, "+
						"or drop the row", t.Locate(row), v, check.Column(name))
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
	return dataset.New(stacked...)
}
