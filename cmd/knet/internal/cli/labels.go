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

// needOneLabel refuses, with several labels, a flag that was given. Names and values alternate.
func (r *readFlags) needOneLabel(flags ...string) error {
	for flag := range slices.Chunk(append(flags, "labels", r.file.Labels), 2) {
		if len(r.labels) > 1 && flag[1] != "" {
			return check.Optionf("--%s is for one label; leave it out, or give --label once", flag[0])
		}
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
func forLabels(labels []string, work func(k int) (outcome, error)) (all []outcome, err error) {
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

// batchesFor lets the batches be ranged over once for each of so many labels.
// Rows that fit in memory are read once, and others each time.
func (a *app) batchesFor(labels int, batches iter.Seq2[*dataset.Table, error], sources []string) iter.Seq2[*dataset.Table, error] {
	var kept []*dataset.Table
	room, read := firstBatchShare*float64(memory.Limit(a.maxMemory)), false
	return func(yield func(*dataset.Table, error) bool) {
		switch {
		case read && room >= 0:
			for k := 0; k < len(kept) && yield(kept[k], nil); {
				k++
			}
		case read && slices.Contains(sources, "-"):
			yield(nil, check.Memoryf("the rows are too many to keep for the next label; give them as a file, or raise --max-memory"))
		default:
			read = true
			for t, err := range batches {
				if err == nil && labels > 1 {
					room, kept = room-stream.Bytes(t), append(kept, t)
				}
				if room < 0 {
					kept = nil
				}
				if !yield(t, err) {
					return
				}
			}
		}
	}
}

// namedAfter puts a label into the header of its output, whose first column is the prediction.
func namedAfter(m *kernelnet.Model, header []string) []string {
	label := m.Summary().Label
	for k, name := range header[1:] {
		header[1+k] = label + "_" + name
	}
	header[0] = label
	return header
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
		header, funcs = append(header, namedAfter(part, names)...), append(funcs, apply)
	}
	others := make([]dataset.Warnings, len(parts)) // whose cells are those that the first part counts
	return header, func(t *dataset.Table, warnings *dataset.Warnings) (_ cellsFunc, err error) {
		cells := make([]cellsFunc, len(funcs))
		for k := 0; k < len(funcs) && err == nil; k++ {
			cells[k], err = funcs[k](t, warnings)
			warnings = &others[k]
		}
		return func(w rowWriter, row int) {
			for _, write := range cells {
				write(w, row)
			}
		}, err
	}, nil
}

// spares reports whether a flag is left out for a label that it does not suit, as another label of m suits it.
func spares(m, part *kernelnet.Model, suits func(kernelnet.Summary) bool) bool {
	return !suits(part.Summary()) && slices.ContainsFunc(m.Parts(), func(other *kernelnet.Model) bool { return suits(other.Summary()) })
}

func isNumber(s kernelnet.Summary) bool         { return s.Classes == nil }
func hasProbabilities(s kernelnet.Summary) bool { return s.Probabilities }

func hasClass(class string) func(kernelnet.Summary) bool {
	return func(s kernelnet.Summary) bool { return slices.Contains(s.Classes, class) }
}
