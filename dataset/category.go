package dataset

import (
	"strings"

	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

const maxCategories = 1000 // in one column

// category encodes a cell as 1 in its level's column and 0 in the others. A missing
// or unseen one becomes each level's share of the training rows.
type category struct {
	levelIndex
	shares []float64
}

func (c *category) describe() (_ Input, outputs []output) {
	for _, name := range c.names {
		outputs = append(outputs, output{"=" + name, 0, 1})
	}
	return Input{Kind: Category, Categories: c.names}, outputs
}

func (c *category) save(*savedInput) []float64 { return c.shares }

func (c *category) put(dst []float64, v value) outcome {
	k, result := c.find(v)
	if result == known {
		clear(dst)
		dst[k] = 1
	} else {
		copy(dst, c.shares)
	}
	return result
}

type categorySums struct {
	*levels
	role role
}

func (s *categorySums) add(block *Table, c Column) error {
	s.count(c, block.n)
	return nil
}

func (s *categorySums) merge(other sums) {
	o := other.(*categorySums)
	s.missing += o.missing
	for _, l := range o.byKey {
		s.level(l.name, l.number).cells += l.cells
	}
}

func (s *categorySums) finish(name string, found *findings) (encoding, error) {
	names, shares := s.sorted()
	cells := floats.Sum(shares)
	switch {
	case s.role == roleGuessed && mostlyDistinct(len(names), int(cells)):
		found.note(foundID, name)
		return nil, nil
	case s.role == roleGuessed && len(names) > maxCategories:
		found.note(foundTooMany, name)
		return nil, nil
	case len(names) > maxCategories:
		return nil, check.Inputf("column %s has %d categories, over the limit of %d; "+
			"merge the rare ones, or leave it out with %s", check.Column(name), len(names), maxCategories, optionIgnore)
	case s.role != roleCategorical:
		found.note(foundCategories, name)
		if hasLookalikes(names) {
			found.note(foundLookalikes, name)
		}
	}
	found.noteMissing(name, s.missing)
	for k := range shares {
		shares[k] /= cells
	}
	return &category{indexLevels(names), shares}, nil
}

// mostlyDistinct reports whether values repeat too seldom to be learned from.
func mostlyDistinct(distinct, cells int) bool {
	return distinct == cells && cells >= 8 || distinct > 20 && 2*distinct > cells
}

// hasLookalikes reports whether two categories are probably one, typed two ways.
func hasLookalikes(categories []string) bool {
	folded := map[string]bool{}
	for _, category := range categories {
		folded[strings.ToLower(strings.TrimSuffix(norm.NFKC.String(category), "."))] = true
	}
	return len(folded) < len(categories)
}
