// Package keys finds the columns that say when a row was recorded and whom it is about.
// Rows to be predicted are usually later, or about others, so a fit must be judged on such rows.
package keys

import (
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/repeats"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/split"
)

// None, as the name of a column that the table does not have, says that there is no such key.
const None = "none"

// Options are those of a fit that bear on the keys. An empty Time or Group is to be found.
type Options struct {
	Time, Group                  string
	Ignore, Categorical, Numeric []string
}

// Keys are the columns of a table's time and group, which may be empty, and their values.
type Keys struct {
	Time, Group string
	// Alongside are the other dates that keep step with the time, as a delivery does with its order.
	Alongside []string
	split.Keys
	levels  int  // of Group
	numeric bool // its cells are all numbers
}

// Find returns the keys of the rows of t, without their classes and copies.
func Find(t *dataset.Table, target *dataset.Target, o Options, notes *check.Notes) (k Keys, err error) {
	k.N = t.Len()
	if k.Time, err = named(t, o.Time, "Time", target.Name); err != nil {
		return k, err
	}
	if k.Group, err = named(t, o.Group, "Group", target.Name); err != nil {
		return k, err
	}
	var dates []string
	if o.Time != None || o.Group == "" {
		dates = t.Dates()
	}
	taken := slices.Concat(o.Ignore, []string{target.Name})
	if k.Time != "" {
		k.Times, err = Times(t, k.Time)
	} else if o.Time == "" {
		if k.Time, k.Times = findTime(t, without(dates, taken, o.Categorical, []string{k.Group})); k.Time != "" {
			notes.Addf("column %s is taken for the time, so the model is judged on later rows (%s names another, or none)",
				check.Column(k.Time), check.Option("Time"))
		}
	}
	if err != nil {
		return k, err
	}
	blankStrays(k.Times)
	k.Alongside = alongside(t, without(dates, taken, o.Categorical, []string{k.Time, k.Group}), k.Times)
	if o.Group == "" && !t.IsSparse() {
		inputs := without(t.Names(), taken)
		candidates := without(inputs, dates, o.Numeric, []string{k.Time})
		if k.Group = findGroup(t, target, k.Times, inputs, candidates, o.Categorical); k.Group != "" {
			notes.Addf("column %s is taken for the group, so the model is judged on new groups too (%s names another, or none)",
				check.Column(k.Group), check.Option("Group"))
		}
	}
	if k.Group != "" {
		g := newGrouping(column(t, k.Group), k.N)
		k.Groups, k.levels, k.numeric = g.of, len(g.sizes), g.numeric
	}
	return k, nil
}

// Encode has a time of plain numbers read as numbers, and groups of numbers as categories,
// whatever they look like, unless the options say otherwise.
func (k Keys) Encode(t *dataset.Table, o *dataset.EncoderOptions) {
	free := func(name string) bool {
		return name != "" && !cell.HasName(slices.Concat(o.Ignore, o.Categorical, o.Numeric), name)
	}
	if free(k.Time) && k.Time != k.Group && !slices.Contains(t.Dates(), k.Time) {
		o.Numeric = append(slices.Clip(o.Numeric), k.Time)
	}
	if !free(k.Group) || !k.numeric {
		return
	}
	// The encoder leaves out a column of words that has too many levels, or seldom repeats.
	const mostIndicators, mostCodes, mostDistinct = 1000, 1_000_000, 0.8
	if k.levels > mostCodes || k.levels > mostIndicators && !o.EveryColumn || float64(k.levels) > mostDistinct*float64(k.N) {
		o.Ignore = append(slices.Clip(o.Ignore), k.Group)
	} else {
		o.Categorical = append(slices.Clip(o.Categorical), k.Group)
	}
}

// named returns the table's spelling of the column that an option names, if any.
func named(t *dataset.Table, name, option, label string) (string, error) {
	c, err := t.Rows(nil).Column(name)
	switch {
	case name == "" || err != nil && cell.SameName(name, None):
		return "", nil
	case err == nil && c.Name == label:
		return "", check.Optionf("column %s is the label, and cannot be named in %s too; name another there or in %s",
			check.Column(label), check.Option(option), check.Option("Label"))
	}
	return c.Name, err
}

func without(names []string, lists ...[]string) []string {
	gone := cell.IndexNames(slices.Concat(lists...))
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := gone.Find(name)
		return found
	})
}

func column(t *dataset.Table, name string) dataset.Column {
	c, _ := t.Column(name) // the names come from t
	return c
}

// key is equal for equal cells, and ok is false for a blank. Long codes keep their spelling,
// which tells apart those that round to one number.
func key(c dataset.Column, row int) (key uint64, ok bool) {
	const exact = 1 << 53
	v := c.Number(row)
	if c.Texts != nil && c.Texts[row] != "" && !(math.Abs(v) < exact) {
		return repeats.Text(c.Texts[row]), true
	}
	return repeats.Number(v), !math.IsNaN(v)
}

// levels numbers the distinct cells of a column from 0, and blanks −1.
func levels(c dataset.Column, rows int) (of []int, count int) {
	of, known := make([]int, rows), map[uint64]int{}
	for row := range of {
		k, ok := key(c, row)
		level, seen := known[k]
		if !ok {
			level = -1
		} else if !seen {
			level, known[k] = len(known), len(known)
		}
		of[row] = level
	}
	return of, len(known)
}

// Copies returns the first copy of each row in the given columns, as package repeats does.
func Copies(t *dataset.Table, inputs []string, target *dataset.Target) []int {
	var c dataset.Column
	loaded := -1
	cellKey := func(row, j int) uint64 {
		if j != loaded { // the keys are read column by column
			c, loaded = column(t, inputs[j]), j
		}
		k, _ := key(c, row)
		return k
	}
	if target.Labels != nil {
		return repeats.InColumns(t.Len(), len(inputs), cellKey, target.Labels)
	}
	return repeats.InColumns(t.Len(), len(inputs), cellKey, target.Values)
}

// Hashes returns a number for each row that is equal where the given columns are, in any batch of a table.
func Hashes(t *dataset.Table, names ...string) []uint64 {
	hashes := make([]uint64, t.Len())
	for _, name := range names {
		c := column(t, name)
		for row, h := range hashes {
			k, _ := key(c, row)
			hashes[row] = seed.Derive(h ^ k)
		}
	}
	return hashes
}
