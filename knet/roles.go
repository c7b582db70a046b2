package knet

import (
	"slices"

	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/stage/monotone"
)

// Roles says which columns of a [Task] have a part of their own to play. The list of the
// rows' time or group is empty if that is no input.
type Roles struct {
	// Time has the column of the time itself, and then any of a date's cycles that are longer than a week,
	// and the like columns of dates that keep step with it.
	Time []int
	// Dated says that the times are a date's, in seconds.
	Dated bool
	Group []int
	// Exposure has the column, with numbers above 0, that multiplies the prediction and is no input.
	Exposure []int
	// The number, or the chance of the second of two classes, never falls as a column in Increasing
	// rises, and never rises with one in Decreasing. Derived are other columns that change with those.
	Increasing, Decreasing, Derived []int
}

// in returns the roles among the columns that the layers read.
func (r Roles) in(g given) Roles {
	r.Time, r.Group, r.Exposure = g.places(r.Time), g.places(r.Group), g.places(r.Exposure)
	r.Increasing, r.Decreasing, r.Derived = g.places(r.Increasing), g.places(r.Decreasing), g.places(r.Derived)
	return r
}

// reserved returns the columns that are not for every layer to read.
func (r Roles) reserved() []int {
	return slices.Concat(r.Exposure, r.Increasing, r.Decreasing, r.Derived)
}

func (r Roles) constraints() (all []monotone.Constraint) {
	for k, column := range slices.Concat(r.Increasing, r.Decreasing) {
		all = append(all, monotone.Constraint{Column: column, Falls: k >= len(r.Increasing), GoesOn: slices.Contains(r.Time, column)})
	}
	return all
}

// free returns the inputs that any layer may read.
func (r Roles) free(inputs []columns.Input) []columns.Input { return without(inputs, r.reserved()) }

// unkeyed returns the inputs that come from neither the time nor the group.
func (r Roles) unkeyed(inputs []columns.Input) []columns.Input {
	return without(inputs, slices.Concat(r.Time, r.Group))
}

// without returns the inputs that start at none of the given columns.
func without(inputs []columns.Input, starts []int) []columns.Input {
	return slices.DeleteFunc(slices.Clone(inputs), func(in columns.Input) bool { return slices.Contains(starts, in.Column) })
}
