package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/folds"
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

func isNumber(s kernelnet.Summary) bool         { return s.Classes == nil }
func hasProbabilities(s kernelnet.Summary) bool { return s.Probabilities }

func hasClass(class string) func(kernelnet.Summary) bool {
	return func(s kernelnet.Summary) bool { return folds.FindClass(s.Classes, class) >= 0 }
}
