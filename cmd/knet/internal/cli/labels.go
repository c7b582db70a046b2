package cli

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/stream"
)

// labelFlag is --label, which only some commands let repeat.
type labelFlag struct{ *readFlags }

func (f labelFlag) Type() string   { return "NAME" }
func (f labelFlag) String() string { return f.label }

func (f labelFlag) Set(name string) error {
	switch {
	case f.labels != nil && !f.manyLabels:
		return errors.New("give it once; this command takes one label")
	case slices.Contains(f.labels, name):
		return errors.New("name each label once")
	}
	f.labels = append(f.labels, name)
	f.label = f.labels[0]
	return nil
}

// eachLabel returns the labels that were named, or else the empty name of the default one.
func (r *readFlags) eachLabel() []string {
	if r.labels == nil {
		return []string{""}
	}
	return r.labels
}

// checkLabels refuses a file of labels, which has one, beside several names.
func (r *readFlags) checkLabels() error {
	if len(r.labels) > 1 && r.file.Labels != "" {
		return check.Optionf("--labels is for one label; leave it out, or give --label once")
	}
	return nil
}

// outcome is the result of a command for one label.
type outcome struct {
	label string
	json  any
	text  func(w io.Writer)
}

// forLabels works on each label in turn. Of several, it names the one that a failure is about.
func forLabels[T any](labels []string, work func(k int) (T, error)) (all []T, err error) {
	for k, label := range labels {
		o, err := work(k)
		if err != nil && len(labels) > 1 {
			return nil, fmt.Errorf("label %s: %w", cell.Quote(label), err)
		} else if err != nil {
			return nil, err
		}
		all = append(all, o)
	}
	return all, nil
}

// results prints the outcome of one label as it is, and those of several under their names.
func (a *app) results(all []outcome) error {
	if len(all) == 1 {
		return a.result(all[0].json, all[0].text)
	}
	byLabel := map[string]any{}
	for _, o := range all {
		byLabel[o.label] = o.json
	}
	return a.result(map[string]any{"labels": byLabel}, func(w io.Writer) {
		for _, o := range all {
			fmt.Fprintf(w, "== %s ==\n", printable(o.label))
			o.text(w)
			fmt.Fprintln(w)
		}
	})
}

// batchesFor returns batches that can be ranged over once for each of so many labels. Of several,
// rows that fit in memory are read at once and kept, and others are read each time.
func (a *app) batchesFor(labels int, batches iter.Seq2[*dataset.Table, error], sources []string) (iter.Seq2[*dataset.Table, error], error) {
	if labels == 1 {
		return batches, nil
	}
	var kept []*dataset.Table
	room := firstBatchShare * float64(memory.Limit(a.maxMemory))
	for t, err := range batches {
		if err != nil {
			return nil, err
		}
		switch room, kept = room-stream.Bytes(t), append(kept, t); {
		case room < 0 && slices.Contains(sources, "-"):
			return nil, check.Memoryf("the rows are too many to keep for several labels; give them as a file, or raise --max-memory")
		case room < 0:
			return batches, nil
		}
	}
	return func(yield func(*dataset.Table, error) bool) {
		for k := 0; k < len(kept) && yield(kept[k], nil); {
			k++
		}
	}, nil
}

// namedAfter puts a label before each name in the header of its output.
func namedAfter(label string, header []string) (named []string) {
	for _, name := range header {
		named = append(named, label+"_"+name)
	}
	return named
}

// sideBySide writes the cells of each in turn.
func sideBySide(cells []cellsFunc) cellsFunc {
	return func(w rowWriter, row int) {
		for _, write := range cells {
			write(w, row)
		}
	}
}

// forParts joins the columns that output gives for each label of a model.
func forParts(m *kernelnet.Model, output func(part *kernelnet.Model) ([]string, batchFunc, error)) (header []string, _ batchFunc, _ error) {
	parts := m.Parts()
	if len(parts) == 1 {
		return output(m)
	}
	var funcs []batchFunc
	for _, part := range parts {
		names, apply, err := output(part)
		if err != nil {
			return nil, nil, err
		}
		header, funcs = append(header, namedAfter(part.Summary().Label, names)...), append(funcs, apply)
	}
	others := make([]dataset.Warnings, len(parts)) // whose cells are those that the first part counts
	return header, func(t *dataset.Table, warnings *dataset.Warnings) (_ cellsFunc, err error) {
		cells := make([]cellsFunc, len(funcs))
		for k := 0; k < len(funcs) && err == nil; k++ {
			cells[k], err = funcs[k](t, warnings)
			warnings = &others[k]
		}
		return sideBySide(cells), err
	}, nil
}

// spares reports whether a flag is left out for a label that it does not suit, as another label of m suits it.
func spares(m, part *kernelnet.Model, suits func(kernelnet.Summary) bool) bool {
	return !suits(part.Summary()) && slices.ContainsFunc(m.Parts(), func(other *kernelnet.Model) bool { return suits(other.Summary()) })
}

// guessClasses returns the classes that each of several labels of t will have under its options.
func guessClasses(t *dataset.Table, each []*kernelnet.Options) []kernelnet.Summary {
	all := make([]kernelnet.Summary, len(each))
	for k := 0; k < len(each) && len(each) > 1; k++ {
		o := each[k]
		if rows, err := folds.Usable(t, o.Label, o.Weight, new(check.Notes)); err == nil { // a fault is for the fit to tell
			if target, err := rows.Table.Target(o.Label, o.Task); err == nil {
				all[k].Classes = target.Classes
			}
		}
	}
	return all
}

// suited returns the scoring options for the k-th of some labels, without those that suit only others.
func suited(cv kernelnet.CVOptions, all []kernelnet.Summary, k int) *kernelnet.CVOptions {
	spared := func(suits func(kernelnet.Summary) bool) bool {
		return !suits(all[k]) && slices.ContainsFunc(all, suits)
	}
	if spared(isNumber) {
		cv.Interval = 0
	}
	if spared(hasPositive(cv.Positive)) {
		cv.Costs, cv.Positive = kernelnet.Costs{}, ""
	}
	return &cv
}

// hasPositive tells a label with the named class or, if none is named, one of two classes.
func hasPositive(class string) func(kernelnet.Summary) bool {
	return func(s kernelnet.Summary) bool { return hasClass(class)(s) || class == "" && len(s.Classes) == 2 }
}

func isNumber(s kernelnet.Summary) bool         { return s.Classes == nil }
func hasProbabilities(s kernelnet.Summary) bool { return s.Probabilities }

func hasClass(class string) func(kernelnet.Summary) bool {
	return func(s kernelnet.Summary) bool { return slices.Contains(s.Classes, class) }
}
