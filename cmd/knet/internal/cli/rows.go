package cli

import (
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

// writeRows writes the rows that produce gives below a header, as CSV or as the file's name
// asks. JSON, which standard output gets under --json, is {"columns": […], "data": [[…], …]}.
// Nothing is written if produce fails before its first row.
func (a *app) writeRows(ctx context.Context, f *rowFlags, header []string, produce func(*tableOut) error) error {
	header = a.uniqueNames(header)
	return a.writeTo(ctx, f.path, func(out io.Writer) error {
		t, format := &tableOut{out: out, threads: a.be.Threads(), width: max(1, len(header))}, ending(unzipped(f.path))
		isJSON := a.json && isStdout(f.path) || format == ".json"
		if isJSON {
			columns, _ := json.Marshal(header) // strings always encode
			t.opening, t.replaces = []byte(`{"columns": `+string(columns)+`, "data": [`), len(",")
			t.newSpeller = func() rowSpeller { return new(jsonRows) }
		} else {
			w := table.Writer{Delimiter: ',', Raw: f.raw}
			if format == ".tsv" {
				w.Delimiter = '\t'
			}
			t.newSpeller = func() rowSpeller { return &csvRows{Writer: w} }
			names := w
			names.Text(header...)
			names.EndRow()
			t.opening = names.Bytes
		}
		if err := produce(t); err != nil {
			return err
		} else if !isJSON {
			return t.close("")
		} else if a.noted == nil {
			return t.close("\n]}\n")
		}
		notes, _ := json.Marshal(a.noted)
		return t.close("\n], \"notes\": " + string(notes) + "}\n")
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
	return a.writeRows(ctx, f, header, func(t *tableOut) error { return t.write(ctx, n, cells, kept) })
}

// cellsFunc writes the cells of one row. It is called for several at once.
type cellsFunc func(w rowWriter, row int)

func numbersOf(m *mat.Dense) cellsFunc {
	return func(w rowWriter, row int) { w.Numbers(m.RawRowView(row)...) }
}
