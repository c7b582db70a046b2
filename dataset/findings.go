package dataset

import (
	"strconv"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// The options that messages name.
var (
	optionCategorical = check.Option("Categorical")
	optionNumeric     = check.Option("Numeric")
	optionIgnore      = check.Option("Ignore")
	optionLabel       = check.Option("Label")
	optionClassify    = check.Worded("the task Classify", "Task", "classify")
	optionRegress     = check.Worded("the task Regress", "Task", "regress")
)

// finding is something about a column that the notes mention.
type finding int

const (
	foundDates finding = iota
	foundID
	foundSerial
	foundCounter
	foundTooMany
	foundEmpty
	foundCategories
	foundLookalikes
	foundConstant
	foundMissing
	findingCount
)

// findings gathers the columns of each finding, so that each makes one note.
type findings struct {
	names  [findingCount][]string
	filled int // missing cells
}

func (f *findings) note(kind finding, column string) { f.names[kind] = append(f.names[kind], column) }

func (f *findings) noteMissing(column string, cells int) {
	if cells > 0 {
		f.note(foundMissing, column)
		f.filled += cells
	}
}

func (f *findings) messages() (notes check.Notes) {
	add := func(kind finding, format string, more ...any) {
		if f.names[kind] != nil {
			notes.Addf(format, append([]any{cell.List(f.names[kind])}, more...)...)
		}
	}
	add(foundDates, "left out as dates: %s (%s keeps a column)", optionCategorical)
	add(foundID, "left out as IDs, since nearly every value differs: %s (%s keeps a column)", optionCategorical)
	add(foundSerial, "left out as row IDs: %s (%s keeps a column)", optionNumeric)
	add(foundCounter, "used as numbers, though they count the rows: %s (%s leaves out an ID)", optionIgnore)
	add(foundTooMany, "left out as IDs, with over "+strconv.Itoa(maxCategories)+" distinct values: %s")
	add(foundEmpty, "left out as empty: %s")
	add(foundCategories, "read as categories: %s")
	add(foundLookalikes, "some categories differ only in letter case, width or a final full stop, "+
		"and were kept apart, in %s")
	add(foundConstant, "constant, and so without effect: %s")
	add(foundMissing, "filled "+cell.Count(f.filled, "missing cell")+" with the training mean, in %s")
	return notes
}
