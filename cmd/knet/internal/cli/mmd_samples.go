package cli

import (
	"context"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/structured"
	"github.com/kernelnet/kernelnet/internal/table"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// samples are the rows of all the samples in one table. They are encoded together,
// blind to which sample a row is in.
type samples struct {
	*observations
	comparer
	names []string
	rows  [][]int              // of each sample
	place func(row int) string // takes a row's number before any was dropped

	unstacked float64 // bytes in the tables as they were read, which place keeps
}

func (a *app) readSamples(ctx context.Context, sources []string, kernel any, f *mmdFlags) (*samples, error) {
	if first := slices.Index(sources, "-"); first >= 0 && slices.Contains(sources[first+1:], "-") {
		return nil, check.Optionf("standard input can be only one of the samples")
	}
	tables := make([]*dataset.Table, len(sources))
	for i, source := range sources {
		var err error
		if tables[i], err = a.read(ctx, source, &f.read); err != nil {
			return nil, err
		}
	}
	s := &samples{names: sources}
	var sampleOf []int
	if f.by != "" {
		t, target, err := a.labelled(tables[0], &readFlags{label: f.by, task: "classify"})
		if err != nil {
			return nil, err
		}
		if len(target.Classes) < 2 {
			return nil, check.Inputf("column %q has one value, so it gives one sample; name a column with two or more", f.by)
		}
		tables[0], sampleOf, s.names = t, target.Labels, nil
		for _, class := range target.Classes {
			s.names = append(s.names, target.Name+"="+class)
		}
	} else {
		for i, t := range tables {
			sampleOf = append(sampleOf, slices.Repeat([]int{i}, t.Len())...)
		}
	}
	for _, t := range tables {
		s.unstacked += memory.Floats(t.Len(), len(t.Names()))
	}
	s.place = func(row int) string {
		i := 0
		for ; row >= tables[i].Len(); i++ {
			row -= tables[i].Len()
		}
		return tables[i].Place(row)
	}
	named := f.columns
	if named == nil && table.HoldsGraphs(sources[0]) {
		named = []string{structured.GraphColumn}
	}
	names, err := comparedColumns(tables, sources, named, f)
	if err != nil {
		return nil, err
	}
	all, err := stackTables(tables, names)
	if err != nil {
		return nil, err
	}
	if err := a.encodeSamples(s, all, named != nil, kernel, f.read); err != nil {
		return nil, err
	}
	s.rows = make([][]int, len(s.names))
	for row, original := range s.kept {
		s.rows[sampleOf[original]] = append(s.rows[sampleOf[original]], row)
	}
	for i, rows := range s.rows {
		if len(rows) < 2 {
			return nil, check.Inputf("%s has too few complete rows (%d); each sample needs at least 2", s.names[i], len(rows))
		}
	}
	return s, nil
}

// bytes is about what the samples take during the tests.
func (s *samples) bytes() float64 {
	held := s.observations.bytes() + s.unstacked
	if len(s.rows) > 2 && s.x != nil {
		held += memory.Floats(len(s.rows[0]), s.x.RawMatrix().Cols) // the reference's own copy
	}
	return held
}

// comparedColumns returns the named columns, or else all that are not ignored.
// Every table must have each of them.
func comparedColumns(tables []*dataset.Table, sources, named []string, f *mmdFlags) ([]string, error) {
	var all []string
	holders := map[string]int{}
	for _, t := range tables {
		for _, name := range t.Names() {
			if holders[name]++; holders[name] == 1 {
				all = append(all, name)
			}
		}
	}
	for _, name := range slices.Concat(named, f.read.ignore, f.read.categorical, f.read.numeric) {
		if _, err := tables[0].Column(name); err != nil && holders[name] == 0 {
			return nil, err
		}
	}
	names := slices.DeleteFunc(all, func(name string) bool {
		return name == f.by || slices.Contains(f.read.ignore, name) || named != nil && !slices.Contains(named, name)
	})
	if len(names) == 0 {
		return nil, check.Inputf("no column is left to compare; name some with --columns")
	}
	for _, name := range names {
		for i := 0; i < len(tables) && holders[name] < len(tables); i++ {
			if !slices.Contains(tables[i].Names(), name) {
				return nil, check.Inputf("%s has no column %q, which another sample has; columns are matched by name, so rename it or give --ignore %[2]q", sources[i], name)
			}
		}
	}
	return names, nil
}

// stackTables returns the named columns of the tables, one above the other.
func stackTables(tables []*dataset.Table, names []string) (*dataset.Table, error) {
	stacked := make([]dataset.Column, len(names))
	rows := 0
	for _, t := range tables {
		rows += t.Len()
	}
	for c, name := range names {
		column := dataset.Column{Name: name, Numbers: make([]float64, 0, rows)}
		for _, t := range tables {
			part, err := t.Column(name)
			if err != nil {
				return nil, err
			}
			for row, v := range part.Numbers {
				if math.Abs(v) > check.MaxMagnitude {
					return nil, check.Inputf("%s has %v in column %q; replace it with a finite number below 1e150 in size, or drop the row", t.Place(row), v, name)
				}
			}
			if part.Numbers == nil {
				part.Numbers = slices.Repeat([]float64{math.NaN()}, t.Len())
			}
			if part.Texts != nil {
				column.Texts = slices.Concat(column.Texts, make([]string, len(column.Numbers)-len(column.Texts)), part.Texts)
			}
			column.Numbers = append(column.Numbers, part.Numbers...)
		}
		if column.Texts != nil {
			column.Texts = append(column.Texts, make([]string, len(column.Numbers)-len(column.Texts))...)
		}
		stacked[c] = column
	}
	return dataset.New(stacked...)
}

func (a *app) encodeSamples(s *samples, t *dataset.Table, named bool, kernel any, r readFlags) (err error) {
	names := t.Names()
	absent := func(name string) bool { return !slices.Contains(names, name) }
	r.ignore, r.categorical, r.numeric = nil, slices.DeleteFunc(slices.Clone(r.categorical), absent), slices.DeleteFunc(slices.Clone(r.numeric), absent)
	if kernel == nil {
		kernel = verbatimKernel(t, names, &r)
	}
	var encode, verbatim []string
	switch {
	case isVerbatim(kernel) && len(names) > 1:
		return check.Optionf("the kernel %v compares one column, not %d; name one with --columns", kernel, len(names))
	case isVerbatim(kernel):
		verbatim = names
	case named:
		encode = names
	}
	if s.observations, err = a.observe(t, &r, encode, verbatim); err != nil {
		return err
	}
	switch k := kernel.(type) {
	case kernelmat.Kernel[string]:
		texts, err := s.texts(names[0])
		s.comparer = compareSlice(texts, k)
		return err
	case kernelmat.Kernel[kernelmat.Graph]:
		parsed, err := s.graphs(names[0])
		s.comparer = compareSlice(parsed, k)
		return err
	case kernelmat.Vector:
		s.comparer = compareMatrix(s.x, k)
	default:
		s.comparer = compareMatrix(s.x, nil)
	}
	return nil
}
