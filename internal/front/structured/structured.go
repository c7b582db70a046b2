// Package structured reads the strings and graphs that a table holds, one to a
// cell. Their kernels compare them whole, so they need no encoder.
package structured

import (
	"math"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// Columns returns the columns that are not ignored, and those of them that hold words.
func Columns(t *dataset.Table, ignore []string) (used, withWords []string, err error) {
	ignored := map[string]bool{}
	for _, name := range ignore {
		column, err := t.Column(name)
		if err != nil {
			return nil, nil, err
		}
		ignored[column.Name] = true
	}
	for _, column := range t.Columns() {
		if ignored[column.Name] {
			continue
		}
		used = append(used, column.Name)
		if hasWords(column) {
			withWords = append(withWords, column.Name)
		}
	}
	return used, withWords, nil
}

func hasWords(column dataset.Column) bool {
	for row, text := range column.Texts {
		_, isNumber := cell.Number(strings.TrimSpace(text))
		if text != "" && !isNumber && math.IsNaN(column.Number(row)) {
			return true
		}
	}
	return false
}

// Strings returns the cells of the named column as they were spelled.
func Strings(t *dataset.Table, name string) ([]string, error) {
	column, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	texts := make([]string, t.Len())
	for row := range texts {
		texts[row] = column.Text(row)
	}
	return texts, nil
}

// Graphs returns the graph in each cell of the named column.
func Graphs(t *dataset.Table, name string) ([]kernelmat.Graph, error) {
	texts, err := Strings(t, name)
	if err != nil {
		return nil, err
	}
	parsed := make([]kernelmat.Graph, len(texts))
	for row, text := range texts {
		if parsed[row], err = parseGraph(text); err != nil {
			return nil, check.Inputf("%s, column %s: %w", t.Locate(row), check.Column(name), err)
		}
	}
	return parsed, nil
}

// Cells returns [Strings] of each named column.
func Cells(t *dataset.Table, names []string) (cells [][]string, err error) {
	cells = make([][]string, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		cells[i], err = Strings(t, names[i])
	}
	return cells, err
}
