package folds

import (
	"cmp"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// ErrNoRows refuses a table that is nil or empty.
var ErrNoRows = check.Inputf("the table has no rows; give it at least one")

// Rows are the rows of a table that count in training or in a score.
type Rows struct {
	Table *dataset.Table
	// Places holds the index of each in the whole table, and is nil if all rows count.
	Places []int
	// Weights are above zero, or nil if none were asked for.
	Weights []float64
}

// Usable returns the rows of t that have a label and, if a column of weights is
// named, a weight above zero. It notes the others.
func Usable(t *dataset.Table, label, weight string, notes *check.Notes) (r Rows, err error) {
	if t == nil || t.Len() == 0 {
		return r, ErrNoRows
	}
	if r.Table, err = t.Labelled(label); err != nil {
		return r, err
	}
	names := t.Names()
	labels, err := t.Column(cmp.Or(label, names[len(names)-1]))
	if err != nil {
		return r, err
	}
	if lost := t.Len() - r.Table.Len(); lost > 0 {
		note := check.Notef("left out %s without a label in %s", cell.Count(lost, "row"), check.Column(labels.Name))
		if labels.Numbers == nil {
			note = check.Notef("%s (if a mark such as NA is a class, name it in %s)", note, check.Option("Reading.NotMissing"))
		}
		notes.Add(note)
		r.Places = Where(t.Len(), func(row int) bool { return labels.Text(row) != "" })
	}
	if weight == "" {
		return r, nil
	}
	if r.Weights, err = readWeights(r.Table, weight, labels.Name); err != nil {
		return r, err
	}
	kept := Where(len(r.Weights), func(row int) bool { return r.Weights[row] > 0 })
	switch lost := len(r.Weights) - len(kept); {
	case len(kept) == 0:
		return r, check.Inputf("every weight in column %s is 0; give some rows a weight above 0", check.Column(weight))
	case lost > 0:
		notes.Addf("left out %s with a weight of 0", cell.Count(lost, "row"))
		r.Table, r.Weights = r.Table.Rows(kept), dense.Pick(r.Weights, kept)
		if r.Places != nil {
			kept = dense.Pick(r.Places, kept)
		}
		r.Places = kept
	}
	return r, nil
}

func readWeights(t *dataset.Table, name, label string) ([]float64, error) {
	column, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	if column.Name == label {
		return nil, check.Optionf("column %s is both the label and the weight; name another in %s or in %s",
			check.Column(label), check.Option("Weight"), check.Option("Label"))
	}
	weights := make([]float64, t.Len())
	for row := range weights {
		w, ok := column.Number(row), true
		if math.IsNaN(w) {
			w, ok = cell.Number(column.Text(row))
		}
		var reason string
		switch {
		case ok && w >= 0 && w <= check.MaxMagnitude:
			weights[row] = w
			continue
		case cell.IsMissingNumber(column.Text(row)):
			reason = "is missing"
		case !ok:
			reason = cell.Quote(column.Text(row)) + " is not a number"
		case w < 0:
			reason = cell.Format(w) + " is negative"
		default:
			reason = cell.Format(w) + " is over 1e150"
		}
		return nil, check.Inputf("%s, column %s: the weight %s; give a number above 0, or 0 to leave the row out",
			t.Locate(row), check.Column(column.Name), reason)
	}
	return weights, nil
}

// Where returns the rows below n that keep accepts.
func Where(n int, keep func(row int) bool) []int {
	return slices.DeleteFunc(dense.Span(0, n), func(row int) bool { return !keep(row) })
}
