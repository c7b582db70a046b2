package kernelnet

import (
	"cmp"

	"github.com/kernelnet/kernelnet/internal/engine/split"
	"github.com/kernelnet/kernelnet/internal/front/keys"
)

// A Split is a way of dealing rows into those that train and those that are scored.
type Split string

const (
	// Stratified shuffles the rows and gives each fold its share of every class.
	// For a numeric target it only shuffles. Copies of a row share a fold.
	Stratified = Split(split.Shuffled)
	// Cyclic puts row i in fold i mod k.
	Cyclic = Split(split.Cyclic)
	// Grouped keeps the rows of each group in one fold.
	Grouped = Split(split.Grouped)
	// Time cuts the rows, in order, into k+1 blocks, and predicts each block but
	// the first from those before it.
	Time = Split(split.Forward)
)

// None, as Options.Time or Options.Group, says that the table has no such column.
const None = keys.None

// The values of Judging.Groups.
const NewGroups, KnownGroups = "new", "known"

// Judging says what kind of rows a score is of.
type Judging struct {
	Split Split `json:"split"`
	// Groups is NewGroups if no training row shared a scored row's group, KnownGroups
	// if some always did, and empty if the split paid no heed to groups.
	Groups string `json:"groups,omitempty"`
}

// Describe names the rows, as in "later rows of new groups".
func (j Judging) Describe() string {
	rows := map[Split]string{Cyclic: "rows taken in turn", Time: "later rows", Split(split.Blocks): "other periods"}[j.Split]
	switch {
	case j.Groups == "":
		return cmp.Or(rows, "shuffled rows")
	case rows == "":
		return j.Groups + " groups"
	}
	return rows + " of " + j.Groups + " groups"
}
