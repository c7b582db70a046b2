package stream

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/dataset"
)

// The kinds of cell.
const (
	numberCell = iota
	wordCell
	blankCell
	cellKinds
)

func kindOf(c dataset.Column, row int) int {
	switch {
	case c.Numbers != nil && !math.IsNaN(c.Numbers[row]):
		return numberCell
	case c.Texts != nil && c.Texts[row] != "":
		return wordCell
	}
	return blankCell
}

// byKind holds a number for each kind of cell in each column.
type byKind map[string][cellKinds]float64

func (b byKind) add(column string, more [cellKinds]float64) {
	sums := b[column]
	floats.Add(sums[:], more[:])
	b[column] = sums
}

func (b byKind) count(t *dataset.Table) {
	for _, c := range t.Columns() {
		var counts [cellKinds]float64
		for row := range t.Len() {
			counts[kindOf(c, row)]++
		}
		b.add(c.Name, counts)
	}
}

// oddChances returns the chances of the cells that a sample of so many rows would have too few of.
func (t *Table) oddChances(rows int) byKind {
	usual, chances, odd := float64(rows)/float64(t.Rows), byKind{}, 0
	for name, counts := range t.cells {
		counts[blankCell] = float64(t.Rows) - counts[numberCell] - counts[wordCell] // some files may lack the column
		var inverses [cellKinds]float64
		for kind, count := range counts {
			if count > 0 && usual*count < oddRows {
				inverses[kind], odd = 1/count, odd+1
				chances[name] = inverses
			}
		}
	}
	quota := float64(max(leastOddRows, min(oddRows, rows/10/max(odd, 1))))
	for name, inverses := range chances {
		for kind := range inverses {
			inverses[kind] = min(1, quota*inverses[kind])
		}
		chances[name] = inverses
	}
	return chances
}

// of returns the highest value among the cells of each row.
func (b byKind) of(t *dataset.Table) []float64 {
	highest := make([]float64, t.Len())
	for name, values := range b {
		c, _ := t.Column(name) // if t lacks it, its cells are blank
		for row := range highest {
			highest[row] = max(highest[row], values[kindOf(c, row)])
		}
	}
	return highest
}
