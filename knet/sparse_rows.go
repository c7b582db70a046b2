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
)

// maxSparseColumns bounds a sparse matrix, since a model can list a weight for each column.
const maxSparseColumns = 1 << 27

// given is the caller's matrix, once it has been checked.
type given struct {
	// rows are the rows of a dense matrix. Of a sparse one they are the kept columns and
	// then a hash of each bag, which is enough to tell the copies of a row.
	rows   blas64.General
	sparse *sparse.Matrix
	front  *sparseFront // without its models; nil if the rows are dense
}

func readGiven(x mat.Matrix, o *Options) (g given, err error) {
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
	if width > maxSparseColumns {
		return g, check.Inputf("x has %d columns, over the limit of %d; hash them into fewer", width, maxSparseColumns)
	}
	if o.Method != Paper {
		if g.front, err = newFront(g.sparse, o); err != nil {
			return g, err
		}
	}
	if g.front != nil {
		width = g.front.width()
	}
	need := float64(g.sparse.Bytes()) + memory.Floats(rows, width)
	if err := memory.Check(need, o.MaxMemory, "holding the dense columns of x", "raise the limit, or use fewer rows"); err != nil {
		return g, err
	}
	if g.front == nil {
		return given{rows: g.sparse.Dense(new([]float64), 0, rows)}, nil
	}
	g.rows = dense.New(rows, width)
	parts, rest := make([]sparse.Row, len(g.front.bags)), new(sparse.Row)
	for i, row := range dense.Split(g.rows) {
		g.front.split(row, parts, rest, g.sparse.Row(i))
		for k, part := range parts {
			row[len(g.front.kept)+k] = hashOf(part)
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
func newFront(x *sparse.Matrix, o *Options) (*sparseFront, error) {
	rows, width := x.Dims()
	f, others := &sparseFront{columns: width}, width
	next := 0
	for _, text := range slices.SortedFunc(slices.Values(o.Texts), func(a, b Text) int { return a.Column - b.Column }) {
		if !text.liesWithin(next, width) {
			return nil, check.Optionf("%s has %+v, which overlaps another or does not lie within the %d columns; "+
				"count them from 0", check.Option("Texts"), text, width)
		}
		f.bags, next, others = append(f.bags, bag{Text: text}), text.Column+text.Width, others-text.Width
	}
	inText := func(column int) bool {
		return slices.ContainsFunc(f.bags, func(b bag) bool { return column >= b.Column && column < b.Column+b.Width })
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
		if !Text(c).liesWithin(0, width) || slices.ContainsFunc(dense.Span(c.Column, c.Column+c.Width), inText) {
			return nil, check.Optionf("%s has %+v, which overlaps a text or does not lie within the %d columns; "+
				"count them from 0", check.Option("Categories"), c, width)
		}
		for column := c.Column; column < c.Column+c.Width; column++ {
			filled[int32(column)] = math.MaxInt
		}
	}

	if sparse.Pays(counted, others, entries) {
		least := max(leastDense, int(denseShare*float64(counted)))
		maps.DeleteFunc(filled, func(_ int32, count int) bool { return count < least })
		if f.kept = slices.Sorted(maps.Keys(filled)); len(f.kept) < others {
			first := 0
			for inText(first) || filled[int32(first)] > 0 {
				first++
			}
			f.bags = append(f.bags, bag{Text: Text{Column: first}})
		}
	} else if f.bags != nil {
		for column := range width {
			if !inText(column) {
				f.kept = append(f.kept, int32(column))
			}
		}
	}
	if f.bags == nil {
		return nil, nil
	}
	return f, nil
}

// newRows is a matrix to be predicted: either dense or sparse is set.
type newRows struct {
	count  int
	dense  blas64.General
	sparse *sparse.Matrix
}

func (m *Model) checkRows(x mat.Matrix) (r newRows, err error) {
	if sparse.Is(x) {
		r.sparse, err = sparse.From("x", x)
	} else {
		r.dense, err = check.Matrix("x", x)
	}
	if err != nil {
		return r, err
	}
	count, width := x.Dims()
	r.count = count
	return r, check.Columns(width, m.Columns())
}

func (r newRows) bytes() float64 {
	if r.sparse != nil {
		return float64(r.sparse.Bytes())
	}
	return memory.Floats(r.dense.Rows, r.dense.Cols)
}

// read returns the rows from lo to hi-1 as the layers read them, perhaps held in s.
func (m *Model) read(r newRows, lo, hi int, s *signals) blas64.General {
	switch {
	case m.front == nil && r.sparse == nil:
		return dense.Rows(r.dense, lo, hi)
	case m.front == nil:
		return r.sparse.Dense(&s.fronted, lo, hi)
	}
	out := dense.Resize(&s.fronted, hi-lo, len(m.scaling.mean))
	for i := lo; i < hi; i++ {
		if r.sparse != nil {
			m.front.apply(dense.Row(out, i-lo), r.sparse.Row(i), &s.front)
			continue
		}
		s.entries.Reset()
		for column, v := range dense.Row(r.dense, i) {
			if v != 0 {
				s.entries.Add(column, v)
			}
		}
		m.front.apply(dense.Row(out, i-lo), s.entries, &s.front)
	}
	return out
}
