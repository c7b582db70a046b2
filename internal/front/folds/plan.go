// Package folds deals the rows of a table into the folds of a cross-validation.
package folds

import (
	"cmp"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/split"
)

const defaultFolds = 10

// Untested is the fold of a row that no fold tests.
const Untested = split.None

// The ways of dealing, which are the values of kernelnet.Split.
const stratified, cyclic, byTime = "stratified", "cyclic", "time"

// A Plan is the settings of kernelnet.CVOptions and, after [Plan.Deal], their result.
type Plan struct {
	Count              int
	Split, Group, Time string
	// Inputs names the columns in which a row and its copies agree.
	Inputs []string

	split.Folds
	Notes check.Notes
}

var foldsOption = check.Option("CVOptions.Folds")

// Deal fills in the defaults, and gives each row of t a fold.
func (p *Plan) Deal(t *dataset.Table, target *dataset.Target, from uint64) error {
	if p.Time != "" {
		p.Split = cmp.Or(p.Split, byTime)
	}
	switch p.Split = cmp.Or(p.Split, stratified); {
	case p.Split != stratified && p.Split != cyclic && p.Split != byTime:
		return check.Optionf("the split %q is unknown; choose stratified, cyclic or time", p.Split)
	case p.Count < 0 || p.Count == 1:
		return check.Optionf("%s is %d; give 2 or more", foldsOption, p.Count)
	case p.Group != "" && p.Split == cyclic:
		return check.Optionf("the cyclic split cannot keep groups together; leave one of them out")
	case p.Time != "" && p.Split != byTime:
		return check.Optionf("a time column needs the split time, not %s", p.Split)
	}
	units, noun, err := p.units(t)
	if err != nil {
		return err
	}
	copies, grouped := copiesOf(t, p.Inputs, target), p.Group != ""
	if copies != nil && p.Split == stratified && !grouped && slices.Max(copies) > 0 {
		units, noun, grouped = copies, "distinct row", true
		if distinct := slices.Max(copies) + 1; distinct < p.Count && p.Count <= t.Len() { // as in leave-one-out
			p.Count = distinct
			p.Notes.Addf("using %d folds, one for each distinct row", distinct)
		}
	}
	most := slices.Max(units) + 1
	have := cell.Count(most, noun)
	if p.Split == byTime {
		most--
	}
	if p.Count == 0 {
		if p.Count = max(2, min(defaultFolds, most)); p.Count < defaultFolds {
			p.Notes.Addf("using %d folds, as there are only %s", p.Count, have)
		}
	}
	if p.Count > most {
		return check.Inputf("%d folds are too many for %s; lower %s, or add rows", p.Count, have, foldsOption)
	}
	keys, kind := split.Keys{N: len(units), Classes: target.Labels}, split.Kind(p.Split)
	if p.Split == byTime {
		for _, unit := range units {
			keys.Times = append(keys.Times, float64(unit))
		}
	} else if grouped {
		keys.Groups, kind = units, split.Grouped
	}
	p.Folds = keys.Deal(kind, p.Count, seed.Stream(from, len(units)))
	p.noteCopies(copies)
	p.noteRareClasses(target)
	return nil
}

// units numbers the sets of rows that must share a fold, and names their kind.
// For the split by time they are numbered in order.
func (p *Plan) units(t *dataset.Table) (units []int, noun string, err error) {
	units, noun = dense.Span(0, t.Len()), "row"
	if p.Time != "" {
		if units, err = moments(t, p.Time); err != nil {
			return nil, "", err
		}
		noun = "distinct time"
	} else if p.Split == byTime {
		p.Notes.Addf("the rows are taken to be in time order, earliest first; %s names a column to sort them by",
			check.Option("CVOptions.Time"))
	}
	if p.Group == "" {
		return units, noun, nil
	}
	groups, err := groupsOf(t, p.Group)
	p.Notes.Addf("column %s sets the groups, and is not an input", check.Column(p.Group))
	if err == nil && p.Split == byTime {
		return joinOverlapping(units, groups), "group-separated period", nil
	}
	return groups, "group", err
}

func (p *Plan) noteRareClasses(target *dataset.Target) {
	var rare []string
	for class, size := range classSizes(target) {
		if size < p.Count {
			rare = append(rare, target.Classes[class])
		}
	}
	if rare != nil {
		p.Notes.Addf("classes with fewer rows than the %d folds, and so absent from some: %s", p.Count, cell.List(rare))
	}
}

// groupsOf numbers the distinct cells of a column.
func groupsOf(t *dataset.Table, name string) ([]int, error) {
	column, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	groups, known := make([]int, t.Len()), map[string]int{}
	for row := range groups {
		text := column.Text(row)
		if text == "" {
			return nil, check.Inputf("%s, column %s: the group is missing; fill it in or drop the row", t.Locate(row),
				check.Column(name))
		}
		if _, ok := known[text]; !ok {
			known[text] = len(known)
		}
		groups[row] = known[text]
	}
	return groups, nil
}
