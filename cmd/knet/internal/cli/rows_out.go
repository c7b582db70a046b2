package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"io"

	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

// rowWriter takes the cells of a row.
type rowWriter interface {
	Text(texts ...string)
	Numbers(values ...float64)
}

// rowSpeller spells rows in memory.
type rowSpeller interface {
	rowWriter
	EndRow()
	// take returns the rows so far, which are valid until the next is begun.
	take() ([]byte, error)
}

// tableOut writes a table as CSV or JSON. Its rows are spelled on all threads, a run of them each.
type tableOut struct {
	out        io.Writer
	threads    int
	width      int
	newSpeller func() rowSpeller
	// opening is written with the first row. It takes the place of so many of that row's first bytes.
	opening  []byte
	replaces int
	spellers []rowSpeller
}

// write adds n rows, whose own cells come before those of the kept columns.
func (t *tableOut) write(ctx context.Context, n int, cells cellsFunc, kept [][]string) error {
	const runCells = 4096
	size := max(1, runCells/t.width)
	for lo := 0; lo < n; lo += len(t.spellers) * size {
		for len(t.spellers) < 4*t.threads {
			t.spellers = append(t.spellers, t.newSpeller())
		}
		runs := min(len(t.spellers), (n-lo+size-1)/size)
		err := parallel.For(ctx, t.threads, runs, func(_, k int) {
			w := t.spellers[k]
			var cellWriter rowWriter = w
			for row := lo + k*size; row < min(n, lo+(k+1)*size); row++ {
				cells(cellWriter, row)
				for _, column := range kept {
					w.Text(column[row : row+1]...)
				}
				w.EndRow()
			}
		})
		for k := 0; k < runs && err == nil; k++ {
			err = t.send(t.spellers[k])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tableOut) send(w rowSpeller) error {
	rows, err := w.take()
	if err != nil {
		return err
	}
	if t.opening != nil {
		rows, t.opening = append(t.opening, rows[t.replaces:]...), nil
	}
	_, err = t.out.Write(rows)
	return err
}

// close ends the table, which may have had no rows.
func (t *tableOut) close(ending string) error {
	if t.opening == nil && ending == "" {
		return nil
	}
	_, err := t.out.Write(append(t.opening, ending...))
	return err
}

type csvRows struct {
	table.Writer
	_ [64]byte // keeps the threads' writers out of one cache line
}

func (w *csvRows) take() ([]byte, error) {
	rows := w.Bytes
	w.Bytes = rows[:0]
	return rows, nil
}

// jsonRows spells each row as a list, after a comma.
type jsonRows struct {
	row   []any
	bytes []byte
	err   error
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

func (w *jsonRows) EndRow() {
	row, err := json.Marshal(w.row)
	w.row, w.bytes, w.err = w.row[:0], append(append(w.bytes, ",\n"...), row...), cmp.Or(w.err, err)
}

func (w *jsonRows) take() ([]byte, error) {
	rows := w.bytes
	w.bytes = rows[:0]
	return rows, w.err
}
