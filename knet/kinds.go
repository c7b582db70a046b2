package knet

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
	"github.com/kernelnet/kernelnet/knet/internal/loop"
	"github.com/kernelnet/kernelnet/knet/internal/stage/column"
	"github.com/kernelnet/kernelnet/knet/internal/timeline"
)

const (
	secondsPerYear = 365.2425 * 24 * 60 * 60
	// Known groups get a forecast of their own if they have leastReturning of the latest rows.
	leastReturning = 0.05
	// A forecast leaves out the rows with a blank time, if they are at most this share.
	mostUndated = 0.2
)

// countedCycles are the seasons that a time may have if it counts quarters, days, months, hours or weeks.
var countedCycles = []float64{4, 7, 12, 24, 52.1775, 365.2425}

// kind is a kind of row, with the problem whose judge has such rows.
type kind struct {
	loop.Problem
	name  heldout.Kind
	clock *column.Clock // nil unless the network forecasts
	gate  layer.Gate
	rows  []int // of the whole problem, or nil for all
}

// kindsOf returns the kinds of row that a model of p can tell apart, the easiest first.
func kindsOf(ctx context.Context, p loop.Problem, roles Roles) ([]kind, error) {
	clock, err := newClock(ctx, p, roles)
	if err != nil {
		return nil, err
	}
	var gate layer.Gate
	grouped, group := p.Keys.Groups != nil && p.Keys.Units(split.Grouped) > 1, inputAt(p.Inputs, roles.Group)
	if grouped && group >= 0 && p.Inputs[group].Category {
		gate.Group = p.Inputs[group]
	} else if !grouped {
		p.Keys.Groups = nil
	}
	familiar := kind{Problem: p, name: heldout.Familiar}
	var dated []int
	if familiar.Split = split.Shuffled; clock != nil {
		gate.Time, gate.Period = roles.Time[0], timeline.Span(clock.Times)
		gate.Placeholders = placeholders(clock.Cells, gate.Period)
		p.Muted = roles.Time // by which a kernel would look up a day
		if dated = placeable(clock, gate.Period); dated != nil {
			p, clock.Cells, clock.Times = p.Select(dated), dense.Pick(clock.Cells, dated), dense.Pick(clock.Times, dated)
		}
	} else if p.Keys.Honest() == split.Forward {
		familiar.Split = split.Forward
	}

	var kinds []kind
	if !grouped || gate.Group.Width > 0 {
		kinds = append(kinds, familiar)
		if clock != nil && (!grouped || groupsReturn(p.Keys)) {
			p.Split = split.Forward
			kinds = append(kinds, kind{Problem: p, rows: dated, name: heldout.Later, clock: clock.Reading(p.Inputs, roles.Time, gate.Group)})
		}
	}
	if grouped {
		p.Split = split.Grouped
		if others := without(p.Inputs, roles.Group); len(others) > 0 {
			p.Inputs = others
		}
		kinds = append(kinds, kind{Problem: p, rows: dated, name: heldout.NewGroup, clock: clock.Reading(p.Inputs, roles.Time, columns.Input{})})
	}
	kinds[len(kinds)-1].gate = gate
	return kinds, nil
}

// placeholders returns the times outside the period that repeat.
func placeholders(cells []float64, period timeline.Period) (repeated []float64) {
	strays := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(cells), period.Contains)))
	for i := 1; i < len(strays); i++ {
		if strays[i] == strays[i-1] {
			repeated = append(repeated, strays[i])
		}
	}
	return slices.Compact(repeated)
}

// placeable returns the rows that a forecast learns from, or nil for all. The level that a row
// without a time stood on is unknown, and a stray time would be given a wild one.
func placeable(c *column.Clock, period timeline.Period) []int {
	all := len(c.Times)
	rows := slices.DeleteFunc(dense.Span(0, all), func(row int) bool { return math.IsNaN(c.Times[row]) })
	if float64(all-len(rows)) > mostUndated*float64(all) {
		rows = dense.Where(all, func(row int) bool { return period.Contains(c.Cells[row]) })
	}
	if len(rows) == all {
		return nil
	}
	return rows
}

func inputAt(inputs []columns.Input, at []int) int {
	return slices.IndexFunc(inputs, func(in columns.Input) bool { return len(at) > 0 && in.Column == at[0] })
}

func groupsReturn(k split.Keys) bool {
	early, late := k.Hold(split.Forward, 0.2, nil)
	returning := slices.DeleteFunc(k.Known(early, late), func(known bool) bool { return !known })
	return float64(len(returning)) >= leastReturning*float64(len(late))
}

// newClock returns nil unless the time is an input that varies.
func newClock(ctx context.Context, p loop.Problem, roles Roles) (*column.Clock, error) {
	at := inputAt(p.Inputs, roles.Time)
	if p.Keys.Times == nil || at < 0 || p.Inputs[at].Category {
		return nil, nil
	}
	cells, err := p.X.Map(1, func(dst, x blas64.General) {
		dense.Copy(dst, dense.Slice(x, 0, x.Rows, roles.Time[0], roles.Time[0]+1))
	}).Collect(ctx, p.Backend.Threads())
	if err != nil {
		return nil, err
	}
	c, given := &column.Clock{Cells: cells.Data, Times: slices.Clone(cells.Data)}, p.Keys.Times
	for i, t := range given {
		if math.IsNaN(t) {
			c.Times[i] = t
		}
	}
	encoded, own := timeline.Span(c.Times), timeline.Span(given)
	if !(encoded.First < encoded.Last) {
		return nil, nil
	}
	unit := (encoded.Last - encoded.First) / (own.Last - own.First)
	switch {
	case roles.Dated:
		c.Year = unit * secondsPerYear
	case slices.ContainsFunc(given, func(t float64) bool { return t > math.Floor(t) }): // perhaps years
		c.Cycles = []float64{unit}
	default:
		c.Cycles = floats.ScaleTo(make([]float64, len(countedCycles)), unit, countedCycles)
	}
	return c, nil
}

// under returns the network of a harder kind, which hands easier rows to those of r.
func (r trained) under(k kind, s *loop.State, effects *column.Stage) trained {
	n, held := s.Network, effects.HeldOut(s)
	n.Routes.Gate, n.Routes.Kind, held.Kind = k.gate, k.name, k.name
	if k.rows != nil {
		held.Rows = dense.Pick(k.rows, held.Rows)
	}
	if r.net != nil {
		n.ColumnWeights, held.Easier = r.net.ColumnWeights, &r.held
		n.Routes.Others = r.net.Routes.Others
		n.Routes.Others[r.held.Kind], r.net.Routes = r.net, layer.Routes{}
	}
	return trained{n, held}
}
