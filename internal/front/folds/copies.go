package folds

import (
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/repeats"
)

// copiesOf numbers the rows of t from 0, with one number for a row and its copies. It
// returns nil if no row has a copy.
func copiesOf(t *dataset.Table, inputs []string, target *dataset.Target) []int {
	var column dataset.Column
	loaded := -1
	key := func(row, j int) uint64 {
		if j != loaded { // the keys are read column by column
			column, _ = t.Column(inputs[j]) // the names come from t
			loaded = j
		}
		if column.Texts != nil && column.Texts[row] != "" {
			return repeats.Text(column.Texts[row])
		}
		return repeats.Number(column.Number(row))
	}
	var first []int
	if target.Labels != nil {
		first = repeats.InColumns(t.Len(), len(inputs), key, target.Labels)
	} else {
		first = repeats.InColumns(t.Len(), len(inputs), key, target.Values)
	}
	distinct := 0
	for row, earliest := range first {
		if earliest == row {
			first[row] = distinct
			distinct++
		} else {
			first[row] = first[earliest]
		}
	}
	return first
}

// noteCopies tells of the copies, and whether the folds part any.
func (p *Plan) noteCopies(copies []int) {
	foldOf, parted := make([]int, 0, len(copies)), 0
	for row, original := range copies {
		if original == len(foldOf) {
			foldOf = append(foldOf, p.Of[row])
		} else if foldOf[original] != p.Of[row] {
			parted++
		}
	}
	if parted > 0 {
		p.Notes.Addf("the scores may be too good: %s with a copy in another fold; the default split keeps copies together",
			cell.Count(parted, "row"))
	} else if copies != nil {
		p.Notes.Addf("copies of a row share a fold; the table has %s", cell.Count(len(copies)-len(foldOf), "repeated row"))
	}
}
