package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

// rowFlags say where and how a command writes a table.
type rowFlags struct {
	path string
	raw  bool
}

func (f *rowFlags) add(cmd *cobra.Command) {
	addOutput(cmd, "output", &f.path, tableFile, "write to `FILE` instead of standard output")
	f.addRaw(cmd)
}

func (f *rowFlags) addRaw(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.raw, "raw", false, "write text as it is, even if a spreadsheet would run it as a formula")
}

// rowWriter takes a table cell by cell.
type rowWriter interface {
	Text(texts ...string)
	Numbers(values ...float64)
	EndRow() error
	Flush() error
}

// writeRows writes the rows that produce gives below a header, as CSV or as the file's name
// asks. JSON, which standard output gets under --json, is {"columns": […], "data": [[…], …]}.
// Nothing is written if produce fails before its first row.
func (a *app) writeRows(ctx context.Context, f *rowFlags, header []string, produce func(rowWriter) error) error {
	header = a.uniqueNames(header)
	return a.writeTo(ctx, f.path, func(out io.Writer) error {
		format := ending(unzipped(f.path))
		if a.json && isStdout(f.path) || format == ".json" {
			w := newJSONRows(out, header)
			if err := produce(w); err != nil {
				return err
			}
			return w.close(a.noted)
		}
		w := table.NewWriter(out, f.raw)
		if format == ".tsv" {
			w.Delimiter = '\t'
		}
		w.Text(header...)
		if err := w.EndRow(); err != nil {
			return err
		}
		if err := produce(w); err != nil {
			return err
		}
		return w.Flush()
	})
}

// uniqueNames numbers the later columns of one name, as the reader does.
func (a *app) uniqueNames(names []string) []string {
	unique, taken := slices.Clone(names), map[string]bool{}
	for _, name := range names {
		taken[name] = false
	}
	for j, given := range names {
		for n := 1; taken[given]; n++ {
			unique[j] = given + "." + strconv.Itoa(n)
			if _, clash := taken[unique[j]]; !clash {
				a.notef("the output has two columns named %s, so one is called %s", cell.Quote(given), cell.Quote(unique[j]))
				break
			}
		}
		taken[unique[j]] = true
	}
	return unique
}

// writeEach is writeRows for n rows, whose own cells come before those of the kept columns.
func (a *app) writeEach(ctx context.Context, f *rowFlags, header []string, n int, cells cellsFunc, kept ...[]string) error {
	return a.writeRows(ctx, f, header, func(w rowWriter) error { return cells.write(w, n, kept) })
}

// cellsFunc writes the cells of one row.
type cellsFunc func(w rowWriter, row int)

func numbersOf(m *mat.Dense) cellsFunc {
	return func(w rowWriter, row int) { w.Numbers(m.RawRowView(row)...) }
}

func (cells cellsFunc) write(w rowWriter, n int, kept [][]string) error {
	for row := range n {
		cells(w, row)
		for _, column := range kept {
			w.Text(column[row])
		}
		if err := w.EndRow(); err != nil {
			return err
		}
	}
	return nil
}

// numbered returns names such as z1, z2, z3.
func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i+1)
	}
	return names
}

// jsonRows streams a table as one JSON object.
type jsonRows struct {
	out       *bufio.Writer // keeps its first error, which EndRow and close return
	row       []any
	separator string
}

func newJSONRows(out io.Writer, header []string) *jsonRows {
	w := &jsonRows{out: bufio.NewWriterSize(out, 64<<10), separator: "\n"}
	columns, _ := json.Marshal(header) // strings always encode
	_, _ = w.out.WriteString(`{"columns": ` + string(columns) + `, "data": [`)
	return w
}

func (w *jsonRows) Text(texts ...string) {
	for _, text := range texts {
		w.row = append(w.row, text)
	}
}

func (w *jsonRows) Numbers(values ...float64) {
	for _, v := range values {
		w.row = append(w.row, v)
	}
}

func (w *jsonRows) EndRow() error {
	row, err := json.Marshal(w.row)
	if err == nil {
		_, err = w.out.WriteString(w.separator + string(row))
	}
	w.row, w.separator = w.row[:0], ",\n"
	return err
}

func (w *jsonRows) Flush() error { return w.out.Flush() }

func (w *jsonRows) close(notes []string) error {
	_, _ = w.out.WriteString("\n]")
	if list, _ := json.Marshal(notes); notes != nil {
		_, _ = w.out.WriteString(`, "notes": ` + string(list))
	}
	_, _ = w.out.WriteString("}\n")
	return w.out.Flush()
}
