// Package folds chooses the rows of a table that count, and plans their cross-validation.
package folds

import (
	"cmp"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/engine/split"
)

const (
	defaultFolds = 10
	// From manyRows on, a fit to four fifths of the rows is nearly as good as one to nine tenths.
	manyRows, fewFolds = 2000, 5
	// The first period trains a model alone, so by default it has this many rows.
	leastPeriod = 10
)

// A Request is how the rows are to be dealt. A zero Count or Split is chosen from the keys.
type Request struct {
	split.Keys
	Count int
	Split split.Kind
	// NamedGroup says that the groups were asked for, and not merely found.
	NamedGroup bool
	// Dear says that fits are slow enough for many rows to get fewer folds.
	Dear bool
	Seed uint64
}

// A Plan is the fits of a cross-validation.
type Plan struct {
	Split  split.Kind
	Rounds []Round
	// NewGroups says that every row in a Round's Test is of a group that its fit has not seen.
	NewGroups bool
}

var foldsOption = check.Option("CVOptions.Folds")

// Deal plans the cross-validation of rows with the given target.
func Deal(r Request, target *dataset.Target, notes *check.Notes) (*Plan, error) {
	chosen := r.Split == ""
	if err := r.chooseSplit(); err != nil {
		return nil, err
	}
	if err := r.chooseCount(chosen, notes); err != nil {
		return nil, err
	}
	if r.Split == split.Forward && r.Times == nil {
		notes.Addf("the rows are taken to be in time order, earliest first; %s names a column to sort them by",
			check.Option("Time"))
	}
	rng := seed.Stream(r.Seed, r.N)
	dealt := r.Deal(r.Split, r.Count, rng)
	noteCopies(r.Copies, dealt, notes)
	noteRareClasses(target, r.Count, notes)
	return newPlan(r.Keys, dealt, rng), nil
}

func (r *Request) chooseSplit() error {
	switch {
	case r.Split != "" && !slices.Contains([]split.Kind{split.Shuffled, split.Cyclic, split.Grouped, split.Forward}, r.Split):
		return check.Optionf("the split %q is unknown; choose stratified, cyclic, group or time", r.Split)
	case r.Count < 0 || r.Count == 1:
		return check.Optionf("%s is %d; give 2 or more", foldsOption, r.Count)
	case r.Split == split.Grouped && r.Groups == nil:
		return check.Optionf("the split group needs a column of groups; name it in %s", check.Option("Group"))
	case r.Split == split.Cyclic && r.NamedGroup:
		return check.Optionf("the cyclic split cannot keep groups together; leave one of them out")
	case r.Split == "" && r.Honest() == split.Forward:
		r.Split = split.Forward
	case r.Split == "" && r.Groups != nil, r.Split == split.Shuffled && r.NamedGroup:
		r.Split = split.Grouped
	}
	if r.Split = cmp.Or(r.Split, split.Shuffled); r.Split == split.Shuffled && r.Copies != nil && r.Units(split.Shuffled) < 2 {
		r.Copies = nil // one row, many times over
	}
	return nil
}

// chooseCount lowers a count that is too high, unless the caller could have known that it is.
func (r *Request) chooseCount(splitWasChosen bool, notes *check.Notes) error {
	most, noun := r.Units(r.Split), "row"
	switch {
	case r.Split == split.Grouped:
		noun = "group"
	case r.Split == split.Forward && r.Times != nil:
		noun = "distinct time"
	case most < r.N:
		noun = "distinct row"
	}
	have, least, usual := cell.Count(most, noun), 2, defaultFolds
	if r.Dear && r.N >= manyRows {
		usual = fewFolds
	}
	if r.Split == split.Forward {
		most, least, usual = most-1, 1, max(2, min(usual, r.N/leastPeriod-1))
	}
	unforeseen := r.Split == split.Shuffled || splitWasChosen && (r.Split == split.Forward || !r.NamedGroup)
	if r.Count == 0 || r.Count > most && r.Count <= r.N && unforeseen {
		asked := cmp.Or(r.Count, usual)
		if r.Count = max(least, min(asked, most)); r.Count < asked {
			notes.Addf("using %s, as there are only %s", cell.Count(r.Count, "fold"), have)
		}
	}
	if r.Count > most {
		return check.Inputf("%d folds are too many for %s; lower %s, or add rows", max(r.Count, 2), have, foldsOption)
	}
	return nil
}

// noteCopies tells of the copies, and whether the folds part any.
func noteCopies(copies []int, dealt split.Folds, notes *check.Notes) {
	repeated, parted := 0, 0
	for row, first := range copies {
		if first != row {
			repeated++
		}
		if dealt.Of[first] != dealt.Of[row] {
			parted++
		}
	}
	if parted > 0 {
		notes.Addf("the scores may be too good: %s with a copy in another fold; the stratified split keeps copies together",
			cell.Count(parted, "row"))
	} else if repeated > 0 {
		notes.Addf("copies of a row share a fold; the table has %s", cell.Count(repeated, "repeated row"))
	}
}

func noteRareClasses(target *dataset.Target, count int, notes *check.Notes) {
	var rare []string
	for class, size := range classSizes(target) {
		if size < count {
			rare = append(rare, target.Classes[class])
		}
	}
	if rare != nil {
		notes.Addf("classes with fewer rows than the %d folds, and so absent from some: %s", count, cell.List(rare))
	}
}
