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

	"github.com/spf13/cobra"
	"gonum.org/v1/plot"

	"github.com/kernelnet/kernelnet/internal/base/atomicfile"
	"github.com/kernelnet/kernelnet/internal/report"
)

// result prints v as JSON under --json, and otherwise what text writes, with
// tab-separated cells aligned in columns.
func (a *app) result(v any, text func(w io.Writer)) error {
	var out bytes.Buffer
	if a.json {
		text, err := a.completed(v)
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
	a.printed = true
	_, err := out.WriteTo(a.stdout)
	return err
}

// completed returns the JSON of the object v, with the keys that all commands share.
func (a *app) completed(v any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := cmp.Or(encoder.Encode(v), encoder.Encode(struct {
		Output string   `json:"output,omitempty"`
		Notes  []string `json:"notes,omitempty"`
	}{a.output, a.noted}))
	own, shared, _ := strings.Cut(text.String(), "}\n{")
	if own != "{" && shared != "}\n" {
		own += ","
	}
	return []byte(own + shared), err
}

// finish gives --json its object, if a command has only written its rows to a file.
func (a *app) finish(*cobra.Command, []string) error {
	if a.output == "" || a.printed {
		return nil
	}
	return a.result(struct{}{}, func(io.Writer) {})
}

func (a *app) savePlot(ctx context.Context, path string, plots ...*plot.Plot) error {
	return a.writeTo(ctx, path, func(w io.Writer) error { return report.Write(w, path, plots...) })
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
