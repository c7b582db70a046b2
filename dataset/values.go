package dataset

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/record"
)

// FromValues is like [Reading.FromRecords] for cells of any of the types that [FromStructs] takes.
func (r Reading) FromValues(names []string, rows [][]any) (*Table, error) {
	columns := newTypedColumns(names, len(rows))
	for i, row := range rows {
		if len(row) != len(names) {
			return nil, check.Inputf("row %d has %s but there are %d names; give one cell per column",
				i+1, cell.Count(len(row), "cell"), len(names))
		}
		for j, value := range row {
			if err := columns[j].add(record.CellOf(value)); err != nil {
				return nil, columns[j].refusal(fault.Place{Row: i + 1}, err, "correct the cell, or make it nil")
			}
		}
	}
	return r.tableOf(columns)
}

// typedColumn gathers cells that come with their types. It keeps each distinct text once.
type typedColumn struct {
	name    string
	numbers []float64
	codes   []int32 // of each row up to the last with a text: its index in texts, plus 1
	texts   []string
	index   map[string]int32
}

func newTypedColumns(names []string, rows int) []typedColumn {
	columns := make([]typedColumn, len(names))
	for j, name := range names {
		columns[j] = typedColumn{name: cell.Clean(name), numbers: make([]float64, 0, rows)}
	}
	return columns
}

var errNotText = check.Inputf("the bytes are not text in UTF-8")

// add appends a cell, unless reading it failed.
func (c *typedColumn) add(given record.Cell, err error) error {
	if c.numbers = append(c.numbers, given.Number); err != nil || given.Text == "" {
		return err
	}
	code, known := c.index[given.Text]
	if !known {
		if !utf8.ValidString(given.Text) {
			return errNotText
		} else if c.index == nil {
			c.index = map[string]int32{}
		}
		c.texts = append(c.texts, cell.Clean(given.Text))
		code = int32(len(c.texts))
		c.index[given.Text] = code
	}
	c.codes = append(c.codes, make([]int32, len(c.numbers)-len(c.codes))...)
	c.codes[len(c.codes)-1] = code
	return nil
}

func (c *typedColumn) refusal(place fault.Place, cause error, remedy string) error {
	return check.Inputf("%s, column %s: %w; %s", place, check.Column(c.name), cause, remedy)
}

// withMarksAsWords is the reading of a source that has its own way to say missing, so that NA is a word.
func withMarksAsWords(columns []typedColumn) (r Reading) {
	for _, c := range columns {
		for _, text := range c.texts {
			if text != "" && cell.IsMissing(text) {
				r.add(Reading{NotMissing: []string{text}})
			}
		}
	}
	return r
}

// tableOf reads the texts as [Reading.FromRecords] would, and takes the numbers as they are.
func (r Reading) tableOf(typed []typedColumn) (*Table, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	columns, marks := make([]Column, len(typed)), marksOf(r)
	decimals, shown := r.settle(len(typed), func(j int) []string { return typed[j].texts })
	for j, c := range typed {
		columns[j] = Column{Name: c.name, Numbers: c.numbers}
		for i := 0; marks.numbers != nil && i < len(c.numbers); i++ {
			if slices.Contains(marks.numbers, c.numbers[i]) {
				c.numbers[i] = math.NaN()
			}
		}
		if c.texts == nil {
			continue
		}
		r.Decimal = decimals[j]
		distinct := Column{Numbers: make([]float64, len(c.texts)), Texts: slices.Clone(c.texts)}
		r.readColumn(&distinct, marks)
		columns[j].Texts = make([]string, len(c.numbers))
		for i, code := range c.codes {
			if code == 0 {
				continue
			}
			if c.numbers[i], columns[j].Texts[i] = distinct.Numbers[code-1], distinct.Texts[code-1]; columns[j].Texts[i] == "" {
				columns[j].countMark(c.texts[code-1], 1)
			}
		}
	}
	t, err := New(columns...)
	if err != nil {
		return nil, err
	}
	t.reading, t.parsed, t.settled = shown, true, shown.Decimal != ""
	return t, nil
}
