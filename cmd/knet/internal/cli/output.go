package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/kernelnet/kernelnet/internal/base/atomicfile"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

// result prints v as JSON under --json, and otherwise what text writes, with
// tab-separated cells aligned in columns.
func (a *app) result(v any, text func(w io.Writer)) error {
	var out bytes.Buffer
	if a.json {
		encoder := json.NewEncoder(&out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(v); err != nil {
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

// writeTo sends what write produces to the file at path, atomically, or to
// standard output if path is empty or "-".
func (a *app) writeTo(ctx context.Context, path string, write func(io.Writer) error) error {
	if isStdout(path) {
		a.bar.clear()
		return write(a.stdout)
	}
	return atomicfile.Write(ctx, path, write)
}

func isStdout(path string) bool { return path == "" || path == "-" }

// checkOutputs fails before the work starts if an output file cannot be made, would
// overwrite an input, or is named twice, under whatever name.
func checkOutputs(inputs []string, outputs ...string) error {
	var targets []string
	for _, output := range outputs {
		if isStdout(output) {
			continue
		}
		if err := atomicfile.Check(output); err != nil {
			return err
		}
		old, err := os.Stat(output)
		if err == nil && !old.Mode().IsRegular() {
			continue
		}
		target := atomicfile.Target(output)
		if slices.Contains(targets, target) {
			return check.Optionf("%s is named for two outputs; give each its own file", output)
		}
		targets = append(targets, target)
		if err == nil && isInput(old, inputs) {
			return check.Optionf("writing %s would overwrite an input; name another file", output)
		}
	}
	if old, err := os.Stdout.Stat(); err == nil && old.Mode().IsRegular() && old.Size() > 0 && isInput(old, inputs) {
		return check.Optionf("standard output is being added to an input; send it to another file")
	}
	return nil
}

// isInput reports whether reading the sources would read the given file.
func isInput(file os.FileInfo, sources []string) bool {
	for _, source := range sources {
		if read, err := os.Stdin.Stat(); source == "-" && err == nil && os.SameFile(file, read) {
			return true
		}
		for _, path := range table.Files(source) {
			if read, err := os.Stat(path); err == nil && os.SameFile(file, read) {
				return true
			}
		}
	}
	return false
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
