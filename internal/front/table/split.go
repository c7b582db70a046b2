package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// record is a row of text cells, valid until the next is read.
type record struct {
	cells [][]byte
	origin
}

// origin is how a record stood in its file.
type origin struct {
	line   int
	quoted bool // whether the first cell was
	gap    int  // empty rows just before it
}

// splitter cuts lines into cells. A delimiter of ' ' stands for any run of
// spaces and tabs. It exists because encoding/csv lacks that, allocates for each
// row, and is either too strict about quotes or loses rows to an unclosed one.
type splitter struct {
	lines      *lines
	delimiter  byte
	keepBlank  bool // rows of several empty cells are rows
	escapes    bool // the line in hand writes a quote inside a cell as \"
	hadEscapes bool
	cells      [][]byte
	unquoted   []byte
}

func (s *splitter) next() (record, error) {
	for {
		line, err := s.lines.next()
		if err != nil {
			return record{}, err
		}
		r := record{origin: origin{line: s.lines.number}}
		s.unquoted = s.unquoted[:0]
		if r.quoted, err = s.split(line); err != nil {
			return record{}, err
		}
		if r.cells = s.cells; len(r.cells) > s.lines.mostCells() {
			return record{}, s.tooManyCells(line)
		}
		if !blank(r.cells) || r.quoted && len(r.cells) == 1 || s.keepBlank && len(r.cells) > 1 {
			r.gap = s.lines.endGap()
			return r, nil
		}
		if err := s.lines.skipEmpty(); err != nil {
			return record{}, err
		}
	}
}

func startsNumber(c []byte) bool { return len(c) > 0 && (c[0]-'0' <= 9 || c[0] == '-') }

// split sets the cells of the record that begins with a line.
func (s *splitter) split(line []byte) (firstQuoted bool, err error) {
	quotes := 0
	if s.escapes = false; bytes.IndexByte(line, '"') >= 0 {
		quotes = bytes.Count(line, []byte{'"'})
		s.chooseEscapes(line)
	}
	if s.delimiter != ' ' && !s.escapes {
		if s.splitPlain(line); quotes == 0 || s.unquote() == quotes {
			return quotes > 0 && line[0] == '"', nil
		}
	}
	return s.splitQuoted(line)
}

// tooManyCells names the limit that a line passes.
func (s *splitter) tooManyCells(line []byte) error {
	if len(s.cells) > maxColumns || bytes.Count(line, []byte{s.delimiter}) >= maxColumns {
		return tooWide(s.lines.name)
	}
	return check.Memoryf("%s has too many columns to read within the memory limit; keep fewer, or raise --max-memory",
		s.lines.name)
}

func tooWide(name string) error {
	return check.Inputf("%s has over the limit of %d columns; keep fewer, and check that each sample is a row",
		name, maxColumns)
}

func blank(cells [][]byte) bool {
	for _, c := range cells {
		if len(trim(c)) > 0 {
			return false
		}
	}
	return true
}

// trim drops the spaces around a cell, and the NULs and Ctrl-Z of old exports.
func trim(c []byte) []byte {
	if n := len(c); n == 0 || c[0]-'!' < 0x5e && c[n-1]-'!' < 0x5e {
		return c
	}
	return bytes.TrimSpace(bytes.TrimRight(c, "\x00\x1a"))
}

// splitPlain cuts a line at every delimiter.
func (s *splitter) splitPlain(line []byte) {
	cells, start, most := s.cells[:0], 0, s.lines.mostCells()
	for at := 0; at < len(line) && len(cells) <= most; at += 64 {
		for found := positions(line[at:], s.delimiter); found != 0; found &= found - 1 {
			end := at + bits.TrailingZeros64(found)
			cells, start = append(cells, line[start:end]), end+1
		}
	}
	s.cells = append(cells, line[start:])
}

// positions sets a bit for each c among the first 64 bytes of text.
func positions(text []byte, c byte) (found uint64) {
	const low, gather = 0x7f * everyByte, 0x0002040810204081 // which moves the high bit of each byte into the top byte
	if cap(text) < 64 {
		text = append(make([]byte, 0, 64), text...)
	}
	block, all := (*[64]byte)(text[:64]), uint64(c)*everyByte
	for k := 0; k <= 56; k += 8 {
		word := binary.LittleEndian.Uint64(block[k:]) ^ all
		found = found>>8 | ^(word&low+low|word|low)*gather&(0xff<<56)
	}
	return found & (1<<len(text) - 1)
}

// unquote drops the quotes that enclose whole cells, and counts them.
func (s *splitter) unquote() (quotes int) {
	for j, c := range s.cells {
		if n := len(c); n > 1 && c[0] == '"' && c[n-1] == '"' {
			s.cells[j], quotes = c[1:n-1], quotes+2
		}
	}
	return quotes
}

func (s *splitter) ends(c byte) bool { return c == s.delimiter || s.delimiter == ' ' && c == '\t' }

// skipPadding drops leading spaces and tabs, other than a delimiter of its own.
func (s *splitter) skipPadding(line []byte) []byte {
	for len(line) > 0 && (line[0] == ' ' || line[0] == '\t' && s.delimiter != '\t') {
		line = line[1:]
	}
	return line
}

func (s *splitter) splitQuoted(line []byte) (firstQuoted bool, err error) {
	s.cells = s.cells[:0]
	for most := s.lines.mostCells(); len(s.cells) <= most; {
		if line = s.skipPadding(line); len(line) == 0 && s.delimiter == ' ' {
			break
		}
		start := len(s.unquoted)
		if len(line) > 0 && line[0] == '"' {
			firstQuoted = firstQuoted || len(s.cells) == 0
			if line, err = s.readQuoted(line[1:]); err != nil {
				return false, err
			}
		}
		end := 0
		for end < len(line) && !s.ends(line[end]) {
			end++
		}
		s.unquoted = append(s.unquoted, line[:end]...)
		s.cells = append(s.cells, s.unquoted[start:])
		if end == len(line) {
			break
		}
		line = line[end+1:]
	}
	return firstQuoted, nil
}

// readQuoted appends the text up to the closing quote, and returns what follows it.
func (s *splitter) readQuoted(line []byte) (rest []byte, err error) {
	opened := s.lines.number
	unclosed := func() error {
		return check.Inputf(`%s: a quoted cell is not closed; close it, and write a quote inside a cell as ""`,
			s.lines.at(opened))
	}
	for {
		text, after, found := bytes.Cut(line, []byte{'"'})
		s.unquoted = append(s.unquoted, text...)
		if !found {
			s.unquoted = append(s.unquoted, '\n')
			if line, err = s.lines.next(); errors.Is(err, io.EOF) || len(s.unquoted) > maxLineBytes {
				return nil, unclosed()
			} else if err != nil {
				return nil, err
			}
			continue
		}
		next := s.skipPadding(after)
		closes := len(next) == 0 || s.ends(next[0]) || s.ends(after[0])
		switch {
		case s.escapes && bytes.HasSuffix(text, []byte{'\\'}):
			s.unquoted[len(s.unquoted)-1], line = '"', after
		case closes:
			return after, nil
		case after[0] == '"':
			s.unquoted, line = append(s.unquoted, '"'), after[1:]
		case bytes.HasSuffix(text, []byte{'\\'}):
			s.unquoted[len(s.unquoted)-1], line = '"', after
		case s.lines.number > opened:
			return nil, unclosed() // this quote opens a later cell
		default:
			return after, nil
		}
	}
}

// chooseEscapes decides whether a line writes a quote inside a cell as \", as R
// does, or as "", in which case a cell may end with a backslash.
func (s *splitter) chooseEscapes(line []byte) {
	if bytes.Contains(line, []byte(`\"`)) {
		_, plainFits := s.checkQuotes(line, false)
		closed, fits := s.checkQuotes(line, true)
		s.escapes = closed && fits && (s.hadEscapes || !plainFits)
		s.hadEscapes = s.hadEscapes || s.escapes
	}
}

// checkQuotes reports whether a line's last quoted cell is closed, and whether
// every quote opens or closes a whole cell.
func (s *splitter) checkQuotes(line []byte, escapes bool) (closed, fits bool) {
	bounds := func(i int) bool { return i < 0 || i == len(line) || s.ends(line[i]) || line[i] == ' ' }
	inner := `""`
	if escapes {
		inner = `\"`
	}
	closed = true
	for i := 0; i < len(line); i++ {
		switch {
		case !closed && string(line[i:min(i+2, len(line))]) == inner:
			i++
		case line[i] != '"':
		case closed && !bounds(i-1), !closed && !bounds(i+1):
			return closed, false
		default:
			closed = !closed
		}
	}
	return closed, true
}
