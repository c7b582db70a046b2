package tablestat

import (
	"math"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
)

// A glance for serial correlation takes in so many rows and columns.
const glanceRows, glanceColumns = 2000, 200

// neighbours returns the input, among some, whose neighbouring rows are the most
// correlated, and that correlation. It is 0 unless it is plain to see.
func (f *frame) neighbours(inputs []dataset.Input, rows []int) (name string, most float64) {
	for _, in := range inputs[:min(len(inputs), glanceColumns)] {
		x := dense.Gather(f.encoded(in), rows[:min(len(rows), glanceRows)])
		if _, correlation := multiscale.Neighbours(x); correlation > most {
			name, most = in.Name, correlation
		}
	}
	return name, most
}

// glanceAtGroups notes serial correlation in two variables. In one alone it does no harm.
func (f *frame) glanceAtGroups(groups []Group) {
	if f.Serial {
		return
	}
	rows := make([]int, min(f.table.Len(), glanceRows))
	for i := range rows {
		rows[i] = i
	}
	var names []string
	least := 1.0
	for _, g := range groups[:min(len(groups), glanceColumns)] {
		var inputs []dataset.Input
		for _, name := range g.Columns {
			if in := f.input(name); in.Width > 0 { // not text or graphs
				inputs = append(inputs, in)
			}
		}
		if name, correlation := f.neighbours(inputs, rows); correlation > 0 {
			names, least = append(names, name), min(least, correlation)
		}
	}
	if len(names) > 1 {
		f.noteSerial(names, least)
	}
}

// glanceAtSamples looks within each of the first two samples.
func (s *samples) glanceAtSamples() {
	for i := 0; i < 2 && !s.Serial; i++ {
		if name, correlation := s.neighbours(s.inputs, s.rows[i]); correlation > 0 {
			s.noteSerial([]string{name}, correlation)
			return
		}
	}
}

func (o *Options) noteSerial(names []string, correlation float64) {
	o.notef("neighbouring rows are correlated in %s (%.2f or more), which makes false alarms likely; "+
		"if the rows are in time order, set %s", cell.List(names), math.Floor(100*correlation)/100, check.Option("Serial"))
}
