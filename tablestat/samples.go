package tablestat

import (
	"errors"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// A Sample is one of the tables that [Compare] takes.
type Sample struct {
	// Name is what results and errors call it. The default is "sample 1", and so on.
	Name  string
	Table *dataset.Table
}

// samples are the rows of all the samples in one frame. They are encoded together,
// blind to which sample a row is in.
type samples struct {
	*frame
	tables []*dataset.Table // as they were given
	whole  *dataset.Table   // their stack, before any sketch
	names  []string
	rows   [][]int        // of each sample
	marks  map[string]int // the encoded column that marks a column's missing cells
	// independent is the option as it was given, before the order of the rows was seen.
	independent bool
}

// open stacks and encodes the tables. The sample of a row is that of its table, unless
// sampleOf gives it.
func (s *samples) open(opts *Options, sampleOf []int, by string) error {
	o, err := opts.withDefaults(askComparison)
	if err != nil {
		return err
	}
	names, err := s.comparedColumns(o, by)
	if err != nil {
		return err
	}
	for i := 0; sampleOf == nil && i < len(s.tables); i++ {
		if s.tables[i], _, err = o.withoutTotals(s.tables[i], s.names[i]); err != nil {
			return err
		}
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

func (s *samples) encodeSamples(names []string) (err error) {
	const mostCategories = 1000 // that get a column each
	absent := func(name string) bool { _, err := s.spelled([]string{name}); return err != nil }
	s.Ignore = nil
	s.Categorical = slices.DeleteFunc(slices.Clone(s.Categorical), absent)
	s.Numeric = slices.DeleteFunc(slices.Clone(s.Numeric), absent)
	given := s.Kernel != nil
	if !given && s.table.Dates() == nil {
		s.Kernel = s.defaultKernel(names)
	}
	if _, text := s.Kernel.(kernelmat.Kernel[string]); text && !given {
		return nil // a blank is a text without words
	}
	switch {
	case structured.IsKernel(s.Kernel) && len(names) > 1:
		return check.Optionf("the kernel %v compares one column, not %d; name one with %s",
			s.Kernel, len(names), check.Option("Columns"))
	case structured.IsKernel(s.Kernel):
		return s.encodeComplete(nil, names)
	}
	if s.whole, err = s.sketchColumns(s.tables[0], names, mostCategories); err != nil {
		return err
	}
	if !s.robust() {
		return s.encodeComplete(nil, nil)
	}
	if err := s.encode(nil); err != nil {
		return err
	}
	return s.addBlankColumns()
}
