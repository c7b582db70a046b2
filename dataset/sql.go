package dataset

import (
	"database/sql"
	"fmt"
	"iter"
	"math"
	"strings"
	"time"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/record"
)

// FromSQL reads all the rows of a query into a table, and closes them. Cells are read as by
// [FromStructs], and a number is the same whether the driver sends it as one or as its digits.
// If the query fails part of the way, the error wraps the driver's, and there is no table.
func FromSQL(rows *sql.Rows) (t *Table, err error) {
	for t, err = range SQLBatches(rows, math.MaxInt) {
		break
	}
	return t, err
}

// SQLBatches is like [FromSQL] for more rows than memory holds. It yields tables of at most size
// rows, as kernelnet.FitStream takes them, and closes the rows when the loop over it ends.
func SQLBatches(rows *sql.Rows, size int) iter.Seq2[*Table, error] {
	return func(yield func(*Table, error) bool) {
		if rows == nil {
			yield(nil, check.Inputf("the rows are nil; check the error of the query"))
			return
		}
		defer rows.Close()
		types, err := rows.ColumnTypes()
		if err != nil {
			yield(nil, fmt.Errorf("reading the columns of the query: %w", err))
			return
		} else if size < 1 {
			yield(nil, check.Optionf("the size of a batch is %d; give at least 1", size))
			return
		}
		for before := 0; ; before += size {
			t, err := readBatch(rows, types, before, size)
			if err == nil && before > 0 && t.n == 0 || !yield(t, err) || err != nil || t.n < size {
				return
			}
		}
	}
}

const querySource = "the query"

// readBatch reads up to size rows, after so many earlier ones.
func readBatch(rows *sql.Rows, types []*sql.ColumnType, before, size int) (*Table, error) {
	names, declared := make([]string, len(types)), make([]string, len(types))
	values, into := make([]any, len(types)), make([]any, len(types))
	for j, c := range types {
		names[j], declared[j], into[j] = c.Name(), strings.ToUpper(c.DatabaseTypeName()), &values[j]
	}
	columns, n := newTypedColumns(names, 0), 0
	for ; n < size && rows.Next(); n++ {
		if err := rows.Scan(into...); err != nil {
			return nil, fmt.Errorf("reading row %d of the query: %w", before+n+1, err)
		}
		for j, value := range values {
			if err := columns[j].add(sqlCell(value, declared[j])); err != nil {
				place := fault.Place{File: querySource, Row: before + n + 1}
				return nil, columns[j].refusal(place, err, "cast it to text, or leave it out of the query")
			}
		}
	}
	if err := rows.Err(); err != nil {
		return nil, fmt.Errorf("reading row %d of the query: %w", before+n+1, err)
	}
	t, err := withMarksAsWords(columns).tableOf(columns)
	if err != nil {
		return nil, err
	} else if n < size && before == 0 {
		return t.WithSource(querySource, nil), nil
	}
	return t.WithSource(querySource, dense.Span(before+1, before+n+1)), nil
}

// sqlCell reads a value of a column that has the declared type, if the driver tells it.
func sqlCell(value any, declared string) (record.Cell, error) {
	if at, ok := value.(time.Time); ok && declared == "DATE" && !at.IsZero() {
		if hour, minute, second := at.Clock(); hour+minute+second == 0 { // the zone is the driver's, not the day's
			return record.Text(at.Format(time.DateOnly)), nil
		}
	}
	c, err := record.CellOf(value)
	if c.Text != "" && !strings.Contains(declared, "CHAR") && !strings.Contains(declared, "TEXT") {
		c = record.Numeral(c.Text)
	}
	return c, err
}
