package kernelnet

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/internal/front/folds"
)

// A Fold is one round of training and testing.
type Fold struct {
	// Train and Test leave out the confusion matrices, which Validation.Pooled has.
	Train, Test *Metrics
	// Summary describes the fold's model, and FitTime is how long it took to train.
	Summary Summary
	FitTime time.Duration
}

// foldFit is a model of some of a job's rows, with its scores on those.
type foldFit struct {
	Fold
	job     *job
	scoring scoring
	model   *Model   // nil if the rows are of one class
	classes []string // that they have
}

func (j *job) fitFold(ctx context.Context, s scoring, train []int) (f *foldFit, err error) {
	rows := j.subset(train)
	f = &foldFit{Fold: Fold{Summary: Summary{Method: j.opts.Method}}, job: j, scoring: s, classes: rows.target.Classes}
	if len(f.classes) == 1 {
		j.notes.Addf("a fold trains on the one class %s, and predicts it for every row", cell.Quote(f.classes[0]))
	} else {
		start := time.Now()
		if f.model, err = j.fitSome(ctx, rows); err != nil {
			return nil, err
		}
		if err := s.checkCosts(f.model); err != nil {
			return nil, err
		}
		f.FitTime, f.Summary = time.Since(start), f.model.Summary()
		j.notes.Add(f.model.estimator.Describe().Notes...)
		if s.loss.Name == "" { // the first fold's power or threshold scores them all
			f.scoring.loss = f.model.loss()
		}
		f.scoring.interval = cmp.Or(s.interval, f.model.usualInterval())
	}
	j.opts.Progress("scoring", 0, 0)
	_, f.Train, err = f.score(ctx, train, PredictOptions{})
	return f, err
}

// fitSome fits some of the job's rows as [Fit] would, with the job's task, time and group.
func (j *job) fitSome(ctx context.Context, rows training) (*Model, error) {
	o := *j.opts
	o.Task, o.Time, o.Group = rows.target.Task, cmp.Or(rows.keys.Time, None), cmp.Or(rows.keys.Group, None)
	if o.MaxMemory = j.budget.MaxMemory(); o.prefersSample(rows.Table) {
		return fitTable(ctx, rows.Table, &o, true)
	}
	return j.fit(ctx, rows)
}

func (f *foldFit) score(ctx context.Context, rows []int, o PredictOptions) (p *Predictions, m *Metrics, err error) {
	if f.model == nil {
		p = onlyClass(f.classes, len(rows))
	} else if p, err = f.model.Predict(ctx, f.job.Table.Rows(rows), &o); err != nil {
		return nil, nil, err
	}
	f.scoring.weights = dense.Pick(f.job.Weights, rows)
	m = f.scoring.score(p, folds.Subset(f.job.target, rows))
	m.Confusion, m.WeightedConfusion = nil, nil
	return p, m, nil
}

// foldTally gathers the folds' predictions for one kind of row.
type foldTally struct {
	*Validation
	rows   []int // of the job, ascending
	places []int // of the job's rows in the caller's table, or nil if it has no others
}

// newTallies returns one for the rows that a plan tests, and one for those of known groups.
func (j *job) newTallies(plan *folds.Plan) (tested, known *foldTally) {
	tally := func(how Judging, rows []int) *foldTally {
		if slices.Sort(rows); rows == nil {
			return nil
		}
		v := j.validation(how, rows, blankPredictions(j.target, len(rows)))
		v.FoldOf = slices.Repeat([]int{split.None}, j.Table.Len())
		return &foldTally{v, rows, j.Places}
	}
	var testRows, knownRows []int
	for _, round := range plan.Rounds {
		testRows, knownRows = append(testRows, round.Test...), append(knownRows, round.Known...)
	}
	how, ofKnown := Judging{Split: Split(plan.Split)}, Judging{Split(plan.Split), KnownGroups}
	if plan.NewGroups {
		how.Groups = NewGroups
	}
	if how.Split == Grouped {
		ofKnown.Split = Stratified
	}
	return tally(how, testRows), tally(ofKnown, knownRows)
}

func (t *foldTally) add(ctx context.Context, f *foldFit, rows []int) (err error) {
	if rows == nil {
		return nil
	}
	asked := PredictOptions{Interval: f.scoring.interval}
	if f.Summary.Method == GP && f.classes == nil {
		asked.Spread = WithNoise
	}
	var p *Predictions
	if p, f.Test, err = f.score(ctx, rows, asked); err != nil {
		return err
	}
	for _, row := range rows {
		t.FoldOf[row] = len(t.Folds)
	}
	t.Folds = append(t.Folds, f.Fold)
	t.Predictions.place(p, rows, t.rows)
	return nil
}

// finish pools the predictions, for a table of so many rows.
func (t *foldTally) finish(s scoring, segments []string, tableRows int) *Validation {
	if t == nil {
		return nil
	}
	t.Pooled = t.pool(s, dense.Pick(segments, t.rows))
	if own := t.FoldOf; t.places != nil {
		t.FoldOf = slices.Repeat([]int{split.None}, tableRows)
		for i, row := range t.places {
			t.FoldOf[row] = own[i]
		}
	}
	return t.Validation
}
