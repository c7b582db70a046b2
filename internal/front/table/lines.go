package table

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

const byteOrderMark = "\ufeff"

// decode returns the input as UTF-8. A byte order mark overrides the stated encoding.
func decode(in *input, stated encoding.Encoding) io.Reader {
	if in.startsWith("\xff\xfe\x00\x00") || in.startsWith("\x00\x00\xfe\xff") { // unknown to BOMOverride
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder().Reader(in)
	}
	if in.startsWith(byteOrderMark) {
		_, _ = in.Discard(len(byteOrderMark)) // which have been peeked at
		return in
	} else if stated == encoding.Nop && !in.startsWith("\xff\xfe") && !in.startsWith("\xfe\xff") {
		return in
	}
	return transform.NewReader(in, unicode.BOMOverride(stated.NewDecoder()))
}

// isText reports whether bytes have been decoded in full. A decoder writes U+FFFD for those it cannot.
func (o *Options) isText(decoded []byte) bool {
	return utf8.Valid(decoded) && (o.charset == encoding.Nop || !bytes.ContainsRune(decoded, utf8.RuneError))
}

func (o *Options) notText(place any) error {
	return check.Inputf("%s is not %s text; give the file's encoding, such as --encoding %s "+
		"(others are windows-1251, shift_jis, gbk and utf-16le), or save it as UTF-8",
		place, cmp.Or(o.Encoding, "UTF-8"), cmp.Or(o.Trained.Encoding, "windows-1252"))
}

// lines reads text a line at a time.
type lines struct {
	from       *bufio.Scanner // of runs of whole lines
	run        []byte         // what is left of one
	opts       *Options
	name       string
	limit      int64 // of memory
	live       bool  // more lines may be long in coming
	sampledAll bool
	number     int      // of the line last returned
	ahead      [][]byte // lines already sampled
	searched   int      // bytes of the next line that are known not to end it
	empty      int      // consecutive empty rows
}

func openLines(in *input, opts *Options) (*lines, error) {
	var err error
	l := &lines{opts: opts, name: in.name, limit: memory.Limit(opts.MaxMemory), live: opts.BatchRows > 0}
	l.from = bufio.NewScanner(decode(in, opts.charset))
	l.from.Buffer(make([]byte, min(int64(runBytes(l.limit)), cmp.Or(in.size, 256<<10)+1)), l.mostBytes())
	l.from.Split(l.split)
	for l.number < opts.Skip && err == nil {
		_, err = l.next()
	}
	return l, unlessEOF(err)
}

// runBytes is how much text is read at a time.
func runBytes(limit int64) int { return int(min(1<<20, max(pieceBytes, limit/128))) }

// split returns all the whole lines of data. A lone CR ends a line too, and becomes LF.
func (l *lines) split(data []byte, atEOF bool) (advance int, run []byte, err error) {
	if run = data; !atEOF {
		fresh := bytes.TrimSuffix(data[l.searched:], []byte{'\r'}) // LF may follow
		last := bytes.LastIndexAny(fresh, "\r\n")
		if last < 0 {
			l.searched += len(fresh)
			return 0, nil, nil
		}
		run = data[:l.searched+last+1]
	}
	if l.searched = 0; len(run) == 0 {
		return 0, nil, nil
	}
	for rest := run; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			return len(run), run, nil
		} else if i+1 == len(rest) || rest[i+1] != '\n' {
			rest[i] = '\n'
		}
		rest = rest[i+1:]
	}
}

// cutLine returns the first line of a run, without its end, and the others.
func cutLine(run []byte) (line, rest []byte) {
	end := bytes.IndexByte(run, '\n')
	if end < 0 {
		return run, nil
	} else if end > 0 && run[end-1] == '\r' {
		return run[:end-1], run[end+1:]
	}
	return run[:end], run[end+1:]
}

// pass moves past the next line of the run, which has so many bytes with its end, and returns its number.
func (l *lines) pass(size int) int {
	l.run = l.run[size:]
	l.number++
	return l.number
}

func (l *lines) at(line int) fault.Place { return fault.Place{File: l.name, Line: line} }

// mostBytes and mostCells bound a line, of which reading makes several copies.
func (l *lines) mostBytes() int { return int(min(maxLineBytes, max(1<<20, l.limit/8))) }
func (l *lines) mostCells() int { return int(min(maxColumns, max(1<<14, l.limit/columnBytes))) }

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// next returns a line without its end, valid until the next call, or io.EOF.
func (l *lines) next() (line []byte, err error) {
	if len(l.ahead) > 0 {
		line, l.ahead = l.ahead[0], l.ahead[1:]
	} else if line, err = l.read(); err != nil {
		return nil, err
	}
	l.number++
	return line, nil
}

// nextFilled returns the next line that has more than spaces and a comment, which
// starts with the given mark unless that is empty.
func (l *lines) nextFilled(comment string) ([]byte, error) {
	defer l.endGap()
	for {
		line, err := l.next()
		if comment != "" {
			line, _, _ = bytes.Cut(line, []byte(comment))
		}
		if err != nil || len(trim(line)) > 0 {
			return line, err
		}
		if err := l.skipEmpty(); err != nil {
			return nil, err
		}
	}
}

// read returns the line after those that are ahead.
func (l *lines) read() (line []byte, err error) {
	if len(l.run) == 0 && l.from != nil && l.from.Scan() && l.from.Err() == nil {
		l.run = l.from.Bytes()
	}
	switch {
	case l.from == nil:
		return nil, io.EOF
	case len(l.run) > 0:
		line, l.run = cutLine(l.run)
		number := l.number + len(l.ahead) + 1
		if number == 1 && bytes.Count(trim(line), []byte{0}) > len(line)/4 {
			return nil, check.Inputf("%s holds binary data, or text of two bytes to a letter; "+
				"export it as CSV in UTF-8, or give --encoding utf-16le or --encoding utf-16be", l.name)
		} else if number > l.opts.Skip && !l.opts.isText(line) {
			return nil, l.opts.notText(l.at(number))
		}
		// Files joined end to end have a byte order mark at each join.
		return bytes.TrimPrefix(line, []byte(byteOrderMark)), nil
	case errors.Is(l.from.Err(), bufio.ErrTooLong) && l.mostBytes() < maxLineBytes:
		return nil, check.Memoryf("%s is too long to read within the memory limit; "+
			"check that the file is a table with one row a line, or raise --max-memory", l.at(l.number+len(l.ahead)+1))
	case errors.Is(l.from.Err(), bufio.ErrTooLong):
		return nil, check.Inputf("%s is longer than the limit of %s; "+
			"check that the file is a table with one row a line",
			l.at(l.number+len(l.ahead)+1), memory.Format(maxLineBytes))
	}
	return nil, cmp.Or(l.from.Err(), io.EOF)
}

// wantsMore reports whether a sample of so many rows and bytes is too small to judge a file by.
func wantsMore(rows, size int, limit int64, live bool) bool {
	most := int(min(32*sampleBytes, limit/128)) // a byte of "1," takes some 40 as cells
	return rows < 2 || rows < sampleMinRows && size < most || !live && rows < sampleRows && size < sampleBytes
}

// sample returns the first lines, which next then returns again, and their mean size.
func (l *lines) sample() (sample [][]byte, meanSize float64, err error) {
	size, filled := 0, 0
	for wantsMore(filled, size, l.limit, l.live) && len(l.ahead) < 100*sampleRows {
		line, err := l.read()
		if errors.Is(err, io.EOF) {
			l.sampledAll = true
			break
		} else if err != nil {
			return nil, 0, err
		}
		l.ahead = append(l.ahead, bytes.Clone(line))
		if size += len(line) + 1; len(line) > 0 {
			filled++
		}
	}
	// The first line may be a header, unlike the rest in size.
	if len(l.ahead) > 1 {
		meanSize = float64(size-len(l.ahead[0])-1) / float64(len(l.ahead)-1)
	}
	return l.ahead, meanSize, nil
}

// replay returns a reader of the sample alone.
func (l *lines) replay(sample [][]byte) *lines {
	return &lines{name: l.name, limit: l.limit, ahead: sample}
}

// skipEmpty counts a row with nothing in it, of which there may not be an endless run.
func (l *lines) skipEmpty() error {
	if l.empty++; l.empty > maxEmptyRows {
		return check.Inputf("%s: over the limit of %d empty rows in a row; remove them", l.at(l.number), maxEmptyRows)
	}
	return nil
}

// endGap ends a run of empty rows, and returns its length.
func (l *lines) endGap() (gap int) {
	gap, l.empty = l.empty, 0
	return gap
}
