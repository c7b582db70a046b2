package kernelnet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/seed"
)

const defaultFolds = 10

// foldPlan gives the fold of each labelled row.
type foldPlan struct {
	split Split
	count int
	folds []int
}

func (cv *CVOptions) resolved() (CVOptions, error) {
	var r CVOptions
	if cv != nil {
		r = *cv
	}
	if r.Time != "" {
		r.Split = cmp.Or(r.Split, Time)
	}
	switch r.Split = cmp.Or(r.Split, Stratified); {
	case r.Split != Stratified && r.Split != Cyclic && r.Split != Time:
		return r, check.Optionf("the split %q is unknown; choose stratified, cyclic or time", r.Split)
	case r.Folds < 0 || r.Folds == 1:
		return r, check.Optionf("CVOptions.Folds is %d; give 2 or more", r.Folds)
	case r.Group != "" && r.Split == Cyclic:
		return r, check.Optionf("the cyclic split cannot keep groups together; leave one of them out")
	case r.Time != "" && r.Split != Time:
		return r, check.Optionf("a time column needs the split time, not %s", r.Split)
	}
	return r, nil
}

func (j *job) plan(options *CVOptions) (*foldPlan, error) {
	cv, err := options.resolved()
	if err != nil {
		return nil, err
	}
	units, noun, err := j.units(cv)
	if err != nil {
		return nil, err
	}
	have := slices.Max(units) + 1
	most := have
	if cv.Split == Time {
		most--
	}
	p := &foldPlan{split: cv.Split, count: cmp.Or(cv.Folds, max(2, min(defaultFolds, most)))}
	if p.count > most {
		return nil, check.Inputf("%d folds are too many for %s; lower CVOptions.Folds, or add rows", p.count, cell.Count(have, noun))
	}
	if cv.Folds == 0 && p.count < defaultFolds {
		j.note(fmt.Sprintf("using %d folds, as there are only %s", p.count, cell.Count(have, noun)))
	}
	classes := j.target.Labels
	if classes == nil {
		classes = make([]int, len(units))
	}
	switch rng := seed.Stream(j.opts.Seed, len(units)); {
	case cv.Split == Time:
		p.folds = timeFolds(units, p.count)
	case cv.Split == Cyclic:
		p.folds = cyclicFolds(len(units), p.count)
	case cv.Group != "":
		p.folds = groupFolds(units, classes, p.count, rng)
	default:
		p.folds = stratifiedFolds(classes, p.count, rng)
	}
	j.noteRareClasses(p.count)
	return p, nil
}

// units numbers the sets of rows that must share a fold, and names their kind.
// For the split Time they are numbered in order.
func (j *job) units(cv CVOptions) (units []int, noun string, err error) {
	units, noun = span(0, j.table.Len()), "row"
	if cv.Split == Time && cv.Time == "" {
		j.note("the rows are taken to be in time order, earliest first; CVOptions.Time names a column to sort them by")
	}
	if cv.Time != "" {
		if units, err = moments(j.table, cv.Time); err != nil {
			return nil, "", err
		}
		noun = "distinct time"
	}
	if cv.Group == "" {
		return units, noun, nil
	}
	groups, err := groupsOf(j.table, cv.Group)
	if err != nil {
		return nil, "", err
	}
	j.columns.Ignore = append(slices.Clip(j.columns.Ignore), cv.Group)
	j.note(fmt.Sprintf("column %s sets the groups, and is not an input", cell.Quote(cv.Group)))
	if cv.Split == Time {
		return joinOverlapping(units, groups), "group-separated period", nil
	}
	return groups, "group", nil
}

func (j *job) noteRareClasses(folds int) {
	var rare []string
	for class, size := range classSizes(j.target) {
		if size < folds {
			rare = append(rare, j.target.Classes[class])
		}
	}
	if rare != nil {
		j.note(fmt.Sprintf("classes with fewer rows than the %d folds, and so absent from some: %s", folds, cell.List(rare)))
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
			return nil, check.Inputf("%s, column %s: the group is missing; fill it in or drop the row", t.Place(row), cell.Quote(name))
		}
		if _, ok := known[text]; !ok {
			known[text] = len(known)
		}
		groups[row] = known[text]
	}
	return groups, nil
}

// moments returns the rank of each row's time among the distinct times.
func moments(t *dataset.Table, name string) ([]int, error) {
	column, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	times, dated := make([]float64, t.Len()), math.IsNaN(column.Number(0))
	for row := range times {
		if times[row] = column.Number(row); dated {
			times[row] = secondsOf(column.Text(row))
		}
		if math.IsNaN(times[row]) {
			return nil, check.Inputf("%s, column %s: cannot place %s in time; write every time as a number, or every one like 2024-03-31 or 2024-03-31T14:05:00",
				t.Place(row), cell.Quote(name), cell.Quote(column.Text(row)))
		}
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(times)))
	ranks := make([]int, len(times))
	for row, v := range times {
		ranks[row], _ = slices.BinarySearch(distinct, v)
	}
	return ranks, nil
}

var timeLayouts = []string{
	time.DateOnly, time.DateTime, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00",
	"2006-01-02 15:04", "2006-01-02T15:04", "2006-01", "2006/01/02",
}

// secondsOf returns the Unix time of a date, or NaN.
func secondsOf(text string) float64 {
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return float64(t.UnixMicro()) / 1e6
		}
	}
	return math.NaN()
}

// joinOverlapping merges moments into periods, so that each group lies within one.
func joinOverlapping(moments, groups []int) []int {
	groupEnd := make([]int, slices.Max(groups)+1)
	for row, group := range groups {
		groupEnd[group] = max(groupEnd[group], moments[row])
	}
	reach := make([]int, slices.Max(moments)+1)
	for row, moment := range moments {
		reach[moment] = max(reach[moment], groupEnd[groups[row]])
	}
	period, current, end := make([]int, len(reach)), -1, -1
	for moment := range reach {
		if moment > end {
			current++
		}
		period[moment], end = current, max(end, reach[moment])
	}
	periods := make([]int, len(moments))
	for row, moment := range moments {
		periods[row] = period[moment]
	}
	return periods
}
