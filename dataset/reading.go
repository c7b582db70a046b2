package dataset

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Reading says how text becomes cells. A table carries the reading that made it,
// and a model keeps that of its training table, so that new rows are read alike.
// The zero value works everything out from the cells.
type Reading struct {
	// Missing lists further marks of a missing cell. One that is a number stands
	// for every spelling of it. NotMissing lists usual marks, such as NA, that are words.
	Missing    []string `json:"missing,omitempty"`
	NotMissing []string `json:"not_missing,omitempty"`
	// Decimal settles numbers such as 1,234 and 1.234. It is "point" or "comma",
	// and the other then separates thousands. Under "either", commas are known to be
	// decimal marks, and 1.234 is no number unless other cells show what a point is.
	Decimal string `json:"decimal,omitempty"`
	// DateOrder settles dates such as 01/02/03. It is "dmy", "mdy" or "ymd".
	DateOrder string `json:"date_order,omitempty"`

	// Delimiter and Encoding are those that were stated for a file of text.
	Delimiter string `json:"delimiter,omitempty"`
	Encoding  string `json:"encoding,omitempty"`

	// AsStored marks the reading of a model of release 1, which took a file's durations
	// and single-precision numbers as they are stored.
	AsStored bool `json:"-"`
	// InUTC marks that of release 1 or 2, which took Parquet's timestamps in UTC, whatever their zone.
	InUTC bool `json:"-"`

	// Categories names the columns whose type in the source is a category, as pandas has one.
	Categories []string `json:"-"`
}

func (r *Reading) isCategory(column string) bool { return slices.Contains(r.Categories, column) }

func (r *Reading) hasDecimalCommas() bool { return r.Decimal == "comma" || r.Decimal == "either" }

func (r Reading) clone() Reading {
	r.Missing, r.NotMissing, r.Categories = slices.Clone(r.Missing), slices.Clone(r.NotMissing), slices.Clone(r.Categories)
	return r
}

func (r Reading) check() error {
	if !slices.Contains([]string{"", "point", "comma", "either"}, r.Decimal) {
		return check.Optionf("%s is %q; give point, comma or either", check.Option("Reading.Decimal"), r.Decimal)
	}
	if r.DateOrder != "" && !slices.Contains(cell.Orders[:], cell.Order(r.DateOrder)) {
		return check.Optionf("%s is %q; give dmy, mdy or ymd", optionDateOrder, r.DateOrder)
	}
	return nil
}

// FromRecords is the function [FromRecords] under the reading r.
func (r Reading) FromRecords(names []string, records [][]string) (*Table, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	columns := make([]Column, len(names))
	for j, name := range names {
		columns[j] = Column{Name: cell.Clean(name), Numbers: make([]float64, len(records)), Texts: make([]string, len(records))}
	}
	for i, record := range records {
		if len(record) != len(names) {
			return nil, check.Inputf("row %d has %s but there are %d names; give one cell per column",
				i+1, cell.Count(len(record), "cell"), len(names))
		}
		for j, text := range record {
			columns[j].Texts[i] = cell.Clean(text)
		}
	}
	t, err := New(columns...)
	if err != nil {
		return nil, err
	}
	decimals, shown := r.settle(len(columns), func(j int) []string { return columns[j].Texts })
	t.reading, t.parsed = shown, true
	marks := marksOf(r)
	for j, decimal := range decimals {
		r.Decimal, t.settled = decimal, t.settled || decimal != ""
		r.readColumn(&t.columns[j], marks)
	}
	return t, nil
}

// settle returns the decimal mark of each of so many columns, and the reading for a model to keep.
// A mark that r leaves open comes from the column, and then from the others if they agree.
func (r Reading) settle(columns int, texts func(column int) []string) (decimals []string, shown Reading) {
	decimals, shown = slices.Repeat([]string{r.Decimal}, columns), r.clone()
	if r.Decimal == "point" || r.Decimal == "comma" {
		return decimals, shown
	}
	for j := range decimals {
		var commas bool
		if decimals[j], commas = decimalShownBy(texts(j)); commas {
			shown.Decimal = cmp.Or(shown.Decimal, map[string]string{"point": "point", "comma": "either"}[decimals[j]])
		}
	}
	others := r.Decimal
	if slices.Contains(decimals, "comma") && !slices.Contains(decimals, "point") {
		others = "comma"
	}
	for j, own := range decimals {
		if decimals[j] = cmp.Or(own, others); decimals[j] == "comma" && slices.ContainsFunc(texts(j), groupsByPoints) {
			shown.Decimal = "comma"
		}
	}
	return decimals, shown
}

// groupsByPoints reports whether a cell has thousands under a decimal comma, as 1.234 and 1.234,5 do.
func groupsByPoints(text string) bool {
	return strings.Contains(text, ".") && cell.MarksOf(text) >= cell.CommaOnly
}

// decimalShownBy returns the decimal mark of a column of numbers, if its first
// cells show one, and whether they show how a comma is used.
func decimalShownBy(texts []string) (decimal string, commas bool) {
	const sample = 1000
	var counts [cell.Ambiguous + 1]int
	filled := 0
	for _, text := range texts[:min(len(texts), sample)] {
		if !cell.IsMissingNumber(text) {
			filled++
			counts[cell.MarksOf(text)]++
			commas = commas || strings.Contains(text, ",")
		}
	}
	switch {
	case 2*counts[cell.NotNumber] > filled:
	case counts[cell.CommaOnly] > counts[cell.PointOnly]:
		return "comma", true
	case counts[cell.PointOnly] > 0:
		return "point", commas
	}
	return "", false
}

// readColumn fills in the numbers of c from its texts, and empties the missing ones.
func (r *Reading) readColumn(c *Column, marks missingMarks) {
	var first rune
	for i, text := range c.Texts {
		v, currency, ok := r.number(text)
		if first = cmp.Or(first, currency); !ok || currency != 0 && currency != first {
			v = math.NaN()
		}
		if marks.cover(value{text: text, number: v}) || cell.IsMissing(text) && !slices.Contains(r.NotMissing, text) {
			v, c.Texts[i] = math.NaN(), ""
			c.countMark(text, 1)
		}
		c.Numbers[i] = v
	}
}

// number reads a lone cell such as 1.5, 15% or $1,234.50. Unless the decimal mark
// is settled, it refuses one in which the mark may be a comma.
func (r *Reading) number(text string) (v float64, currency rune, ok bool) {
	if (!r.hasDecimalCommas() || !mayGroup(text)) && !strings.Contains(text, ",") {
		if v, ok = cell.Number(text); ok {
			return v, 0, true
		}
	}
	switch marks := cell.MarksOf(text); {
	case marks == cell.NotNumber:
	case marks <= cell.PointOnly:
		return cell.Spelled(text, '.')
	case r.Decimal == "comma", r.Decimal == "either" && (marks == cell.CommaOnly || strings.Contains(text, ",")):
		return cell.Spelled(text, ',')
	case marks == cell.Ambiguous && (r.Decimal == "point" || r.Decimal == "" && cell.PresumesPoint(text)):
		return cell.Spelled(text, '.')
	}
	return 0, 0, false
}

// mayGroup reports whether a cell ends as 1.234 does.
func mayGroup(text string) bool { return len(text) > 4 && text[len(text)-len(".234")] == '.' }

// missingMarks recognises the cells that [Reading.Missing] stands for.
type missingMarks struct {
	texts   []string
	numbers []float64
}

func marksOf(r Reading) missingMarks {
	m := missingMarks{texts: r.Missing}
	for _, text := range r.Missing {
		own := Reading{Decimal: r.Decimal}
		if r.Decimal == "" || r.Decimal == "either" {
			own.Decimal = map[bool]string{false: "point", true: "comma"}[strings.Contains(text, ",")]
		}
		if v, _, ok := own.number(text); ok {
			m.numbers = append(m.numbers, v)
		}
	}
	return m
}

func (m *missingMarks) cover(v value) bool {
	return slices.Contains(m.texts, v.text) || slices.Contains(m.numbers, v.number)
}

// WithReading returns a copy of t that reports r as its [Table.Reading], for cells that
// the caller has parsed itself. No cell changes. To parse text, use [Reading.FromRecords].
func (t *Table) WithReading(r Reading) *Table {
	read := *t
	read.reading, read.settled = r.clone(), true
	return &read
}

// Reading returns how the cells of t were read.
func (t *Table) Reading() Reading { return t.reading.clone() }

// Reading returns how the training table was read. The encoder reads records that
// way, and applies the marks of a missing cell to tables too.
func (e *Encoder) Reading() Reading { return e.reading.clone() }
