// Package survey works out the memory that a comparison of samples needs, from their rows
// in any number of blocks. So a refusal can name a limit that is enough, even of tables
// that could not be held.
package survey

import (
	"math"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// MostCategories is how many values of a column get an encoded column each. A column with
// more gets a few.
const MostCategories = 1000

// Samples is what has been seen of the samples. The zero value has seen no rows.
type Samples struct {
	// Skip, if set, tells which columns are held but not compared.
	Skip func(name string) bool

	rows    int
	held    float64
	columns map[string]*column
}

type column struct {
	words  map[string]bool
	blanks bool
}

// Held is about what a table takes, with its rows' line numbers.
func Held(t *dataset.Table) float64 {
	width := 1
	for _, c := range t.Rows(nil).Columns() {
		if width++; c.Texts != nil {
			width += 3
		}
	}
	return memory.Floats(t.Len(), width)
}

// Add takes in a block of rows.
func (s *Samples) Add(t *dataset.Table) {
	if s.rows, s.held = s.rows+t.Len(), s.held+Held(t); s.columns == nil {
		s.columns = map[string]*column{}
	}
	for _, c := range t.Columns() {
		if s.Skip != nil && s.Skip(c.Name) {
			continue
		}
		seen := s.columns[c.Name]
		if seen == nil {
			seen = &column{words: map[string]bool{}}
			s.columns[c.Name] = seen
		}
		for row := range t.Len() {
			if !math.IsNaN(c.Number(row)) {
				continue
			}
			text := c.Text(row)
			if s.held += float64(len(text)); text == "" {
				seen.blanks = true
			} else if len(seen.words) <= MostCategories {
				seen.words[text] = true
			}
		}
	}
}

// Bytes is what the tables, their stack and the test's copies of its encoding take. A test
// that must use permutations, on so many threads, also holds features of all the columns.
func (s *Samples) Bytes(permuted bool, threads int) float64 {
	const copies, perRow, forms, jointFeatures = 10, 8, 6, 128
	width := 0
	for _, c := range s.columns {
		if len(c.words) > MostCategories || len(c.words) > 20 && 2*len(c.words) > s.rows {
			width += forms
		} else {
			width += max(len(c.words), 1)
		}
		if c.blanks {
			width++
		}
	}
	floats := copies*width + perRow
	if permuted {
		floats += min(jointFeatures, 16*width) + 8*threads + 1
	}
	return 2*s.held + memory.Floats(s.rows, floats)
}
