package tablestat

import (
	"cmp"
	"errors"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/internal/front/survey"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/mmd"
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
	tables   []*dataset.Table // as they were given
	whole    *dataset.Table   // their stack, before any sketch
	names    []string
	compared []string       // the columns
	rows     [][]int        // of each sample
	marks    map[string]int // the encoded column that marks a column's missing cells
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
		rows, held = rows+t.Len(), held+survey.Held(t)
	}
	s.compared = names
	s.frame = &frame{Options: o, budget: memory.NewBudget(o.MaxMemory, held)}
	if s.table, err = s.stack(names); err != nil {
		return err
	}
	if note := o.Note; note != nil {
		o.Note = func(m fault.Message) { note(s.relocate(m)) }
	}
	if err = sample.Reserve(&s.budget, rows, survey.Held(s.table)); err == nil {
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
	absent := func(name string) bool { _, err := s.spelled([]string{name}); return err != nil }
	s.Ignore = nil
	s.Categorical = slices.DeleteFunc(slices.Clone(s.Categorical), absent)
	s.Numeric = slices.DeleteFunc(slices.Clone(s.Numeric), absent)
	given := s.Kernel != nil
	if !given {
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
	if s.whole, err = s.sketchColumns(s.tables[0], names, survey.MostCategories); err != nil {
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

// needs words the refusal of a comparison for lack of memory. Each step knows only its own
// need, and the limit that it names would not get past the next.
func (s *samples) needs(refusal error) error {
	all := survey.Samples{Skip: func(name string) bool {
		return !cell.HasName(s.compared, name)
	}}
	for _, t := range s.tables {
		all.Add(t)
	}
	permuted := s.Permutations > 0 || s.Null == string(mmd.Permutation) || s.FailBelow > 0
	remedy := check.Notef("use fewer rows or columns, or raise %s", check.Option("MaxMemory"))
	return cmp.Or(memory.Check(all.Bytes(permuted, s.Backend.Threads()), s.MaxMemory, "comparing the samples", remedy), refusal)
}
