package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

const byteOrderMark = "\ufeff"

// decode returns the input as UTF-8, except that bytes of Windows-1252 pass
// through, to be converted in the cells where they turn up.
func decode(in *input, name string) (io.Reader, error) {
	var enc encoding.Encoding
	head, _ := in.Peek(512)
	var zeros [2]int
	for i, c := range head {
		if c == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(side int) bool { return 8*zeros[side] > len(head) && zeros[side] > 4*zeros[1-side] }
	switch {
	case in.startsWith(byteOrderMark):
	case in.startsWith("\xff\xfe\x00\x00"), in.startsWith("\x00\x00\xfe\xff"):
		enc = utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case in.startsWith("\xff\xfe"), in.startsWith("\xfe\xff"):
		enc = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case name != "":
		var err error
		if enc, err = htmlindex.Get(name); err != nil {
			return nil, check.Optionf("--encoding %q is unknown; give a name such as utf-8, utf-16, windows-1252 or shift_jis", name)
		}
	case mostly(1):
		enc = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case mostly(0):
		enc = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case 8*(zeros[0]+zeros[1]) > len(head):
		return nil, check.Inputf("%s holds binary data of an unknown kind; export it as CSV, or give --encoding if it is text", in.name)
	}
	if enc == nil || enc == unicode.UTF8 {
		return in, nil
	}
	return transform.NewReader(in, enc.NewDecoder()), nil
}

// newlines rewrites CR LF and a lone CR as LF.
type newlines struct {
	from    io.Reader
	afterCR bool
}

func (r *newlines) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	kept := 0
	for rest := p[:n]; len(rest) > 0; {
		if r.afterCR && rest[0] == '\n' {
			rest = rest[1:]
		}
		var line []byte
		line, rest, r.afterCR = bytes.Cut(rest, []byte{'\r'})
		kept += copy(p[kept:], line)
		if r.afterCR {
			p[kept] = '\n'
			kept++
		}
	}
	return kept, err
}

// lines reads text a line at a time.
type lines struct {
	from   *bufio.Reader
	name   string
	number int      // of the line last returned
	ahead  [][]byte // lines already sampled
	long   []byte
	empty  int // consecutive empty rows
}

func openLines(in *input, opts *Options) (*lines, error) {
	text, err := decode(in, opts.Encoding)
	if err != nil {
		return nil, err
	}
	l := &lines{from: bufio.NewReaderSize(&newlines{from: text}, 256<<10), name: in.name}
	for range opts.Skip {
		if _, err := l.next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return l, nil
}

// next returns a line without its end, valid until the next call, or io.EOF.
func (l *lines) next() (line []byte, err error) {
	if len(l.ahead) > 0 {
		line, l.ahead = l.ahead[0], l.ahead[1:]
	} else if line, err = l.read(l.number + 1); err != nil {
		return nil, err
	}
	l.number++
	return line, nil
}

func (l *lines) read(number int) ([]byte, error) {
	if l.from == nil {
		return nil, io.EOF
	}
	line, err := l.from.ReadSlice('\n')
	if err != nil {
		l.long = append(l.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) && len(l.long) <= maxLineBytes {
			line, err = l.from.ReadSlice('\n')
			l.long = append(l.long, line...)
		}
		if line = l.long; len(line) > maxLineBytes {
			return nil, check.Inputf("%s, line %d is longer than the limit of %s; check that the file is a table with one row a line", l.name, number, memory.Format(maxLineBytes))
		}
		if err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)) {
			return nil, err
		}
	}
	// Files joined end to end have a byte order mark at each join.
	return bytes.TrimPrefix(bytes.TrimSuffix(line, []byte{'\n'}), []byte(byteOrderMark)), nil
}

// sample returns the first lines, which next then returns again, and their mean size.
func (l *lines) sample() (sample [][]byte, meanSize float64, err error) {
	size, filled := 0, 0
	for filled < sampleRows && (size < sampleBytes || filled < sampleMinRows && size < 32*sampleBytes || filled < 2) && len(l.ahead) < 100*sampleRows {
		line, err := l.read(l.number + len(l.ahead) + 1)
		if errors.Is(err, io.EOF) {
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

// skipEmpty counts a row with nothing in it, of which there may not be an endless run.
func (l *lines) skipEmpty() error {
	if l.empty++; l.empty > maxEmptyRows {
		return check.Inputf("%s, line %d: over the limit of %d empty rows in a row; remove them", l.name, l.number, maxEmptyRows)
	}
	return nil
}

// endGap ends a run of empty rows, and reports whether there was one.
func (l *lines) endGap() bool {
	gap := l.empty > 0
	l.empty = 0
	return gap
}
