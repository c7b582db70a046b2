// Package columns learns a sum of small Gaussian processes, each over the cells of
// one, two or three inputs. A term needs only each cell's sums of the likelihood's
// slope and curvature, so a fit is linear in the rows and uses them all. The result
// is a set of lookup tables. docs/knet.md derives the method.
package columns

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/knet/internal/order"
)

// Input is one variable of the rows: a number or a category's code in one column,
// or a category as several columns of which one is 1.
type Input struct {
	Column   int  `json:"column"`
	Width    int  `json:"width"`
	Category bool `json:"category,omitempty"`
	// Low and High bound a number where it is used as an amount, not as a rank.
	Low  float64 `json:"low,omitempty"`
	High float64 `json:"high,omitempty"`
}

// Coded reports whether the input is a category whose levels are codes in one column.
func (in Input) Coded() bool { return in.Category && in.Width == 1 }

// Value returns the input's number or code in a row, or −1 if no indicator is set.
func (in *Input) Value(row []float64) float64 {
	if in.Width == 1 {
		return row[in.Column]
	}
	return float64(slices.Index(row[in.Column:in.Column+in.Width], 1))
}

// amount maps a number's bounds to −1 and 1, and anything beyond them likewise.
func (in *Input) amount(v float64) float64 {
	switch {
	case in.High <= in.Low:
		return 0
	case v <= in.Low:
		return -1
	case v >= in.High:
		return 1
	}
	return (2*v - in.Low - in.High) / (in.High - in.Low)
}

// partition cuts the values of an input into cells.
type partition struct {
	input int
	// marks are sorted. If exact, each is a cell. Otherwise they are the edges between cells.
	marks []float64
	exact bool
}

func (p *partition) size() int {
	if p.exact {
		return len(p.marks)
	}
	return len(p.marks) + 1
}

// cell returns the cell of a value, or −1 if it has none.
func (p *partition) cell(v float64) int {
	lo := order.Below(p.marks, v)
	if p.exact && (lo == len(p.marks) || p.marks[lo] != v) {
		return -1
	}
	return lo
}

// mostKeys bounds the cells of a grid, so that a float64 numbers them exactly.
const mostKeys = 1 << 53

// table holds the effect of each cell of a grid on each output.
type table struct {
	axes []int // indices of partitions
	// keys, if not nil, are the only cells of the grid that have a row, in row-major numbering.
	keys    *partition
	effects blas64.General
}

// Model is a fitted sum of terms. It is immutable and safe for concurrent use.
type Model struct {
	inputs     []Input
	partitions []partition
	intercept  []float64
	slopes     blas64.General // of each input's amount
	tables     []table
	timed      Timed
}

// Outputs returns the number of scores.
func (m *Model) Outputs() int { return len(m.intercept) }

// Inputs returns the number of inputs.
func (m *Model) Inputs() int { return len(m.inputs) }

// Cells returns the number of cells in all the tables.
func (m *Model) Cells() (sum int) {
	for _, t := range m.tables {
		sum += t.effects.Rows
	}
	return sum
}
