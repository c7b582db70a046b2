package kernelnet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/score"
)

// A Split is a way of dealing rows into folds.
type Split string

const (
	// Stratified shuffles the rows and gives each fold its share of every class.
	// It is the default. For a numeric target it only shuffles. Copies of a row share a fold.
	Stratified Split = "stratified"
	// Cyclic puts row i in fold i mod k.
	Cyclic Split = "cyclic"
	// Time cuts the rows, in order, into k+1 blocks, and predicts each block but
	// the first from those before it.
	Time Split = "time"
)

// CVOptions say how [CrossValidate] deals the rows. Nil options work.
type CVOptions struct {
	// Folds is their number. The default is 10, or as many as the table allows.
	Folds int
	// Split is Stratified unless it or Time is set.
	Split Split
	// Group names a column whose equal cells stay in one fold. It is not an input.
	Group string
	// Time names a column of numbers or ISO 8601 dates that orders the rows for the
	// split Time. Without it the table's own order counts.
	Time string
	// Positive and Interval are as in [EvalOptions]. The method GP is scored at the
	// level 0.9 too, unless Interval is set.
	Positive string
	Interval float64
}

// Validation is the result of a cross-validation.
type Validation struct {
	Split Split
	Folds []Fold
	// FoldOf holds the index of the fold that tested each row of the table, or −1 for
	// a row without a label, of no weight, or in the first block of the split Time.
	FoldOf []int
	// Predictions and Truth describe the tested rows, in the table's order. Each
	// row was predicted by a model that had not seen it.
	Predictions *Predictions
	Truth       *dataset.Target
	// Weights are those of the same rows, or nil if they have none.
	Weights []float64
	// Pooled scores those predictions together.
	Pooled *Metrics
	// Last is the model of the last fold that had two classes to learn from.
	Last *Model
	// Notes say what was guessed about the table, and what to beware of.
	Notes []string
	// Messages holds the same notes in a form that a program can reword. See [fault.Message].
	Messages []fault.Message
}

// A Fold is one round of training and testing.
type Fold struct {
	// Train and Test leave out the confusion matrices, which Validation.Pooled has.
	Train, Test *Metrics
	// Summary describes the fold's model, and FitTime is how long it took to train.
	Summary Summary
	FitTime time.Duration
}

// CrossValidate estimates how well [Fit] would predict new rows. The encoding of
// the columns and every automatic setting are learned afresh in each fold, from
// its training rows alone.
func CrossValidate(ctx context.Context, t *dataset.Table, opts *Options, cv *CVOptions) (*Validation, error) {
	j, err := newJob(t, opts)
	if err != nil {
		return nil, err
	}
	cv = cmp.Or(cv, new(CVOptions))
	s, err := j.scoring(cv)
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
	tested := folds.Where(len(plan.Of), func(row int) bool { return plan.Of[row] != folds.Untested })
	v := &Validation{
		Split: Split(plan.Split), FoldOf: plan.Of,
		Truth: folds.Subset(j.target, tested), Weights: dense.Pick(j.Weights, tested),
		Predictions: blankPredictions(j.target, len(tested)),
	}
	progress := j.opts.Progress
	for fold := range plan.Count {
		j.opts.Progress = func(stage string, done, total int) {
			progress(fmt.Sprintf("fold %d/%d: %s", fold+1, plan.Count, stage), done, total)
		}
		train, test := plan.Rows(fold)
		p, err := j.runFold(ctx, v, s, train, test)
		if err != nil {
			return nil, fmt.Errorf("fold %d: %w", fold+1, err)
		}
		v.Predictions.place(p, test, tested)
	}
	if v.Last == nil {
		return nil, check.Inputf("every fold would train on one class; add rows, or shuffle them if they are sorted by class")
	}
	s.weights, s.interval = v.Weights, cmp.Or(s.interval, usualInterval)
	v.Pooled, v.Notes, v.Messages = s.score(v.Predictions, v.Truth), j.notes.Texts(), j.notes
	if j.Places != nil {
		v.FoldOf = slices.Repeat([]int{folds.Untested}, t.Len())
		for i, row := range j.Places {
			v.FoldOf[row] = plan.Of[i]
		}
	}
	return v, nil
}

// scoring returns how all the folds are scored, their weights aside.
func (j *job) scoring(cv *CVOptions) (s scoring, err error) {
	classes := j.target.Classes
	if s.positive, err = positiveClass(classes, cv.Positive); s.positive == "" && len(classes) == 2 {
		s.positive = classes[score.Positive(classes, score.Rates(j.target.Labels, 2, j.Weights))]
	}
	if s.interval = cv.Interval; s.interval != 0 {
		err = cmp.Or(err, checkLevel(s.interval, j.opts.Method, classes))
	} else if j.opts.Method == GP && classes == nil {
		s.interval = usualInterval
	}
	return s, err
}

// plan fixes the columns, and deals the rows.
func (j *job) plan(cv *CVOptions) (*folds.Plan, error) {
	if cv.Group != "" {
		j.columns.Ignore = append(slices.Clip(j.columns.Ignore), cv.Group)
	}
	if err := j.fixColumns(); err != nil {
		return nil, err
	}
	plan := &folds.Plan{Count: cv.Folds, Split: string(cv.Split), Group: cv.Group, Time: cv.Time, Inputs: j.columns.Use}
	if plan.Inputs == nil {
		plan.Inputs = []string{j.opts.Text}
	}
	err := plan.Deal(j.Table, j.target, j.opts.Seed)
	j.notes.Add(plan.Notes...)
	return plan, err
}

// runFold trains and scores one model, adds it to v, and returns its predictions
// of the test rows.
func (j *job) runFold(ctx context.Context, v *Validation, s scoring, train, test []int) (*Predictions, error) {
	seen := folds.WithoutEmptyClasses(folds.Subset(j.target, train))
	fold := Fold{Summary: Summary{Method: j.opts.Method}}
	predict := func(rows []int, _ PredictOptions) (*Predictions, error) {
		return onlyClass(seen.Classes, len(rows)), nil
	}
	if len(seen.Classes) == 1 {
		j.notes.Addf("a fold trains on the one class %s, and predicts it for every row", cell.Quote(seen.Classes[0]))
	} else {
		start := time.Now()
		m, err := j.fit(ctx, j.Table.Rows(train), seen, dense.Pick(j.Weights, train))
		if err != nil {
			return nil, err
		}
		fold.FitTime, fold.Summary, v.Last = time.Since(start), m.Summary(), m
		j.notes.Add(m.estimator.Describe().Notes...)
		s.interval = cmp.Or(s.interval, m.usualInterval())
		predict = func(rows []int, o PredictOptions) (*Predictions, error) {
			return m.Predict(ctx, j.Table.Rows(rows), &o)
		}
	}

	j.opts.Progress("scoring", 0, 0)
	onTrain, err := predict(train, PredictOptions{})
	if err != nil {
		return nil, err
	}
	asked := PredictOptions{Interval: s.interval}
	if j.opts.Method == GP && j.target.Classes == nil {
		asked.Spread = WithNoise
	}
	onTest, err := predict(test, asked)
	if err != nil {
		return nil, err
	}
	scoreRows := func(p *Predictions, rows []int) *Metrics {
		s.weights = dense.Pick(j.Weights, rows)
		m := s.score(p, folds.Subset(j.target, rows))
		m.Confusion, m.WeightedConfusion = nil, nil
		return m
	}
	fold.Train, fold.Test = scoreRows(onTrain, train), scoreRows(onTest, test)
	v.Folds = append(v.Folds, fold)
	return onTest, nil
}

// fixColumns decides on the whole table which columns are inputs and which of
// them are categories. Among a fold's scattered rows, a running ID would pass
// for a measurement.
func (j *job) fixColumns() error {
	in, err := j.learnInput(j.Table)
	if err != nil {
		return err
	}
	whole := in.Encoder
	if whole == nil {
		j.opts.Text = in.Column
		return nil
	}
	j.notes.Add(whole.Messages()...)
	j.columns.Categorical, j.columns.Numeric, j.columns.Text = nil, nil, nil
	for _, input := range whole.Inputs() {
		j.columns.Use = append(j.columns.Use, input.Name)
		switch input.Kind {
		case dataset.Category, dataset.Code:
			j.columns.Categorical = append(j.columns.Categorical, input.Name)
		case dataset.Text:
			j.columns.Text = append(j.columns.Text, input.Name)
		}
	}
	return nil
}
