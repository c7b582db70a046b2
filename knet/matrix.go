package knet

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/knet/internal/columns"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

// A sparse column with entries in denseShare of the rows, and in at least leastDense, is read as it is.
const denseShare, leastDense = 0.25, 25

// given is the caller's matrix, once it has been checked.
type given struct {
	// rows are the rows of a dense matrix. Of a sparse one they are the kept columns and
	// then a hash of each bag, which is enough to tell the copies of a row.
	rows   blas64.General
	sparse *sparse.Matrix
	front  *layer.Front // without its models; nil if the rows are dense
}

// readGiven checks x. If that is sparse, the columns to keep are read as they are.
func readGiven(x mat.Matrix, keep []int, o *Options) (g given, err error) {
	if !sparse.Is(x) {
		if g.rows, err = check.Matrix("x", x); err != nil || o.Texts == nil {
			return g, err
		}
		g.sparse = sparse.New(g.rows.Cols)
		for i := range g.rows.Rows {
			g.sparse.AppendDense(dense.Row(g.rows, i))
		}
	} else if g.sparse, err = sparse.From("x", x); err != nil {
		return g, err
	}
	rows, width := g.sparse.Dims()
	if width > layer.MaxSparseColumns {
		return g, check.Inputf("x has %d columns, over the limit of %d; hash them into fewer", width, layer.MaxSparseColumns)
	}
	if o.Method != Paper {
		if g.front, err = newFront(g.sparse, keep, o); err != nil {
			return g, err
		}
	}
	if g.front != nil {
		width = g.front.Width()
	}
	need := float64(g.sparse.Bytes()) + memory.Floats(rows, width)
	if err := memory.Check(need, o.MaxMemory, "holding the dense columns of x", "raise the limit, or use fewer rows"); err != nil {
		return g, err
	}
	if g.front == nil {
		return given{rows: g.sparse.Dense(new([]float64), 0, rows)}, nil
	}
	g.rows = dense.New(rows, width)
	parts, rest := make([]sparse.Row, len(g.front.Bags)), new(sparse.Row)
	for i, row := range dense.Split(g.rows) {
		g.front.Split(row, parts, rest, g.sparse.Row(i))
		for k, part := range parts {
			row[len(g.front.Kept)+k] = hashOf(part)
		}
	}
	return g, nil
}

func hashOf(row sparse.Row) float64 {
	const odd = 0x9e3779b97f4a7c15
	var h uint64
	for k, column := range row.Index {
		h = (h ^ h>>32 ^ math.Float64bits(row.Value[k])) * odd
		h = (h ^ h>>32 ^ uint64(column)) * odd
	}
	return float64(h >> 11)
}

// newFront decides which columns of x the layers read as they are. It returns nil for all.
func newFront(x *sparse.Matrix, keep []int, o *Options) (*layer.Front, error) {
	rows, width := x.Dims()
	f, others := &layer.Front{Columns: width}, width
	next := 0
	for _, text := range slices.SortedFunc(slices.Values(o.Texts), func(a, b Text) int { return a.Column - b.Column }) {
		if !layer.Span(text).LiesWithin(next, width) {
			return nil, check.Optionf("%s has %+v, which overlaps another or does not lie within the %d columns; "+
				"count them from 0", check.Option("Texts"), text, width)
		}
		f.Bags, next, others = append(f.Bags, layer.Bag{Span: layer.Span(text)}), text.Column+text.Width, others-text.Width
	}
	inText := func(column int) bool {
		return slices.ContainsFunc(f.Bags, func(b layer.Bag) bool { return column >= b.Column && column < b.Column+b.Width })
	}
	filled, entries, counted := map[int32]int{}, 0, 0 // the rows with each column outside the texts
	for i := range rows {
		if len(o.Weights) == rows && o.Weights[i] == 0 {
			continue
		}
		counted++
		for _, column := range x.Row(i).Index {
			if !inText(int(column)) {
				filled[column]++
				entries++
			}
		}
	}
	for _, c := range o.Categories {
		if !layer.Span(c).LiesWithin(0, width) || slices.ContainsFunc(dense.Span(c.Column, c.Column+c.Width), inText) {
			return nil, check.Optionf("%s has %+v, which overlaps a text or does not lie within the %d columns; "+
				"count them from 0", check.Option("Categories"), c, width)
		}
		for column := c.Column; column < c.Column+c.Width; column++ {
			filled[int32(column)] = math.MaxInt
		}
	}
	for _, column := range keep {
		filled[int32(column)] = math.MaxInt
	}

	if sparse.Pays(counted, others, entries) {
		least := max(leastDense, int(denseShare*float64(counted)))
		maps.DeleteFunc(filled, func(_ int32, count int) bool { return count < least })
		if f.Kept = slices.Sorted(maps.Keys(filled)); len(f.Kept) < others {
			first := 0
			for inText(first) || filled[int32(first)] > 0 {
				first++
			}
			f.Bags = append(f.Bags, layer.Bag{Span: layer.Span{Column: first}})
		}
	} else if f.Bags != nil {
		for column := range width {
			if !inText(column) {
				f.Kept = append(f.Kept, int32(column))
			}
		}
	}
	if f.Bags == nil {
		return nil, nil
	}
	return f, nil
}

// inputs returns those that the first so many of the layers' columns make up.
func (g given) inputs(categories []Category, count int) ([]columns.Input, error) {
	categories = slices.Clone(categories)
	for k, c := range categories {
		categories[k].Column = g.place(c.Column)
	}
	return groupColumns(count, categories)
}

// denseColumns counts the columns that the layers read as they are.
func (g given) denseColumns() int {
	if g.front != nil {
		return len(g.front.Kept)
	}
	return g.rows.Cols
}

// place returns where the layers find a dense column of the caller's.
func (g given) place(column int) int {
	if g.front != nil {
		column, _ = slices.BinarySearch(g.front.Kept, int32(column))
	}
	return column
}

func (g given) places(columns []int) (places []int) {
	for _, column := range columns {
		places = append(places, g.place(column))
	}
	return places
}

// groupColumns returns the inputs that so many columns make up, in order.
func groupColumns(count int, categories []Category) ([]columns.Input, error) {
	widths := make([]int, count) // of the category that starts at each column
	for _, c := range categories {
		if c.Column < 0 || c.Width < 1 || c.Column > count-c.Width {
			return nil, check.Optionf("%s has %+v, which does not lie within the %d columns; count them from 0",
				check.Option("Categories"), c, count)
		}
		widths[c.Column] = c.Width
	}
	var inputs []columns.Input
	unseen := len(categories)
	for j := 0; j < count; j += max(widths[j], 1) {
		inputs = append(inputs, columns.Input{Column: j, Width: max(widths[j], 1), Category: widths[j] > 0})
		unseen -= min(widths[j], 1)
	}
	if unseen > 0 {
		return nil, check.Optionf("two of %s overlap; name each column once", check.Option("Categories"))
	}
	return inputs, nil
}
