package layer

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/order"
)

// Coder turns one input into a few numbers, its codes. It finds the place of the input's value
// among the Knots, and interpolates there between the rows of Table.
type Coder struct {
	Input columns.Input
	// Values holds that of each of a category's sorted Levels, and then that of any other.
	Levels, Values []float64
	Knots          []float64
	Table          blas64.General
}

// Level returns the index into Values of a raw row's category.
func (c *Coder) Level(row []float64) int {
	v := c.Input.Value(row)
	if k := order.Below(c.Levels, v); k < len(c.Levels) && c.Levels[k] == v {
		return k
	}
	return len(c.Levels)
}

// Read returns the place of a raw row.
func (c *Coder) Read(row []float64) float32 {
	if c.Input.Category {
		return c.Place(c.Values[c.Level(row)])
	}
	return c.Place(row[c.Input.Column])
}

// Place returns k for the k-th knot, and a fraction for a value between two.
func (c *Coder) Place(v float64) float32 {
	switch k := order.Below(c.Knots, v); k {
	case 0:
		return 0
	case len(c.Knots):
		return float32(k - 1)
	default: // halves, lest a difference overflow
		return float32(float64(k) - (c.Knots[k]/2-v/2)/max(c.Knots[k]/2-c.Knots[k-1]/2, 1e-300))
	}
}

// Codebook codes rows. A place for each coder is all that a layer keeps of a training row.
type Codebook []Coder

// Width returns the number of a row's codes.
func (b Codebook) Width() (width int) {
	for i := range b {
		width += b[i].Table.Cols
	}
	return width
}

// Read stores the places of a raw row.
func (b Codebook) Read(places []float32, row []float64) {
	for i := range b {
		places[i] = b[i].Read(row)
	}
}

// Expand stores the codes at one row's places.
func (b Codebook) Expand(codes []float64, places []float32) {
	for i := range b {
		table, k := b[i].Table, int(places[i])
		copy(codes, dense.Row(table, k))
		if part := float64(places[i]) - float64(k); part > 0 {
			for j, next := range dense.Row(table, k+1) {
				codes[j] += part * (next - codes[j])
			}
		}
		codes = codes[table.Cols:]
	}
}

// Gather returns the codes of some of the rows whose places follow each other.
func (b Codebook) Gather(places []float32, rows []int) blas64.General {
	codes := dense.New(len(rows), b.Width())
	for i, row := range rows {
		b.Expand(dense.Row(codes, i), places[row*len(b):])
	}
	return codes
}

type savedCoder struct {
	Input  columns.Input    `json:"input"`
	Levels container.Matrix `json:"levels,omitzero"`
	Values container.Matrix `json:"values,omitzero"`
	Knots  container.Matrix `json:"knots"`
	Table  container.Matrix `json:"table"`
}

func (c *Coder) save(w *container.Writer) savedCoder {
	saved := savedCoder{Input: c.Input, Knots: w.Vector(c.Knots), Table: w.Matrix(c.Table)}
	if c.Input.Category {
		saved.Levels, saved.Values = w.Vector(c.Levels), w.Vector(c.Values)
	}
	return saved
}

func (saved savedCoder) load(r *container.Reader) Coder {
	c := Coder{saved.Input, r.Vector(saved.Levels), r.Vector(saved.Values), r.Vector(saved.Knots), r.Matrix(saved.Table)}
	r.Require(hasShape(c.Table, len(c.Knots), c.Table.Cols) && len(c.Knots) < 1<<24 && slices.IsSorted(c.Knots) &&
		(!c.Input.Category || len(c.Values) == len(c.Levels)+1), "the codes of a column do not agree")
	return c
}
