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
	optionDateOrder   = check.Option("Reading.DateOrder")
	optionMissing     = check.Option("Reading.Missing")
	optionNotMissing  = check.Option("Reading.NotMissing")
	optionClassify    = check.Worded("the task Classify", "Task", "classify")
	optionRegress     = check.Worded("the task Regress", "Task", "regress")
)

// finding is something about a column that the notes mention.
type finding int

const (
	foundDates finding = iota
	foundIdleDates
	foundID
	foundSerial
	foundCounter
	foundTooMany
	foundEmpty
	foundCalendar
	foundCategories
	foundText
	foundPadded
	foundConstant
	foundWild
	foundMissing
	foundBlanks
	findingCount
)

// findings gathers the columns of each finding, so that each makes one note.
type findings struct {
	names        [findingCount][]string
	mostLevels   int  // the limit that columns of foundTooMany passed
	filled       int  // missing cells
	ownMissing   bool // as in EncoderOptions
	keepConstant bool
	cautions     check.Notes // of one column or line each
}

func (f *findings) note(kind finding, column string) { f.names[kind] = append(f.names[kind], column) }

// wildNotes is how many columns get a note each for their wild values.
const wildNotes = 3

// noteMissing notes cells that are told apart, or else filled.
func (f *findings) noteMissing(column string, cells int, toldApart bool) {
	if toldApart {
		f.note(foundBlanks, column)
	} else if cells > 0 && !f.ownMissing {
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
	add(foundIdleDates, "left out as dates that the label does not follow: %s (%s keeps a column)", optionNumeric)
	add(foundID, "left out as IDs, since nearly every value differs: %s (%s keeps a column)", optionCategorical)
	add(foundSerial, "left out as row IDs: %s (%s keeps a column)", optionNumeric)
	add(foundCounter, "used as numbers, though like serial numbers they only rise, fall or count the rows: %s "+
		"(%s leaves out an ID)", optionIgnore)
	add(foundTooMany, "left out as IDs, with over "+strconv.Itoa(f.mostLevels)+" distinct values: %s")
	add(foundEmpty, "left out as empty: %s")
	add(foundCalendar, "read as dates or times: %s")
	add(foundCategories, "read as categories: %s")
	add(foundText, "read as free text, by their words: %s (%s reads whole cells)", optionCategorical)
	add(foundPadded, "read as codes, since leading zeros tell cells such as 01 and 1 apart: %s (%s reads numbers)",
		optionNumeric)
	add(foundConstant, "constant, and so without effect: %s")
	add(foundMissing, "filled "+cell.Count(f.filled, "missing cell")+" with the training mean, in %s")
	add(foundBlanks, "a missing cell counts as a value of its own, in %s")
	notes.Add(f.cautions...)
	if len(f.names[foundWild]) > wildNotes {
		notes.Addf("wild values are also in %s", cell.List(f.names[foundWild][wildNotes:]))
	}
	return notes
}
