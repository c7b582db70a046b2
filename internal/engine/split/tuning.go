package split

import (
	"math/rand/v2"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Check refuses a caller's times or groups unless there is one for each row.
func (k Keys) Check() error {
	switch {
	case k.Times != nil && len(k.Times) != k.N:
		return check.Optionf("%s has %d values for %d rows; give one for each", check.Option("Times"), len(k.Times), k.N)
	case k.Groups != nil && len(k.Groups) != k.N:
		return check.Optionf("%s has %d values for %d rows; give one for each", check.Option("Groups"), len(k.Groups), k.N)
	}
	return nil
}

// Tuning deals the honest kind of folds for a search. By time they are of the later half,
// since a fit to fewer rows says little about the settings that suit them all.
func (k Keys) Tuning(count int, rng *rand.Rand) Folds {
	if kind := k.Honest(); kind != Forward {
		return k.Deal(kind, count, rng)
	}
	return k.Origins(count, 0.5)
}

// Pool returns the rows from which to draw so many for a search. Where groups are what is judged, those
// are the rows of just enough groups: a few rows of each would look more independent than the table is.
func (k Keys) Pool(rows int, rng *rand.Rand) []int {
	const fewestGroups = 50
	all := dense.Span(0, k.N)
	if rows >= k.N || k.Honest() != Grouped {
		return all
	}
	groups, count := k.units(Grouped)
	sizes, taken := make([]int, count), make([]bool, count)
	for _, group := range groups {
		sizes[group]++
	}
	for turn, group := range rng.Perm(count) {
		if taken[group] = rows > 0 || turn < fewestGroups; taken[group] {
			rows -= sizes[group]
		}
	}
	return slices.DeleteFunc(all, func(row int) bool { return !taken[groups[row]] })
}
