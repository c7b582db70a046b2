package kernelnet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/front/folds"
)

// EvalOptions are the settings of [Model.EvaluateWith]. Nil options work.
type EvalOptions struct {
	// Label names the column of the truth. The default is the one that the model predicts.
	Label string
	// Weight names a column of row weights. Without it all rows count alike.
	Weight string
	// Positive is the class to be found. The default is that of Threshold or, of two
	// classes, the one spelled 1, yes or true, or else the rarer.
	Positive string
	// Threshold and Interval are as in [PredictOptions]. A network that has intervals
	// is scored at the level 0.9 unless Interval is set.
	Threshold Threshold
	Interval  float64
	// Costs ask for the cheapest threshold on the probability of the positive class.
	Costs Costs
	// By names a column. The rows of each of its values are scored apart as well.
	By string
	// MaxMemory is the limit in bytes. The default is a share of the machine's memory.
	MaxMemory int64
}

const usualInterval = 0.9

// Evaluate scores m on the rows of t that have a label. An empty name for the
// label's column means the one that m was trained to predict.
func (m *Model) Evaluate(ctx context.Context, t *dataset.Table, label string) (*Metrics, error) {
	return m.EvaluateWith(ctx, t, &EvalOptions{Label: label})
}

// EvaluateWith is [Model.Evaluate] with row weights, a threshold or intervals.
func (m *Model) EvaluateWith(ctx context.Context, t *dataset.Table, opts *EvalOptions) (*Metrics, error) {
	e, err := m.newEvaluation(opts)
	if err != nil {
		return nil, err
	}
	rows, err := folds.Usable(t, e.Label, e.Weight, &e.notes)
	if err != nil {
		return nil, err
	}
	if err := m.checkScoring(t, e.MaxMemory); err != nil {
		return nil, err
	}
	truth, err := readTruth(rows.Table, e.Label, m.classes)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(m.requireKnown(truth), checkLabels(e.loss.Name, rows.Table, truth)); err != nil {
		return nil, err
	}
	segments, err := segmentCells(rows.Table, e.By)
	if err != nil {
		return nil, err
	}
	p, err := m.Predict(ctx, rows.Table, &e.asked)
	if err != nil {
		return nil, err
	}
	e.weights, e.filled = rows.Weights, p.Notes
	return e.noted(e.scoreBy(p, truth, segments), len(m.classes)), nil
}

// scoringCells is the numbers that scoring keeps for a row: its probabilities, and a few for its truth and its scores.
func (m *Model) scoringCells() int { return len(m.classes) + len(m.loss().Levels) + 8 }

func (m *Model) checkScoring(t *dataset.Table, maxMemory int64) error {
	need := memory.Floats(t.Len(), len(t.Names())+m.scoringCells())
	return memory.Check(need, maxMemory, fmt.Sprintf("scoring %d rows", t.Len()), orMoreMemory("score fewer rows at a time"))
}

// evaluation is a model's scoring under options that have been checked.
type evaluation struct {
	EvalOptions
	scoring
	asked  PredictOptions
	notes  check.Notes
	filled []string // the notes of the predictions
}

func (m *Model) newEvaluation(opts *EvalOptions) (e *evaluation, err error) {
	if m.estimator == nil {
		return nil, m.errNoMethod()
	}
	if m.task != "" {
		return nil, m.errNoLabel("a score")
	}
	e = &evaluation{EvalOptions: *cmp.Or(opts, new(EvalOptions)), scoring: scoring{loss: m.loss()}}
	e.Label, e.interval, e.decided = cmp.Or(e.Label, m.label), cmp.Or(e.Interval, m.usualInterval()), e.Threshold.Class != ""
	e.asked = PredictOptions{Threshold: e.Threshold, Interval: e.interval, MaxMemory: e.MaxMemory, Warnings: new(dataset.Warnings)}
	if e.positive, err = positiveClass(m.classes, e.Positive); e.decided && e.positive == "" {
		e.positive, _ = positiveClass(m.classes, e.Threshold.Class) // Predict will check it
	}
	e.positive = cmp.Or(e.positive, m.Options().Positive)
	return e, cmp.Or(err, e.setCosts(e.Costs, m.classes), e.checkCosts(m))
}

// noted completes the metrics of a model that knows so many classes.
func (e *evaluation) noted(m *Metrics, known int) *Metrics {
	notes := slices.Clone(e.notes)
	for _, text := range e.filled {
		notes.Addf("%s", text)
	}
	if unknown := m.Classes[known:]; len(unknown) > 0 {
		notes.Addf("classes unseen in training count as errors: %s", cell.List(unknown))
	}
	m.Notes, m.Messages = notes.Texts(), notes
	return m
}

// usualInterval is the level that is scored unasked, or 0 if m has no quick intervals at it.
func (m *Model) usualInterval() float64 {
	if v := m.kit.Intervals; v != nil && m.method != GP && v.Highest() >= usualInterval {
		return usualInterval
	}
	return 0
}

// readTruth reads a label as some of the given classes or others, or as numbers if there are none.
func readTruth(t *dataset.Table, label string, classes []string) (*dataset.Target, error) {
	if classes == nil {
		return t.Target(label, dataset.Regress)
	}
	return t.TargetAmong(label, classes)
}

// requireKnown refuses a label of which m knows no class.
func (m *Model) requireKnown(truth *dataset.Target) error {
	if all, _ := truth.Match(m.classes); m.classes != nil && len(all) == len(m.classes)+len(truth.Classes) {
		return check.Inputf("the label %s has the classes %s, and the model knows only %s; "+
			"spell them as in training, or choose the label with %s",
			check.Column(truth.Name), cell.List(truth.Classes), cell.List(m.classes), check.Worded("its name", "Label", ""))
	}
	return nil
}

// positiveClass returns the class that the option Positive names, as classes spell it.
func positiveClass(classes []string, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	class, err := findClass(classes, name, "Positive")
	if err != nil {
		return "", err
	}
	return classes[class], nil
}

// findClass returns the index of the class that an option names.
func findClass(classes []string, name, option string) (int, error) {
	if classes == nil {
		return 0, check.Optionf("%s needs classes, and the label is a number to predict; leave it out", check.Option(option))
	}
	if class := folds.FindClass(classes, name); class >= 0 {
		return class, nil
	}
	return 0, check.Optionf("%s names %s, which is not a class; the classes are %s",
		check.Option(option), cell.Quote(name), cell.List(classes))
}
