package table

import (
	"bytes"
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
		delimiter = sniffDelimiter(sample, b.decimal == ',')
	}
	// R quotes its row names and labels, and puts a space between them.
	if delimiter == ' ' && b.opts.oneColumn && !bytes.Contains(sample[len(sample)-1], []byte{'"'}) {
		delimiter = noDelimiter
	}
	b.semicolons = delimiter == ';'
	return openRecords(&splitter{lines: l, delimiter: delimiter}, delimiter, b)
}

func parseDelimiter(name string) (byte, error) {
	named := map[string]byte{"": 0, "auto": 0, "comma": ',', "semicolon": ';', "tab": '\t', `\t`: '\t', "space": ' ', "pipe": '|', "none": noDelimiter}
	if d, ok := named[strings.ToLower(name)]; ok {
		return d, nil
	}
	if len(name) == 1 && name != `"` {
		return name[0], nil
	}
	return 0, check.Optionf("--delimiter %q is not understood; give comma, semicolon, tab, space, none or one ASCII character", name)
}

// trial is the outcome of splitting a sample at one delimiter.
type trial struct {
	rows, agreeing int // all rows, and those of the usual width
	split          int // rows of two cells or more
	width          int
	cutsNames      bool // whether a word of the first such row holds a comma
	cells, numbers int  // in the agreeing rows below the first
}

func try(sample [][]byte, delimiter byte) trial {
	// Comments and titles may hold anything; a failure leaves the rows before it.
	s := splitter{lines: &lines{ahead: sample}, delimiter: delimiter}
	var rows []row
	for r, err := s.next(); err == nil; r, err = s.next() {
		if copied := copyRecord(r); !copied.isComment() {
			rows = append(rows, copied)
		}
	}
	t := trial{rows: len(rows), width: usualWidth(rows)}
	for _, r := range rows {
		if len(r.cells) > 1 {
			t.split++
		}
		if t.width < 2 || len(r.cells) != t.width {
			continue
		}
		if t.agreeing++; t.agreeing == 1 {
			t.cutsNames = slices.ContainsFunc(r.cells, func(c string) bool { return strings.Contains(c, ",") && !isNumber(c) })
		}
		if t.agreeing == 1 && len(rows) > 1 || delimiter != ' ' {
			continue
		}
		for _, c := range r.cells {
			if t.cells++; isNumber(c) {
				t.numbers++
			}
		}
	}
	return t
}

// sniffDelimiter returns the delimiter that gives the most rows one width. A tie
// goes to the one less likely to occur inside a cell.
func sniffDelimiter(sample [][]byte, decimalComma bool) byte {
	has := outsideQuotes(sample)
	var best trial
	delimiter := byte(noDelimiter)
	for _, d := range []byte{'\t', ';', ',', '|'} {
		if !has[d] {
			continue
		}
		t := try(sample, d)
		if d == ',' && decimalComma && t.width == 2 && !has['"'] {
			continue
		}
		// A few rows may hold the character by chance, but not most of them.
		if t.agreeing > best.agreeing && (2*t.split >= t.rows || t.width > 2 && t.agreeing > 1) {
			best, delimiter = t, d
		}
	}
	if !has[' '] || delimiter == ';' || delimiter == '|' {
		return delimiter
	}
	spaces := try(sample, ' ')
	switch numeric := spaces.cells > 0 && spaces.numbers == spaces.cells; {
	case delimiter == noDelimiter && (spaces.agreeing == spaces.rows || spaces.numbers > 0 && 2*spaces.agreeing > spaces.rows):
		return ' '
	case delimiter == ',' && !spaces.cutsNames && spaces.agreeing >= best.agreeing && (numeric || spaces.agreeing == spaces.rows && best.agreeing < best.rows && spaces.numbers*2 > spaces.cells):
		return ' ' // decimal commas between spaces
	case delimiter == '\t' && spaces.agreeing > best.agreeing && spaces.agreeing == spaces.rows:
		return ' ' // columns aligned with tabs and spaces
	}
	return delimiter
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
