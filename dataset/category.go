package dataset

import (
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// The most levels that one column may have.
const (
	maxCategories = 1000
	maxOneHot     = 32 // under EveryColumn, which makes codes of more
	maxCodes      = 1_000_000
)

// category encodes a cell as 1 in its level's column and 0 in the others. An unseen
// one becomes each level's share of the training rows, as does a missing one that
// has no column of its own.
type category struct {
	levelIndex
	shares []float64
	blanks bool
}

func (c *category) describe() (_ Input, outputs []output) {
	for _, name := range c.names {
		outputs = append(outputs, output{"=" + name, 0, 1})
	}
	if c.blanks {
		outputs = append(outputs, missingOutput)
	}
	return Input{Kind: Category, Categories: c.names}, outputs
}

func (c *category) save(s *savedInput) []float64 {
	c.saveLevels(s)
	s.Blanks = c.blanks
	return c.shares
}

func (c *category) put(dst []float64, v value) outcome {
	clear(dst)
	k, result := c.find(v)
	switch {
	case result == known:
		dst[k] = 1
	case result == missing && c.blanks:
		return markMissing(dst, true)
	default:
		copy(dst, c.shares)
	}
	return result
}

type categorySums struct {
	*levels
	role        role
	everyColumn bool
	whole       func(column string) map[string]int // as EncoderOptions.Counts
}

func (s *categorySums) add(t *Table, c Column) error {
	s.count(c, t.n)
	return nil
}

func (s *categorySums) finish(name string, found *findings) (encoding, error) {
	if s.whole != nil {
		s.recount(s.whole(name))
	}
	if !s.exact {
		s.mergeSpellings()
	}
	cells := 0.0
	for _, l := range s.byKey {
		cells += l.cells
	}
	distinct, guessed := len(s.byKey), s.role == roleGuessed
	isID, most := mostlyDistinct(distinct, int(cells)), maxCategories
	if s.everyColumn {
		isID, most = isID && float64(distinct) > 0.9*cells, maxCodes
	}
	switch {
	case guessed && isID:
		found.note(foundID, name)
		return nil, nil
	case (guessed || s.role == roleTyped) && distinct > most:
		found.note(foundTooMany, name)
		found.mostLevels = most
		return nil, nil
	case distinct > most:
		return nil, check.Inputf("column %s has %d categories, over the limit of %d; "+
			"merge the rare ones, or leave it out with %s", check.Column(name), distinct, most, optionIgnore)
	}
	names, shares := s.sorted()
	if s.role != roleCategorical && s.role != roleTyped {
		found.note(foundCategories, name)
	}
	blanks := s.everyColumn && s.missing > 0
	found.noteMissing(name, s.missing, blanks)
	if s.everyColumn && distinct > maxOneHot {
		return &code{indexLevels(names), blanks}, nil
	}
	for k := range shares {
		shares[k] /= cells
	}
	if len(shares) == 1 && found.keepConstant {
		shares[0] = 0 // or an unseen level would pass for the only one
	}
	return &category{indexLevels(names), shares, blanks}, nil
}

// mostlyDistinct reports whether values repeat too seldom to be learned from.
func mostlyDistinct(distinct, cells int) bool {
	return distinct == cells && cells >= 8 || distinct > 20 && 2*distinct > cells
}
