package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// The size of Excel's grid.
const sheetRows, sheetColumns = 1 << 20, 1 << 14

// unsavedResult stands for a formula that a library wrote, and no spreadsheet has computed.
const unsavedResult = "#UNSAVED!"

// sheetLayout is what must be known of a whole sheet before its first row.
type sheetLayout struct {
	rows      int          // that hold something
	positions []int        // in a record, of each column of the sheet
	computed  bool         // some formula has a result other than 0
	merges    []merge      // by first row
	asNumbers map[int]bool // the positions whose dates and codes are wanted as they are stored

	categories map[int]map[string]bool // of a model of release 1, by position
}

// merge is a range that shows the value of its first cell.
type merge struct {
	top, left, bottom, right int
	value                    sheetCell
}

type sheetCell struct {
	column int // from 0
	text   string
	format numberFormat
}

// worksheet reads the rows of a sheet as records.
type worksheet struct {
	*part
	*sheetLayout
	line      int
	cells     []sheetCell // those of the line that hold something
	pending   []merge     // not yet begun
	active    []merge
	respelled bool // a cell's format has mattered
}

func (book *workbook) openSheet(sheet sheetInfo, layout *sheetLayout) (*worksheet, error) {
	p, err := book.open(sheet.path)
	return &worksheet{part: p, sheetLayout: layout, pending: layout.merges}, err
}

// survey scans the tags of a sheet, since its merged ranges come last. It does so
// without a decoder, which would double the time: in XML, < only ever starts a tag.
// A long run of empty columns is closed up, so that a stray cell does not widen every row.
func (book *workbook) survey(sheet sheetInfo) (*sheetLayout, error) {
	p, err := book.open(sheet.path)
	if err != nil {
		return nil, err
	}
	layout, used := &sheetLayout{}, make([]bool, sheetColumns)
	text, column, counted := bufio.NewReaderSize(&p.left, 64<<10), -1, false
	for starts, formula := false, false; err == nil; {
		var tag []byte
		p.renew()
		tag, err = text.ReadSlice('<')
		name := ""
		if starts {
			name = tagName(tag)
		}
		if starts = err == nil; errors.Is(err, bufio.ErrBufferFull) {
			err = nil
		}
		switch name {
		case "row":
			column, counted, err = -1, false, cmp.Or(err, book.ctx.Err())
		case "c":
			stated, _, ok := cellAt(rawAttribute(tag, "r"))
			if column, formula = column+1, false; ok {
				column = stated
			}
		case "f":
			formula = true
		case "v", "t":
			layout.computed = layout.computed || formula && !bytes.HasSuffix(tag, []byte(">0<")) && !bytes.HasSuffix(tag, []byte("><"))
			if !counted {
				layout.rows++
			}
			used[min(max(column, 0), sheetColumns-1)], counted = true, true
		case "mergeCell":
			if err := layout.addMerge(rawAttribute(tag, "ref"), book.builder); err != nil {
				return nil, err
			}
		}
	}
	if err := unlessEOF(p.failure(err)); err != nil {
		return nil, err
	}
	const longRun = 64
	for position, empty := 0, 0; len(layout.positions) < sheetColumns; {
		if empty++; used[len(layout.positions)] {
			empty = 0
		}
		if layout.positions = append(layout.positions, position); empty < longRun {
			position++
		}
	}
	slices.SortFunc(layout.merges, func(a, b merge) int { return cmp.Compare(a.top, b.top) })
	return layout, nil
}

// tagName returns the name that a tag starts with, if it is one that the survey needs.
func tagName(tag []byte) string {
	name := tag[:max(0, bytes.IndexAny(tag, " \t\r\n/>"))]
	name = name[bytes.IndexByte(name, ':')+1:]
	for _, wanted := range [...]string{"c", "v", "t", "f", "row", "mergeCell"} {
		if string(name) == wanted {
			return wanted
		}
	}
	return ""
}

// rawAttribute returns the value of an attribute that holds no spaces.
func rawAttribute(tag []byte, name string) string {
	tag, _, _ = bytes.Cut(tag, []byte{'>'})
	for field := range bytes.FieldsSeq(tag) {
		if key, value, _ := bytes.Cut(field, []byte{'='}); string(key) == name {
			return string(bytes.Trim(value, `"'/`))
		}
	}
	return ""
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// cellAt reads a reference such as B7 as column 1 of line 7.
func cellAt(reference string) (column, line int, ok bool) {
	letters := strings.TrimRight(reference, "0123456789")
	for _, letter := range []byte(letters[:min(len(letters), 4)]) {
		column = 26*column + int((letter|0x20)-'a') + 1
	}
	line, err := strconv.Atoi(reference[len(letters):])
	return column - 1, line, err == nil && column >= 1 && column <= sheetColumns
}

// readCells moves to the next row that holds something, or returns io.EOF.
func (w *worksheet) readCells() error {
	for w.cells = w.cells[:0]; len(w.cells) == 0 || w.line <= w.book.opts.Skip; {
		start, err := w.nextStart("row")
		if err == nil {
			err = w.readRow(start)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *sheetLayout) addMerge(reference string, b *builder) error {
	first, last, _ := strings.Cut(reference, ":")
	left, top, ok := cellAt(first)
	right, bottom, also := cellAt(last)
	if !ok || !also {
		return nil
	}
	l.merges = append(l.merges, merge{top: top, left: left, bottom: bottom, right: right})
	const mergeBytes = 200
	return b.reserve(mergeBytes, "the merged cells")
}

func (w *worksheet) readRow(start xml.StartElement) error {
	w.cells = w.cells[:0]
	if line, err := strconv.Atoi(attribute(start, "r")); err == nil && line > w.line && line <= sheetRows {
		w.line = line
	} else {
		w.line++
	}
	for column := 0; ; column++ {
		e, ended, err := w.nextCell()
		if err != nil || ended {
			return err
		}
		if stated, _, ok := cellAt(attribute(e, "r")); ok {
			column = stated
		}
		c := sheetCell{column: column}
		if c.text, err = w.text(); err != nil {
			return err
		}
		switch kind := attribute(e, "t"); {
		case column >= sheetColumns:
			return damaged(w.book.name, "xlsx", "a row is wider than a sheet")
		case w.hadFormula && (!w.hadValue || c.text == "" && kind != "str" || c.text == "0" && w.book.uncomputed && !w.computed):
			c.text = unsavedResult
		case c.text == "":
		case kind == "s":
			i, err := strconv.Atoi(strings.TrimSpace(c.text))
			if err != nil || i < 0 || i >= len(w.book.strings) {
				return damaged(w.book.name, "xlsx", "a cell refers to a text that is not there")
			}
			c.text = w.book.strings[i]
		case kind == "b":
			c.text = strings.ToUpper(strconv.FormatBool(c.text == "1" || c.text == "true"))
		case kind == "" || kind == "n":
			if style, _ := strconv.Atoi(attribute(e, "s")); style >= 0 && style < len(w.book.formats) {
				c.format = w.book.formats[style]
			}
		}
		if strings.TrimSpace(c.text) != "" {
			w.cells = append(w.cells, c)
		}
	}
}

// nextCell returns the start of the row's next cell, unless the row has ended.
func (w *worksheet) nextCell() (_ xml.StartElement, ended bool, _ error) {
	for {
		token, err := w.Token()
		if err != nil {
			return xml.StartElement{}, false, w.failure(err)
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "c" {
			return start, false, nil
		} else if end, ok := token.(xml.EndElement); ok && end.Name.Local == "row" {
			return xml.StartElement{}, true, nil
		}
	}
}

// fillMerged gives each merged range's value to its other cells in the row. A
// range that is alone in its row, as a title is, is not spread across.
func (w *worksheet) fillMerged() {
	alone := len(w.cells) == 1
	for ; len(w.pending) > 0 && w.pending[0].top <= w.line; w.pending = w.pending[1:] {
		m := w.pending[0]
		i, ok := slices.BinarySearchFunc(w.cells, m.left, func(c sheetCell, left int) int { return c.column - left })
		if ok && m.top == w.line {
			if m.value = w.cells[i]; alone {
				m.right = m.left
			}
			w.active = append(w.active, m)
		}
	}
	w.active = slices.DeleteFunc(w.active, func(m merge) bool { return m.bottom < w.line })
	for _, m := range w.active {
		for c := m.value; c.column <= m.right && len(w.cells) < 2*sheetColumns; c.column++ {
			w.cells = append(w.cells, c)
		}
	}
}

func (w *worksheet) next() (r record, err error) {
	previous := w.line
	if err := w.readCells(); err != nil {
		return r, err
	}
	w.fillMerged()
	r.line, r.gap = w.line, w.line-previous-1
	for _, c := range w.cells {
		position := w.positions[c.column]
		r.cells = append(r.cells, make([][]byte, max(0, position+1-len(r.cells)))...)
		if categories := w.categories[position]; categories != nil && c.format.kind != plainFormat {
			r.cells[position] = []byte(w.asCategory(c, categories))
		} else {
			r.cells[position] = []byte(w.spell(c, w.asNumbers[position]))
		}
	}
	return r, nil
}
