package folds

import (
	"cmp"
	"math"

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
// named, a weight above zero. It notes the others, and leaves out rows of totals.
func Usable(t *dataset.Table, label, weight string, notes *check.Notes) (Rows, error) {
	if t == nil || t.Len() == 0 {
		return Rows{}, ErrNoRows
	}
	s := Sieve{Label: label, Weight: weight}
	r, err := s.Sift(t)
	if err != nil {
		return r, err
	}
	return r, s.Finish(notes)
}

// DefaultLabel returns the name of the last column that is not the weight.
func DefaultLabel(t *dataset.Table, weight string) string {
	names := t.Names()
	last := len(names) - 1
	if w, err := t.Rows(nil).Column(weight); weight != "" && err == nil && w.Name == names[last] && last > 0 {
		last--
	}
	return names[last]
}

// Sieve is [Usable] for rows that come in batches.
type Sieve struct {
	// Label is spelled as the first batch has it, once that is sifted. Empty means
	// its last column, the weight aside.
	Label, Weight string
	// Others are further labels. If there are any, a row is kept whichever it has.
	Others []string

	File                         string // of the first batch
	Kept, Unlabelled, Weightless int
	Numbered                     bool   // some label is a number
	Totals                       string // the note of rows that sum up the others
}

// Sift returns the usable rows of a batch, of which there may be none.
func (s *Sieve) Sift(t *dataset.Table) (r Rows, err error) {
	if s.Label == "" {
		s.Label = DefaultLabel(t, s.Weight)
	}
	labels, err := t.Column(s.Label)
	if err != nil {
		return r, err
	}
	if s.Kept+s.Unlabelled+s.Weightless == 0 && t.Len() > 0 {
		s.Label, s.File = labels.Name, t.Locate(0).File
	}
	rows, note, err := new(dataset.Totals).Others(t)
	for _, name := range append([]string{s.Label}, s.Others...) {
		err = cmp.Or(err, t.CheckLabel(name))
	}
	if err != nil {
		return r, err
	}
	if r.Table, s.Numbered = t, s.Numbered || labels.Numbers != nil; rows != nil {
		r.Table, r.Places, s.Totals = t.Rows(rows), rows, cmp.Or(s.Totals, note.Text)
		labels, _ = r.Table.Column(s.Label)
	}
	s.Unlabelled += r.keep(func(row int) bool {
		return s.Others != nil || !math.IsNaN(labels.Number(row)) || labels.Text(row) != ""
	})
	if s.Weight != "" {
		weights, err := Weights(r.Table, s.Weight, labels.Name)
		if err != nil {
			return r, err
		}
		r.Weights = weights
		s.Weightless += r.keep(func(row int) bool { return weights[row] > 0 })
	}
	s.Kept += r.Table.Len()
	return r, nil
}

// keep drops the rows that fail a test, and returns their number.
func (r *Rows) keep(test func(row int) bool) (lost int) {
	kept := dense.Where(r.Table.Len(), test)
	if lost = r.Table.Len() - len(kept); lost == 0 {
		return 0
	}
	if r.Table = r.Table.Rows(kept); r.Weights != nil {
		r.Weights = dense.Pick(r.Weights, kept)
	}
	if r.Places != nil {
		kept = dense.Pick(r.Places, kept)
	}
	r.Places = kept
	return lost
}

// Merge takes in the counts of a sieve of other rows.
func (s *Sieve) Merge(other Sieve) {
	s.Kept, s.Unlabelled, s.Weightless = s.Kept+other.Kept, s.Unlabelled+other.Unlabelled, s.Weightless+other.Weightless
	s.Totals = cmp.Or(s.Totals, other.Totals)
	s.Label, s.File, s.Numbered = cmp.Or(s.Label, other.Label), cmp.Or(s.File, other.File), s.Numbered || other.Numbered
}

// Finish notes the rows that were left out, and fails if that is all of them.
func (s *Sieve) Finish(notes *check.Notes) error {
	switch {
	case s.Kept > 0:
	case s.Weightless > 0:
		return check.Inputf("every weight in column %s is 0; give some rows a weight above 0", check.Column(s.Weight))
	case s.Unlabelled > 0:
		return check.Inputf("the label column %s of %s is empty; choose another with %s",
			check.Column(s.Label), cmp.Or(s.File, "the table"), check.Option("Label"))
	default:
		return ErrNoRows
	}
	if s.Unlabelled > 0 {
		note := check.Notef("left out %s without a label in %s", cell.Count(s.Unlabelled, "row"), check.Column(s.Label))
		if !s.Numbered {
			note = check.Notef("%s (if a mark such as NA is a class, name it in %s)", note, check.Option("Reading.NotMissing"))
		}
		notes.Add(note)
	}
	if s.Totals != "" {
		notes.Addf("%s", s.Totals)
	}
	if s.Weightless > 0 {
		notes.Addf("left out %s with a weight of 0", cell.Count(s.Weightless, "row"))
	}
	return nil
}

// Weights reads the named column, which must not be the label, as weights of 0 or more.
func Weights(t *dataset.Table, name, label string) ([]float64, error) {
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
