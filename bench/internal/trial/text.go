//go:build unix

package trial

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"strconv"
)

// A Row holds a line's cells by the names of their columns.
type Row map[string]string

// ParseTSV returns the rows below the header. Lines that start with # are comments.
func ParseTSV(text []byte) ([]Row, error) {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.Comment = '\t', '#'
	header, err := r.Read()
	if err != nil {
		return nil, fmt.Errorf("reading the header: %w", err)
	}
	records, err := r.ReadAll()
	rows := make([]Row, len(records))
	for i, record := range records {
		rows[i] = Row{}
		for j, name := range header {
			rows[i][name] = record[j]
		}
	}
	return rows, err
}

// Number returns the number in a column, or NaN if there is none.
func (r Row) Number(column string) float64 {
	v, err := strconv.ParseFloat(r[column], 64)
	if err != nil {
		return math.NaN()
	}
	return v
}

// Cell formats a figure for a table, in which NaN is a blank.
func Cell(format string, figure float64) string {
	if math.IsNaN(figure) {
		return ""
	}
	return fmt.Sprintf(format, figure)
}
