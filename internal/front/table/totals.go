package table

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// withoutTotals drops the rows that sum up the others of their file.
func (r *reader) withoutTotals(b Batch, totals *dataset.Totals) (Batch, error) {
	if !r.ended {
		totals.Add(b.Table)
		return b, nil
	}
	rows, note, err := totals.Others(b.Table)
	if rows == nil {
		return b, err
	}
	r.opts.notef("%s", note.Text)
	b.Table = b.Table.Rows(rows)
	for k, texts := range b.Kept {
		b.Kept[k] = dense.Pick(texts, rows)
	}
	return b, nil
}

var totalsWords = [...]string{"total", "totals", "total:", "sum", "grand total"}

func isTotalsWord(text []byte) bool {
	for _, word := range &totalsWords {
		if len(text) == len(word) && text[0]|0x20 == word[0] && strings.EqualFold(string(text), word) {
			return true
		}
	}
	return false
}

// holdsTotals tells a row of totals from a company of that name: it has the sum of
// a column, or it could not be a row of data.
func (f *records) holdsTotals(r record, b *builder) bool {
	if first := f.slots[0]; first >= 0 && slices.Contains(b.columns[first].texts, string(trim(r.cells[0]))) {
		return false // the word has begun an ordinary row
	}
	impossible := len(r.cells) < f.needed && f.delimiter != 0 ||
		f.slots[0] >= 0 && b.columns[f.slots[0]].onlyNumbers(b.rows)
	for position, j := range f.slots[:min(len(f.slots), len(r.cells))] {
		if j < 0 {
			continue
		}
		v, _, ok := cell.Spelled(string(trim(r.cells[position])), cmp.Or(b.columns[j].mark, '.'))
		sum, largest := 0.0, 0.0
		for _, above := range b.columns[j].numbers[:b.rows] {
			if !math.IsNaN(above) {
				sum, largest = sum+above, max(largest, math.Abs(above))
			}
		}
		if ok && (impossible || !b.columns[j].unused && math.Abs(v) != largest && math.Abs(v-sum) < 1e-3*math.Abs(v)) {
			return true
		}
	}
	return false
}

func (c *column) onlyNumbers(rows int) bool {
	for i, text := range c.texts[:min(rows, len(c.texts))] {
		if text != "" && math.IsNaN(c.numbers[i]) {
			return false
		}
	}
	return c.hasNumber
}
