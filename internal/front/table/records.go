package table

import (
	"errors"
	"io"
	"slices"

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
	blocks    *blockReader // nil for a worksheet
	slots     []int        // the column of each position
	needed    int          // cells that a row must have
	header    row          // no cells if there is none
	model     int          // the line that set the width
}

// openRecords finds the table in the records. A delimiter of zero means a worksheet.
func openRecords(source recordSource, delimiter byte, b *builder) (format, error) {
	f := &records{source: source, delimiter: delimiter}
	var sample []row
	for size := 0; wantsMore(len(sample), size, int64(b.limit), b.opts.BatchRows > 0); {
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
	if delimiter == 0 {
		pad(sample)
	}
	isBlank := func(r row) bool { return len(r.cells) > 1 && r.filled() == 0 }
	filled := slices.DeleteFunc(slices.Clone(sample), isBlank)
	if len(filled) == 0 {
		return nil, noRows(b.name)
	}
	header, body, err := findHeader(filled, delimiter, b)
	if err != nil {
		return nil, err
	}
	if len(body) == 0 && (!b.opts.EveryRow || !slices.ContainsFunc(header.cells, b.asksFor)) {
		return nil, noRows(b.name)
	}
	f.header = header
	if err := f.nameColumns(body, delimiter, b); err != nil {
		return nil, err
	}
	f.settleNumbers(body, b)
	for _, r := range sample {
		if isBlank(r) && r.line > header.line || len(body) > 0 && r.line >= body[0].line {
			f.queue = append(f.queue, r.record())
		}
	}
	if header.cells == nil {
		f.queue[0].gap = 0
	}
	if s, ok := source.(*splitter); ok {
		f.blocks = &blockReader{lines: s.lines, newCutter: f.newCutter, recall: (*builder).recall, set: (*builder).setText}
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

func (f *records) next() (r record, err error) {
	if len(f.queue) == 0 {
		return f.source.next()
	}
	r, f.queue = f.queue[0], f.queue[1:]
	return r, nil
}

func (f *records) readRow(b *builder) error {
	if f.blocks != nil && len(f.queue) == 0 && f.blocks.read(b) {
		return nil
	}
	r, err := f.nextData(b)
	if err != nil {
		return err
	}
	// An empty line is a row only where a row may be written as one.
	if r.gap > 0 && b.opts.EveryRow && (f.delimiter == 0 || len(f.slots) == 1) {
		empty := record{origin: origin{line: r.line - r.gap}}
		r.gap--
		f.queue, r = slices.Insert(f.queue, 0, r), empty // nothing more is read until it is used
	} else if r.gap > 0 && b.before+b.rows > 0 {
		b.note("skipped empty rows among the data, first above line %d", r.line)
	}
	switch {
	case b.opts.EveryRow && blank(r.cells):
		b.note("line %d is empty, and counts as a row of missing cells, as does any other like it", r.line)
	case len(r.cells) < f.needed && f.delimiter != 0:
		return f.wrongWidth(r, b)
	}
	for position := range max(len(r.cells), len(f.slots)) {
		var text []byte
		if position < len(r.cells) {
			text = r.cells[position]
		}
		// In text, a cell past the last column shows that the row is cut wrongly.
		inTable := position < len(f.slots)
		switch {
		case inTable && f.slots[position] >= 0:
			if c := &b.columns[f.slots[position]]; f.delimiter == 0 && string(text) == unsavedResult && !c.unused {
				return check.Inputf("%s, column %s holds a formula whose result is not in the file; "+
					"open the workbook in a spreadsheet program and save it again", b.at(r.line), check.Column(c.name))
			}
			b.setText(&b.columns[f.slots[position]], text, r.line)
		case inTable && f.slots[position] == slotIndex, b.opts.Uses != nil && (inTable || f.delimiter == 0):
		case len(trim(text)) > 0:
			return f.wrongWidth(r, b)
		}
	}
	b.endRow(r.line)
	return nil
}

func (f *records) newCutter(b *builder) cutter {
	// It has no further lines, and takes \" for an escape wherever it can be one.
	s := splitter{lines: f.blocks.lines.replay(nil), delimiter: f.delimiter, hadEscapes: true}
	return func(cells [][]byte, line []byte) ([][]byte, bool) {
		if s.cells = cells[len(cells):]; len(cells) == 0 { // so that they are cut in place
			s.unquoted = s.unquoted[:0]
		}
		if _, err := s.split(line); err != nil || s.escapes || !f.isOrdinary(s.cells) {
			return cells, false
		} else if len(f.slots) == len(b.columns) {
			return append(cells, s.cells...), true
		}
		for position, j := range f.slots {
			if j >= 0 {
				cells = append(cells, s.cells[position])
			} else if j == slotEmpty && len(trim(s.cells[position])) > 0 {
				return cells, false
			}
		}
		return cells, true
	}
}

// isOrdinary reports whether cells are a row that [records.nextData] has no doubt about.
func (f *records) isOrdinary(cells [][]byte) bool {
	if len(cells) != len(f.slots) || blank(cells) {
		return false
	}
	first := trim(cells[0])
	return !isTotalsWord(first) && (len(cells) == f.needed || !isComment(string(first))) &&
		(string(first) != f.header.at(0) || !f.repeatsHeader(record{cells: cells}))
}

func (f *records) wrongWidth(r record, b *builder) error {
	if len(r.cells) >= f.needed && len(r.cells) <= len(f.slots) {
		return check.Inputf("%s has a value in a column that has no name; name the column in line %d",
			b.at(r.line), f.model)
	}
	return check.Inputf("%s has %s but line %d has %d; "+
		"complete or remove the row, quote any cell that holds the delimiter, or give --delimiter or --skip",
		b.at(r.line), cell.Count(len(r.cells), "cell"), f.model, f.needed)
}

// nextData passes over comments, repeats of the header and a last row of totals.
func (f *records) nextData(b *builder) (record, error) {
	for {
		r, err := f.next()
		if err != nil {
			return r, err
		}
		first := trim(r.cells[0])
		switch {
		case f.repeatsHeader(r):
			b.note("skipped repeats of the header, first on line %d", r.line)
		case startsNumber(first):
			return r, nil
		case len(r.cells) != f.needed && !r.quoted && isComment(string(first)):
			b.note("skipped comments among the rows, first on line %d", r.line)
		case b.rows > 1 && isTotalsWord(first):
			held := copyRecord(r).record()
			following, err := f.next()
			switch totals := errors.Is(err, io.EOF) && f.holdsTotals(held, b); {
			case totals && b.opts.EveryRow:
				b.note("line %d looks like a row of totals, and was kept like any other", r.line)
			case totals:
				b.note("left out line %d, as a row of totals", r.line)
				return r, err
			case err == nil:
				f.queue = slices.Insert(f.queue, 0, following) // nothing more is read until it is used
			}
			return held, unlessEOF(err)
		default:
			return r, nil
		}
	}
}

func (f *records) repeatsHeader(r record) bool {
	return len(r.cells) > 1 && slices.EqualFunc(r.cells, f.header.cells, func(c []byte, name string) bool {
		return string(trim(c)) == name
	}) && slices.ContainsFunc(f.header.cells, func(name string) bool { return name != "" && !isNumber(name) })
}
