package dataset

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// Warnings counts the cells that an [Encoder] had to fill or found doubtful, over any
// number of calls. The zero value is ready to use. It is not safe for concurrent use.
type Warnings struct {
	// Filled, if set, is told of each cell that was missing or unseen: its row in the
	// table being encoded, and its index among the encoder's inputs.
	Filled func(row, input int)
	// FromNearest tells that such cells go on to be filled from the nearest training row,
	// as a clustering does. It changes only the wording of the notes.
	FromNearest bool

	byOutcome [notNumber]map[string]*doubtful // and by column
	orders    map[string]cell.Order           // that the dates of each column have settled
}

type doubtful struct {
	cells    int
	examples []string
}

func (w *Warnings) add(row, input int, column string, v value, result outcome) {
	if w == nil {
		return
	}
	if w.Filled != nil && result != farOut {
		w.Filled(row, input)
	}
	if w.byOutcome[result] == nil {
		w.byOutcome[result] = map[string]*doubtful{}
	}
	d := w.byOutcome[result][column]
	if d == nil {
		d = new(doubtful)
		w.byOutcome[result][column] = d
	}
	if d.cells++; result >= unseen && len(d.examples) < 3 && !slices.Contains(d.examples, v.String()) {
		d.examples = append(d.examples, v.String())
	}
}

// Notes describes those cells, and names their columns. It is empty if there were none.
func (w *Warnings) Notes() (notes []string) {
	if w == nil {
		return nil
	}
	filler, standIn := "with the training mean", "an average one"
	if w.FromNearest {
		filler, standIn = "from the nearest training row", "a missing one"
	}
	for result, byColumn := range w.byOutcome {
		if byColumn == nil {
			continue
		}
		columns, cells := slices.Sorted(maps.Keys(byColumn)), 0
		for _, d := range byColumn {
			cells += d.cells
		}
		names := cell.List(columns)
		switch outcome(result) {
		case missing:
			notes = append(notes, fmt.Sprintf("filled %s %s, in %s", cell.Count(cells, "missing cell"), filler, names))
		case blank:
			notes = append(notes, fmt.Sprintf("treated %s like the missing ones in training, in %s",
				cell.Count(cells, "missing cell"), names))
		case beyond:
			notes = append(notes, fmt.Sprintf("ignored indices past the model's last column, in %s", cell.Count(cells, "row")))
		case farOut:
			notes = append(notes, fmt.Sprintf("%s far outside the training range, in %s (such as %s); "+
				"the model has seen nothing like it, so check the units or train on such rows",
				cell.Count(cells, "cell"), names, byColumn[columns[0]].examples[0]))
		case unseen:
			for _, column := range columns {
				d := byColumn[column]
				notes = append(notes, fmt.Sprintf("column %s: %s with a category unseen in training (such as %s), taken for %s",
					cell.Quote(column), cell.Count(d.cells, "cell"), cell.List(d.examples), standIn))
			}
		}
	}
	return notes
}

// Blank returns the sorted names of the columns that had a missing cell.
func (w *Warnings) Blank() []string { return w.columns(missing, blank) }

// Unseen returns the sorted names of the columns that had a category unseen in training.
func (w *Warnings) Unseen() []string { return w.columns(unseen) }

func (w *Warnings) columns(outcomes ...outcome) (names []string) {
	for _, result := range outcomes {
		if w != nil && w.byOutcome[result] != nil {
			names = slices.AppendSeq(names, maps.Keys(w.byOutcome[result]))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
