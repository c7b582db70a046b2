package table

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// noDelimiter never occurs in a line, so it gives one column.
const noDelimiter = '\n'

// openDelimited opens text whose cells are separated by some delimiter.
func openDelimited(l *lines, sample [][]byte, b *builder) (format, error) {
	delimiter, err := parseDelimiter(b.opts.Delimiter)
	if err != nil {
		return nil, err
	}
	// Excel reads a first line of "sep=;" as naming the delimiter.
	if len(sample) > 0 {
		if named, ok := bytes.CutPrefix(bytes.Trim(sample[0], `"`), []byte("sep=")); ok && len(named) == 1 {
			if delimiter == 0 {
				delimiter = named[0]
			}
			sample[0] = nil
		}
	}
	if delimiter == 0 {
		if delimiter, err = findDelimiter(l, sample, b); err != nil {
			return nil, err
		}
	}
	// R quotes its row names and labels, and puts a space between them.
	if delimiter == ' ' && b.opts.oneColumn && !bytes.Contains(sample[len(sample)-1], []byte{'"'}) {
		delimiter = noDelimiter
	}
	b.semicolons = delimiter == ';'
	return openRecords(&splitter{lines: l, delimiter: delimiter, keepBlank: b.opts.EveryRow}, delimiter, b)
}

var graphCell = regexp.MustCompile(`^(-?\d+ )+-?\d+\|\d+-\d+( \d+-\d+)*$`)

// findDelimiter trusts what the model knows before what the lines suggest.
func findDelimiter(l *lines, sample [][]byte, b *builder) (byte, error) {
	trained, _ := parseDelimiter(b.opts.Trained.Delimiter) // zero unless it was stated
	for _, d := range []byte{trained, noDelimiter} {
		s := splitter{lines: l.replay(sample), delimiter: d}
		if first, err := s.next(); err == nil && d != 0 && b.opts.Uses != nil &&
			slices.ContainsFunc(first.cells, func(c []byte) bool { return b.asksFor(string(c)) }) {
			return d, nil
		}
	}
	if len(sample) > 1 && graphCell.Match(sample[1]) {
		return noDelimiter, nil
	}
	d, err := sniffDelimiter(l, sample, b.decimal == ',')
	if d == noDelimiter && trained != 0 && outsideQuotes(sample)[trained] {
		return trained, nil
	}
	return d, err
}

func parseDelimiter(name string) (byte, error) {
	named := map[string]byte{
		"": 0, "auto": 0, "none": noDelimiter,
		"comma": ',', "semicolon": ';', "tab": '\t', `\t`: '\t', "space": ' ', "pipe": '|',
	}
	if d, ok := named[strings.ToLower(name)]; ok {
		return d, nil
	}
	if len(name) == 1 && name != `"` {
		return name[0], nil
	}
	return 0, check.Optionf("--delimiter %q is not understood; "+
		"give comma, semicolon, tab, space, none or one ASCII character", name)
}

// trial is the outcome of splitting a sample at one delimiter.
type trial struct {
	delimiter byte
	rows      int
	width     int   // the usual one
	split     int   // rows of two cells or more
	agreeing  []row // those that have the usual width
	tooWide   error // set if a line passed the limit on cells
}

func try(l *lines, sample [][]byte, delimiter byte) trial {
	// Comments and titles may hold anything; a failure leaves the rows before it.
	s := splitter{lines: l.replay(sample), delimiter: delimiter}
	var rows []row
	r, err := s.next()
	for ; err == nil; r, err = s.next() {
		if copied := copyRecord(r); !copied.isComment() {
			rows = append(rows, copied)
		}
	}
	t := trial{delimiter: delimiter, rows: len(rows), width: usualWidth(rows)}
	if len(s.cells) > l.mostCells() {
		t.tooWide = err
	}
	rows = slices.DeleteFunc(rows, func(r row) bool { return len(r.cells) < 2 })
	t.split = len(rows)
	t.agreeing = slices.DeleteFunc(rows, func(r row) bool { return len(r.cells) != t.width })
	return t
}

// numericShare returns the share of numbers among the cells below the header.
func (t trial) numericShare() float64 {
	numbers, cells := 0.0, 0.0
	for _, r := range t.agreeing[min(1, t.rows-1):] {
		for _, c := range r.cells {
			if cells++; isNumber(c) {
				numbers++
			}
		}
	}
	return numbers / cells
}

// sniffDelimiter returns the delimiter that gives the most rows one width. A tie
// goes to the one less likely to occur inside a cell.
func sniffDelimiter(l *lines, sample [][]byte, decimalComma bool) (_ byte, tooWide error) {
	has := outsideQuotes(sample)
	best := trial{delimiter: noDelimiter}
	for _, d := range []byte("\t;,|") {
		if !has[d] {
			continue
		}
		t := try(l, sample, d)
		tooWide = cmp.Or(tooWide, t.tooWide)
		oneNumber := d == ',' && decimalComma && t.width == 2 && !has['"']
		// A few rows may hold the character by chance, but not most of them.
		byChance := 2*t.split < t.rows && (t.width <= 2 || len(t.agreeing) <= 1)
		if len(t.agreeing) > len(best.agreeing) && !oneNumber && !byChance {
			best = t
		}
	}
	if has[' '] {
		spaces := try(l, sample, ' ')
		if tooWide = cmp.Or(tooWide, spaces.tooWide); spacesBeat(spaces, best) {
			return ' ', nil
		}
	}
	if best.delimiter != noDelimiter {
		return best.delimiter, nil
	}
	return noDelimiter, tooWide
}

// spacesBeat reports whether runs of spaces split a sample better than the best
// other delimiter. They occur inside cells so often that they need more evidence.
func spacesBeat(spaces, other trial) bool {
	agreeing, rivals := len(spaces.agreeing), len(other.agreeing)
	if agreeing == 0 || agreeing < rivals {
		return false
	}
	all, numeric := agreeing == spaces.rows, spaces.numericShare()
	switch other.delimiter {
	case noDelimiter:
		return all || numeric > 0 && 2*agreeing > spaces.rows
	case '\t': // columns aligned with tabs and spaces
		return all && agreeing > rivals
	case ',': // decimal commas between spaces, unless commas part the names
		joinsNames := func(c string) bool { return strings.Contains(c, ",") && !isNumber(c) }
		return !slices.ContainsFunc(spaces.agreeing[0].cells, joinsNames) &&
			(numeric == 1 || numeric > 0.5 && all && rivals < other.rows)
	}
	return false
}

// outsideQuotes marks the bytes that occur outside quoted cells, under any delimiter.
func outsideQuotes(sample [][]byte) (has [256]bool) {
	quoted := false
	for _, line := range sample {
		if !quoted && isComment(string(line[:min(len(line), 3)])) {
			continue
		}
		previous := byte(' ')
		for _, c := range line {
			has[c] = has[c] || !quoted
			if c == '"' {
				quoted = !quoted && strings.IndexByte("\t;,| \"", previous) >= 0
			}
			previous = c
		}
	}
	return has
}

// usualWidth returns the width of row that holds the most cells, the greater if tied.
func usualWidth(rows []row) int {
	cells, usual := map[int]int{}, 0
	for _, r := range rows {
		w := len(r.cells)
		cells[w] += w
		if cells[w] > cells[usual] || cells[w] == cells[usual] && w > usual {
			usual = w
		}
	}
	return usual
}
