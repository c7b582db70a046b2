package cli

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/kernelnet/kernelnet/internal/base/atomicfile"
)

// result prints v as JSON under --json, and otherwise what text writes, with
// tab-separated cells aligned in columns.
func (a *app) result(v any, text func(w io.Writer)) error {
	var out bytes.Buffer
	if a.json {
		text, err := a.withNotes(v)
		if err = cmp.Or(err, json.Indent(&out, text, "", "  ")); err != nil {
			return err
		}
	} else {
		aligned := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		text(aligned)
		if err := aligned.Flush(); err != nil {
			return err
		}
	}
	a.bar.clear()
	_, err := out.WriteTo(a.stdout)
	return err
}

// withNotes returns a line of JSON: the object v, with the run's notes unless it has its own.
func (a *app) withNotes(v any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	var own struct{ Notes json.RawMessage }
	if err := encoder.Encode(v); err != nil || a.noted == nil || json.Unmarshal(text.Bytes(), &own) != nil || own.Notes != nil {
		return text.Bytes(), err
	}
	text.Truncate(text.Len() - len("}\n"))
	text.WriteString(`,"notes":`)
	err := encoder.Encode(a.noted)
	return append(bytes.TrimSpace(text.Bytes()), "}\n"...), err
}

// writeTo sends what write produces to the file at path, atomically, or to
// standard output if path is empty or "-". A name that ends in .gz is compressed.
func (a *app) writeTo(ctx context.Context, path string, write func(io.Writer) error) error {
	if isStdout(path) {
		a.bar.clear()
		return write(a.stdout)
	}
	if ending(path) != ".gz" {
		return atomicfile.Write(ctx, path, write)
	}
	return atomicfile.Write(ctx, path, func(w io.Writer) error {
		zipped := gzip.NewWriter(w)
		return cmp.Or(write(zipped), zipped.Close())
	})
}

// printable escapes the control characters in a user's text, which would
// otherwise break a table or command the terminal.
func printable(s string) string {
	if !strings.ContainsFunc(s, unicode.IsControl) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if unicode.IsControl(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// printableLines is like printable, but keeps line ends and tabs.
func printableLines(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, strings.TrimSpace(s))
}
