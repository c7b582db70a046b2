package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Positions in a record that feed no column.
const (
	slotIndex = -1 // the row names of pandas or R
	slotEmpty = -2 // unnamed and empty
)

type recordSource interface{ next() (record, error) }

// records reads a table from rows of text cells, of a delimited file or a worksheet.
type records struct {
	source    recordSource
	delimiter byte // zero for a worksheet, whose rows may be short
	queue     []record
	slots     []int // the column of each position
	needed    int   // cells that a row must have
	header    row   // no cells if there is none
	model     int   // the line that set the width
	hadSums   bool  // whether "Total" has begun an ordinary row
}

// openRecords finds the table in the records. A delimiter of zero means a worksheet.
func openRecords(source recordSource, delimiter byte, b *builder) (format, error) {
	f := &records{source: source, delimiter: delimiter}
	var sample []row
	for size := 0; wantsMore(len(sample), size); {
		r, err := source.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		sample = append(sample, copyRecord(r))
		for _, c := range r.cells {
			size += len(c) + 1
		}
	}
	if len(sample) == 0 {
		return nil, noRows(b.name)
	}
	if delimiter == 0 {
		pad(sample)
	}
	header, body, err := findHeader(sample, delimiter, b)
	if err != nil {
		return nil, err
	}
	if len(body) == 0 {
		return nil, noRows(b.name)
	}
	f.header = header
	if err := f.nameColumns(body, delimiter, b); err != nil {
		return nil, err
	}
	f.settleNumbers(body, b)
	for _, r := range body {
		f.queue = append(f.queue, r.record())
	}
	// A header that starts with a number must stay recognisable when repeated.
	if s, ok := source.(*splitter); ok && strings.IndexByte(",;\t|", delimiter) >= 0 && !slices.Contains(f.slots, slotEmpty) && !startsNumber([]byte(header.at(0))) {
		s.unsplit = len(f.slots)
	}
	return f, nil
}

func pad(rows []row) {
	width := 0
	for _, r := range rows {
		width = max(width, len(r.cells))
	}
	for i := range rows {
		rows[i].cells = resize(rows[i].cells, width)
	}
}

// nameColumns maps the positions in a record to the builder's columns.
func (f *records) nameColumns(body []row, delimiter byte, b *builder) error {
	width, empty := usualWidth(body), func(j int) bool {
		return !slices.ContainsFunc(body, func(r row) bool { return r.at(j) != "" })
	}
	var names []string
	if f.header.cells == nil {
		f.model = body[slices.IndexFunc(body, func(r row) bool { return len(r.cells) == width })].line
		first := 0
		for delimiter == 0 && first < width-1 && empty(first) {
			first, f.slots = first+1, append(f.slots, slotEmpty)
		}
		names, err := b.positionalNames(width - first)
		if (err != nil || b.opts.Like == nil) && width-first > 1 && empty(width-1) {
			names, err = b.positionalNames(width - first - 1)
		}
		if err != nil {
			return err
		}
		for j := range names {
			f.slots = append(f.slots, j)
		}
		if f.needed = len(f.slots); b.opts.Header == "" && len(names) > 1 {
			b.note("there is no header, so the columns are taken as %s to %s (--header yes overrides)", names[0], names[len(names)-1])
		}
		return b.setColumns(names)
	}
	f.model = f.header.line
	header := f.header.cells
	// An ID's name that would land on fractions shows that it is a later name that is missing.
	misplacesID := cell.NamesID(header[0]) && hasFractions(body, 1)
	if width == len(header)+1 && !empty(width-1) && hasRowNames(body, delimiter) && !misplacesID {
		b.note("the header is one name short, so its names were given to the last columns, as R writes them; if the last name is missing, add it")
		header = append([]string{""}, header...)
	}
	for j, name := range header {
		name = b.clean([]byte(name))
		index := len(names) == 0 && (name == "" || strings.HasPrefix(name, "Unnamed: 0")) && j < len(header)-1 && !hasFractions(body, j)
		switch {
		case name == "" && empty(j):
			f.slots = append(f.slots, slotEmpty)
			continue
		case index && name == "" && b.asksFor("index") && !hasName(header, "index"):
			name = "index"
		case index && !b.asksFor(name):
			b.note("left out the unnamed first column, as a row index")
			f.slots = append(f.slots, slotIndex)
			continue
		case name == "":
			name = "x" + cell.Format(float64(j+1))
			b.note("column %d has no name, so it is called %s", j+1, name)
		}
		f.slots, names = append(f.slots, len(names)), append(names, name)
		f.needed = len(f.slots)
	}
	return b.setColumns(names)
}

// asksFor reports whether an option names the column.
func (b *builder) asksFor(name string) bool {
	return name != "" && (strings.EqualFold(b.opts.Label, name) || hasName(b.opts.Keep, name) || hasName(b.opts.Categorical, name))
}

func hasFractions(body []row, j int) bool {
	return slices.ContainsFunc(body, func(r row) bool { return isFraction(r.at(j)) })
}

// hasRowNames recognises R's write.table, whose header omits the first column.
func hasRowNames(body []row, delimiter byte) bool {
	seen := map[string]bool{}
	for i, r := range body {
		name := r.cells[0]
		counts := name == cell.Format(float64(i+1)) && len(body) > 2 && (delimiter != ',' || len(r.cells) > 2)
		if seen[name] || !r.quoted && !counts && (delimiter == ',' || isNumber(name)) {
			return false
		}
		seen[name] = true
	}
	return true
}

// settleNumbers picks each column's decimal mark from the sample, and finds the
// columns whose numbers may be codes.
func (f *records) settleNumbers(body []row, b *builder) {
	var shown [cell.Ambiguous + 1]bool
	for position, j := range f.slots {
		if j < 0 {
			continue
		}
		c := &b.columns[j]
		var counts [cell.Ambiguous + 1]int
		filled := 0
		for _, r := range body {
			if text := r.at(position); !b.isMissing(text) {
				filled++
				counts[cell.MarksOf(text)]++
				if len(text) > 1 && text[0] == '0' && cell.AllDigits(text) {
					c.spelled, c.slow = true, true
				}
			}
		}
		if counts[cell.NotNumber] > 0 {
			c.spelled, c.slow = true, true
		}
		switch {
		case 2*counts[cell.NotNumber] > filled:
			c.codes = true
		case b.decimal != 0:
		case counts[cell.CommaOnly] > counts[cell.PointOnly]:
			c.mark, shown[cell.CommaOnly] = ',', true
			b.noteDecimalComma()
		case counts[cell.PointOnly] > 0:
			c.mark, shown[cell.PointOnly] = '.', true
		}
	}
	if shown[cell.CommaOnly] && !shown[cell.PointOnly] {
		b.decimal = ','
	} else if shown[cell.PointOnly] && !shown[cell.CommaOnly] {
		b.decimal = '.'
	}
}

func (b *builder) isMissing(text string) bool {
	return cell.IsMissingNumber(text) || slices.Contains(b.opts.Missing, text)
}

func (f *records) next() (r record, err error) {
	if len(f.queue) == 0 {
		return f.source.next()
	}
	r, f.queue = f.queue[0], f.queue[1:]
	return r, nil
}

func (f *records) readRow(b *builder) error {
	r, err := f.nextData(b)
	if err != nil {
		return err
	}
	if r.afterGap && b.before+b.rows > 0 {
		b.note("skipped empty rows among the data, first above line %d", r.line)
	}
	if r.whole != nil {
		return f.walk(r, b)
	}
	if len(r.cells) < f.needed && f.delimiter != 0 {
		return f.wrongWidth(r, b)
	}
	for position, text := range append(r.cells, make([][]byte, max(0, len(f.slots)-len(r.cells)))...) {
		j := slotEmpty
		if position < len(f.slots) {
			j = f.slots[position]
		}
		if j >= 0 {
			b.setText(&b.columns[j], text, r.line)
		} else if j == slotEmpty && len(trim(text)) > 0 {
			return f.wrongWidth(r, b)
		}
	}
	b.endRow(r.line)
	return nil
}

// walk is the fast path: it splits and parses a line of the right width in one pass.
func (f *records) walk(r record, b *builder) error {
	rest := r.whole
	for _, j := range f.slots {
		if j >= 0 && !b.columns[j].slow && b.columns[j].mark != f.delimiter {
			c := &b.columns[j]
			if len(rest) > 4 {
				if v, n := scanShort(binary.LittleEndian.Uint32(rest)); n > 0 && rest[n] == f.delimiter {
					c.numbers[b.rows], c.hasNumber = v, true
					rest = rest[n+1:]
					continue
				}
			}
			if v, n := scanPlain(rest, c.mark); n > 0 && (n == len(rest) || rest[n] == f.delimiter) && math.Abs(v) < 1<<53 {
				c.numbers[b.rows], c.hasNumber = v, true
				rest = rest[min(n+1, len(rest)):]
				continue
			}
		}
		var text []byte
		if text, rest, _ = bytes.Cut(rest, []byte{f.delimiter}); j >= 0 {
			b.setText(&b.columns[j], text, r.line)
		}
	}
	b.endRow(r.line)
	return nil
}

func (f *records) wrongWidth(r record, b *builder) error {
	if len(r.cells) >= f.needed && len(r.cells) <= len(f.slots) {
		return check.Inputf("%s has a value in a column that has no name; name the column in line %d", b.at(r.line), f.model)
	}
	return check.Inputf("%s has %s but line %d has %d; complete or remove the row, quote any cell that holds the delimiter, or give --delimiter or --skip",
		b.at(r.line), cell.Count(len(r.cells), "cell"), f.model, f.needed)
}

var totals = []string{"total", "totals", "total:", "sum", "grand total"}

// nextData passes over comments, repeats of the header and a last row of totals.
func (f *records) nextData(b *builder) (record, error) {
	for {
		r, err := f.next()
		if err != nil || r.whole != nil {
			return r, err
		}
		first := trim(r.cells[0])
		if startsNumber(first) && !f.repeatsHeader(r) {
			return r, nil
		}
		switch {
		case len(r.cells) != f.needed && !r.quoted && isComment(string(first)):
			b.note("skipped comments among the rows, first on line %d", r.line)
		case f.repeatsHeader(r):
			b.note("skipped repeats of the header, first on line %d", r.line)
		case !f.hadSums && len(r.cells) > 1 && b.before+b.rows > 1 && len(first) < 12 && hasName(totals, string(first)):
			held := copyRecord(r).record()
			following, err := f.next()
			if errors.Is(err, io.EOF) && slices.ContainsFunc(held.cells, func(c []byte) bool { return isNumber(string(c)) }) {
				b.note("left out line %d, as a row of totals", r.line)
				return r, err
			} else if err == nil {
				f.queue = slices.Insert(f.queue, 0, following) // nothing more is read until it is used
			} else if !errors.Is(err, io.EOF) {
				return r, err
			}
			f.hadSums = true
			return held, nil
		default:
			f.hadSums = f.hadSums || len(first) < 12 && hasName(totals, string(first))
			return r, nil
		}
	}
}

func (f *records) repeatsHeader(r record) bool {
	return len(r.cells) > 1 && slices.EqualFunc(r.cells, f.header.cells, func(c []byte, name string) bool {
		return string(trim(c)) == name
	}) && slices.ContainsFunc(f.header.cells, func(name string) bool { return name != "" && !isNumber(name) })
}
