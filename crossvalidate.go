package kernelnet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/keys"
	"github.com/kernelnet/kernelnet/internal/front/score"
)

// CVOptions say how [CrossValidate] deals the rows. Nil options work.
type CVOptions struct {
	// Folds is their number. The default is 10, or as many as the table allows. From
	// 2,000 rows on, it is 5 for the method KNet.
	Folds int
	// Split is by default Time if the table has a time, or else Grouped if it has groups,
	// or else Stratified. Without a time, the split Time goes by the table's own order.
	Split Split
	// Time and Group replace those of [Options]. A Group that is named here is not an input.
	Time, Group string
	// Positive, Interval, Costs and By are as in [EvalOptions]. The method GP is scored at the
	// level 0.9 too, unless Interval is set.
	Positive string
	Interval float64
	Costs    Costs
	By       string // whose segments are in Validation.Pooled
}

// Validation is the result of a cross-validation.
type Validation struct {
	Judging
	// Time and Group name the columns that were taken for the rows' time and group, if any.
	Time, Group string
	// Known, if the tested rows are of new groups, has the like for rows of known ones,
	// without Last and the notes. It is nil if there were none.
	Known *Validation
	Folds []Fold
	// FoldOf holds the index of the fold that tested each row of the table, or −1 for
	// one that none did, such as a row without a label or in the first block of the split Time.
	FoldOf []int
	// Predictions and Truth describe the tested rows, in the table's order. Each
	// row was predicted by a model that had not seen it.
	Predictions *Predictions
	Truth       *dataset.Target
	// Weights are those of the same rows, or nil if they have none.
	Weights []float64
	// Times and GroupOf are theirs too, or nil. A date is in seconds since 1970.
	Times   []float64
	GroupOf []string
	// Pooled scores those predictions together.
	Pooled *Metrics
	// Last is the model of the last fold that had two classes to learn from.
	Last *Model
	// Notes say what was guessed about the table, and what to beware of.
	Notes []string
	// Messages holds the same notes in a form that a program can reword. See [fault.Message].
	Messages []fault.Message
}

// pool scores all the predictions together.
func (v *Validation) pool(s scoring, segments []string) *Metrics {
	if s.weights, s.interval = v.Weights, cmp.Or(s.interval, usualInterval); v.Groups == NewGroups {
		s.groups = v.GroupOf
	}
	return s.scoreBy(v.Predictions, v.Truth, segments)
}

// CrossValidate estimates how well [Fit] would predict new rows. The encoding of
// the columns and every automatic setting are learned afresh in each fold, from
// its training rows alone.
func CrossValidate(ctx context.Context, t *dataset.Table, opts *Options, cv *CVOptions) (*Validation, error) {
	cv = cmp.Or(cv, new(CVOptions))
	j, err := newJob(t, cv.applyTo(*cmp.Or(opts, new(Options))))
	if err != nil {
		return nil, err
	}
	s, err := j.scoring(cv)
	if err != nil {
		return nil, err
	}
	segments, err := segmentCells(j.Table, cv.By)
	if err != nil {
		return nil, err
	}
	plan, err := j.plan(cv)
	if err != nil {
		return nil, err
	}
	classes := len(j.target.Classes)
	results := 2 * memory.Floats(t.Len()+classes, classes) // probabilities and confusion, of a fold and of all
	if err := j.budget.Check(results, "holding the results", orMoreMemory("use fewer rows or classes")); err != nil {
		return nil, err
	}
	tested, known := j.newTallies(plan)
	var last *Model
	progress := j.opts.Progress
	for i, round := range plan.Rounds {
		j.opts.Progress = func(stage string, done, total int) {
			progress(fmt.Sprintf("fold %d/%d: %s", i+1, len(plan.Rounds), stage), done, total)
		}
		f, err := j.fitFold(ctx, s, round.Train)
		if err == nil {
			s.loss = f.scoring.loss
			err = cmp.Or(tested.add(ctx, f, round.Test), known.add(ctx, f, round.Known))
		}
		if err != nil {
			return nil, fmt.Errorf("fold %d: %w", i+1, err)
		}
		if f.model != nil && (round.Test != nil || last == nil) {
			last = f.model
		}
	}
	if last == nil {
		return nil, check.Inputf("every fold of the split %s would train on one class; add rows, or choose another in %s",
			plan.Split, check.Option("CVOptions.Split"))
	}
	v := tested.finish(s, segments, t.Len())
	v.Known, v.Last, v.Notes, v.Messages = known.finish(s, segments, t.Len()), last, j.notes.Texts(), j.notes
	return v, nil
}

func (cv *CVOptions) applyTo(o Options) *Options {
	o.Time, o.Group = cmp.Or(cv.Time, o.Time), cmp.Or(cv.Group, o.Group)
	if len(o.constrained()) > 0 {
		o.Positive = cmp.Or(o.Positive, cv.Positive)
	}
	if cv.Group != "" && cv.Group != None {
		o.Ignore = append(slices.Clip(o.Ignore), cv.Group)
	}
	return &o
}

// plan fixes the columns, and deals the rows.
func (j *job) plan(cv *CVOptions) (*folds.Plan, error) {
	if err := j.fixColumns(); err != nil {
		return nil, err
	}
	inputs := j.columns.Use
	if inputs == nil {
		inputs = []string{j.opts.Text}
	}
	r := folds.Request{Keys: j.keys.Keys, Count: cv.Folds, Split: split.Kind(cv.Split), Seed: j.opts.Seed, Dear: j.opts.Method == KNet}
	if r.Classes, r.Copies = j.target.Labels, j.counted(inputs); r.Copies == nil {
		r.Copies = keys.Copies(j.Table, inputs, j.target)
	}
	r.NamedGroup = j.opts.Group != "" && r.Groups != nil
	return folds.Deal(r, j.target, &j.notes)
}

// scoring returns how all the folds are scored, their weights aside.
func (j *job) scoring(cv *CVOptions) (s scoring, err error) {
	classes := j.target.Classes
	if s.positive, err = positiveClass(classes, cmp.Or(cv.Positive, j.opts.Positive)); s.positive == "" && len(classes) == 2 {
		s.positive = classes[score.Positive(classes, score.Rates(j.target.Labels, 2, j.Weights))]
	}
	if s.interval = cv.Interval; s.interval != 0 {
		err = cmp.Or(err, checkLevel(s.interval, j.opts.Method, classes))
	} else if j.opts.Method == GP && classes == nil {
		s.interval = usualInterval
	}
	err = cmp.Or(err, s.setCosts(cv.Costs, classes))
	return s, err
}
