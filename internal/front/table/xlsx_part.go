package table

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// part reads the XML of one file in the archive.
type part struct {
	*xml.Decoder
	book *workbook
	// Whether the element that text last read had a formula, and a value.
	hadFormula, hadValue bool
	left                 io.LimitedReader // until the next row, which bounds what the decoder holds
}

func (book *workbook) open(name string) (*part, error) {
	file := book.parts[name]
	if file == nil {
		return nil, damaged(book.name, "xlsx", "it lacks "+name)
	} else if file.UncompressedSize64 > maxDecompressed {
		return nil, check.Inputf("%s unpacks to over the limit of %s; split it",
			book.name, memory.Format(maxDecompressed))
	}
	r, err := file.Open() // which holds nothing that needs closing
	if err != nil {
		return nil, damaged(book.name, "xlsx", err)
	}
	p := &part{book: book, left: io.LimitedReader{R: r}}
	p.Decoder = xml.NewDecoder(&p.left)
	p.renew()
	return p, nil
}

func (p *part) renew() { p.left.N = int64(min(maxLineBytes, max(1<<20, p.book.limit/8))) }

// failure explains an error of the decoder, other than io.EOF.
func (p *part) failure(err error) error {
	switch {
	case err != nil && p.left.N <= 0:
		return check.Memoryf("%s has a row or a part too long to read within the memory limit, "+
			"or over the limit of %s; "+
			"save the sheet as CSV, or raise --max-memory", p.book.name, memory.Format(maxLineBytes))
	case err == nil || err == io.EOF: //nolint:errorlint // an unexpected end is damage
		return cmp.Or(p.book.ctx.Err(), err)
	}
	return damaged(p.book.name, "xlsx", err)
}

// decode reads a small part whole.
func (book *workbook) decode(name string, into any) error {
	p, err := book.open(name)
	if err != nil {
		return err
	}
	if err = p.failure(p.Decode(into)); errors.Is(err, io.EOF) {
		return damaged(book.name, "xlsx", name+" is empty")
	}
	return err
}

// nextStart returns the next element with the given name, or io.EOF.
func (p *part) nextStart(name string) (xml.StartElement, error) {
	for {
		p.renew()
		token, err := p.Token()
		if err = p.failure(err); err != nil {
			return xml.StartElement{}, err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == name {
			return start, nil
		}
	}
}

var escapedLetter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// text returns the value in the element just started: its <v>, or its runs of <t>
// without the phonetic ones.
func (p *part) text() (string, error) {
	var text []byte
	wanted := false
	p.hadFormula, p.hadValue = false, false
	for depth := 1; depth > 0; {
		token, err := p.Token()
		switch token := token.(type) {
		case xml.StartElement:
			if name := token.Name.Local; name == "rPh" {
				err = p.Skip()
			} else {
				depth, wanted = depth+1, name == "v" || name == "t"
				p.hadFormula, p.hadValue = p.hadFormula || name == "f", p.hadValue || wanted
			}
		case xml.EndElement:
			depth, wanted = depth-1, false
		case xml.CharData:
			if wanted {
				text = append(text, token...)
			}
		}
		if err != nil {
			return "", p.failure(err)
		}
	}
	if bytes.Contains(text, []byte("_x")) {
		text = escapedLetter.ReplaceAllFunc(text, func(escape []byte) []byte {
			letter, _ := strconv.ParseUint(string(escape[2:6]), 16, 16)
			return utf8.AppendRune(nil, rune(letter))
		})
	}
	return string(text), nil
}
