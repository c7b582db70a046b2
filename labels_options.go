package kernelnet

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/option"
)

// ForLabels returns the options with which [FitLabels] fits each label of t. An option goes to the
// labels that it suits, and it is an error if there are none. Of several labels, one that is named in
// Categorical has classes, and one in Numeric is a number.
func (o *Options) ForLabels(t *dataset.Table, labels []string) ([]*Options, error) {
	return o.forLabels(slices.Repeat([]*dataset.Table{t}, len(labels)), labels)
}

// forLabels takes a table for each label, which needs no other column.
func (o *Options) forLabels(tables []*dataset.Table, labels []string) ([]*Options, error) {
	o = cmp.Or(o, new(Options))
	each := make([]*Options, len(labels))
	for k, label := range labels {
		each[k] = o.ForLabel(label, labels)
	}
	if len(labels) < 2 {
		return each, nil
	}
	settled, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	for k, t := range tables {
		if t == nil {
			return nil, folds.ErrNoRows
		} else if _, err := t.Rows(nil).Column(labels[k]); err != nil { // which would be laid to the first label, as a column to ignore
			return nil, err
		}
	}
	targets := make([]*dataset.Target, len(labels))
	for _, insist := range []bool{o.Task != dataset.Auto, true} {
		for k, label := range labels {
			targets[k] = o.labelTarget(tables[k], label, settled.Task, insist)
		}
		if settled.Task == dataset.Auto || slices.ContainsFunc(targets, need{suits: hasTask(settled.Task)}.takes) {
			break
		}
	}
	for _, n := range o.needs() {
		if err := n.meet(o, each, targets); err != nil {
			return nil, err
		}
	}
	isLabel := func(name string) bool { return cell.HasName(labels, name) }
	for _, own := range each {
		own.Task = cmp.Or(o.namedTask(own.Label), own.Task)
		if err := own.settleLoss(); err != nil {
			return nil, err
		}
		own.Categorical = slices.DeleteFunc(slices.Clone(o.Categorical), isLabel)
		own.Numeric = slices.DeleteFunc(slices.Clone(o.Numeric), isLabel)
	}
	return each, nil
}

func (o *Options) namedTask(label string) dataset.Task {
	switch {
	case cell.HasName(o.Categorical, label):
		return dataset.Classify
	case cell.HasName(o.Numeric, label):
		return dataset.Regress
	}
	return dataset.Auto
}

// labelTarget reads a label for the wanted task, if it can have that. Unless the task is insisted on,
// two whole numbers stay classes, as they are more often a flag than a count, and a number stays one.
// It returns nil for a label with a fault, which is for its fit to tell.
func (o *Options) labelTarget(t *dataset.Table, label string, wanted dataset.Task, insist bool) *dataset.Target {
	rows, err := folds.Usable(t, label, "", new(check.Notes))
	if err != nil {
		return nil
	}
	own := Options{Method: o.Method, Label: label, Task: o.namedTask(label)}
	if own.Task == dataset.Auto && wanted != dataset.Auto {
		guess, _ := rows.Table.Target(label, dataset.Auto)
		target, err := rows.Table.Target(label, wanted)
		if err == nil && (insist || guess == nil || guess.Task == wanted || len(guess.Classes) > 2) {
			return target
		}
	}
	target, _ := readTarget(rows.Table, &own)
	return target
}

// A need is what some options ask of a label.
type need struct {
	options []string
	what    any // for messages
	suits   func(*dataset.Target) bool
	class   string // if set, the need is that of its weight alone
	// surprises, if set, tells a label that a user might think suited, and so gets a note.
	surprises func(*dataset.Target) bool
}

func (o *Options) needs() []need {
	number := need{
		options: []string{"Power", "Quantiles", "Quantile", "Exposure", "Epsilon", "Noiseless"},
		what:    check.Notef("a number (%s takes a label for one)", check.Option("Numeric")), suits: hasTask(dataset.Regress),
		surprises: func(y *dataset.Target) bool {
			_, isNumber := cell.Number(y.Classes[0])
			return isNumber && o.namedTask(y.Name) == dataset.Auto
		},
	}
	classes := need{
		options: []string{"Balanced", "Probability"},
		what:    check.Notef("classes (%s takes a label for those)", check.Option("Categorical")), suits: hasTask(dataset.Classify),
	}
	if o.Loss == gp.Logistic {
		classes.options = append(classes.options, "Loss")
	} else if o.Loss != gp.Squared || o.Method != Ridge { // which classifies too
		number.options = slices.Insert(number.options, 0, "Loss")
	}
	switch o.Task {
	case dataset.Classify:
		classes.options = append(classes.options, "Task")
	case dataset.Regress:
		number.options = append(number.options, "Task")
	}
	ordered := func(y *dataset.Target) bool { return len(y.Classes) <= 2 }
	all := []need{
		number, classes,
		{options: []string{"Increasing", "Decreasing"}, what: "a number or two classes", suits: ordered, surprises: hasTask(dataset.Classify)},
		{
			options: []string{"Positive"}, what: "two classes, of which one is " + cell.Quote(o.Positive),
			suits: func(y *dataset.Target) bool { return ordered(y) && hasClass(o.Positive)(y) },
		},
	}
	for _, class := range slices.Sorted(maps.Keys(o.ClassWeights)) {
		all = append(all, need{options: []string{"ClassWeights"}, what: "the class " + cell.Quote(class), suits: hasClass(class), class: class})
	}
	return all
}

func hasTask(task dataset.Task) func(*dataset.Target) bool {
	return func(y *dataset.Target) bool { return y.Task == task }
}

func hasClass(name string) func(*dataset.Target) bool {
	return func(y *dataset.Target) bool { return folds.FindClass(y.Classes, name) >= 0 }
}

func (n need) takes(y *dataset.Target) bool { return y == nil || n.suits(y) }

// meet takes those of n's options that o has from the labels that they do not suit.
func (n need) meet(o *Options, each []*Options, targets []*dataset.Target) error {
	given := slices.DeleteFunc(n.options, func(name string) bool { return !option.Named(name).Given(o) })
	if len(given) == 0 {
		return nil
	}
	if !slices.ContainsFunc(targets, n.takes) {
		return check.Optionf("%s suits none of the labels, as it needs %s; leave it out", check.Option(given[0]), n.what)
	}
	for k, own := range each {
		if n.takes(targets[k]) {
			continue
		}
		if n.class != "" {
			own.ClassWeights = maps.Clone(own.ClassWeights)
			delete(own.ClassWeights, n.class)
			continue
		}
		for _, name := range given {
			option.Named(name).In(own).SetZero()
			if n.surprises != nil && n.surprises(targets[k]) {
				own.notes.Addf("%s does not apply to the label %s, as it needs %s", check.Option(name), check.Column(targets[k].Name), n.what)
			}
		}
	}
	return nil
}
