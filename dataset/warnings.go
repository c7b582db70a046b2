package dataset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// Warnings counts the cells that an [Encoder] had to fill, over any number of
// calls. The zero value is ready to use. It is not safe for concurrent use.
type Warnings struct {
	missing int
	unseen  map[string]*unseenCells
}

type unseenCells struct {
	cells    int
	examples []string
}

// add counts a cell that is missing or unseen.
func (w *Warnings) add(column string, v value, result outcome) {
	if w == nil {
		return
	} else if result == missing {
		w.missing++
		return
	}
	if w.unseen == nil {
		w.unseen = map[string]*unseenCells{}
	}
	u := cmp.Or(w.unseen[column], &unseenCells{})
	w.unseen[column] = u
	u.cells++
	if len(u.examples) < 3 && !slices.Contains(u.examples, v.String()) {
		u.examples = append(u.examples, v.String())
	}
}

// Notes describes the filled cells, a line for each kind. It is empty if there were none.
func (w *Warnings) Notes() []string {
	if w == nil {
		return nil
	}
	var notes []string
	if w.missing > 0 {
		notes = append(notes, "filled "+cell.Count(w.missing, "missing cell")+" with the training mean")
	}
	for _, column := range slices.Sorted(maps.Keys(w.unseen)) {
		u := w.unseen[column]
		notes = append(notes, fmt.Sprintf("column %s: %s with a category unseen in training (such as %s), "+
			"treated as missing and filled with the training mean",
			cell.Quote(column), cell.Count(u.cells, "cell"), cell.List(u.examples)))
	}
	return notes
}
