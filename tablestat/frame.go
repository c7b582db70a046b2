package tablestat

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/internal/front/survey"
)

// frame is the columns of a table, as the tests read them.
type frame struct {
	*Options
	table    *dataset.Table
	kept     []int // each row's number in the table that was given, if any were dropped
	dropped  int
	budget   memory.Budget
	sketches []sketch // of the columns whose forms the table holds, in a check for drift

	encoder *dataset.Encoder
	inputs  []dataset.Input // the numbers and categories
	x       blas64.General  // their encoding
}

func newFrame(t *dataset.Table, opts *Options, q question) (*frame, error) {
	o, err := opts.withDefaults(q)
	if err != nil {
		return nil, err
	}
	if t == nil {
		return nil, check.Inputf("the table is nil; pass one with a row per sample")
	}
	f := &frame{Options: o, table: t, budget: memory.NewBudget(o.MaxMemory, survey.Held(t))}
	if q != askMonitor { // which takes each row as it comes
		f.table, f.kept, err = o.withoutTotals(t, "")
	}
	return f, err
}

// withoutTotals drops the rows that sum up the others. If there are any, it lists the rows that stay.
func (o *Options) withoutTotals(t *dataset.Table, name string) (_ *dataset.Table, kept []int, _ error) {
	kept, note, err := new(dataset.Totals).Others(t)
	if kept == nil {
		return t, nil, err
	}
	o.notef("%s", moved(note, fault.Place{File: cmp.Or(note.Place.File, name), Line: note.Place.Line, Row: note.Place.Row}))
	return t.Rows(kept), kept, nil
}

// reserve counts so many more numbers for each row.
func (f *frame) reserve(width int) error {
	return sample.Reserve(&f.budget, f.table.Len(), memory.Floats(f.table.Len(), width))
}

// spelled returns the names as the table spells them.
func (f *frame) spelled(names []string) ([]string, error) {
	names, header := slices.Clone(names), f.table.Rows(nil)
	for i, name := range names {
		column, err := header.Column(name)
		if err != nil {
			return nil, err
		}
		names[i] = column.Name
	}
	return names, nil
}

// learn finds the kinds of the columns to use, or of all but the label.
func (f *frame) learn(use []string, label string) (err error) {
	o := &dataset.EncoderOptions{
		Label: label, Use: use, Ignore: f.Ignore, Categorical: f.Categorical, Numeric: f.Numeric,
		NoScale: f.NoScale, MaxMemory: f.MaxMemory, OwnMissing: true,
	}
	if f.encoder, err = dataset.NewEncoder(f.table, o); err != nil {
		return err
	}
	f.inputs = f.encoder.Inputs()
	if use, err = f.spelled(use); err != nil {
		return err
	}
	for _, name := range use {
		if f.input(name).Width == 0 {
			return check.Inputf("column %s is ignored or holds nothing to compare; name another", check.Column(name))
		}
	}
	return nil
}

// learnAloud is learn, and passes on the encoder's notes.
func (f *frame) learnAloud(use []string, label string) error {
	if err := f.learn(use, label); err != nil {
		return err
	}
	noteAll(f.Options, f.encoder.Messages())
	return nil
}

// encode learns and encodes the columns to use, or all that are of use.
func (f *frame) encode(use []string) error {
	if err := f.learnAloud(use, ""); err != nil {
		return err
	}
	// The variables or samples that are cut from the encoding take as much again.
	if err := f.reserve(2 * f.encoder.Width()); err != nil {
		return err
	}
	x, err := f.encoder.Encode(f.table, nil)
	if err != nil {
		return err
	}
	if f.x = x.RawMatrix(); f.robust() {
		f.centreOnMedians(f.table)
	}
	return nil
}

// encodeComplete leaves out the rows with a missing cell, since filling it would invent
// dependence. It then encodes some columns, and leaves others, of text or graphs, as they
// are. If neither list names any, it takes all that are of use.
func (f *frame) encodeComplete(use, asIs []string) error {
	encoding := len(use) > 0 || len(asIs) == 0
	if encoding {
		if err := f.learn(use, ""); err != nil {
			return err
		}
	}
	if err := f.dropIncomplete(append(f.names(), asIs...)); err != nil || !encoding {
		return err
	}
	return f.encode(use)
}

// blanks returns the rows in which a column has no value.
func (f *frame) blanks(name string) (rows []int) {
	column, _ := f.table.Column(name) // every name here is the table's
	in := f.input(name)
	for row := range f.table.Len() {
		if math.IsNaN(column.Number(row)) && (in.Width > 0 && in.Kind == dataset.Number || column.Text(row) == "") {
			rows = append(rows, row)
		}
	}
	return rows
}

// rowsBut returns the rows that are in none of the lists.
func (f *frame) rowsBut(lists ...[]int) []int {
	out := make([]bool, f.table.Len())
	for _, row := range slices.Concat(lists...) {
		out[row] = true
	}
	rows := make([]int, 0, len(out))
	for row, leave := range out {
		if !leave {
			rows = append(rows, row)
		}
	}
	return rows
}

func (f *frame) dropIncomplete(names []string) error {
	var incomplete [][]int
	worst := 0
	for i, name := range names {
		incomplete = append(incomplete, f.blanks(name))
		if len(incomplete[i]) > len(incomplete[worst]) {
			worst = i
		}
	}
	if len(incomplete[worst]) == 0 {
		return nil
	}
	if f.kept = f.rowsBut(incomplete...); len(f.kept) == 0 {
		return check.Inputf("every row has a missing cell; leave out sparse columns such as %s with %s",
			check.Column(names[worst]), check.Option("Ignore"))
	}
	f.dropped = f.table.Len() - len(f.kept)
	f.notef("left out %d of %d rows, which have a missing cell (%d in %s)",
		f.dropped, f.table.Len(), len(incomplete[worst]), check.Column(names[worst]))
	f.table = f.table.Rows(f.kept)
	return f.reserve(2)
}

// centreOnMedians moves each numeric column, which changes no distance, and puts its
// missing cells in the middle. About a mean that one wild cell has set, the other cells
// would lose the digits that rank them.
func (f *frame) centreOnMedians(of *dataset.Table) {
	_, scales := f.encoder.Scaling()
	for _, in := range f.inputs {
		if in.Kind != dataset.Number || scales[in.Offset] == 0 {
			continue
		}
		column, _ := f.table.Column(in.Name)
		reference, _ := of.Column(in.Name)
		median, encoded := roughMedian(reference.Numbers), f.encoded(in)
		for row, v := range column.Numbers {
			if math.IsNaN(v) {
				v = median
			}
			dense.Row(encoded, row)[0] = (v - median) / scales[in.Offset]
		}
	}
}

// roughMedian is that of up to a thousand of the numbers, evenly spread.
func roughMedian(values []float64) float64 {
	values = dense.WithoutNaN(values)
	if len(values) == 0 {
		return 0
	}
	return likelihood.Median(dense.Thin(values, 1001))
}

func (f *frame) names() (names []string) {
	for _, in := range f.inputs {
		names = append(names, in.Name)
	}
	return names
}

// input returns the place of an encoded column. Any other has a width of 0.
func (f *frame) input(name string) dataset.Input {
	for _, in := range f.inputs {
		if in.Name == name {
			return in
		}
	}
	return dataset.Input{}
}

// encoded views the encoding of one column.
func (f *frame) encoded(in dataset.Input) blas64.General {
	return dense.Slice(f.x, 0, f.x.Rows, in.Offset, in.Offset+in.Width)
}

// matrix returns a copy of the encoding of the named columns.
func (f *frame) matrix(names []string) *mat.Dense {
	var inputs []dataset.Input
	width := 0
	for i, name := range names {
		inputs = append(inputs, f.input(name))
		width += inputs[i].Width
	}
	picked, at := dense.New(f.x.Rows, width), 0
	for _, in := range inputs {
		dense.Copy(dense.Slice(picked, 0, f.x.Rows, at, width), f.encoded(in))
		at += in.Width
	}
	return dense.Mat(picked)
}

// defaultKernel is nil unless the names are of one column, of free text or graphs.
func (f *frame) defaultKernel(names []string) any {
	declared, _ := f.spelled(slices.Concat(f.Categorical, f.Numeric)) // the encoder reports an unknown name
	return structured.DefaultKernel(f.table, names, append(declared, f.table.Dates()...))
}

// useDates has the columns of dates read as time, which the encoder would leave out.
func (f *frame) useDates() {
	declared, _ := f.spelled(f.Categorical) // the encoder reports an unknown name
	for _, name := range f.table.Dates() {
		times, err := f.table.Times(name)
		if err != nil || slices.Contains(declared, name) {
			continue
		}
		column, _ := f.table.Column(name)
		readable := true
		for row, time := range times {
			readable = readable && (!math.IsNaN(time) || column.Text(row) == "")
		}
		if readable {
			f.Numeric = append(slices.Clip(f.Numeric), name)
		}
	}
}
